use serde::Serialize;
use serde_json::Value;
use unwedge_model::{Match, ObjectPath};

/// What a plugin says about itself.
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
}
