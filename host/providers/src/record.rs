//! The part of an object that is kept. Nothing reaches a subject except through here.

use std::any::Any;

use jiff::Timestamp;
use unwedge_input::{Diagnostic, Field};
use unwedge_model::{
    Blocker, Condition, Conditions, Deletion, Hold, Id, Kind, Moment, OPT_OUT, Pairs, Subject, Text, lookup, text,
};

use crate::adapter::{Body, Reader};

/// A kind of object that an adapter reads.
pub(crate) struct Type {
    /// What comes before the `/` in `apiVersion`, or all of it.
    pub group: &'static str,
    pub kind: &'static str,
    /// Its name for `kubectl get`. Empty for what no Kubernetes API serves.
    pub resource: &'static str,
    /// Whether two of these can share a name, because the object does not say which cluster it is from.
    pub keyed_by_uid: bool,
    /// Whether an action can change it. The generation of any other only makes noise.
    pub is_changeable: bool,
    /// Whether it matters only where a reference names it. Losing sight of one then costs that link alone.
    pub is_linked: bool,
    pub read: Reader,
}

impl Type {
    pub const fn new(group: &'static str, kind: &'static str, resource: &'static str, read: Reader) -> Self {
        Self { group, kind, resource, keyed_by_uid: false, is_changeable: false, is_linked: false, read }
    }

    pub const fn keyed_by_uid(self) -> Self {
        Self { keyed_by_uid: true, ..self }
    }

    pub const fn changeable(self) -> Self {
        Self { is_changeable: true, ..self }
    }

    pub const fn linked(self) -> Self {
        Self { is_linked: true, ..self }
    }

    pub fn id(&self) -> TypeId {
        (self.group, self.kind)
    }
}

pub(crate) type TypeId = (&'static str, &'static str);

#[derive(Clone)]
pub(crate) struct Meta {
    pub of: &'static Type,
    /// The cluster that its source says it is from. A file does not say.
    pub origin: Option<String>,
    pub name: String,
    /// Empty for an object that has none.
    pub namespace: String,
    pub uid: Option<String>,
    pub version: Option<u64>,
    pub generation: Option<u32>,
    pub opted_out: bool,
    pub created: Option<Timestamp>,
    pub deleted: Option<Timestamp>,
    /// Read only once they matter, which is when it is being deleted.
    pub finalizers: Vec<String>,
    pub labels: Pairs,
}

impl Meta {
    pub fn read(of: &'static Type, object: Field<'_>) -> Result<Self, Diagnostic> {
        let metadata = object.get("metadata");
        let name = match metadata.get("name").string()? {
            Some(name) => name,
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
            namespace: metadata.get("namespace").string()?.unwrap_or_default(),
            uid: metadata.get("uid").string()?,
            // It changes with every heartbeat, and a stream has an order without it.
            version: metadata.untracked().get("resourceVersion").text()?.and_then(|version| version.parse().ok()),
            generation: if of.is_changeable { metadata.get("generation").count()? } else { None },
            opted_out: opts_out(metadata.get("annotations").get(OPT_OUT)),
            created: metadata.get("creationTimestamp").time()?,
            deleted,
            finalizers: deleted.map(|_| metadata.get("finalizers").words(None)).transpose()?.unwrap_or_default(),
            labels: labels(metadata.get("labels"))?,
        })
    }

    pub fn with(self, body: impl Body) -> Option<Record> {
        Some(Record { meta: self, body: Box::new(body) })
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
        let some = |text: &str| (!text.is_empty()).then(|| text.to_owned());
        Subject {
            id,
            uid: self.uid.clone(),
            generation: self.generation,
            opted_out: self.opted_out,
            control_plane: self.is_control_plane(),
            provider: provider.into(),
            kind,
            name: self.name.clone(),
            namespace: some(&self.namespace),
            resource: some(self.of.resource),
            object_kind: (!self.of.resource.is_empty()).then(|| text(self.of.kind)),
            labels: self.labels.clone(),
            holds: self.deleted.map(|_| Hold::Deleting).into_iter().collect(),
            deletion: self.deleted.map(|at| Deletion {
                since: Some(Moment::reported(at)),
                blockers: self.finalizers.iter().map(|name| Blocker::new("finalizer", name)).collect(),
            }),
            exists: Some(true),
            created: self.created,
            ..Subject::default()
        }
    }
}

fn word(field: Field<'_>) -> Result<Text, Diagnostic> {
    Ok(field.text()?.map(text).unwrap_or_default())
}

pub(crate) fn labels(map: Field<'_>) -> Result<Pairs, Diagnostic> {
    let mut all = map
        .entries()?
        .into_iter()
        .map(|(key, it)| Ok((text(key), word(it)?)))
        .collect::<Result<Vec<_>, Diagnostic>>()?;
    all.sort();
    Ok(all.into())
}

/// Whoever set the annotation to anything but `false` meant to be left alone.
fn opts_out(annotation: Field<'_>) -> bool {
    annotation.is_present()
        && !annotation.text().is_ok_and(|text| text.is_some_and(|it| it.eq_ignore_ascii_case("false")))
}

pub(crate) struct Record {
    pub meta: Meta,
    pub body: Box<dyn Body>,
}

impl Record {
    pub fn as_a<T: Body>(&self) -> Option<(&Meta, &T)> {
        (&*self.body as &dyn Any).downcast_ref().map(|body| (&self.meta, body))
    }
}

/// Adds a hold that a subject does not have yet.
pub(crate) fn hold(subject: &mut Subject, hold: Hold, applies: bool) {
    if applies && !subject.holds.contains(&hold) {
        subject.holds.push(hold);
    }
}

/// Notes a deletion that only a phase tells of.
pub(crate) fn deleting(subject: &mut Subject, applies: bool, since: Option<Timestamp>) {
    hold(subject, Hold::Deleting, applies);
    if applies {
        subject.deletion.get_or_insert(Deletion { since: since.map(Moment::reported), blockers: Vec::new() });
    }
}

/// Whether a vendor's word is this one, in any letter case.
pub(crate) fn is(value: &Option<String>, word: &str) -> bool {
    value.as_ref().is_some_and(|value| value.eq_ignore_ascii_case(word))
}

/// Those of the named values that are set.
pub(crate) fn named<const N: usize>(fields: [(&str, Field<'_>); N]) -> Result<Vec<(String, String)>, Diagnostic> {
    let read = |(name, field): (&str, Field<'_>)| Ok(field.string()?.map(|value| (name.to_owned(), value)));
    let mut all: Vec<_> = fields.into_iter().map(read).filter_map(Result::transpose).collect::<Result<_, _>>()?;
    all.shrink_to_fit();
    Ok(all)
}

pub(crate) fn conditions(list: Field<'_>) -> Result<Conditions, Diagnostic> {
    let read = |condition: Field<'_>| {
        Ok(Condition {
            name: word(condition.get("type"))?,
            status: condition.get("status").flag().unwrap_or_default(),
            reason: word(condition.get("reason"))?,
            message: word(condition.get("message"))?,
            // Rancher keeps only the second, and moves it only on a change.
            since: condition.get("lastTransitionTime").or(condition.get("lastUpdateTime")).time()?,
            is_error: match condition.get("severity").lowercase()?.as_deref() {
                Some("error") => Some(true),
                Some("info") => Some(false),
                _ => None,
            },
        })
    };
    list.items()?.map(read).collect()
}

pub(crate) fn condition<'a>(conditions: &'a [Condition], name: &str) -> Option<&'a Condition> {
    conditions.iter().find(|condition| condition.name.eq_ignore_ascii_case(name))
}

/// A length as a count. No input can hold more than a count does.
pub(crate) fn count(items: impl Iterator) -> u32 {
    items.count().try_into().unwrap_or(u32::MAX)
}
