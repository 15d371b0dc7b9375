use serde::{Deserialize, Serialize};

use crate::{FILES, Id, Subject, Text, source_of, text};

/// Enough to name a subject, even after it is gone.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[schemars(rename = "Subject", !from)]
#[serde(from = "Stored")]
pub struct SubjectRef {
    pub id: Id,
    #[schemars(with = "String")]
    pub source: Text,
    #[schemars(with = "String")]
    pub provider: Text,
    #[schemars(with = "String")]
    pub kind: Text,
    #[schemars(with = "String")]
    pub name: Text,
    #[schemars(with = "Option<String>")]
    pub region: Option<Text>,
    #[schemars(with = "Option<String>")]
    pub cluster: Option<Text>,
    #[schemars(with = "Option<String>")]
    pub namespace: Option<Text>,
    #[schemars(with = "Option<String>")]
    pub uid: Option<Text>,
}

impl From<&Subject> for SubjectRef {
    fn from(subject: &Subject) -> Self {
        Self {
            id: subject.id.clone(),
            source: text(source_of(&subject.id)),
            provider: subject.provider.clone(),
            kind: text(subject.kind.name()),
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
    provider: Text,
    kind: Text,
    name: Text,
    region: Option<Text>,
    cluster: Option<Text>,
    namespace: Option<Text>,
    uid: Option<Text>,
}

impl From<Stored> for SubjectRef {
    fn from(Stored { id, provider, kind, name, region, cluster, namespace, uid }: Stored) -> Self {
        Self { source: text(source_of(&id)), id, provider, kind, name, region, cluster, namespace, uid }
    }
}
