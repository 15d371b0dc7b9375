use std::borrow::Cow;

use kube::Resource;
use kube::api::{ApiResource, DynamicObject, ObjectMeta};
use kube::core::DynamicResourceScope;
use serde::Deserialize;
use serde_json::value::RawValue;

/// A custom object whose spec stays unparsed, so that one that is nested too deeply cannot make its whole list unreadable.
#[derive(Clone, Debug, Deserialize)]
pub struct RawObject {
    #[serde(deserialize_with = "metadata")]
    pub metadata: ObjectMeta,
    pub spec: Option<Box<RawValue>>,
    #[serde(default)]
    pub status: serde_json::Value,
}

/// `managedFields` is left out, since it is nested as deeply as the spec.
fn metadata<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<ObjectMeta, D::Error> {
    #[derive(Deserialize)]
    struct Metadata {
        name: Option<String>,
        namespace: Option<String>,
        generation: Option<i64>,
    }
    let Metadata { name, namespace, generation } = Metadata::deserialize(deserializer)?;
    Ok(ObjectMeta { name, namespace, generation, ..ObjectMeta::default() })
}

impl Resource for RawObject {
    type DynamicType = ApiResource;
    type Scope = DynamicResourceScope;

    fn kind(resource: &ApiResource) -> Cow<'_, str> {
        DynamicObject::kind(resource)
    }

    fn group(resource: &ApiResource) -> Cow<'_, str> {
        DynamicObject::group(resource)
    }

    fn version(resource: &ApiResource) -> Cow<'_, str> {
        DynamicObject::version(resource)
    }

    fn plural(resource: &ApiResource) -> Cow<'_, str> {
        DynamicObject::plural(resource)
    }

    fn meta(&self) -> &ObjectMeta {
        &self.metadata
    }

    fn meta_mut(&mut self) -> &mut ObjectMeta {
        &mut self.metadata
    }
}
