//! The query parameters of the routes. `/openapi.json` shows the doc comments of their fields.

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use unwedge_input::did_you_mean;
use unwedge_model::{Finding, Subject, lookup, source_of};

use super::error::{Answer, ApiError};

const PAGE: usize = 1000;
const LARGEST_PAGE: usize = 10_000;
const PER_CAUSE: usize = 5;

/// The values that a filter lets through, with commas between. A filter that is not set lets everything through.
#[derive(Deserialize)]
#[serde(transparent)]
pub struct Choices(Option<String>);

impl Choices {
    pub fn is_set(&self) -> bool {
        self.0.is_some()
    }

    pub fn allows<'a>(&self, value: impl Into<Option<&'a str>>) -> bool {
        let Some(list) = &self.0 else { return true };
        value.into().is_some_and(|value| list.split(',').any(|choice| choice.eq_ignore_ascii_case(value)))
    }

    /// Refuses a typo, since an empty answer would read as all clear.
    pub fn check(&self, name: &str, known: &[&str]) -> Answer<()> {
        let Some(list) = &self.0 else { return Ok(()) };
        match list.split(',').find(|word| !known.contains(&&*word.to_lowercase())) {
            Some(typo) => {
                Err(ApiError::bad_request(format!("{name}: is not a known value. Fix: {}", did_you_mean(typo, known))))
            }
            None => Ok(()),
        }
    }
}

impl JsonSchema for Choices {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Choices".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string", "description": "One value, or several with commas between."})
    }
}

/// Labels that must all be there, as `key=value` with commas between.
#[derive(Deserialize, JsonSchema)]
#[serde(try_from = "Option<String>")]
#[schemars(with = "String", inline)]
pub struct Labels(Vec<(String, String)>);

impl TryFrom<Option<String>> for Labels {
    type Error = &'static str;

    fn try_from(text: Option<String>) -> Result<Self, Self::Error> {
        let pair = |text: &str| {
            let (key, value) = text.split_once('=').filter(|(key, _)| !key.ends_with('!'))?;
            Some((key.trim().into(), value.trim_start_matches('=').trim().into()))
        };
        let pairs: Option<_> = text.iter().flat_map(|text| text.split(',')).map(pair).collect();
        pairs.map(Self).ok_or("must be key=value, or several with commas between")
    }
}

impl Labels {
    fn allow(&self, subject: &Subject) -> bool {
        self.0.iter().all(|(key, value)| lookup(&subject.labels, key) == Some(value))
    }
}

pub fn page_size(limit: Option<usize>) -> Answer<usize> {
    match limit.unwrap_or(PAGE) {
        limit @ 1..=LARGEST_PAGE => Ok(limit),
        _ => {
            Err(ApiError::bad_request(format!("limit: must be from 1 to {LARGEST_PAGE}. Fix: ask for fewer at a time")))
        }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SubjectQuery {
    pub verdict: Choices,
    pub policy: Choices,
    pub code: Choices,
    subject: Choices,
    provider: Choices,
    source: Choices,
    pub kind: Choices,
    region: Choices,
    cluster: Choices,
    namespace: Choices,
    label: Labels,
    /// A page holds at least one subject's items, whatever this is.
    #[schemars(range(min = 1, max = LARGEST_PAGE), extend("default" = PAGE))]
    pub limit: Option<usize>,
    /// The `next` of the page before.
    pub after: Option<String>,
}

impl SubjectQuery {
    pub fn allows_subject(&self, subject: &Subject) -> bool {
        (self.subject.allows(&*subject.name) || self.subject.allows(&*subject.id))
            && self.provider.allows(&*subject.provider)
            && self.source.allows(source_of(&subject.id))
            && self.kind.allows(subject.kind.name())
            && self.region.allows(subject.region.as_deref())
            && self.cluster.allows(subject.cluster.as_deref())
            && self.namespace.allows(subject.namespace.as_deref())
            && self.label.allow(subject)
    }

    pub fn allows_cause(&self, policy: &str, finding: &Finding) -> bool {
        self.policy.allows(policy) && self.code.allows(&*finding.code)
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct CauseQuery {
    /// Words that the id, cluster, region, namespace, policy, code or message must have.
    pub search: Option<String>,
    pub verdict: Choices,
    provider: Choices,
    region: Choices,
    source: Choices,
    cluster: Choices,
    namespace: Choices,
    label: Labels,
    pub policy: Choices,
    pub code: Choices,
    /// How many findings of each cause; 5 by default.
    per_cause: Option<usize>,
}

impl CauseQuery {
    pub fn allows_subject(&self, subject: &Subject) -> bool {
        self.provider.allows(&*subject.provider)
            && self.source.allows(source_of(&subject.id))
            && self.region.allows(subject.region.as_deref())
            && self.cluster.allows(subject.cluster.as_deref())
            && self.namespace.allows(subject.namespace.as_deref())
            && self.label.allow(subject)
    }

    pub fn per_cause(&self) -> Answer<usize> {
        page_size(self.per_cause.or(Some(PER_CAUSE)))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PlanQuery {
    pub state: Choices,
    pub policy: Choices,
    pub subject: Choices,
    /// The most that are given.
    #[schemars(range(min = 1, max = LARGEST_PAGE), extend("default" = PAGE))]
    pub limit: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LedgerQuery {
    /// The last `seq` that was read.
    pub after: Option<u32>,
    /// Give the last lines.
    #[serde(default)]
    pub newest: bool,
    /// Only this plan's lines.
    pub plan: Option<String>,
    /// The most that are given.
    #[schemars(range(min = 1, max = LARGEST_PAGE), extend("default" = PAGE))]
    pub limit: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CheckQuery {
    /// The source that they are meant for. By default the daemon's own cluster, or its only source.
    pub source: Option<String>,
}
