use std::collections::hash_map::Entry as Slot;
use std::collections::{BTreeMap, HashMap, HashSet};

use unwedge_input::{Entry, Object, Problem, Source, objects};
use unwedge_model::Subject;

use crate::credentials::Credentials;
use crate::inventory::{self, Tag, identity};
use crate::listing::Listings;
use crate::record::{Record, TypeId};
use crate::{Listed, Options, adapter};

/// Objects from files, gathered until all are there and can be joined.
pub struct Snapshot {
    options: Options,
    listings: Listings,
    credentials: Credentials,
    /// Each with the number of its file.
    records: HashMap<Tag, (Record, usize)>,
    files: Vec<String>,
    /// What was seen of files that turned out to be malformed.
    lost: Vec<(Tag, TypeId)>,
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
    pub problems: Vec<Problem>,
}

enum Item {
    Read(Option<Box<Record>>, u32),
    Malformed(TypeId, Problem),
    Unknown(String),
    List { of: Option<TypeId>, items: usize, continues: bool },
}

impl Snapshot {
    /// An empty snapshot.
    pub fn new(options: Options, listed: Vec<Listed>) -> Self {
        Self {
            options,
            listings: Listings::new(listed),
            credentials: Credentials::default(),
            records: HashMap::new(),
            files: Vec::new(),
            lost: Vec::new(),
            reading: Reading::default(),
        }
    }

    /// Adds a file. A malformed one adds nothing, since its last object and its lists may be cut short.
    pub fn add(&mut self, source: &Source) {
        let (items, problem) = objects(source, |entry| read(entry, &mut self.credentials));
        if let Some(problem) = problem {
            let records =
                items.iter().filter_map(|item| if let Item::Read(record, _) = item { record.as_ref() } else { None });
            self.lost.extend(records.map(|record| (identity(&record.meta), record.meta.of.id())));
            return self.reading.problems.push(problem);
        }
        self.files.push(source.name().to_owned());
        let mut types_in_list = HashSet::new();
        for item in items {
            match item {
                Item::Read(record, line) => {
                    self.reading.objects += 1;
                    if let Some(record) = record {
                        types_in_list.insert(record.meta.of.id());
                        self.keep(*record, line);
                    }
                }
                Item::Malformed(of, problem) => {
                    self.listings.damaged.insert(of);
                    self.reading.problems.push(problem);
                }
                Item::Unknown(kind) => *self.reading.ignored.entry(kind).or_default() += 1,
                Item::List { of, items, continues } => {
                    let types = std::mem::take(&mut types_in_list);
                    match of {
                        Some(of) if continues => self.listings.paged.extend([of]),
                        None if continues => self.listings.paged.extend(types),
                        _ => self.listings.empty.extend(of.filter(|_| items == 0)),
                    }
                }
            }
        }
    }

    fn keep(&mut self, record: Record, line: u32) {
        let file = self.files.len() - 1;
        let (kept, kept_file) = match self.records.entry(identity(&record.meta)) {
            Slot::Vacant(slot) => {
                slot.insert((record, file));
                return;
            }
            Slot::Occupied(slot) => slot.into_mut(),
        };
        let (old, new) = (&kept.meta, &record.meta);
        if !old.has_uid(new.uid.as_deref()) {
            let message =
                format!("{} {} is also in {}, with another UID", new.of.kind, new.name, self.files[*kept_file]);
            let problem = Problem::new(&self.files[file], message, "check one cluster, at one time, in each run");
            self.reading.problems.push(Problem { line: Some(line), field: Some("metadata.uid".into()), ..problem });
        }
        let is_older = |a: Option<u64>, b| a.zip(b).is_some_and(|(a, b)| a < b);
        if new.created > old.created || (new.created == old.created && !is_older(new.version, old.version)) {
            (*kept, *kept_file) = (record, file);
        }
    }

    /// Joins what was added.
    pub fn finish(mut self) -> Reading {
        let missed = self.lost.iter().filter(|(identity, _)| !self.records.contains_key(identity));
        self.listings.damaged.extend(missed.map(|(_, of)| *of));
        let records = self.records.into_values().map(|(record, _)| record).collect();
        let subjects = inventory::subjects("files", records, &self.listings, &self.credentials, &self.options);
        Reading { subjects, ..self.reading }
    }
}

fn read(entry: Entry<'_>, credentials: &mut Credentials) -> Item {
    match entry {
        Entry::List(list) => {
            Item::List { of: adapter::type_of(list.of).map(|of| of.id()), items: list.items, continues: list.continues }
        }
        Entry::Object(object) => match adapter::type_of(object) {
            Some(of) => match (of.read)(object, credentials) {
                Ok(record) => Item::Read(record.map(Box::new), object.body.line()),
                Err(problem) => Item::Malformed(of.id(), problem),
            },
            None => Item::Unknown(unknown_kind(object)),
        },
    }
}

fn unknown_kind(object: Object<'_>) -> String {
    let clipped = |text: &str| text.chars().take(80).collect::<String>();
    match (clipped(object.kind), object.api_version.split_once('/')) {
        (kind, _) if kind.is_empty() => "(no kind)".into(),
        (kind, _) if object.api_version.is_empty() => format!("{kind} (no apiVersion)"),
        (kind, Some((group, _))) => format!("{kind}.{}", clipped(group)),
        (kind, None) => kind,
    }
}
