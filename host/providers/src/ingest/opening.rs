//! The events with which a new file of a recording starts, so that it replays by itself.
//!
//! The normalizer says which objects there are, and their excerpts are copied from the old file. So only keys and
//! offsets are in memory.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::fs::FileExt;
use std::rc::Rc;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::json;
use serde_json::value::RawValue;
use unwedge_input::{Input, InputText};

use super::declared::Keep;
use super::event::{Event, EventType};
use super::parse::parse;
use super::recording::TypedList;
use crate::adapter::{ListingState, identity, name_key};
use crate::index::{Outline, Scope};
use crate::key::{IndexKey, KeyMap};
use crate::options::Options;

/// What all sources hold at one moment. Any thread can write it.
pub struct Opening {
    pub(super) options: Options,
    pub(super) sources: BTreeMap<String, Outline>,
}

#[derive(Deserialize)]
struct Line<'a> {
    #[serde(rename = "type")]
    event_type: &'a str,
    source: &'a str,
    cluster: Option<String>,
    #[serde(borrow)]
    object: &'a RawValue,
}

/// An excerpt in the old file.
#[derive(Clone)]
struct Place {
    start: u64,
    length: usize,
    cluster: Option<Rc<str>>,
    /// The declaration under which it was written, which says what paths it holds.
    declared: Option<Rc<str>>,
}

/// The last that the old file says of one source.
#[derive(Default)]
struct Latest {
    declared: Option<Rc<str>>,
    objects: KeyMap<Place>,
    deleted: KeyMap<Place>,
}

impl Opening {
    /// Writes its events, all at one time. The first `length` bytes of `old` are what led to it.
    ///
    /// Gives the number of objects that `old` does not have, as after another program has cut it short.
    pub fn write(&self, old: &File, length: u64, at: Timestamp, out: &mut dyn Write) -> io::Result<usize> {
        let mut lacking = 0;
        for (source, latest) in self.find(BufReader::new(old.take(length)))? {
            let outline = &self.sources[source];
            lacking += outline.objects.len() - latest.objects.len();
            Writer { old, out, at, source, declared: None }.source(outline, latest)?;
        }
        Ok(lacking)
    }

    fn find(&self, mut old: impl BufRead) -> io::Result<BTreeMap<&str, Latest>> {
        let mut all: BTreeMap<_, _> = self.sources.keys().map(|name| (&**name, Latest::default())).collect();
        let (mut text, mut end) = (Vec::new(), 0);
        loop {
            text.clear();
            let start = end;
            end += old.read_until(b'\n', &mut text)? as u64;
            if text.is_empty() {
                return Ok(all);
            }
            let Ok(Line { event_type, source, cluster, object }) = serde_json::from_slice(&text) else { continue };
            let Some((outline, latest)) = self.sources.get(source).zip(all.get_mut(source)) else { continue };
            let excerpts = match event_type {
                "ADDED" | "MODIFIED" => vec![object],
                "DELETED" if !outline.deleted.is_empty() => vec![object],
                "LISTED" => TypedList::read(object).map(|list| list.items).unwrap_or_default(),
                "DECLARED" => {
                    latest.declared = Some(object.get().into());
                    continue;
                }
                _ => continue,
            };
            let cluster = cluster.map(Rc::<str>::from);
            for excerpt in excerpts.into_iter().map(RawValue::get) {
                let place = Place {
                    start: start + (excerpt.as_ptr().addr() - text.as_ptr().addr()) as u64,
                    length: excerpt.len(),
                    cluster: cluster.clone(),
                    declared: latest.declared.clone(),
                };
                for (identity, name) in self.keys(excerpt, cluster.as_deref()) {
                    let (key, wanted, places) = match event_type {
                        "DELETED" => (name, &outline.deleted, &mut latest.deleted),
                        _ => (identity, &outline.objects, &mut latest.objects),
                    };
                    if wanted.contains(&key) {
                        places.insert(key, place.clone());
                    }
                }
            }
        }
    }

    /// The identity and the name under which the normalizer has an excerpt.
    fn keys(&self, excerpt: &str, cluster: Option<&str>) -> Vec<(IndexKey, IndexKey)> {
        let Options { registry, mappings, .. } = &self.options;
        let text = Input::Text(&InputText::new("", excerpt));
        let parsed = parse(text, None, registry, mappings, Keep::default(), &mut Default::default(), |record, _| {
            let mut meta = record.meta;
            meta.origin = cluster.map(Into::into);
            (identity(&meta), name_key(meta.of, &meta.namespace, &meta.name))
        });
        parsed.kept
    }
}

struct Writer<'a> {
    old: &'a File,
    out: &'a mut dyn Write,
    at: Timestamp,
    source: &'a str,
    declared: Option<Rc<str>>,
}

impl Writer<'_> {
    fn source(mut self, outline: &Outline, mut latest: Latest) -> io::Result<()> {
        // A deletion is remembered only of an object that was there, and only while no listing covers it.
        self.copy(latest.deleted.into_values().collect(), &[EventType::Added, EventType::Deleted])?;
        let missing: Vec<_> = outline.missing.iter().filter_map(|key| latest.objects.remove(key)).collect();
        if !missing.is_empty() {
            self.copy(missing, &[EventType::Added])?;
            self.event(Event::new(EventType::Dropped, self.source, None))?;
        }
        for (scope, state) in &outline.listings {
            self.listing(scope, *state)?;
        }
        if outline.has_unread_part {
            self.event(Event::new(EventType::Partial, self.source, None))?;
        }
        self.copy(latest.objects.into_values().collect(), &[EventType::Added])?;
        self.declare(latest.declared)
    }

    fn listing(&mut self, Scope { of, cluster, namespace }: &Scope, state: ListingState) -> io::Result<()> {
        let event_type = match state {
            ListingState::Complete | ListingState::Paged => EventType::Listed,
            ListingState::Damaged => EventType::Partial,
            ListingState::Stale | ListingState::Lost => EventType::Stale,
            ListingState::Unserved => EventType::Unserved,
        };
        let mut list = of.map(|(group, kind)| json!({"apiVersion": group, "kind": format!("{kind}List"), "items": []}));
        if let Some(list) = list.as_mut().filter(|_| state == ListingState::Paged) {
            list["metadata"] = json!({"continue": "more"});
        }
        let event = Event::new(event_type, self.source, list.as_ref());
        self.event(Event { cluster: cluster.clone(), namespace: namespace.clone(), ..event })
    }

    fn copy(&mut self, mut places: Vec<Place>, event_types: &[EventType]) -> io::Result<()> {
        places.sort_by_key(|place| place.start);
        places.dedup_by_key(|place| place.start);
        for Place { start, length, cluster, declared } in places {
            let mut excerpt = vec![0; length];
            self.old.read_exact_at(&mut excerpt, start)?;
            self.declare(declared)?;
            for &event_type in event_types {
                let object = Some(serde_json::from_slice(&excerpt)?);
                let cluster = cluster.as_deref().map(Into::into);
                self.event(Event { cluster, object, ..Event::new(event_type, self.source, None) })?;
            }
        }
        Ok(())
    }

    fn declare(&mut self, declared: Option<Rc<str>>) -> io::Result<()> {
        if declared == self.declared {
            return Ok(());
        }
        let object = Some(serde_json::from_str(declared.as_deref().unwrap_or("{}"))?);
        self.declared = declared;
        self.event(Event { object, ..Event::new(EventType::Declared, self.source, None) })
    }

    fn event(&mut self, event: Event) -> io::Result<()> {
        writeln!(self.out, "{}", event.to_line(self.at))
    }
}
