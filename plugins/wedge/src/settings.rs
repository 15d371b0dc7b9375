use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use unwedge_sdk::{Duration, Refusal};
use wildmatch::WildMatch;

/// How long a stage may go without progress.
#[derive(Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Wedge {
    /// After this long without progress, `waiting` becomes `warn`.
    warn_after: Duration,
    /// After this long without progress, the verdict is `wedged`.
    wedged_after: Duration,
    /// After this long, a cause that waiting cannot cure is `wedged`, and an error beside whole counts is `warn`.
    pub grace: Duration,
    /// Other deadlines by region name or glob. For each deadline, the most specific entry that sets it wins.
    regions: BTreeMap<String, Override>,
    /// A region counts as delivering if a node joined there this recently and none of its pools is overdue.
    pub delivered_within: Duration,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Override {
    /// As at the top level.
    warn_after: Option<Duration>,
    /// As at the top level.
    wedged_after: Option<Duration>,
}

impl Default for Wedge {
    fn default() -> Self {
        Self {
            warn_after: Duration::minutes(25),
            wedged_after: Duration::minutes(45),
            grace: Duration::minutes(5),
            regions: BTreeMap::new(),
            delivered_within: Duration::hours(24),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Deadlines {
    pub warn: Duration,
    pub wedged: Duration,
}

impl Wedge {
    pub fn deadlines(&self, region: Option<&str>) -> Deadlines {
        let most_specific = |read: fn(&Override) -> Option<Duration>| {
            let ranked = self.regions.iter().filter_map(|(pattern, entry)| {
                let value = read(entry)?;
                Some((specificity(pattern, region?)?, value))
            });
            // Between equals the longer deadline wins, which raises the fewer alarms.
            ranked.max().map(|(_, value)| value)
        };
        Deadlines {
            warn: most_specific(|entry| entry.warn_after).unwrap_or(self.warn_after),
            wedged: most_specific(|entry| entry.wedged_after).unwrap_or(self.wedged_after),
        }
    }

    pub fn check_order(&self) -> Result<(), Refusal> {
        for region in [None].into_iter().chain(self.regions.keys().map(|pattern| Some(pattern.as_str()))) {
            let Deadlines { warn, wedged } = self.deadlines(region);
            if warn > wedged {
                let path = region.map_or(vec!["warnAfter"], |region| vec!["regions", region, "warnAfter"]);
                let message = format!("warnAfter ({warn}) is above wedgedAfter ({wedged})");
                return Err(Refusal::new(&path, message, "lower warnAfter or raise wedgedAfter"));
            }
        }
        Ok(())
    }
}

/// How closely a pattern fits. A name beats any glob, and a glob with more fixed characters beats others.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Specificity {
    fixed_characters: usize,
    single_wildcards: usize,
}

/// Gives `None` for a pattern that does not fit.
fn specificity(pattern: &str, region: &str) -> Option<Specificity> {
    if pattern.eq_ignore_ascii_case(region) {
        return Some(Specificity { fixed_characters: usize::MAX, single_wildcards: 0 });
    }
    let single_wildcards = pattern.matches('?').count();
    let fixed_characters = pattern.len() - single_wildcards - pattern.matches('*').count();
    let fits = fixed_characters < pattern.len() && WildMatch::new_case_insensitive(pattern).matches(region);
    fits.then_some(Specificity { fixed_characters, single_wildcards })
}
