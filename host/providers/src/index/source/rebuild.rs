//! Builds the subjects of a source's records. After a change it rebuilds only those that looked at what changed.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, VecDeque};

use rayon::prelude::*;
use unwedge_model::{Changes, Id, Shared, Spec, Subject, text};

use super::{SourceIndex, own_keys};
use crate::adapter::{Lookup, Meta, Position, Record, Registry, View, fault_in_own_conditions, identity, members_key};
use crate::key::{IndexKey, KeySet, index_key};
use crate::options::{FILES, Options};

const WORTH_A_THREAD: usize = 512;
/// Similar subjects are built one after another, so most can share one of the last few specs.
const RECENT_SPECS: usize = 16;

/// Makes a subject that is to be kept hold no copy of what others hold.
fn share(subject: &mut Subject, recent: &mut VecDeque<Shared<Spec>>) {
    let Subject { spec, cluster, region, phase, attributes, .. } = subject;
    for word in [cluster, region, phase].into_iter().flatten() {
        *word = text(word);
    }
    attributes.shrink_to_fit();
    match recent.iter().find(|known| *known == spec) {
        Some(known) => *spec = known.clone(),
        None => {
            recent.truncate(RECENT_SPECS);
            recent.push_front(spec.clone());
        }
    }
}

impl SourceIndex {
    /// The source's labels win, so that an object cannot label itself out of a policy that is meant for its cluster.
    fn add_labels(&self, subject: &mut Subject) {
        if !self.labels.is_empty() {
            let own = self.labels.iter().map(|(key, value)| (text(key), text(value)));
            subject.labels = BTreeMap::from_iter(subject.labels.iter().cloned().chain(own)).into_iter().collect();
        }
    }

    /// Replaces what a record is known to have read and made.
    pub(super) fn derive(&mut self, at: Position, reads: Vec<IndexKey>, subjects: Vec<Id>) {
        let Some(entry) = &mut self.entries[at as usize] else { return };
        if entry.reads != reads {
            for key in std::mem::replace(&mut entry.reads, reads) {
                self.readers.remove(&(key, at));
                if self.caches.as_mut().is_some_and(|caches| caches.get_mut().memos.has(key)) {
                    self.unread_memos.push(key);
                }
            }
            self.readers.extend(entry.reads.iter().map(|&key| (key, at)));
        }
        if entry.subjects == subjects {
            return;
        }
        for id in &subjects {
            *self.owners.entry(index_key(id)).or_default() += 1;
        }
        for id in std::mem::replace(&mut entry.subjects, subjects) {
            let Some(owners) = self.owners.get_mut(&index_key(&id)) else { continue };
            *owners -= 1;
            if *owners == 0 {
                self.owners.remove(&index_key(&id));
                self.orphaned.push(id);
            }
        }
    }

    fn readers_of(&self, key: IndexKey) -> impl Iterator<Item = Position> {
        self.readers.range((key, 0)..=(key, Position::MAX)).map(|(_, at)| *at)
    }

    /// Marks all that rests on the touched keys, through folds and memos too.
    fn wake_readers(&mut self, options: &Options) {
        let mut touched_folds = KeySet::default();
        while !self.touched.is_empty() {
            let touched = std::mem::take(&mut self.touched);
            let woken: Vec<_> = touched.iter().flat_map(|&key| self.readers_of(key)).collect();
            for at in woken {
                self.dirty.insert(at);
                let keys = self.outdate_in_folds(at);
                self.touched.extend(keys.into_iter().filter(|&key| touched_folds.insert(key)));
            }
            let Some(caches) = &self.caches else { continue };
            let due: KeySet =
                touched.iter().flat_map(|&key| Vec::from_iter(caches.lock().memos.reading(key))).collect();
            let has_changed = |&key: &IndexKey| {
                let refresher = caches.lock().memos.refresher(key);
                refresher.is_some_and(|(asker, refresh)| refresh(&self.view(&asker, options)))
            };
            let changed: Vec<_> = due.into_iter().filter(has_changed).collect();
            self.touched.extend(changed);
        }
    }

    /// Drops the partial sums that a record is in, and gives their keys.
    fn outdate_in_folds(&mut self, at: Position) -> Vec<IndexKey> {
        let Some((caches, Some(entry))) = self.caches.as_ref().zip(self.entries.get(at as usize)) else {
            return Vec::new();
        };
        let folds = &mut caches.lock().folds;
        if folds.is_empty() {
            return Vec::new();
        }
        let mut keys = [own_keys(&entry.record), entry.derived_keys.clone()].concat();
        keys.retain(|&key| folds.has(key) && self.place(key, at).inspect(|&place| folds.change(key, place, 0)).is_ok());
        keys
    }

    /// Makes each member of a fold a reader of what was read for it there, and drops the memos that nobody reads.
    fn settle_caches(&mut self) {
        let Some(caches) = self.caches.as_mut().map(|caches| caches.get_mut()) else { return };
        for (at, keys) in std::mem::take(&mut caches.folds.reads) {
            let Some(entry) = &mut self.entries[at as usize] else { continue };
            entry.reads.extend(keys.into_iter().filter(|&key| self.readers.insert((key, at))));
        }
        for key in std::mem::take(&mut self.unread_memos) {
            let is_read = self.readers.range((key, 0)..=(key, Position::MAX)).next().is_some();
            if !is_read && caches.memos.reading(key).next().is_none() {
                caches.memos.remove(key);
            }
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
            let old = std::mem::replace(&mut entry.derived_keys, derived_keys.clone());
            for &key in old.iter().filter(|key| !derived_keys.contains(key)) {
                self.set_key(key, at, false);
            }
            for key in derived_keys.into_iter().filter(|key| !old.contains(key)) {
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
                .or_else(|| (self.source != FILES).then(|| text(&self.source)));
            subject.doubt = self.listings.incomplete_kind(subject, &options.mappings);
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
        self.caches = None;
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
        // What is still missing has just become stale.
        let has_new_stale = std::mem::take(&mut self.was_relisted) && !self.missing.is_empty();
        if std::mem::take(&mut self.listings_changed) || has_new_stale {
            self.touch_all();
        }
        self.wake_readers(options);
        self.derive_keys(options);
        self.wake_readers(options);
        let mut specs = VecDeque::new();
        changes.put.reserve(self.dirty.len());
        for at in std::mem::take(&mut self.dirty) {
            let Some(record) = self.record(at) else { continue };
            let (mut subjects, view) = self.build(record, options);
            for subject in &mut subjects {
                share(subject, &mut specs);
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
        self.settle_caches();
        changes.removed.extend(self.orphaned.drain(..).filter(|id| !self.owners.contains_key(&index_key(id))));
    }
}
