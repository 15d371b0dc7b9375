//! The records of one source. After a change it rebuilds only those that looked at what changed.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::sync::Arc;

use rayon::prelude::*;
use smallvec::SmallVec;
use unwedge_model::{Changes, Id, KubeContext, ObjectPaths, Shared, Spec, Subject, text};

use super::listings::{Listings, Scope};
use crate::adapter::{
    ListingState, Lookup, Meta, Position, Record, Registry, ResourceType, TypeName, View, Wanted,
    fault_in_own_conditions, identity, members_key, name_key, type_key,
};
use crate::key::{IndexKey, KeyMap, KeySet, index_key};
use crate::options::{FILES, Options};
use crate::redact::Credentials;

const WORTH_A_THREAD: usize = 512;
/// Similar subjects are built one after another, so most can share one of the last few specs.
const RECENT_SPECS: usize = 16;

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
    owners: HashMap<Id, u32>,
    touched: KeySet,
    dirty: BTreeSet<Position>,
    orphaned: Vec<Id>,
    /// The records that a new listing has not shown yet.
    missing: KeySet,
    /// The names of objects that were seen to be deleted, where no listing would show that.
    pub deleted: KeySet,
    /// The identities of the groups, by the key of their members, and those keys that have just lost their last member.
    groups: KeyMap<IndexKey>,
    emptied: Vec<IndexKey>,
    /// The custom kinds that a reference has named.
    named: HashSet<TypeName>,
}

fn own_keys(Record { meta, body }: &Record) -> Vec<IndexKey> {
    let mut keys = body.keys(meta);
    keys.extend([type_key(meta.of, &meta.namespace), name_key(meta.of, &meta.namespace, &meta.name)]);
    keys.extend(meta.origin.as_deref().map(|origin| index_key(("from", origin))));
    keys
}

fn share(spec: &mut Shared<Spec>, recent: &mut VecDeque<Shared<Spec>>) {
    match recent.iter().find(|known| *known == spec) {
        Some(known) => *spec = known.clone(),
        None => {
            recent.truncate(RECENT_SPECS);
            recent.push_front(spec.clone());
        }
    }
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
            owners: HashMap::new(),
            touched: KeySet::default(),
            dirty: BTreeSet::new(),
            orphaned: Vec::new(),
            missing: KeySet::default(),
            deleted: KeySet::default(),
            groups: KeyMap::default(),
            emptied: Vec::new(),
            named: HashSet::new(),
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
        self.remove(identity);
        let at = self.free.pop().unwrap_or_else(|| {
            self.entries.push(None);
            self.entries.len() as Position - 1
        });
        let keys = own_keys(&record);
        if !self.deleted.is_empty() {
            self.deleted.remove(&name_key(record.meta.of, &record.meta.namespace, &record.meta.name));
        }
        for wanted in record.body.wants(&record.meta, &self.registry.types) {
            if let Wanted::Kind(of) = wanted {
                self.named.insert(of);
            }
        }
        self.entries[at as usize] =
            Some(IndexEntry { record, derived_keys: Vec::new(), reads: Vec::new(), subjects: Vec::new() });
        self.by_identity.insert(identity, at);
        for key in keys {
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
        self.rebuild_dirty(options, &mut Changes::default());
        self.missing = missing;
        changes
    }

    /// For a change that any record may rest on, such as that of a listing.
    pub fn touch_all(&mut self) {
        self.dirty.extend(self.by_identity.values());
    }

    /// Gives all of its subjects these labels and this context.
    pub fn set_identity(&mut self, labels: BTreeMap<String, String>, context: Option<Arc<KubeContext>>) {
        if (&labels, &context) != (&self.labels, &self.context) {
            (self.labels, self.context) = (labels, context);
            self.touch_all();
        }
    }

    /// The source's labels win, so that an object cannot label itself out of a policy that is meant for its cluster.
    fn add_labels(&self, subject: &mut Subject) {
        if !self.labels.is_empty() {
            let own = self.labels.iter().map(|(key, value)| (text(key), text(value)));
            subject.labels = BTreeMap::from_iter(subject.labels.iter().cloned().chain(own)).into_iter().collect();
        }
    }

    fn set_key(&mut self, key: IndexKey, at: Position, has_it: bool) {
        let order = |at: Position| {
            let meta = self.entries[at as usize].as_ref().map(|entry| &entry.record.meta);
            meta.map(|meta| (&meta.name, &meta.namespace, &meta.origin, &meta.uid, meta.of.id()))
        };
        let members = self.by_key.entry(key).or_default();
        let was_empty = members.is_empty();
        // A listing comes in order of name, so most belong at the end.
        let is_last = members.last().is_none_or(|&last| order(last) < order(at));
        let place = if is_last {
            Err(members.len())
        } else {
            members.binary_search_by_key(&order(at), |&member| order(member))
        };
        match (place, has_it) {
            (Err(place), true) => members.insert(place, at),
            (Ok(place), false) => _ = members.remove(place),
            _ => {}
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

    /// Replaces what a unit is known to have read and made.
    fn derive(&mut self, at: Position, reads: Vec<IndexKey>, subjects: Vec<Id>) {
        let Some(entry) = &mut self.entries[at as usize] else { return };
        for key in std::mem::replace(&mut entry.reads, reads) {
            self.readers.remove(&(key, at));
        }
        self.readers.extend(entry.reads.iter().map(|&key| (key, at)));
        for id in &subjects {
            *self.owners.entry(id.clone()).or_default() += 1;
        }
        for id in std::mem::replace(&mut entry.subjects, subjects) {
            let Some(owners) = self.owners.get_mut(&id) else { continue };
            *owners -= 1;
            if *owners == 0 {
                self.owners.remove(&id);
                self.orphaned.push(id);
            }
        }
    }

    fn wake_readers(&mut self) {
        for key in std::mem::take(&mut self.touched) {
            self.dirty.extend(self.readers.range((key, 0)..=(key, Position::MAX)).map(|(_, at)| *at));
        }
    }

    fn view<'a>(&'a self, own: &'a Meta, options: &'a Options) -> View<'a> {
        let Registry { types, hooks, .. } = self.registry;
        View {
            settings: options.settings(),
            types,
            hooks,
            index: self,
            own,
            stale: Cell::default(),
            reads: RefCell::default(),
        }
    }

    fn derive_keys(&mut self, options: &Options) {
        for at in self.dirty.clone() {
            let Some(Record { meta, body }) = self.record(at) else { continue };
            let view = self.view(meta, options);
            let mut derived_keys = body.derived_keys(meta, &view);
            for group in body.groups(meta, &view) {
                let members = members_key(&group.meta);
                derived_keys.push(members);
                if !self.by_identity.contains_key(&identity(&group.meta)) {
                    self.groups.insert(members, identity(&group.meta));
                    self.put(group);
                }
            }
            let Some(entry) = self.entries[at as usize].as_mut().filter(|entry| entry.derived_keys != derived_keys)
            else {
                continue;
            };
            for key in std::mem::replace(&mut entry.derived_keys, derived_keys.clone()) {
                self.set_key(key, at, false);
            }
            for key in derived_keys {
                self.set_key(key, at, true);
            }
        }
        for members in std::mem::take(&mut self.emptied) {
            if self.positions(members).is_empty()
                && let Some(group) = self.groups.remove(&members)
            {
                self.remove(group);
            }
        }
    }

    fn build<'a>(&'a self, Record { meta, body }: &'a Record, options: &'a Options) -> (Vec<Subject>, View<'a>) {
        let is_stale = self.is_stale(meta);
        let view = self.view(meta, options);
        let mut subjects = body.subjects(meta, &view);
        for subject in &mut subjects {
            subject.cluster = subject
                .cluster
                .take()
                .or_else(|| meta.origin.clone())
                .or_else(|| (self.source != FILES).then(|| self.source.clone()));
            subject.doubt = self.listings.incomplete_kind(subject);
            subject.faults.extend(fault_in_own_conditions(subject));
            // What was never listed leaves no record to be stale, and its absence may be all that makes a subject look well.
            let looks_well = subject.shortfall.is_none() && subject.deletion.is_none();
            let unlisted = || self.listings.stale_kind(subject).filter(|_| looks_well);
            subject.stale_through = view.stale.get().or_else(unlisted).filter(|_| !is_stale);
            subject.stale = is_stale || subject.stale_through.is_some();
            view.classify(subject);
            self.add_labels(subject);
            subject.context = self.context.clone();
            self.credentials.mask_subject(subject);
        }
        (subjects, view)
    }

    /// Every subject, once, without the notes that a later change would need.
    pub fn into_subjects(mut self, options: &Options) -> Vec<Subject> {
        self.derive_keys(options);
        let entries = self.entries.par_iter().with_min_len(WORTH_A_THREAD).flatten_iter();
        let subjects = entries.flat_map_iter(|entry| self.build(&entry.record, options).0).collect();
        rayon::spawn(|| drop(self));
        subjects
    }

    /// Adds the subjects that may have changed since the last call, and those that are gone.
    pub fn rebuild_dirty(&mut self, options: &Options, changes: &mut Changes) {
        let is_gone = |key: &IndexKey| self.get(*key).is_none_or(|meta| !self.listings.is_damaged(meta));
        let gone: Vec<_> = self.missing.iter().copied().filter(is_gone).collect();
        for identity in gone {
            self.remove(identity);
        }
        if std::mem::take(&mut self.listings_changed) {
            self.touch_all();
        }
        self.wake_readers();
        self.derive_keys(options);
        self.wake_readers();
        let mut specs = VecDeque::new();
        changes.put.reserve(self.dirty.len());
        for at in std::mem::take(&mut self.dirty) {
            let Some(record) = self.record(at) else { continue };
            let (mut subjects, view) = self.build(record, options);
            for subject in &mut subjects {
                share(&mut subject.spec, &mut specs);
            }
            // These are called again only so that the view notes what the derived keys depend on.
            record.body.derived_keys(&record.meta, &view);
            record.body.groups(&record.meta, &view);
            let mut reads = view.reads.into_inner();
            reads.sort_unstable();
            reads.dedup();
            reads.shrink_to_fit();
            self.derive(at, reads, subjects.iter().map(|subject| subject.id.clone()).collect());
            changes.put.extend(subjects);
        }
        changes.removed.extend(self.orphaned.drain(..).filter(|id| !self.owners.contains_key(id)));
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
}
