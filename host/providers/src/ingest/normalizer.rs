use std::collections::{BTreeMap, BTreeSet};

use unwedge_input::{Diagnostic, Entry, Input, InputText, objects};
use unwedge_model::{Changes, ObjectPaths};

use super::declared::{Declared, Keep};
use super::event::{Event, EventType};
use super::opening::Opening;
use super::parse::{parse, type_of};
use crate::adapter::{ListingState, Meta, identity, name_key};
use crate::index::{Scope, SourceIndex};
use crate::options::Options;

/// The present state of every source, kept from their events.
#[derive(Default)]
pub struct Normalizer {
    options: Options,
    sources: BTreeMap<String, SourceIndex>,
    updated_sources: BTreeSet<String>,
    /// Set where events come from a live source or its recording, whose objects have been cut down already.
    pub takes_excerpts: bool,
    /// How many objects of known kinds the events have held.
    pub objects: usize,
    /// How many they have held of other kinds, by kind.
    pub ignored: BTreeMap<String, usize>,
}

impl Normalizer {
    pub fn new(options: Options) -> Self {
        Self { options, ..Self::default() }
    }

    /// A normalizer for what live sources send.
    pub fn of_excerpts(options: Options) -> Self {
        Self { takes_excerpts: true, ..Self::new(options) }
    }

    pub fn options(&self) -> &Options {
        &self.options
    }

    /// The labels that a source has declared.
    pub fn labels_of(&self, source: &str) -> BTreeMap<String, String> {
        self.sources.get(source).map(|index| index.labels.clone()).unwrap_or_default()
    }

    /// What a new file of a recording has to start with. Call it only straight after [`Normalizer::settle`].
    pub fn opening(&self) -> Opening {
        let sources = self.sources.iter().map(|(name, index)| (name.clone(), index.outline())).collect();
        Opening { options: self.options.clone(), sources }
    }

    /// Takes new options, which bear on every subject.
    pub fn configure(&mut self, options: Options) {
        if std::mem::replace(&mut self.options, options) != self.options {
            for index in self.sources.values_mut() {
                index.touch_all();
            }
        }
    }

    /// Applies an event. Its effect on subjects shows at the next [`Normalizer::settle`]. Problems lack file and line.
    pub fn apply(&mut self, event: &Event) -> Vec<Diagnostic> {
        self.updated_sources.insert(event.source.clone());
        let index = self
            .sources
            .entry(event.source.clone())
            .or_insert_with(|| SourceIndex::new(&event.source, self.options.registry));
        let json = event.object.as_ref().map_or("", |object| object.get());
        if event.event_type == EventType::Declared {
            return Vec::from_iter(declare(index, json).err());
        }
        let source = InputText::new("", json);
        let of_whole = (!self.takes_excerpts).then_some(&self.options.paths);
        let mut parsed = parse(
            Input::Text(&source),
            None,
            self.options.registry,
            &self.options.mappings,
            Keep { of_whole, of_excerpt: Some(&index.paths), has_location: false },
            &mut index.credentials,
            |mut record, _| {
                record.meta.origin = event.cluster.as_deref().map(Into::into);
                record
            },
        );
        if let Some(problem) = parsed.broken {
            return vec![problem];
        }
        self.objects += parsed.known;
        index.count_custom(&parsed.custom, &mut self.objects, &mut self.ignored);
        if !is_blank(event) {
            for kind in parsed.unknown {
                *self.ignored.entry(kind).or_default() += 1;
            }
        }
        let of = parsed.lists.last().map(|list| list.of);
        let scope = Scope { of, cluster: event.cluster.clone(), namespace: event.namespace.clone() };
        let mut states = Vec::new();
        match event.event_type {
            EventType::Added | EventType::Modified => {
                for record in parsed.kept {
                    index.put(record);
                }
            }
            EventType::Deleted => {
                index.credentials.release_last();
                let read = parsed.kept.into_iter().map(|record| record.meta);
                // A name is enough to delete by.
                let named = if parsed.malformed.is_empty() { Vec::new() } else { names(&source, &self.options) };
                if !named.is_empty() {
                    parsed.malformed.clear();
                }
                for meta in read.chain(named) {
                    delete(index, &meta, event.cluster.as_deref());
                }
            }
            EventType::Listed if of.is_some() => {
                if parsed.paged.is_empty() {
                    index.mark_missing(&scope);
                }
                for record in parsed.kept {
                    index.put(record);
                }
                states.push((
                    scope.clone(),
                    if parsed.paged.is_empty() { ListingState::Complete } else { ListingState::Paged },
                ));
            }
            EventType::Stale if of.is_some() => states.push((scope.clone(), ListingState::Stale)),
            EventType::Unserved if of.is_some() => {
                index.mark_missing(&scope);
                states.push((scope.clone(), ListingState::Unserved));
            }
            EventType::Partial if of.is_some() => states.push((scope.clone(), ListingState::Damaged)),
            EventType::Partial if is_blank(event) => index.has_unread_part = true,
            EventType::Stale if is_blank(event) => states.push((scope.clone(), ListingState::Lost)),
            EventType::Dropped if of.is_some() || is_blank(event) => {
                index.mark_missing(&scope);
                index.listings.forget(&scope);
                index.has_unread_part &= of.is_some();
                index.listings_changed = true;
            }
            _ if names_a_type(&source) => {}
            _ => {
                let problem =
                    Diagnostic::new("", "must be a typed list", "give it a kind such as NodeList, and `items`");
                return vec![Diagnostic { field: Some("object".into()), ..problem }];
            }
        }
        for malformed in &parsed.malformed {
            states.push((Scope { of: Some(malformed.of), ..scope.clone() }, ListingState::Damaged));
        }
        for (scope, state) in states {
            index.listings_changed |= index.listings.set(scope, state);
        }
        parsed.malformed.into_iter().map(|malformed| malformed.problem).collect()
    }

    /// What would change if a source had these objects, or had none of their names. Nothing does change.
    ///
    /// Call it only straight after [`Normalizer::settle`], and with objects that a [`Redactor`] has cut to `paths`.
    pub fn dry_run(&mut self, source: &str, objects: &[String], paths: &ObjectPaths, are_absent: bool) -> Changes {
        let read = |json: &String| {
            parse(
                Input::Text(&InputText::new("", json)),
                None,
                self.options.registry,
                &self.options.mappings,
                Keep { of_excerpt: Some(paths), ..Keep::default() },
                &mut Default::default(),
                |record, _| record,
            )
            .kept
        };
        let records = objects.iter().flat_map(read).collect();
        let mut empty = SourceIndex::new(source, self.options.registry);
        self.sources.get_mut(source).unwrap_or(&mut empty).dry_run(records, are_absent, &self.options)
    }

    /// The subjects that may have changed since the last call.
    pub fn settle(&mut self) -> Changes {
        let mut changes = Changes::default();
        for index in self.sources.values_mut() {
            index.rebuild_dirty(&self.options, &mut changes);
        }
        let is_whole = |name: &String| {
            self.sources.get(name).is_some_and(|index| index.listings.are_whole() && !index.has_unread_part)
        };
        changes.whole_sources = std::mem::take(&mut self.updated_sources).into_iter().filter(is_whole).collect();
        changes.is_incomplete = !self.sources.keys().all(is_whole);
        changes
    }
}

fn declare(index: &mut SourceIndex, json: &str) -> Result<(), Diagnostic> {
    let Declared { paths, labels, context } = serde_json::from_str(json).map_err(|_| Diagnostic {
        field: Some("object".into()),
        ..Diagnostic::new("", "is not a declaration", "give it `paths`, a list, and `labels`, a mapping")
    })?;
    index.paths = paths;
    index.set_identity(labels, context);
    Ok(())
}

fn is_blank(event: &Event) -> bool {
    event.object.as_ref().is_none_or(|object| object.get().trim_matches(['{', '}', ' ']).is_empty())
}

/// Whether it is a typed list, if of a kind that no adapter reads.
fn names_a_type(source: &InputText) -> bool {
    objects(source, |entry| matches!(entry, Entry::List(list) if !list.of.kind.is_empty())).0.contains(&true)
}

fn names(source: &InputText, options: &Options) -> Vec<Meta> {
    let (names, _) = objects(source, |entry| match entry {
        Entry::Object(object) => Meta::read(type_of(object, options.registry, &options.mappings)?, object.body).ok(),
        Entry::List(_) => None,
    });
    names.into_iter().flatten().collect()
}

/// A late event about an earlier object of the same name must not delete the present one.
fn delete(index: &mut SourceIndex, gone: &Meta, origin: Option<&str>) {
    let same_name = index.with_key(name_key(gone.of, &gone.namespace, &gone.name)).map(|record| &record.meta);
    let same = same_name
        .filter(|meta| meta.has_uid(gone.uid.as_deref()) && (origin.is_none() || meta.origin.as_deref() == origin));
    for identity in same.map(identity).collect::<Vec<_>>() {
        index.remove(identity);
        if index.listings.state(gone.of, origin, &gone.namespace).is_none() {
            index.deleted.insert(name_key(gone.of, &gone.namespace, &gone.name));
        }
    }
}
