use serde::{Deserialize, Serialize};

use crate::{FILES, Id, Subject, source_of};

/// Enough to name a subject, even after it is gone.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[schemars(rename = "Subject", !from)]
#[serde(from = "Stored")]
pub struct SubjectRef {
    pub id: Id,
    pub source: String,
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
            source: source_of(&subject.id).into(),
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

impl SubjectRef {
    /// The source, cluster and namespace, as far as they say something that its name and the others do not.
    pub fn place(&self) -> String {
        let source = Some(&self.source).filter(|source| *source != FILES);
        let cluster = self.cluster.as_ref().filter(|cluster| ![&self.name, &self.source].contains(cluster));
        let parts = [("source", source), ("cluster", cluster), ("namespace", self.namespace.as_ref())];
        let known = parts.into_iter().filter_map(|(word, name)| Some(format!("{word} {}", name?)));
        known.collect::<Vec<_>>().join(", ")
    }

    /// Its kind and name, with all that tells it from a namesake.
    pub fn full_name(&self) -> String {
        match self.place() {
            place if place.is_empty() || self.kind == Self::SOURCE => format!("{} {}", self.kind, self.name),
            place => format!("{} {} ({place})", self.kind, self.name),
        }
    }

    /// The kind of a reference that stands for a whole source, in the notice that it is lost.
    pub const SOURCE: &str = "source";
}

/// The source is a part of the id, so what was stored without it has it too.
#[derive(Deserialize)]
struct Stored {
    id: Id,
    provider: String,
    kind: String,
    name: String,
    region: Option<String>,
    cluster: Option<String>,
    namespace: Option<String>,
    uid: Option<String>,
}

impl From<Stored> for SubjectRef {
    fn from(Stored { id, provider, kind, name, region, cluster, namespace, uid }: Stored) -> Self {
        Self { source: source_of(&id).into(), id, provider, kind, name, region, cluster, namespace, uid }
    }
}
