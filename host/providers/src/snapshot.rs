use std::collections::{BTreeMap, HashSet};

use unwedge_input::{Diagnostic, InputText};
use unwedge_model::Subject;

use crate::inventory::Inventory;
use crate::listing::{Scope, State};
use crate::reading::parse;
use crate::record::{Record, TypeId};
use crate::view::{Tag, TagMap, identity};
use crate::{FILES, Listed, Options, Times, Version};

/// Objects from files, gathered until all are there and can be joined.
pub struct Snapshot {
    options: Options,
    listed: Vec<Listed>,
    inventory: Inventory,
    /// The number of the file that each record came from, and what that held of it.
    origins: TagMap<(usize, Version)>,
    files: Vec<String>,
    paged: HashSet<TypeId>,
    damaged: HashSet<TypeId>,
    /// What was seen of files that turned out to be malformed.
    lost: Vec<(Tag, TypeId)>,
    custom: Vec<TypeId>,
    reading: Reading,
}

/// What a set of files came to.
#[derive(Debug, Default)]
pub struct Reading {
    /// The subjects.
    pub subjects: Vec<Subject>,
    /// How many objects were of a kind that an adapter reads.
    pub objects: usize,
    /// How many were not, by kind.
    pub ignored: BTreeMap<String, usize>,
    /// What could not be read.
    pub problems: Vec<Diagnostic>,
    /// What shows when they were taken.
    pub times: Times,
}

impl Snapshot {
    /// An empty snapshot.
    pub fn new(options: Options, listed: Vec<Listed>) -> Self {
        let (origins, files, paged, damaged, lost, custom, reading) = Default::default();
        Self {
            options,
            listed,
            inventory: Inventory::new(FILES),
            origins,
            files,
            paged,
            damaged,
            lost,
            custom,
            reading,
        }
    }

    /// Adds a file. A malformed one adds nothing, since its last object and its lists may be cut short.
    pub fn add(&mut self, source: &InputText) {
        let parsed = parse(source, None, &self.options.mappings, &mut self.inventory.credentials, |record, object| {
            self.reading.times.note(&record.meta, object.body);
            let version = Version::of(&record.meta, object);
            (record, version)
        });
        if let Some(problem) = parsed.broken {
            self.lost.extend(parsed.kept.iter().map(|(record, _)| (identity(&record.meta), record.meta.of.id())));
            return self.reading.problems.push(problem);
        }
        self.files.push(source.name().to_owned());
        self.reading.objects += parsed.known;
        self.custom.extend(parsed.custom);
        parsed.unknown.into_iter().for_each(|kind| *self.reading.ignored.entry(kind).or_default() += 1);
        parsed.kept.into_iter().for_each(|(record, version)| self.keep(record, version));
        for (of, problem) in parsed.malformed {
            self.damaged.insert(of);
            self.reading.problems.push(problem);
        }
        for (of, _) in parsed.lists.into_iter().filter(|(_, is_empty)| *is_empty) {
            self.inventory.listings.set(Scope::of(of), State::Complete);
        }
        self.paged.extend(parsed.paged);
    }

    fn keep(&mut self, record: Record, version: Version) {
        let (file, identity) = (self.files.len() - 1, identity(&record.meta));
        if let Some((old_file, old)) = self.origins.get(&identity) {
            let title = format!("{} {}", record.meta.of.kind, record.meta.name);
            self.reading.problems.extend(version.clash(&self.files[file], old, &self.files[*old_file], &title));
            if version.is_before(old) {
                return;
            }
        }
        self.origins.insert(identity, (file, version));
        self.inventory.put(record);
    }

    /// Joins what was added.
    pub fn finish(mut self) -> Reading {
        self.inventory.count_custom(&self.custom, &mut self.reading.objects, &mut self.reading.ignored);
        let missed = self.lost.iter().filter(|(identity, _)| !self.origins.contains_key(identity));
        self.damaged.extend(missed.map(|(_, of)| *of));
        // Each overrides the one before: the operator's word outweighs a page mark, but not an unread object.
        let paged = self.paged.into_iter().map(|of| (Scope::of(of), State::Paged));
        let listed = self.listed.iter().flat_map(Listed::scopes).map(|scope| (scope, State::Complete));
        let damaged = self.damaged.into_iter().map(|of| (Scope::of(of), State::Damaged));
        for (scope, state) in paged.chain(listed).chain(damaged) {
            self.inventory.listings.set(scope, state);
        }
        Reading { subjects: self.inventory.into_subjects(&self.options), ..self.reading }
    }
}
