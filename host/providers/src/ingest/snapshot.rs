use std::collections::{BTreeMap, HashSet};

use unwedge_input::{Diagnostic, Input, InputText};
use unwedge_model::Subject;

use super::declared::Keep;
use super::listed::Listed;
use super::parse::{Malformed, TypedList, parse};
use super::times::Times;
use super::version::Version;
use crate::adapter::{ListingState, Record, TypeName, identity};
use crate::index::{Scope, SourceIndex};
use crate::key::{IndexKey, KeyMap};
use crate::options::{FILES, Options};

/// Objects from files, gathered until all are there and can be joined.
pub struct Snapshot {
    options: Options,
    listed: Vec<Listed>,
    index: SourceIndex,
    /// The number of the file that each record came from, and what that held of it.
    origins: KeyMap<(usize, Version)>,
    files: Vec<String>,
    paged: HashSet<TypeName>,
    damaged: HashSet<TypeName>,
    /// What was seen of files that turned out to be malformed.
    lost: Vec<(IndexKey, TypeName)>,
    custom: Vec<TypeName>,
    reading: Reading,
}

/// What a set of files came to.
#[derive(Debug, Default)]
pub struct Reading {
    pub subjects: Vec<Subject>,
    /// How many objects were of a kind that an adapter reads.
    pub objects: usize,
    /// Those of them that bear on provisioning, by kind.
    pub kinds: BTreeMap<&'static str, usize>,
    /// How many were not, by kind.
    pub ignored: BTreeMap<String, usize>,
    /// What could not be read.
    pub problems: Vec<Diagnostic>,
    /// What shows when they were taken.
    pub times: Times,
}

impl Snapshot {
    pub fn new(options: Options, listed: Vec<Listed>) -> Self {
        Self {
            index: SourceIndex::new(FILES, options.registry),
            options,
            listed,
            origins: KeyMap::default(),
            files: Vec::new(),
            paged: HashSet::new(),
            damaged: HashSet::new(),
            lost: Vec::new(),
            custom: Vec::new(),
            reading: Reading::default(),
        }
    }

    /// Adds a file. A malformed one adds nothing, since its last object and its lists may be cut short.
    pub fn add(&mut self, source: &InputText) {
        self.add_input(Input::Text(source), true);
    }

    /// The same. If the file holds the objects of one namespace, an empty list in it says nothing of the others.
    pub fn add_input(&mut self, source: Input<'_>, is_cluster_wide: bool) {
        let name = source.name().to_owned();
        let parsed = parse(
            source,
            None,
            self.options.registry,
            &self.options.mappings,
            Keep { has_location: self.options.is_linting, ..Keep::from_whole(&self.options.paths) },
            &mut self.index.credentials,
            |record, object| {
                self.reading.times.note(&record.meta, object.body);
                let version = Version::of(&record.meta, object, &self.options.registry.types);
                (record, version)
            },
        );
        if let Some(problem) = parsed.broken {
            self.lost.extend(parsed.kept.iter().map(|(record, _)| (identity(&record.meta), record.meta.of.id())));
            return self.reading.problems.push(problem);
        }
        self.files.push(name);
        self.reading.objects += parsed.known;
        self.custom.extend(parsed.custom);
        for kind in parsed.unknown {
            *self.reading.ignored.entry(kind).or_default() += 1;
        }
        for (record, version) in parsed.kept {
            self.keep(record, version);
        }
        for Malformed { of, problem, .. } in parsed.malformed {
            self.damaged.insert(of);
            self.reading.problems.push(problem);
        }
        for TypedList { of, .. } in parsed.lists.into_iter().filter(|list| list.is_empty && is_cluster_wide) {
            self.index.listings.set(Scope::of(of), ListingState::Complete);
        }
        self.paged.extend(parsed.paged);
    }

    fn keep(&mut self, record: Record, version: Version) {
        let file = self.files.len() - 1;
        let identity = identity(&record.meta);
        if let Some((old_file, old)) = self.origins.get(&identity) {
            let title = format!("{} {}", record.meta.of.kind, record.meta.name);
            self.reading.problems.extend(version.clash(&self.files[file], old, &self.files[*old_file], &title));
            if version.is_before(old) {
                return;
            }
        }
        if self.origins.insert(identity, (file, version)).is_none() {
            *self.reading.kinds.entry(record.meta.of.whole().kind).or_default() += 1;
        }
        self.index.put(record);
    }

    /// Joins what was added.
    pub fn finish(mut self) -> Reading {
        self.index.count_custom(&self.custom, &mut self.reading.objects, &mut self.reading.ignored);
        let missed = self.lost.iter().filter(|(identity, _)| !self.origins.contains_key(identity));
        self.damaged.extend(missed.map(|(_, of)| *of));
        // Each overrides the one before: the operator's word outweighs a page mark, but not an unread object.
        let paged = self.paged.into_iter().map(|of| (Scope::of(of), ListingState::Paged));
        let listed = self.listed.iter().flat_map(Listed::scopes).map(|scope| (scope, ListingState::Complete));
        let damaged = self.damaged.into_iter().map(|of| (Scope::of(of), ListingState::Damaged));
        for (scope, state) in paged.chain(listed).chain(damaged) {
            self.index.listings.set(scope, state);
        }
        Reading { subjects: self.index.into_subjects(&self.options), ..self.reading }
    }
}
