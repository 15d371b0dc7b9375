//! Decides which sinks are told of an alert.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use unwedge_model::{Match, Subject, TenantScope, Verdict, lookup};

/// What a notice is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum AlertType {
    /// A finding, and its recovery.
    Finding,
    /// A plan that waits for approval.
    Approval,
    /// A plan that has left something for a person.
    Attention,
    /// A source that is lost, and its return.
    Source,
}

/// What one sink takes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Route {
    pub sink: String,
    pub matches: Match,
    /// The verdicts of the findings that it takes. With none, it takes all.
    pub verdicts: Vec<Verdict>,
    pub types: Vec<AlertType>,
    /// The namespaces whose own policies may notify it. They may hold `*`.
    pub tenants: Vec<String>,
    /// Whether it keeps an alert open until it is told of the end, which it then is even during a silence.
    pub needs_every_end: bool,
}

impl Route {
    pub(crate) fn takes(&self, alert_type: AlertType, verdict: Verdict) -> bool {
        let takes_verdict = self.verdicts.is_empty() || self.verdicts.contains(&verdict);
        self.types.contains(&alert_type) && (alert_type != AlertType::Finding || takes_verdict)
    }
}

/// Some sinks, by name. What was stored without any stands for all of them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Audience(Option<BTreeSet<String>>);

impl Audience {
    /// The sinks whose `match` takes a subject, and which a policy of this tenant may notify.
    pub fn of(routes: &[Route], subject: &Subject, tenant: Option<&TenantScope>) -> Self {
        let is_allowed = |route: &Route| tenant.is_none_or(|tenant| tenant.is_among(&route.tenants));
        routes.iter().filter(|route| is_allowed(route) && route.matches.fits(subject)).collect()
    }

    pub fn is_everyone(&self) -> bool {
        self.0.is_none()
    }

    pub fn has(&self, sink: &str) -> bool {
        self.0.as_ref().is_none_or(|sinks| sinks.contains(sink))
    }
}

impl<'a> FromIterator<&'a Route> for Audience {
    fn from_iter<T: IntoIterator<Item = &'a Route>>(routes: T) -> Self {
        Self(Some(routes.into_iter().map(|route| route.sink.clone()).collect()))
    }
}

/// Those of a subject's labels that notices carry.
pub(crate) fn chosen_labels(keys: &[String], subject: &Subject) -> BTreeMap<String, String> {
    keys.iter().filter_map(|key| Some((key.clone(), lookup(&subject.labels, key)?.to_owned()))).collect()
}
