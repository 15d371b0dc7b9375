use serde::{Deserialize, Serialize};
use wildmatch::WildMatch;

use crate::{Subject, lookup};

/// Which subjects a policy sees. An empty list allows all; entries may hold `*` and `?`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Match {
    /// Adapters, such as `rackspace-spot`.
    pub providers: Vec<String>,
    /// Kinds of subject, such as `pool`.
    pub kinds: Vec<String>,
    /// Regions.
    pub regions: Vec<String>,
    /// Cluster names.
    pub clusters: Vec<String>,
    /// Namespaces.
    pub namespaces: Vec<String>,
    /// Labels that must all be present with exactly these values.
    pub labels: std::collections::BTreeMap<String, String>,
}

impl Match {
    /// Whether the subject fits every part. A fact that is unknown fits no pattern.
    pub fn fits(&self, subject: &Subject) -> bool {
        self.parts(subject).iter().all(|(_, patterns, value)| any(patterns, *value))
            && self.wrong_label(subject).is_none()
    }

    /// The first part that the subject does not fit, in words.
    pub fn misfit(&self, subject: &Subject) -> Option<String> {
        let own = |value: Option<&str>| value.map_or("none that is known".into(), str::to_owned);
        match self.parts(subject).into_iter().find(|(_, patterns, value)| !any(patterns, *value)) {
            Some((part, patterns, value)) => {
                Some(format!("wants the {part} {}, and the subject has {}", patterns.join(" or "), own(value)))
            }
            None => {
                let (key, value) = self.wrong_label(subject)?;
                Some(format!(
                    "wants the label {key}={value}, and the subject has {}",
                    own(lookup(&subject.labels, key))
                ))
            }
        }
    }

    fn parts<'a>(&'a self, subject: &'a Subject) -> [(&'static str, &'a [String], Option<&'a str>); 5] {
        [
            ("kind", &self.kinds, Some(subject.kind.name())),
            ("provider", &self.providers, Some(&subject.provider)),
            ("region", &self.regions, subject.region.as_deref()),
            ("cluster", &self.clusters, subject.cluster.as_deref()),
            ("namespace", &self.namespaces, subject.namespace.as_deref()),
        ]
    }

    fn wrong_label(&self, subject: &Subject) -> Option<(&String, &String)> {
        self.labels.iter().find(|(key, value)| lookup(&subject.labels, key) != Some(value))
    }
}

fn any(patterns: &[String], value: Option<&str>) -> bool {
    let fits = |pattern: &str, value: &str| {
        pattern.eq_ignore_ascii_case(value)
            || (pattern.contains(['*', '?']) && WildMatch::new_case_insensitive(pattern).matches(value))
    };
    patterns.is_empty() || value.is_some_and(|value| patterns.iter().any(|pattern| fits(pattern, value)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pool(region: Option<&str>) -> Subject {
        let labels = [("team".to_owned(), "video".to_owned())].into();
        Subject { provider: "rackspace-spot".into(), region: region.map(Into::into), labels, ..Subject::default() }
    }

    #[test]
    fn globs_ignore_case_and_an_unknown_fact_fits_none() {
        let us = Match { regions: vec!["US-*".into()], ..Match::default() };
        assert!(us.fits(&pool(Some("us-east-iad-1"))));
        assert!(!us.fits(&pool(Some("uk-lon-1"))));
        assert!(!us.fits(&pool(None)));
        assert!(Match::default().fits(&pool(None)));
    }

    #[test]
    fn every_part_must_fit() {
        let team = |name: &str, kind: &str| Match {
            kinds: vec![kind.into()],
            labels: [("team".into(), name.into())].into(),
            ..Match::default()
        };
        assert!(team("video", "pool").fits(&pool(None)));
        assert!(!team("audio", "pool").fits(&pool(None)));
        assert!(!team("video", "node").fits(&pool(None)));
    }
}
