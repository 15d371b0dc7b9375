//! The only way in which one record looks at another. What it looks at is noted, so that it can be rebuilt in time.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::sync::{Mutex, MutexGuard, PoisonError};

use smallvec::SmallVec;
use unwedge_model::{Id, Kind, Subject, Text};

use super::fold::Folds;
use super::memo::Memos;
use super::meta::{Meta, name_key};
use super::placement::Offer;
use super::resource_type::{KnownTypes, ResourceType};
use crate::catalog::Catalogs;
use crate::key::IndexKey;

/// The position of a record in its source's index.
pub(crate) type Position = u32;

/// What a view reads from. The index implements it, so adapters do not depend on the index.
pub(crate) trait Lookup {
    fn source(&self) -> &str;
    /// The records that have a key, in order of name.
    fn positions(&self, key: IndexKey) -> &[Position];
    fn record_at(&self, position: Position) -> Option<(&Meta, &dyn Any)>;
    fn has_stale(&self) -> bool;
    /// Whether a record is only as it was last seen, because its listing is lost or its object could not be read.
    fn is_stale(&self, meta: &Meta) -> bool;
    fn is_listing_stale(&self, meta: &Meta) -> bool;
    fn was_deleted(&self, name: IndexKey) -> bool;
    fn listing_state(&self, of: &ResourceType, cluster: Option<&str>, namespace: &str) -> Option<ListingState>;
    /// Whether there is a listing of exactly this type and cluster.
    fn has_listing(&self, of: &ResourceType, cluster: Option<&str>) -> bool;
    /// `None` where each subject is built only once.
    fn caches(&self) -> Option<&Caches>;
}

/// What views have computed and the index keeps up to date. The lock is never held while an adapter runs.
#[derive(Default)]
pub(crate) struct Caches(Mutex<Cached>);

#[derive(Default)]
pub(crate) struct Cached {
    pub folds: Folds,
    pub memos: Memos,
}

impl Caches {
    pub fn lock(&self) -> MutexGuard<'_, Cached> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn get_mut(&mut self) -> &mut Cached {
        self.0.get_mut().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Names one Pod.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PodName {
    /// Without one, a Pod of that name in any namespace.
    pub namespace: Option<String>,
    pub name: String,
}

/// The operator's options that adapters read.
#[derive(Clone, Copy)]
pub(crate) struct Settings<'a> {
    pub spot_pool_label: &'a str,
    pub join_timeout: std::time::Duration,
    pub startup_taints: &'a [String],
    pub focus: Option<&'a PodName>,
    pub catalogs: &'a Catalogs,
    pub is_linting: bool,
}

/// What a Node says about whose it is.
pub(crate) struct NodeIdentity<'a> {
    pub meta: &'a Meta,
    pub provider_id: Option<&'a str>,
    /// The cluster that its annotation names.
    pub cluster: Option<&'a str>,
}

/// Says whose Node this is, if it is this provider's.
pub(crate) type ClaimFn = fn(&NodeIdentity<'_>, &View<'_>) -> Option<Claim>;

/// Gives a subject to a linked object that has to be judged although nothing refers to it.
pub(crate) type StandaloneFn = fn(&Meta, &View<'_>) -> Option<Subject>;

/// Lists the pools of a provider in which a waiting Pod might run.
pub(crate) type OffersFn = fn(&View<'_>) -> Vec<Offer>;

/// The questions that shared code asks of each adapter in turn.
pub(crate) struct Hooks {
    pub claims: Vec<ClaimFn>,
    pub standalones: Vec<StandaloneFn>,
    pub offers: Vec<OffersFn>,
}

pub(crate) struct View<'a> {
    pub settings: Settings<'a>,
    pub types: &'a KnownTypes,
    pub hooks: &'a Hooks,
    pub index: &'a dyn Lookup,
    /// The record that is looking.
    pub own: &'a Meta,
    /// The kind of the first stale record that it was shown.
    pub stale: Cell<Option<&'static str>>,
    pub reads: RefCell<Vec<IndexKey>>,
}

impl<'a> View<'a> {
    /// The view of another record, which has read nothing yet.
    pub(super) fn of<'b>(&'b self, own: &'b Meta) -> View<'b> {
        View { own, stale: Cell::default(), reads: RefCell::default(), ..*self }
    }

    /// The records with a key, in order of name.
    pub fn find<T: Any>(&self, key: IndexKey) -> impl Iterator<Item = (&'a Meta, &'a T)> + use<'a, T> {
        self.reads.borrow_mut().push(key);
        self.note_if_stale(key);
        self.records(key).filter_map(|(meta, body)| Some((meta, body.downcast_ref()?)))
    }

    fn records(&self, key: IndexKey) -> impl Iterator<Item = (&'a Meta, &'a dyn Any)> + use<'a> {
        let index = self.index;
        index.positions(key).iter().filter_map(move |&position| index.record_at(position))
    }

    /// The first adapter's claim on a Node.
    pub fn claim(&self, node: &NodeIdentity<'_>) -> Option<Claim> {
        self.hooks.claims.iter().find_map(|claim| claim(node, self))
    }

    /// The pools of every provider in which a waiting Pod might run.
    pub fn offers(&self) -> Vec<Offer> {
        self.hooks.offers.iter().flat_map(|offers| offers(self)).collect()
    }

    /// The subject of a linked object that nothing refers to, if an adapter wants it judged.
    pub fn standalone(&self, meta: &Meta) -> Option<Subject> {
        self.hooks.standalones.iter().find_map(|standalone| standalone(meta, self))
    }

    /// Every look-up passes here, so no adapter can mistake a stale record for a current one.
    fn note_if_stale(&self, key: IndexKey) {
        if self.index.has_stale() && self.stale.get().is_none() {
            let stale = self.records(key).find(|(meta, _)| self.index.is_stale(meta));
            self.stale.set(stale.map(|(meta, _)| meta.of.whole().kind));
        }
    }

    /// The record with a key, unless there are several.
    pub fn only<T: Any>(&self, key: IndexKey) -> Option<(&'a Meta, &'a T)> {
        let mut found = self.find(key);
        found.next().filter(|_| found.next().is_none())
    }

    pub fn get<T: Any>(&self, of: &ResourceType, namespace: &str, name: &str) -> Option<(&'a Meta, &'a T)> {
        self.find(name_key(of, namespace, name)).next()
    }

    pub fn any(&self, key: IndexKey) -> bool {
        self.reads.borrow_mut().push(key.existence());
        // One that could not be read is still there, so only a lost listing puts that in doubt.
        let Some((first, _)) = self.records(key).next() else { return false };
        if self.stale.get().is_none() && self.index.is_listing_stale(first) {
            self.stale.set(Some(first.of.whole().kind));
        }
        true
    }

    /// Whether an event has told of an object's deletion, which is more than its absence.
    pub fn saw_deleted(&self, of: &ResourceType, namespace: &str, name: Option<&str>) -> bool {
        let Some(name) = name else { return false };
        let key = name_key(of, namespace, name);
        self.reads.borrow_mut().push(key);
        self.index.was_deleted(key)
    }

    /// Gives a subject's faults the meanings that the catalogs have for them.
    pub fn classify(&self, subject: &mut Subject) {
        if !subject.faults.is_empty() {
            self.settings.catalogs.classify(subject);
        }
    }

    pub fn id(&self, provider: &str, kind: Kind, namespace: &str, name: &str) -> Id {
        let parts = [provider, self.index.source(), kind.name(), namespace, name];
        let parts: SmallVec<[&str; 5]> = parts.into_iter().filter(|part| !part.is_empty()).collect();
        parts.join("/").into()
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ListingState {
    /// What is not in it does not exist.
    Complete,
    /// It is one page of several.
    Paged,
    /// An object in it could not be read.
    Damaged,
    /// It was listed before, and cannot be listed now.
    Stale,
    /// It was never listed, and its whole source is lost.
    Lost,
    /// Its server does not have the kind.
    Unserved,
}

impl ListingState {
    pub fn is_stale(self) -> bool {
        matches!(self, Self::Stale | Self::Lost)
    }
}

/// A provider's statement that a Node belongs to one of its subjects.
pub(crate) struct Claim {
    pub provider: &'static str,
    pub parent: Id,
    /// The pool that it is in, directly or through its machine.
    pub pool: Option<Id>,
    pub cluster: Option<Text>,
    pub region: Option<Text>,
    /// The key that shows the Nodes of its cluster to have been listed.
    pub listed_key: IndexKey,
}
