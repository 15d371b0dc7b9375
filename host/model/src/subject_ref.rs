use serde::{Deserialize, Serialize};

use crate::{Id, Subject};

/// Enough to name a subject, even after it is gone.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[schemars(rename = "Subject")]
pub struct SubjectRef {
    /// Its id.
    pub id: Id,
    /// Its adapter.
    pub provider: String,
    /// Its kind.
    pub kind: String,
    /// Its own name.
    pub name: String,
    /// Its region.
    pub region: Option<String>,
    /// Its cluster.
    pub cluster: Option<String>,
    /// Its namespace.
    pub namespace: Option<String>,
    /// Its UID.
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
