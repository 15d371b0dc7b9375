use serde::{Deserialize, Serialize};

use crate::{Id, Subject};

/// Enough to name a subject, even after it is gone.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[schemars(rename = "Subject")]
pub struct SubjectRef {
    pub id: Id,
    pub provider: String,
    pub kind: String,
    pub name: String,
    pub region: Option<String>,
    pub cluster: Option<String>,
    pub namespace: Option<String>,
    pub uid: Option<String>,
}

impl From<&Subject> for SubjectRef {
    fn from(subject: &Subject) -> Self {
        Self {
            id: subject.id.clone(),
            provider: subject.provider.clone(),
            kind: subject.kind.name().into(),
            name: subject.name.clone(),
            region: subject.region.clone(),
            cluster: subject.cluster.clone(),
            namespace: subject.namespace.clone(),
            uid: subject.uid.clone(),
        }
    }
}
