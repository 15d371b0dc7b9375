//! What a source shows of its own state.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use unwedge_input::Diagnostic;
use unwedge_providers::Mapping;

/// How far a source or listing can be trusted, from best to worst.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Health {
    /// It is up to date.
    Fresh,
    /// It has not answered yet.
    #[default]
    Starting,
    /// A part of it is missing.
    Partial,
    /// It cannot be listed now.
    Stale,
}

/// The state of one listing, or of one file.
#[derive(Clone, Debug, Default, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Listing {
    pub name: String,
    pub state: Health,
    /// How many objects it last had.
    pub objects: usize,
    /// How many times it has been listed in full.
    pub lists: u64,
    pub error: Option<String>,
    /// Whether it only adds detail to findings, so that its source is whole without it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub optional: bool,
    /// Whether the server refuses it for lack of a right.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub forbidden: bool,
    /// The name of the Mapping that it is for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mapping: Option<String>,
}

/// The state of a source.
#[derive(Clone, Debug, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Source")]
pub struct Status {
    pub name: String,
    pub kind: String,
    pub state: Health,
    /// The one namespace that it reads, if it does not read all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
    /// When it last answered.
    #[schemars(with = "Option<unwedge_model::DateTime>")]
    pub heard_at: Option<Timestamp>,
    /// What keeps all of it from being listed.
    pub error: Option<String>,
    pub listings: Vec<Listing>,
}

/// Why a Mapping's objects are not being read. A fleet may have its kind in only some clusters, but has to have it in one.
pub fn mapping_problem(mapping: &Mapping, sources: &[Status]) -> Option<Diagnostic> {
    let each = sources.iter().flat_map(|source| source.listings.iter().map(move |listing| (source, listing)));
    let own: Vec<_> = each.filter(|(_, listing)| listing.mapping.as_ref() == Some(&mapping.name)).collect();
    let is_served = own.iter().any(|(_, listing)| !listing.optional);
    let (source, error) = own
        .iter()
        .filter(|(_, listing)| !listing.optional || !is_served)
        .find_map(|(source, listing)| Some((source, listing.error.as_ref()?)))?;
    let problem =
        Diagnostic::worded(&mapping.file, &format!("in the source {}, {error}", source.name), "see `unwedge doctor`");
    Some(Diagnostic { field: Some("spec.from".into()), ..problem })
}
