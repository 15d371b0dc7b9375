//! The metadata that is kept of every object, and the keys that follow from it.

use std::sync::Arc;

use jiff::Timestamp;
use unwedge_input::{Diagnostic, Field};
use unwedge_model::{
    Blocker, Deletion, Hold, Id, KeptObject, Kind, Moment, OPT_OUT, Pairs, Subject, Text, ThinVec, lookup, text,
};

use super::fields::{labels, word};
use super::resource_type::ResourceType;
use crate::key::{IndexKey, index_key};

#[derive(Clone)]
pub(crate) struct Meta {
    pub of: &'static ResourceType,
    /// The cluster that its source says it is from. A file does not say.
    pub origin: Option<Text>,
    pub name: Text,
    /// Empty for an object that has none.
    pub namespace: Text,
    pub uid: Option<Text>,
    pub version: Option<u64>,
    pub generation: Option<u32>,
    pub opted_out: bool,
    pub created: Option<Timestamp>,
    pub deleted: Option<Timestamp>,
    /// Read only once they matter, which is when it is being deleted.
    pub finalizers: ThinVec<String>,
    pub labels: Pairs,
    /// The part of it that policies have declared. No adapter reads or sets this.
    pub object: Option<Arc<KeptObject>>,
}

impl Meta {
    pub fn read(of: &'static ResourceType, object: Field<'_>) -> Result<Self, Diagnostic> {
        let metadata = object.get("metadata");
        let name = match metadata.get("name").text()? {
            Some(name) => name.into(),
            None => {
                let problem = metadata.problem("is missing", "give the object its name");
                return Err(Diagnostic { field: Some("metadata.name".into()), ..problem });
            }
        };
        let deleted = metadata.get("deletionTimestamp").time()?;
        Ok(Self {
            of,
            origin: None,
            name,
            namespace: word(metadata.get("namespace"))?,
            uid: metadata.get("uid").text()?.map(Into::into),
            // It changes with every heartbeat, and a stream has an order without it.
            version: metadata.untracked().get("resourceVersion").text()?.and_then(|version| version.parse().ok()),
            generation: if of.is_changeable { metadata.get("generation").count()? } else { None },
            opted_out: opts_out(metadata.get("annotations").get(OPT_OUT)),
            created: metadata.get("creationTimestamp").time()?,
            deleted,
            finalizers: deleted.map(|_| metadata.get("finalizers").words(None)).transpose()?.unwrap_or_default().into(),
            labels: labels(metadata.get("labels"))?,
            object: None,
        })
    }

    /// The metadata of a group that this object is in. `variant` tells apart groups of one name.
    pub fn of_group(&self, of: &'static ResourceType, namespace: &str, name: &str, variant: &str) -> Self {
        Self {
            of,
            origin: self.origin.clone(),
            name: name.into(),
            namespace: namespace.into(),
            uid: Some(variant.into()),
            version: None,
            generation: None,
            opted_out: false,
            created: None,
            deleted: None,
            finalizers: Default::default(),
            labels: Pairs::default(),
            object: None,
        }
    }

    /// Whether a reference with this UID means this object. Where either lacks one, the name has to do.
    pub fn has_uid(&self, uid: Option<&str>) -> bool {
        self.uid.as_deref().zip(uid).is_none_or(|(own, other)| own == other)
    }

    pub fn is_control_plane(&self) -> bool {
        let roles =
            ["node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/master", "node-role.kubernetes.io/etcd"];
        roles.iter().any(|role| lookup(&self.labels, role).is_some())
    }

    /// A subject with all that metadata alone can tell.
    pub fn subject(&self, id: Id, provider: &str, kind: Kind) -> Subject {
        Subject {
            id,
            uid: self.uid.clone(),
            generation: self.generation,
            opted_out: self.opted_out,
            control_plane: self.is_control_plane(),
            provider: text(provider),
            kind,
            name: self.name.clone(),
            namespace: Some(self.namespace.clone()).filter(|namespace| !namespace.is_empty()),
            resource: (!self.of.resource.is_empty()).then(|| text(self.of.resource)),
            object_kind: (!self.of.resource.is_empty()).then(|| text(self.of.whole().kind)),
            labels: self.labels.clone(),
            object: self.object.clone(),
            holds: self.deleted.map(|_| Hold::Deleting).into_iter().collect(),
            deletion: self.deleted.map(|at| {
                let blockers = self.finalizers.iter().map(|name| Blocker::new("finalizer", name)).collect();
                Deletion { since: Some(Moment::reported(at)), blockers }.into()
            }),
            exists: Some(true),
            created: self.created,
            ..Subject::default()
        }
    }
}

/// Whoever set the annotation to anything but `false` meant to be left alone.
fn opts_out(annotation: Field<'_>) -> bool {
    annotation.is_present()
        && !annotation.text().is_ok_and(|text| text.is_some_and(|value| value.eq_ignore_ascii_case("false")))
}

/// Every record of one type in one namespace.
pub(crate) fn type_key(of: &ResourceType, namespace: &str) -> IndexKey {
    index_key(("all", of.id(), namespace))
}

/// The records of one type with one name.
pub(crate) fn name_key(of: &ResourceType, namespace: &str, name: &str) -> IndexKey {
    index_key(("called", of.whole().id(), namespace, name))
}

/// What makes two objects the same one.
pub(crate) fn identity(meta: &Meta) -> IndexKey {
    let uid = meta.uid.as_ref().filter(|_| meta.of.keyed_by_uid);
    index_key((meta.of.whole().id(), &meta.origin, &meta.namespace, &meta.name, uid))
}

/// The records that are in a group.
pub(crate) fn members_key(group: &Meta) -> IndexKey {
    index_key(("member of", identity(group)))
}
