//! The records of one source, and the keys by which they are found.

mod outline;
mod rebuild;

use std::any::Any;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use smallvec::SmallVec;
use unwedge_model::{Changes, Id, KubeContext, ObjectPaths};

pub(crate) use self::outline::Outline;
use super::deleted::DeletedNames;
use super::listings::{Listings, Scope};
use crate::adapter::{
    Caches, ListingState, Lookup, Meta, Position, Record, Registry, ResourceType, TypeName, Wanted, identity,
    members_key, name_key, type_key,
};
use crate::key::{IndexKey, KeyMap, KeySet, index_key};
use crate::options::Options;
use crate::redact::Credentials;

/// A record, and all that has been derived from it.
struct IndexEntry {
    record: Record,
    derived_keys: Vec<IndexKey>,
    reads: Vec<IndexKey>,
    subjects: Vec<Id>,
}

pub(crate) struct SourceIndex {
    registry: &'static Registry,
    pub source: String,
    pub listings: Listings,
    pub listings_changed: bool,
    /// Whether its source has something that cannot be read, and that could hold any object.
    pub has_unread_part: bool,
    pub credentials: Credentials,
    /// The paths that its source's excerpts hold at present.
    pub paths: ObjectPaths,
    pub labels: BTreeMap<String, String>,
    context: Option<Arc<KubeContext>>,
    entries: Vec<Option<IndexEntry>>,
    free: Vec<Position>,
    by_identity: KeyMap<Position>,
    /// Each in order of name, so that the order of arrival changes no result.
    by_key: KeyMap<SmallVec<[Position; 2]>>,
    readers: BTreeSet<(IndexKey, Position)>,
    /// How many records stand for each subject. For a moment, two can.
    owners: KeyMap<u32>,
    touched: KeySet,
    dirty: BTreeSet<Position>,
    orphaned: Vec<Id>,
    /// The records that a new listing has not shown yet.
    missing: KeySet,
    /// The names of objects that were seen to be deleted, where no listing would show that.
    pub deleted: DeletedNames,
    /// The identities of the groups, by the key of their members, and those keys that have just lost their last member.
    groups: KeyMap<IndexKey>,
    emptied: Vec<IndexKey>,
    /// The custom kinds that a reference has named.
    named: HashSet<TypeName>,
    caches: Option<Caches>,
    /// The keys of memos that have lost a reader.
    unread_memos: Vec<IndexKey>,
    /// Whether `missing` has grown since the last rebuild.
    was_relisted: bool,
}

fn own_keys(Record { meta, body }: &Record) -> Vec<IndexKey> {
    let mut keys = body.keys(meta);
    keys.extend([type_key(meta.of, &meta.namespace), name_key(meta.of, &meta.namespace, &meta.name)]);
    keys.extend(meta.origin.as_deref().map(|origin| index_key(("from", origin))));
    keys
}

impl SourceIndex {
    pub fn new(source: &str, registry: &'static Registry) -> Self {
        Self {
            registry,
            source: source.into(),
            listings: Listings::new(registry),
            listings_changed: false,
            has_unread_part: false,
            credentials: Credentials::default(),
            paths: ObjectPaths::default(),
            labels: BTreeMap::new(),
            context: None,
            entries: Vec::new(),
            free: Vec::new(),
            by_identity: KeyMap::default(),
            by_key: KeyMap::default(),
            readers: BTreeSet::new(),
            owners: KeyMap::default(),
            touched: KeySet::default(),
            dirty: BTreeSet::new(),
            orphaned: Vec::new(),
            missing: KeySet::default(),
            deleted: DeletedNames::default(),
            groups: KeyMap::default(),
            emptied: Vec::new(),
            named: HashSet::new(),
            caches: Some(Caches::default()),
            unread_memos: Vec::new(),
            was_relisted: false,
        }
    }

    pub fn with_key(&self, key: IndexKey) -> impl Iterator<Item = &Record> {
        self.positions(key).iter().filter_map(|&at| self.record(at))
    }

    fn record(&self, at: Position) -> Option<&Record> {
        self.entries[at as usize].as_ref().map(|entry| &entry.record)
    }

    pub fn get(&self, identity: IndexKey) -> Option<&Meta> {
        self.record(*self.by_identity.get(&identity)?).map(|record| &record.meta)
    }

    /// The identities of the records in a scope.
    fn within(&self, scope: &Scope) -> Vec<IndexKey> {
        let records: Box<dyn Iterator<Item = &Record>> = match scope.cluster.as_deref() {
            Some(origin) => Box::new(self.with_key(index_key(("from", origin)))),
            None => Box::new(self.entries.iter().flatten().map(|entry| &entry.record)),
        };
        // A group goes with its last member.
        let is_listed =
            |record: &&Record| scope.holds(&record.meta) && !self.groups.contains_key(&members_key(&record.meta));
        records.filter(is_listed).map(|record| identity(&record.meta)).collect()
    }

    /// Adds a record, or replaces the one with its identity.
    pub fn put(&mut self, record: Record) {
        let identity = identity(&record.meta);
        let keys = own_keys(&record);
        // Most changes leave a record in its place under each key, which in a large group is costly to give up.
        let keeps_order = |at: &Position| {
            self.record(*at)
                .is_some_and(|old| (&old.meta.uid, old.meta.of.id()) == (&record.meta.uid, record.meta.of.id()))
        };
        let kept = self.by_identity.get(&identity).copied().filter(keeps_order);
        match kept.and_then(|at| Some((at, own_keys(self.record(at)?)))) {
            Some((at, old)) => {
                old.into_iter().filter(|key| !keys.contains(key)).for_each(|key| self.set_key(key, at, false))
            }
            None => self.remove(identity),
        }
        self.missing.remove(&identity);
        let at = kept.or_else(|| self.free.pop()).unwrap_or_else(|| {
            self.entries.push(None);
            self.entries.len() as Position - 1
        });
        if !self.deleted.is_empty() {
            self.deleted.remove(&name_key(record.meta.of, &record.meta.namespace, &record.meta.name));
        }
        for wanted in record.body.wants(&record.meta, &self.registry.types) {
            if let Wanted::Kind(of) = wanted {
                self.named.insert(of);
            }
        }
        let entry = match self.entries[at as usize].take() {
            Some(old) => IndexEntry { record, ..old },
            None => IndexEntry { record, derived_keys: Vec::new(), reads: Vec::new(), subjects: Vec::new() },
        };
        let derived_keys = entry.derived_keys.clone();
        self.entries[at as usize] = Some(entry);
        self.by_identity.insert(identity, at);
        for key in keys.into_iter().chain(derived_keys) {
            self.set_key(key, at, true);
        }
        self.dirty.insert(at);
    }

    /// Counts objects of custom kinds: as read where a reference can lead to them, and else as ignored.
    pub fn count_custom(&self, all: &[TypeName], read: &mut usize, ignored: &mut BTreeMap<String, usize>) {
        for &(group, kind) in all {
            let is_owned = self.registry.adapters.iter().any(|adapter| (adapter.owns_kind)((group, kind)));
            if is_owned || self.named.contains(&(group, kind)) {
                *read += 1;
            } else {
                *ignored.entry(format!("{kind}.{group}")).or_default() += 1;
            }
        }
    }

    /// Removes all in a scope that are not put again. Where an object could not be read, it may be any of them, so they
    /// stay as they were last seen until the listing is whole.
    pub fn mark_missing(&mut self, scope: &Scope) {
        self.missing.extend(self.within(scope));
        self.was_relisted = true;
    }

    pub fn remove(&mut self, identity: IndexKey) {
        self.take(identity);
    }

    fn take(&mut self, identity: IndexKey) -> Option<Record> {
        self.missing.remove(&identity);
        let at = self.by_identity.remove(&identity)?;
        let entry = self.entries[at as usize].as_ref();
        let keys = entry.map(|entry| [own_keys(&entry.record), entry.derived_keys.clone()].concat());
        for key in keys.unwrap_or_default() {
            self.set_key(key, at, false);
        }
        self.derive(at, Vec::new(), Vec::new());
        self.dirty.remove(&at);
        self.free.push(at);
        self.entries[at as usize].take().map(|entry| entry.record)
    }

    /// What would change with these records, or without any of their names. The index must have no pending
    /// change, and is left as it was.
    pub fn dry_run(&mut self, records: Vec<Record>, are_absent: bool, options: &Options) -> Changes {
        let missing = std::mem::take(&mut self.missing);
        let mut changes = Changes::default();
        let identities: Vec<_> = records.iter().map(|record| identity(&record.meta)).collect();
        let before: Vec<_> = identities.iter().filter_map(|&identity| self.take(identity)).collect();
        if !are_absent {
            for record in records {
                self.put(record);
            }
        }
        self.rebuild_dirty(options, &mut changes);
        for identity in identities {
            self.remove(identity);
        }
        for record in before {
            self.put(record);
        }
        self.missing = missing;
        self.rebuild_dirty(options, &mut Changes::default());
        changes
    }

    /// For a change that any record may rest on, such as that of a listing.
    pub fn touch_all(&mut self) {
        self.dirty.extend(self.by_identity.values());
        self.caches = Some(Caches::default());
    }

    /// Gives all of its subjects these labels and this context.
    pub fn set_identity(&mut self, labels: BTreeMap<String, String>, context: Option<Arc<KubeContext>>) {
        if (&labels, &context) != (&self.labels, &self.context) {
            (self.labels, self.context) = (labels, context);
            self.touch_all();
        }
    }

    /// Where a record is among those with a key, or else where it belongs.
    fn place(&self, key: IndexKey, at: Position) -> Result<usize, usize> {
        let order = |at: Position| {
            self.record(at)
                .map(|Record { meta, .. }| (&meta.name, &meta.namespace, &meta.origin, &meta.uid, meta.of.id()))
        };
        match self.positions(key) {
            [only] if *only == at => Ok(0),
            // A listing comes in order of name, so most belong at the end.
            members if members.last().is_none_or(|&last| order(last) < order(at)) => Err(members.len()),
            members => members.binary_search_by_key(&order(at), |&member| order(member)),
        }
    }

    fn set_key(&mut self, key: IndexKey, at: Position, has_it: bool) {
        let place = self.place(key, at);
        let members = self.by_key.entry(key).or_default();
        let was_empty = members.is_empty();
        let change = match (place, has_it) {
            (Err(place), true) => {
                members.insert(place, at);
                Some((place, 1))
            }
            (Ok(place), false) => {
                members.remove(place);
                Some((place, -1))
            }
            (place, _) => place.ok().map(|place| (place, 0)),
        };
        if let Some(((place, growth), caches)) = change.zip(self.caches.as_mut()) {
            caches.get_mut().folds.change(key, place, growth);
        }
        let is_empty = members.is_empty();
        if is_empty {
            self.by_key.remove(&key);
            if self.groups.contains_key(&key) {
                self.emptied.push(key);
            }
        }
        if !self.readers.is_empty() {
            self.touched.insert(key);
            if was_empty != is_empty {
                self.touched.insert(key.existence());
            }
        }
    }
}

impl Lookup for SourceIndex {
    fn source(&self) -> &str {
        &self.source
    }

    fn positions(&self, key: IndexKey) -> &[Position] {
        self.by_key.get(&key).map(SmallVec::as_slice).unwrap_or_default()
    }

    fn record_at(&self, position: Position) -> Option<(&Meta, &dyn Any)> {
        self.record(position).map(|record| (&record.meta, &*record.body as &dyn Any))
    }

    fn has_stale(&self) -> bool {
        self.listings.has_stale || !self.missing.is_empty()
    }

    fn is_stale(&self, meta: &Meta) -> bool {
        self.listings.is_stale(meta) || (!self.missing.is_empty() && self.missing.contains(&identity(meta)))
    }

    fn is_listing_stale(&self, meta: &Meta) -> bool {
        self.listings.is_stale(meta)
    }

    fn was_deleted(&self, name: IndexKey) -> bool {
        self.deleted.contains(&name)
    }

    fn listing_state(&self, of: &ResourceType, cluster: Option<&str>, namespace: &str) -> Option<ListingState> {
        self.listings.state(of, cluster, namespace)
    }

    fn has_listing(&self, of: &ResourceType, cluster: Option<&str>) -> bool {
        self.listings.has(of, cluster)
    }

    fn caches(&self) -> Option<&Caches> {
        self.caches.as_ref()
    }
}
