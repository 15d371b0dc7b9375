//! The only way in which one record looks at another. What it looks at is noted, so that it can be rebuilt in time.

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, Hash, Hasher, RandomState};
use std::sync::LazyLock;

use unwedge_model::{Id, Kind, Subject};

use crate::Options;
use crate::adapter::Body;
use crate::inventory::Inventory;
use crate::listing::State;
use crate::record::{Meta, Type};

/// A key of the index. Only its hash is kept, under a random seed that no input can aim at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Tag(u64);

impl Tag {
    /// Changes only when the first record gets this tag or the last one loses it.
    pub fn existence(self) -> Self {
        Self(!self.0)
    }
}

/// A tag is a hash already, so a table takes it as it is.
#[derive(Default)]
pub(crate) struct AsItIs(u64);

impl Hasher for AsItIs {
    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytes.iter().fold(self.0, |all, byte| all << 8 | u64::from(*byte));
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

pub(crate) type TagMap<T> = HashMap<Tag, T, BuildHasherDefault<AsItIs>>;
pub(crate) type TagSet = HashSet<Tag, BuildHasherDefault<AsItIs>>;

pub(crate) fn tag(key: impl Hash) -> Tag {
    static SEED: LazyLock<RandomState> = LazyLock::new(RandomState::new);
    Tag(SEED.hash_one(key))
}

/// Every record of one type in one namespace.
pub(crate) fn all(of: &Type, namespace: &str) -> Tag {
    tag(("all", of.id(), namespace))
}

/// The records of one type with one name.
pub(crate) fn called(of: &Type, namespace: &str, name: &str) -> Tag {
    tag(("called", of.id(), namespace, name))
}

/// What makes two objects the same one.
pub(crate) fn identity(meta: &Meta) -> Tag {
    let uid = meta.uid.as_ref().filter(|_| meta.of.keyed_by_uid);
    tag((meta.of.id(), &meta.origin, &meta.namespace, &meta.name, uid))
}

pub(crate) struct View<'a> {
    pub options: &'a Options,
    pub inventory: &'a Inventory,
    /// The record that is looking.
    pub own: &'a Meta,
    /// The kind of a record that it was shown, and that is only as it was last seen.
    pub stale: Cell<Option<&'static str>>,
    pub reads: RefCell<Vec<Tag>>,
}

impl<'a> View<'a> {
    /// The records with a tag, in order of name.
    pub fn find<T: Body>(&self, tag: Tag) -> impl Iterator<Item = (&'a Meta, &'a T)> + use<'a, T> {
        self.reads.borrow_mut().push(tag);
        self.note_if_stale(tag);
        self.inventory.tagged(tag).filter_map(|record| record.as_a())
    }

    /// Every look at another record passes here, so no adapter can take what is out of sight for what is there.
    fn note_if_stale(&self, tag: Tag) {
        if self.inventory.has_stale() && self.stale.get().is_none() {
            let stale = self.inventory.tagged(tag).find(|record| self.inventory.is_stale(&record.meta));
            self.stale.set(stale.map(|record| record.meta.of.kind));
        }
    }

    /// The record with a tag, unless there are several.
    pub fn only<T: Body>(&self, tag: Tag) -> Option<(&'a Meta, &'a T)> {
        let mut found = self.find(tag);
        found.next().filter(|_| found.next().is_none())
    }

    pub fn get<T: Body>(&self, of: &Type, namespace: &str, name: &str) -> Option<(&'a Meta, &'a T)> {
        self.find(called(of, namespace, name)).next()
    }

    pub fn any(&self, tag: Tag) -> bool {
        self.reads.borrow_mut().push(tag.existence());
        // One that could not be read is still there, so only a lost listing puts that in doubt.
        let first = self.inventory.tagged(tag).next().filter(|record| self.inventory.listings.is_stale(&record.meta));
        self.stale.set(self.stale.get().or(first.map(|record| record.meta.of.kind)));
        self.inventory.tagged(tag).next().is_some()
    }

    /// Whether an event has told of an object's deletion, which is more than its absence.
    pub fn saw_deleted(&self, of: &Type, namespace: &str, name: Option<&str>) -> bool {
        let tag = name.map(|name| called(of, namespace, name));
        self.reads.borrow_mut().extend(tag);
        tag.is_some_and(|tag| self.inventory.deleted.contains(&tag))
    }

    /// The listing of a type in a cluster, or else in the looking record's own.
    pub fn listing<'v>(&'v self, of: &'static Type, cluster: Option<&'v str>, namespace: &str) -> Listing<'v, 'a> {
        let state = self.inventory.listings.state(of, cluster.or(self.own.origin.as_deref()), namespace);
        Listing { view: self, of, cluster, state, namesakes: all(of, namespace) }
    }

    /// Gives a subject's faults the meanings that the catalogs have for them.
    pub fn classify(&self, subject: &mut Subject) {
        if !subject.faults.is_empty() {
            self.options.catalogs.classify(subject);
        }
    }

    pub fn id(&self, provider: &str, kind: Kind, namespace: &str, name: &str) -> Id {
        let parts = [provider, &self.inventory.source, kind.name(), namespace, name];
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("/").into()
    }
}

pub(crate) struct Listing<'v, 'a> {
    view: &'v View<'a>,
    of: &'static Type,
    cluster: Option<&'v str>,
    state: Option<State>,
    namesakes: Tag,
}

impl Listing<'_, '_> {
    /// Whether an object that is not here does not exist. One of its type and namespace vouches for that.
    pub fn is_complete(&self) -> bool {
        self.is_shown_by(self.namesakes)
    }

    /// The same, where it is a record with the `witness` tag that vouches.
    pub fn is_shown_by(&self, witness: Tag) -> bool {
        self.state.map_or_else(|| self.view.any(witness), |state| state == State::Complete)
    }

    /// The same, where a listing that names no cluster may be another cluster's, and so needs a witness too.
    pub fn is_its_own(&self, witness: Tag) -> bool {
        self.is_shown_by(witness) && (self.view.inventory.listings.has(self.of, self.cluster) || self.view.any(witness))
    }

    /// Whether a source or the operator has said that all of it is here. In files, a neighbour may have been fetched by
    /// name, so a finding that convicts on absence needs this, or something else that bears it out.
    pub fn is_vouched_for(&self) -> bool {
        self.state == Some(State::Complete)
    }

    /// Whether a source or the operator has said how much of it is here.
    pub fn is_stated(&self) -> bool {
        self.state.is_some()
    }

    pub fn is_unserved(&self) -> bool {
        self.state == Some(State::Unserved)
    }

    /// The end of the message for a link that was not seen.
    pub fn advice_on_link(&self) -> String {
        match self.state {
            Some(State::Stale) => {
                let (resource, verbs) =
                    (self.of.resource, if self.of.kind == "Pod" { "`list`" } else { "`list` and `watch`" });
                format!("Its source cannot list them: grant unwedge {verbs} on {resource}, or ask `unwedge doctor`.")
            }
            None => "Add it to the input, since it may say more.".into(),
            _ => self.advice(),
        }
    }

    /// The end of a gap's message: how to supply the listing.
    pub fn advice(&self) -> String {
        let kind = self.of.kind;
        let flag = format!("--listed {kind}{}", self.cluster.map(|name| format!("@{name}")).unwrap_or_default());
        match self.state {
            Some(State::Damaged) => format!("A {kind} in the input could not be read: mend it first."),
            Some(State::Paged) => format!("The input has one page of a longer list: add the rest, then pass `{flag}`."),
            Some(State::Stale | State::Lost) => "Their source cannot list them now: `unwedge doctor` says why.".into(),
            _ => format!("Add them to the input or, if there are none, pass `{flag}`."),
        }
    }
}
