//! The records of one source. After a change it rebuilds only those that looked at what changed.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};

use rayon::prelude::*;
use smallvec::SmallVec;
use unwedge_model::{Changes, Id, Shared, Spec, Subject};

use crate::credentials::Credentials;
use crate::faults::own_complaint;
use crate::listing::{Listings, Scope};
use crate::record::{Meta, Record, TypeId};
use crate::view::{Tag, TagMap, TagSet, View, all, called, identity, tag};
use crate::{FILES, Options, Wanted};

type At = u32;

const WORTH_A_THREAD: usize = 512;
/// Like subjects come together, so a few recent specs stand for most.
const RECENT_SPECS: usize = 16;

/// A record, and all that has been derived from it.
struct Unit {
    record: Record,
    links: Vec<Tag>,
    reads: Vec<Tag>,
    subjects: Vec<Id>,
}

#[derive(Default)]
pub(crate) struct Inventory {
    pub source: String,
    pub listings: Listings,
    pub listings_changed: bool,
    /// Whether its source has something that cannot be read, and that could hold any object.
    pub has_unread_part: bool,
    pub credentials: Credentials,
    units: Vec<Option<Unit>>,
    free: Vec<At>,
    by_identity: TagMap<At>,
    /// Each in order of name, so that the order of arrival changes no result.
    index: TagMap<SmallVec<[At; 2]>>,
    readers: BTreeSet<(Tag, At)>,
    /// How many records stand for each subject. For a moment, two can.
    owners: HashMap<Id, u32>,
    touched: TagSet,
    dirty: BTreeSet<At>,
    orphaned: Vec<Id>,
    /// Those that a new listing has not shown.
    missing: TagSet,
    /// The names of objects that were seen to be deleted, where no listing would show that.
    pub deleted: TagSet,
    /// The custom kinds that a reference has named.
    named: HashSet<TypeId>,
}

fn own_tags(Record { meta, body }: &Record) -> Vec<Tag> {
    let mut tags = body.tags(meta);
    tags.extend([all(meta.of, &meta.namespace), called(meta.of, &meta.namespace, &meta.name)]);
    tags.extend(meta.origin.as_deref().map(|origin| tag(("from", origin))));
    tags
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

impl Inventory {
    pub fn new(source: &str) -> Self {
        Self { source: source.into(), ..Self::default() }
    }

    pub fn tagged(&self, tag: Tag) -> impl Iterator<Item = &Record> {
        self.index.get(&tag).into_iter().flatten().filter_map(|&at| self.record(at))
    }

    fn record(&self, at: At) -> Option<&Record> {
        self.units[at as usize].as_ref().map(|unit| &unit.record)
    }

    pub fn get(&self, identity: Tag) -> Option<&Meta> {
        self.record(*self.by_identity.get(&identity)?).map(|record| &record.meta)
    }

    /// The identities of the records in a scope.
    fn within(&self, scope: &Scope) -> Vec<Tag> {
        let records: Box<dyn Iterator<Item = &Record>> = match scope.cluster.as_deref() {
            Some(origin) => Box::new(self.tagged(tag(("from", origin)))),
            None => Box::new(self.units.iter().flatten().map(|unit| &unit.record)),
        };
        records.filter(|record| scope.holds(&record.meta)).map(|record| identity(&record.meta)).collect()
    }

    /// Adds a record, or replaces the one with its identity.
    pub fn put(&mut self, record: Record) {
        let identity = identity(&record.meta);
        self.remove(identity);
        let at = self.free.pop().unwrap_or_else(|| {
            self.units.push(None);
            self.units.len() as At - 1
        });
        let tags = own_tags(&record);
        if !self.deleted.is_empty() {
            self.deleted.remove(&called(record.meta.of, &record.meta.namespace, &record.meta.name));
        }
        for wanted in record.body.wants(&record.meta) {
            if let Wanted::Kind(of) = wanted {
                self.named.insert(of);
            }
        }
        self.units[at as usize] = Some(Unit { record, links: Vec::new(), reads: Vec::new(), subjects: Vec::new() });
        self.by_identity.insert(identity, at);
        tags.into_iter().for_each(|tag| self.set_tag(tag, at, true));
        self.dirty.insert(at);
    }

    /// Counts objects of custom kinds: as read where a reference can lead to them, and else as ignored.
    pub fn count_custom(&self, all: &[TypeId], read: &mut usize, ignored: &mut BTreeMap<String, usize>) {
        for &(group, kind) in all {
            if group.ends_with("cluster.x-k8s.io") || kind.ends_with("NodeClass") || self.named.contains(&(group, kind))
            {
                *read += 1;
            } else {
                *ignored.entry(format!("{kind}.{group}")).or_default() += 1;
            }
        }
    }

    /// Removes all in a scope that are not put again. Where an object could not be read, it may be any of them, so they
    /// stay as they were last seen until the listing is whole.
    pub fn doubt_all(&mut self, scope: &Scope) {
        self.missing.extend(self.within(scope));
    }

    pub fn remove(&mut self, identity: Tag) {
        self.take(identity);
    }

    fn take(&mut self, identity: Tag) -> Option<Record> {
        self.missing.remove(&identity);
        let at = self.by_identity.remove(&identity)?;
        let unit = self.units[at as usize].as_ref();
        let tags = unit.map(|unit| [own_tags(&unit.record), unit.links.clone()].concat());
        tags.into_iter().flatten().for_each(|tag| self.set_tag(tag, at, false));
        self.derive(at, Vec::new(), Vec::new());
        self.dirty.remove(&at);
        self.free.push(at);
        self.units[at as usize].take().map(|unit| unit.record)
    }

    /// What would change with these records, or without their namesakes. It has to be settled, and is left as it was.
    pub fn dry_run(&mut self, records: Vec<Record>, are_absent: bool, options: &Options) -> Changes {
        let (missing, mut changes) = (std::mem::take(&mut self.missing), Changes::default());
        let identities: Vec<_> = records.iter().map(|record| identity(&record.meta)).collect();
        let before: Vec<_> = identities.iter().filter_map(|&it| self.take(it)).collect();
        records.into_iter().filter(|_| !are_absent).for_each(|record| self.put(record));
        self.settle(options, &mut changes);
        identities.into_iter().for_each(|it| self.remove(it));
        before.into_iter().for_each(|record| self.put(record));
        self.settle(options, &mut Changes::default());
        self.missing = missing;
        changes
    }

    /// For a change that any record may rest on, such as that of a listing.
    pub fn touch_all(&mut self) {
        self.dirty.extend(self.by_identity.values());
    }

    fn set_tag(&mut self, tag: Tag, at: At, has_it: bool) {
        let order = |at: At| {
            let meta = self.units[at as usize].as_ref().map(|unit| &unit.record.meta);
            meta.map(|meta| (&meta.name, &meta.namespace, &meta.origin, &meta.uid, meta.of.id()))
        };
        let members = self.index.entry(tag).or_default();
        let was_empty = members.is_empty();
        // A listing comes in order of name, so most belong at the end.
        let is_last = members.last().is_none_or(|&last| order(last) < order(at));
        let place =
            if is_last { Err(members.len()) } else { members.binary_search_by_key(&order(at), |&it| order(it)) };
        match (place, has_it) {
            (Err(place), true) => members.insert(place, at),
            (Ok(place), false) => _ = members.remove(place),
            _ => {}
        }
        let is_empty = members.is_empty();
        if is_empty {
            self.index.remove(&tag);
        }
        if !self.readers.is_empty() {
            self.touched.extend([Some(tag), (was_empty != is_empty).then(|| tag.existence())].into_iter().flatten());
        }
    }

    /// Replaces what a unit is known to have read and made.
    fn derive(&mut self, at: At, reads: Vec<Tag>, subjects: Vec<Id>) {
        let Some(unit) = &mut self.units[at as usize] else { return };
        for tag in std::mem::replace(&mut unit.reads, reads) {
            self.readers.remove(&(tag, at));
        }
        self.readers.extend(unit.reads.iter().map(|&tag| (tag, at)));
        subjects.iter().for_each(|id| *self.owners.entry(id.clone()).or_default() += 1);
        for id in std::mem::replace(&mut unit.subjects, subjects) {
            if self.owners.get_mut(&id).is_some_and(|count| std::mem::replace(count, *count - 1) == 1) {
                self.owners.remove(&id);
                self.orphaned.push(id);
            }
        }
    }

    fn wake_readers(&mut self) {
        for tag in std::mem::take(&mut self.touched) {
            self.dirty.extend(self.readers.range((tag, 0)..=(tag, At::MAX)).map(|(_, at)| *at));
        }
    }

    fn view<'a>(&'a self, own: &'a Meta, options: &'a Options) -> View<'a> {
        View { options, inventory: self, own, stale: Default::default(), reads: Default::default() }
    }

    pub fn has_stale(&self) -> bool {
        self.listings.has_stale || !self.missing.is_empty()
    }

    /// Whether a record is only as it was last seen, since its listing is lost or its object could not be read.
    pub fn is_stale(&self, meta: &Meta) -> bool {
        self.listings.is_stale(meta) || (!self.missing.is_empty() && self.missing.contains(&identity(meta)))
    }

    fn relink(&mut self, options: &Options) {
        for at in self.dirty.clone() {
            let Some(Record { meta, body }) = self.record(at) else { continue };
            let links = body.links(meta, &self.view(meta, options));
            let Some(unit) = self.units[at as usize].as_mut().filter(|unit| unit.links != links) else { continue };
            std::mem::replace(&mut unit.links, links.clone()).into_iter().for_each(|tag| self.set_tag(tag, at, false));
            links.into_iter().for_each(|tag| self.set_tag(tag, at, true));
        }
    }

    fn build<'a>(&'a self, Record { meta, body }: &'a Record, options: &'a Options) -> (Vec<Subject>, View<'a>) {
        let (is_stale, view) = (self.is_stale(meta), self.view(meta, options));
        let mut subjects = body.subjects(meta, &view);
        for subject in &mut subjects {
            subject.cluster = subject
                .cluster
                .take()
                .or_else(|| meta.origin.clone())
                .or_else(|| (self.source != FILES).then(|| self.source.clone()));
            subject.doubt = self.listings.doubt(subject);
            subject.faults.extend(own_complaint(subject));
            // What was never listed leaves no record to be stale, and its absence may be all that makes a subject look well.
            let looks_well = subject.shortfall.is_none() && subject.deletion.is_none();
            let unlisted = || self.listings.lost(subject).filter(|_| looks_well);
            subject.stale_through = view.stale.get().or_else(unlisted).filter(|_| !is_stale);
            subject.stale = is_stale || subject.stale_through.is_some();
            view.classify(subject);
            self.credentials.mask_subject(subject);
        }
        (subjects, view)
    }

    /// Every subject, once, without the notes that a later change would need.
    pub fn into_subjects(mut self, options: &Options) -> Vec<Subject> {
        self.relink(options);
        let units = self.units.par_iter().with_min_len(WORTH_A_THREAD).flatten_iter();
        let subjects = units.flat_map_iter(|unit| self.build(&unit.record, options).0).collect();
        rayon::spawn(|| drop(self));
        subjects
    }

    /// Adds the subjects that may have changed since the last call, and those that are gone.
    pub fn settle(&mut self, options: &Options, changes: &mut Changes) {
        let is_gone = |it: &Tag| self.get(*it).is_none_or(|meta| !self.listings.is_damaged(meta));
        self.missing.iter().copied().filter(is_gone).collect::<Vec<_>>().into_iter().for_each(|it| self.remove(it));
        if std::mem::take(&mut self.listings_changed) {
            self.touch_all();
        }
        self.wake_readers();
        self.relink(options);
        self.wake_readers();
        let mut specs = VecDeque::new();
        changes.put.reserve(self.dirty.len());
        for at in std::mem::take(&mut self.dirty) {
            let Some(record) = self.record(at) else { continue };
            let (mut subjects, view) = self.build(record, options);
            subjects.iter_mut().for_each(|subject| share(&mut subject.spec, &mut specs));
            // Asked again only to note what the links rest on.
            record.body.links(&record.meta, &view);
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
