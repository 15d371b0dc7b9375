//! A starting point: change the rule, and then its tests.

use schemars::JsonSchema;
use serde::Deserialize;
use unwedge_sdk::{About, Duration, Finding, Kind, Policy, Subject, Time};

unwedge_sdk::export!(SlowPool);

/// The fields are the settings.
#[derive(Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
struct SlowPool {
    /// How long a pool may lack nodes.
    after: Duration,
}

impl Default for SlowPool {
    fn default() -> Self {
        Self { after: Duration::minutes(10) }
    }
}

impl Policy for SlowPool {
    const ABOUT: About =
        About::new("Warns about a pool that has lacked nodes for too long.").kinds(&[Kind::Pool]).verbs(&["notify"]);

    fn evaluate(&self, pool: &Subject, now: Time) -> Option<Finding> {
        // Unknown is never zero.
        let Some(ready) = pool.counts().ready else {
            let why = pool.gap("ready").unwrap_or("Its ready count is unknown.".into());
            return Some(Finding::unknown("not-observed", why));
        };
        let Some(shortfall) = pool.shortfall() else {
            return Some(Finding::ok("full", "It has all that it is owed."));
        };
        let Some(since) = shortfall.since else {
            return Some(Finding::waiting("short", "It lacks nodes, and one snapshot cannot tell for how long."));
        };
        let due = since.at + self.after;
        if now < due {
            return Some(Finding::waiting("short", "It lacks nodes, and is still in time.").since(since).recheck(due));
        }
        let finding = Finding::warn("slow", "It has lacked nodes for too long. Look at its machines.");
        Some(finding.since(since).evidence("ready", ready.to_string()).propose("notify"))
    }
}
