//! Tells two copies of one object from two objects of one name.

use jiff::Timestamp;
use unwedge_input::{Diagnostic, Object};

use crate::adapter::{KnownTypes, Meta, SECRET};
use crate::key::{IndexKey, index_key};

/// Which object, and which state of it, a file holds under a name.
#[derive(Clone, Debug)]
pub struct Version {
    identity: Identity,
    created: Option<Timestamp>,
    resource_version: Option<u64>,
    /// A clash is not reported for such an object. It may have no bearing at all, and otherwise its owner shows the clash.
    is_only_linked: bool,
    line: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Identity {
    Uid(IndexKey),
    /// A manifest has no UID, so all that is read of it stands for one.
    Content(IndexKey),
}

impl Version {
    /// Call it once the object has been read.
    pub(crate) fn of(meta: &Meta, object: Object<'_>, types: &KnownTypes) -> Self {
        let content = || Identity::Content(index_key(object.body.excerpt().to_string()));
        let is_secret = meta.of.id() == SECRET.id() && !types.reads_secrets_in(&meta.namespace);
        Self {
            identity: meta.uid.as_ref().map_or_else(content, |uid| Identity::Uid(index_key(uid))),
            created: meta.created,
            resource_version: meta.version,
            is_only_linked: meta.of.is_linked || is_secret || meta.of.kind == "Event",
            line: object.body.line(),
        }
    }

    /// Whether it is an earlier state than another.
    pub fn is_before(&self, other: &Self) -> bool {
        let is_earlier = self.resource_version.zip(other.resource_version).is_some_and(|(own, other)| own < other);
        self.created < other.created || (self.created == other.created && is_earlier)
    }

    /// The problem, if the two are not one object. `title` is the kind and the name that they share.
    pub fn clash(&self, file: &str, other: &Self, other_file: &str, title: &str) -> Option<Diagnostic> {
        let (field, how, fix) = match (self.identity, other.identity) {
            (own, theirs) if own == theirs || self.is_only_linked => return None,
            (Identity::Uid(_), Identity::Uid(_)) => {
                ("metadata.uid", "with another UID", "check one cluster, at one time, in each run")
            }
            _ => (
                "metadata.name",
                "and differs there",
                "remove one, or check each cluster's files in a run of their own",
            ),
        };
        let problem = Diagnostic::new(file, format_args!("{title} is also in {other_file}, {how}"), fix);
        Some(Diagnostic { line: Some(self.line), field: Some(field.into()), ..problem })
    }
}
