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
    pub regions: Vec<String>,
    /// Cluster names.
    pub clusters: Vec<String>,
    pub namespaces: Vec<String>,
    /// Labels that must all be present with exactly these values.
    pub labels: std::collections::BTreeMap<String, String>,
}

/// The one namespace that a tenant's policy is kept in. A match chooses what is judged; this also hides all else.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TenantScope {
    /// The source of the cluster.
    pub source: String,
    /// The namespace in it.
    pub namespace: String,
}

impl TenantScope {
    /// Whether a subject is inside.
    pub fn holds(&self, subject: &Subject) -> bool {
        crate::source_of(&subject.id) == self.source && subject.namespace.as_ref() == Some(&self.namespace)
    }
}

impl Match {
    /// Whether subjects of this provider can fit.
    pub fn takes_provider(&self, provider: &str) -> bool {
        any(&self.providers, Some(provider))
    }

    /// Whether subjects of this kind can fit.
    pub fn takes_kind(&self, kind: &str) -> bool {
        any(&self.kinds, Some(kind))
    }

    /// Whether the subject fits every part. A fact that is unknown fits no pattern.
    pub fn fits(&self, subject: &Subject) -> bool {
        self.parts(subject).iter().all(|(_, patterns, value)| any(patterns, *value))
            && self.wrong_label(subject).is_none()
    }

    /// The first part that the subject does not fit, in words.
    pub fn mismatch_reason(&self, subject: &Subject) -> Option<String> {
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

    /// Whether every subject that fits both `other` and `both` also fits this match. In doubt, it says no.
    pub fn includes(&self, other: &Self, both: &Self) -> bool {
        let lists =
            |one: &Self| [&one.providers, &one.kinds, &one.regions, &one.clusters, &one.namespaces].map(Vec::clone);
        let is_within = |own: &[String], patterns: &[String]| {
            let is_in =
                |pattern: &String| own.contains(pattern) || (!pattern.contains(['*', '?']) && any(own, Some(pattern)));
            own.is_empty() || (!patterns.is_empty() && patterns.iter().all(is_in))
        };
        let mut parts = lists(self).into_iter().zip(lists(other)).zip(lists(both));
        parts.all(|((own, other), both)| is_within(&own, &other) || is_within(&own, &both))
            && self
                .labels
                .iter()
                .all(|(key, value)| [other, both].iter().any(|narrower| narrower.labels.get(key) == Some(value)))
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
            || (pattern.bytes().any(|byte| matches!(byte, b'*' | b'?'))
                && WildMatch::new_case_insensitive(pattern).matches(value))
    };
    patterns.is_empty() || value.is_some_and(|value| patterns.iter().any(|pattern| fits(pattern, value)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pool(region: Option<&str>) -> Subject {
        let labels = [("team".into(), "video".into())].into();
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
    fn a_wider_match_is_not_included_unless_it_is_narrowed_again() {
        let of = |regions: &[&str]| Match {
            regions: regions.iter().map(|region| (*region).into()).collect(),
            ..Match::default()
        };
        let (us, all) = (of(&["us-*"]), of(&[]));
        let included = [of(&["us-1"]), us.clone(), of(&["us-1", "uk-1"]), of(&["*"]), all.clone()]
            .map(|other| us.includes(&other, &all));
        assert_eq!(included, [true, true, false, false, false]);
        assert!(us.includes(&all, &of(&["us-2"])) && all.includes(&us, &all));
        assert!(!Match { labels: [("a".into(), "b".into())].into(), ..all.clone() }.includes(&all, &all));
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
