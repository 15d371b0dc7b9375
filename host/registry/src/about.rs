use serde::Serialize;
use serde_json::Value;
use unwedge_model::Match;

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
    /// The JSON Schema of its settings, or null.
    pub settings: Value,
}
