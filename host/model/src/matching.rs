use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use wildmatch::WildMatch;

use crate::{ObjectPath, Subject, lookup, source_of};

/// Which subjects a policy sees. An empty list allows all; entries may hold `*` and `?`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default, rename_all = "camelCase")]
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
    pub labels: BTreeMap<String, String>,
    /// Names of sources.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sources: Vec<String>,
    /// Kinds of the subject's own object, such as `EC2NodeClass`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub object_kinds: Vec<String>,
    /// Annotations of the subject's own object that must all be present with exactly these values.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub annotations: BTreeMap<String, String>,
    /// A subject that fits one of these does not fit.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub except: Vec<Self>,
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
    /// Whether one of these patterns takes its namespace.
    pub fn is_among(&self, patterns: &[String]) -> bool {
        !patterns.is_empty() && any(patterns, Some(&self.namespace))
    }

    /// Whether a subject is inside.
    pub fn holds(&self, subject: &Subject) -> bool {
        source_of(&subject.id) == self.source && subject.namespace.as_deref() == Some(&self.namespace)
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

    /// Whether the subject fits every part. A fact that is unknown fits no pattern. A subject whose annotations have not
    /// been listed yet may fit, and counts, so that it is not passed over in silence.
    pub fn fits(&self, subject: &Subject) -> bool {
        self.decide(subject) != Some(false)
    }

    /// Whether the subject fits. `None` if that depends on an annotation which has not been listed.
    pub fn decide(&self, subject: &Subject) -> Option<bool> {
        // Most matches have only kinds, and every policy's is held against every subject.
        let has_more = self.lists()[1..].iter().any(|patterns| !patterns.is_empty());
        let fits_facts = any(&self.kinds, Some(subject.kind.name()))
            && (!has_more || self.parts(subject).iter().all(|(_, patterns, value)| any(patterns, *value)));
        if !fits_facts || self.wrong_label(subject).is_some() {
            return Some(false);
        }
        let annotated = self.annotations.iter().map(|(key, value)| has_annotation(subject, key, value));
        let not_excepted = self.except.iter().map(|exception| exception.decide(subject).map(|fits| !fits));
        let mut answer = Some(true);
        for part in annotated.chain(not_excepted) {
            match part {
                Some(false) => return part,
                None => answer = None,
                Some(true) => {}
            }
        }
        answer
    }

    /// Whether the subject fits, and no exception could apply even if its unknown region or cluster were known.
    pub fn fits_for_certain(&self, subject: &Subject) -> bool {
        let may_apply = |exception: &Self| {
            let mut widened = exception.clone();
            widened.regions.retain(|_| subject.region.is_some());
            widened.clusters.retain(|_| subject.cluster.is_some());
            widened.fits(subject)
        };
        self.decide(subject) == Some(true) && !self.except.iter().any(may_apply)
    }

    /// The paths of an object that it has to see.
    pub fn paths(&self) -> Vec<ObjectPath> {
        let own = self.annotations.keys().map(|key| ObjectPath::annotation(key));
        own.chain(self.except.iter().flat_map(Self::paths)).collect()
    }

    /// The first part that the subject does not fit, in words.
    pub fn mismatch_reason(&self, subject: &Subject) -> Option<String> {
        let own = |value: Option<&str>| value.map_or("none that is known".into(), str::to_owned);
        let wrong_part = self.parts(subject).into_iter().find(|(_, patterns, value)| !any(patterns, *value));
        if let Some((part, patterns, value)) = wrong_part {
            return Some(format!("wants the {part} {}, and the subject has {}", patterns.join(" or "), own(value)));
        }
        if let Some((key, value)) = self.wrong_label(subject) {
            let has = own(lookup(&subject.labels, key));
            return Some(format!("wants the label {key}={value}, and the subject has {has}"));
        }
        let lacking = self.annotations.iter().find(|(key, value)| has_annotation(subject, key, value) == Some(false));
        if let Some((key, value)) = lacking {
            return Some(format!("wants the annotation {key}={value}, which the subject's object does not have"));
        }
        let at = self.except.iter().position(|exception| exception.decide(subject) == Some(true))?;
        Some(format!("leaves it out, by item {} of `except`", at + 1))
    }

    /// Whether every subject that fits both `other` and `both` also fits this match. In doubt, it says no.
    pub fn includes(&self, other: &Self, both: &Self) -> bool {
        let is_within = |own: &[String], patterns: &[String]| {
            let is_in =
                |pattern: &String| own.contains(pattern) || (!pattern.contains(['*', '?']) && any(own, Some(pattern)));
            own.is_empty() || (!patterns.is_empty() && patterns.iter().all(is_in))
        };
        let either = |test: &dyn Fn(&Self) -> bool| test(other) || test(both);
        self.lists().iter().enumerate().all(|(at, own)| either(&|narrower| is_within(own, narrower.lists()[at])))
            && self.labels.iter().all(|(key, value)| either(&|narrower| narrower.labels.get(key) == Some(value)))
            && self.annotations.iter().all(|(key, value)| either(&|one| one.annotations.get(key) == Some(value)))
            && self.except.iter().all(|exception| either(&|narrower| narrower.except.contains(exception)))
    }

    fn lists(&self) -> [&[String]; 7] {
        [
            &self.kinds,
            &self.providers,
            &self.regions,
            &self.clusters,
            &self.namespaces,
            &self.sources,
            &self.object_kinds,
        ]
    }

    fn parts<'a>(&'a self, subject: &'a Subject) -> [(&'static str, &'a [String], Option<&'a str>); 7] {
        [
            ("kind", &self.kinds, Some(subject.kind.name())),
            ("provider", &self.providers, Some(&subject.provider)),
            ("region", &self.regions, subject.region.as_deref()),
            ("cluster", &self.clusters, subject.cluster.as_deref()),
            ("namespace", &self.namespaces, subject.namespace.as_deref()),
            ("source", &self.sources, (!self.sources.is_empty()).then(|| source_of(&subject.id))),
            ("object kind", &self.object_kinds, subject.object_kind.as_deref()),
        ]
    }

    fn wrong_label(&self, subject: &Subject) -> Option<(&String, &String)> {
        self.labels.iter().find(|(key, value)| lookup(&subject.labels, key) != Some(value))
    }
}

/// What it asks for, in words.
impl std::fmt::Display for Match {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let unknown = Subject::default();
        let lists = self.parts(&unknown).into_iter().filter(|(_, patterns, _)| !patterns.is_empty());
        let mut words: Vec<_> = lists.map(|(part, patterns, _)| format!("{part} {}", patterns.join(" or "))).collect();
        words.extend(self.labels.iter().map(|(key, value)| format!("label {key}={value}")));
        words.extend(self.annotations.iter().map(|(key, value)| format!("annotation {key}={value}")));
        words.extend(self.except.iter().map(|exception| format!("not ({exception})")));
        out.write_str(&words.join(", "))
    }
}

fn has_annotation(subject: &Subject, key: &str, value: &str) -> Option<bool> {
    subject.object.as_ref().map_or(Some(false), |object| object.has_annotation(key, value))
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
    fn an_exception_that_cannot_be_ruled_out_is_neither_a_fit_nor_a_miss() {
        let annotated = Match { annotations: [("team".into(), "7".into())].into(), ..Match::default() };
        let but = |exception: Match| Match { except: vec![exception], ..Match::default() };
        let with = |object| Subject { object: Some(object), ..pool(None) };
        let kept = |team| {
            let json = serde_json::json!({"metadata": {"annotations": {"team": team}}});
            with(crate::KeptObject { paths: annotated.paths().into(), json, location: None }.into())
        };
        let subjects = [kept(7), kept(8), pool(None), with(crate::KeptObject::blank())];
        let rule = but(annotated.clone());
        assert_eq!(
            subjects.each_ref().map(|subject| rule.decide(subject)),
            [Some(false), Some(true), Some(true), None]
        );

        let but_us = but(Match { regions: vec!["us-*".into()], ..Match::default() });
        let certain = [Some("us-1"), Some("uk-1"), None].map(|region| but_us.fits_for_certain(&pool(region)));
        assert_eq!(certain, [false, true, false]);
        assert!(!but_us.includes(&Match::default(), &Match::default()) && but_us.includes(&but_us, &rule));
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
