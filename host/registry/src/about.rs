use serde::Serialize;
use serde_json::Value;
use unwedge_model::{Match, ObjectPath};

/// What a plugin or a package says about itself.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct About {
    pub version: String,
    pub summary: String,
    /// The subjects that it wants.
    #[serde(rename = "match")]
    pub matches: Match,
    /// The verbs that it asks for.
    pub verbs: Vec<String>,
    /// The paths of objects that it asks for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<ObjectPath>,
    /// The JSON Schema of its settings, or null.
    pub settings: Value,
    /// The kinds that its Mappings watch.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub watches: Vec<String>,
    /// The names of its Catalogs.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub catalogs: Vec<String>,
    /// Set for a package that has only Mappings or Catalogs.
    #[serde(rename = "hasNoPolicy", skip_serializing_if = "std::ops::Not::not")]
    pub has_no_policy: bool,
    /// The match of a package's plugin, where `matches` is that of the package's policy. A subject has to fit both.
    #[serde(skip)]
    pub plugin_matches: Match,
    /// A package's rules, settings, Mappings and Catalogs, with one value on each line.
    #[serde(skip)]
    pub rules: Vec<String>,
}
