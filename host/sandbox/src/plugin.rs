use std::sync::Arc;

use serde::Deserialize;
use unwedge_model::{Match, ObjectPath};

use crate::binding::Binding;
use crate::error::{Failure, LoadError};
use crate::guest::GuestInstance;
use crate::limits::Limits;
use crate::state::State;
use crate::wit::PolicyPre;

/// What a plugin says about itself.
#[derive(Clone, Debug, Deserialize)]
pub struct Description {
    pub name: String,
    pub version: String,
    /// What it does, in a line.
    #[serde(default)]
    pub summary: String,
    /// The subjects that it wants. A manifest can narrow this and not widen it.
    #[serde(default, rename = "match")]
    pub matches: Match,
    /// The JSON Schema of its settings.
    #[serde(default)]
    pub settings: Option<serde_json::Value>,
    /// The verbs that it may propose.
    #[serde(default)]
    pub verbs: Vec<String>,
    /// The paths of objects that it reads, whatever its settings.
    #[serde(default)]
    pub paths: Vec<ObjectPath>,
    /// Whether all that it says of a manifest that was never applied is about its spec.
    #[serde(default)]
    pub lints: bool,
}

/// A component that is compiled, linked and described. Clones share the code.
#[derive(Clone)]
pub struct Plugin {
    pub(crate) linked: PolicyPre<State>,
    pub(crate) limits: Limits,
    description: Arc<Description>,
    digest: String,
    /// The size of the component, in bytes.
    pub size: usize,
}

impl Plugin {
    pub(crate) fn new(linked: PolicyPre<State>, digest: String, limits: Limits) -> Result<Self, LoadError> {
        let mut guest = GuestInstance::new(&linked, limits, Arc::new(Binding::new("describe", "")))?;
        let json = guest.call(|plugin, store| plugin.call_describe(store))?;
        if json.len() > limits.result {
            return Err(Failure::ResultSize.into());
        }
        let description = serde_json::from_str(&json).map_err(|error| LoadError::Description(error.to_string()))?;
        Ok(Self { linked, limits, description: Arc::new(description), digest, size: 0 })
    }

    pub fn description(&self) -> &Description {
        &self.description
    }

    /// What each of its instances may use.
    pub fn limits(&self) -> Limits {
        self.limits
    }

    /// `sha256:` and the hash of the component.
    pub fn digest(&self) -> &str {
        &self.digest
    }

    /// The interfaces that it imports.
    pub fn imports(&self) -> Vec<String> {
        let component = self.linked.instance_pre().component().component_type();
        component.imports(self.linked.engine()).map(|(name, _)| name.into()).collect()
    }

    /// The interfaces that it exports.
    pub fn exports(&self) -> Vec<String> {
        let component = self.linked.instance_pre().component().component_type();
        component.exports(self.linked.engine()).map(|(name, _)| name.into()).collect()
    }
}
