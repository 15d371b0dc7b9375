//! What one source has told the daemon, so that it says only what is new.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::hash::{BuildHasher, RandomState};
use std::sync::{Mutex, MutexGuard, PoisonError};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use tokio::sync::mpsc;
use unwedge_input::Source;
use unwedge_providers::{Event, Excerpt, Happening, Scrubbed, Scrubber, TypeName};

use crate::demand::Demand;
use crate::retry::Failure;

/// The log target of a source that goes stale or is lost.
pub const HEALTH_LOG: &str = "unwedge::health";

const UNSERVED: &str = "a reference names this kind, and the server does not have it. Fix: install its provider";

/// Events from one source that apply together.
#[derive(Debug)]
pub struct Update {
    /// The source's name.
    pub source: String,
    /// What it says. A source's first update may have nothing.
    pub events: Vec<Event>,
}

/// How far a source or listing can be trusted, from best to worst.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Health {
    /// It is up to date.
    Fresh,
    /// It has not answered yet.
    #[default]
    Starting,
    /// A part of it is missing.
    Partial,
    /// It cannot be listed now.
    Stale,
}

/// The state of one listing, or of one file.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Listing {
    /// What it lists.
    pub name: String,
    /// Its health.
    pub state: Health,
    /// How many objects it last had.
    pub objects: usize,
    /// How many times it has been listed in full.
    pub lists: u64,
    /// What is wrong.
    pub error: Option<String>,
    /// Whether it only adds detail to findings, so that its source is whole without it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub optional: bool,
}

/// The state of a source.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    /// Its name.
    pub name: String,
    /// Its kind.
    pub kind: String,
    /// Its health.
    pub state: Health,
    /// When it last answered.
    pub heard_at: Option<Timestamp>,
    /// What keeps all of it from being listed.
    pub error: Option<String>,
    /// Its parts.
    pub listings: Vec<Listing>,
}

/// The scope of one listing.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Part {
    pub of: TypeName,
    pub cluster: Option<String>,
    pub namespace: Option<String>,
}

impl Part {
    pub fn of(of: TypeName, cluster: Option<&str>) -> Self {
        Self { of, cluster: cluster.map(Into::into), namespace: None }
    }

    fn name(&self) -> String {
        let (group, kind) = self.of;
        let group = if group.contains('.') { format!(".{group}") } else { String::new() };
        let place = self.cluster.as_ref().or(self.namespace.as_ref()).map(|place| format!(" in {place}"));
        format!("{kind}{group}{}", place.unwrap_or_default())
    }
}

#[derive(Default)]
struct Known {
    listing: Listing,
    /// The hash of each object, by key.
    objects: HashMap<String, u64>,
}

#[derive(Default)]
pub(crate) struct Account {
    name: String,
    pub scrubber: Scrubber,
    /// For a folder, whose parts are files.
    pub files: Vec<Listing>,
    parts: BTreeMap<Part, Known>,
    pub optional: BTreeSet<Part>,
    pub demand: Demand,
    events: Vec<Event>,
    lost: Option<String>,
    heard_at: Option<Timestamp>,
    has_spoken: bool,
    hasher: RandomState,
}

pub(crate) struct Feed {
    account: Mutex<Account>,
    updates: mpsc::Sender<Update>,
}

impl Feed {
    pub fn new(name: &str, updates: mpsc::Sender<Update>) -> Self {
        Self { account: Mutex::new(Account { name: name.into(), ..Account::default() }), updates }
    }

    pub fn lock(&self) -> MutexGuard<'_, Account> {
        self.account.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Sends what has gathered, and waits while the daemon is behind. Cancelling it loses nothing.
    pub async fn flush(&self) {
        let Ok(room) = self.updates.reserve().await else { return };
        let mut account = self.lock();
        if !std::mem::replace(&mut account.has_spoken, true) || !account.events.is_empty() {
            room.send(Update { source: account.name.clone(), events: std::mem::take(&mut account.events) });
        }
    }

    /// Adds one page of a list to `list`, and gives its version and the token for the next page.
    pub fn page(&self, of: TypeName, body: &[u8], list: &mut Scrubbed) -> Result<PageMarks, Failure> {
        #[derive(Deserialize)]
        struct Page {
            metadata: Option<PageMarks>,
        }
        // An error page with status 200 must not pass for an empty list.
        let not_a_list = || Failure::new("answered with something that is not a list in JSON");
        let marks = serde_json::from_slice::<Page>(body).map_err(|_| not_a_list())?.metadata.unwrap_or_default();
        let page = self.lock().scrubber.scrub(&Source::read(of.1, body).map_err(|_| not_a_list())?, Some(of));
        if !page.is_list || page.broken.is_some() {
            return Err(not_a_list());
        }
        list.objects.extend(page.objects);
        list.problems.extend(page.problems);
        Ok(PageMarks { next: marks.next.filter(|token| !token.is_empty()), ..marks })
    }
}

#[derive(Default, Deserialize)]
pub(crate) struct PageMarks {
    #[serde(rename = "resourceVersion")]
    pub version: Option<String>,
    #[serde(rename = "continue")]
    pub next: Option<String>,
}

impl Account {
    pub fn say(&mut self, happening: Happening, part: Option<&Part>, json: Option<String>) {
        let (cluster, namespace) = part.map(|part| (part.cluster.clone(), part.namespace.clone())).unwrap_or_default();
        let object = json.and_then(|json| RawValue::from_string(json).ok());
        self.events.push(Event { happening, source: self.name.clone(), cluster, namespace, object });
    }

    pub fn say_list(&mut self, happening: Happening, part: &Part, items: &[Excerpt]) {
        let (api_version, kind) = part.of;
        let mut list = format!(r#"{{"apiVersion":"{api_version}","kind":"{kind}List","items":["#);
        // It can be a hundred megabytes, so it is built once and never moved.
        list.reserve_exact(items.iter().map(|item| item.json.len() + 1).sum::<usize>().max(1) + 1);
        items.iter().enumerate().for_each(|(at, item)| list.extend([if at > 0 { "," } else { "" }, &item.json]));
        self.say(happening, Some(part), Some(list + "]}"));
    }

    /// The source as a whole has answered. True if it had been lost.
    pub fn heard(&mut self) -> bool {
        self.heard_at = Some(Timestamp::now());
        self.lost.take().inspect(|_| tracing::info!(source = self.name, "the source is back")).is_some()
    }

    /// A whole list. While the last one still holds, only the differences are told.
    pub fn listed(&mut self, part: &Part, list: Scrubbed) {
        self.heard();
        let hashes: HashMap<_, _> =
            list.objects.iter().map(|it| (it.key.clone(), self.hasher.hash_one(&it.json))).collect();
        let old = self.parts.remove(part).unwrap_or_default();
        self.demand.listed(part, &list.objects);
        let error = list
            .problems
            .first()
            .map(|problem| format!("{}: {}", problem.field.as_deref().unwrap_or("an object"), problem.message));
        let state = if error.is_some() { Health::Partial } else { Health::Fresh };
        let known = Known {
            listing: Listing { state, lists: old.listing.lists + 1, error, ..old.listing.clone() },
            objects: hashes,
        };
        if old.listing.state == state && old.objects.keys().all(|key| known.objects.contains_key(key)) {
            for object in list.objects.into_iter().filter(|it| old.objects.get(&it.key) != known.objects.get(&it.key)) {
                let happening =
                    if old.objects.contains_key(&object.key) { Happening::Modified } else { Happening::Added };
                self.say(happening, Some(part), Some(object.json.to_string()));
            }
        } else {
            self.say_list(Happening::Listed, part, &list.objects);
            if let Some(error) = &known.listing.error {
                tracing::warn!(source = self.name, listing = part.name(), error, "an object cannot be read");
                self.say_list(Happening::Partial, part, &[]);
            }
        }
        self.parts.insert(part.clone(), known);
    }

    /// One object of a watch. False if the listing has to be read again.
    pub fn watched(&mut self, part: &Part, happening: Happening, json: &str) -> bool {
        self.heard_at = Some(Timestamp::now());
        let scrubbed = self.scrubber.scrub(&Source::new(part.of.1, json), Some(part.of));
        let is_whole = self.parts.get(part).is_some_and(|known| known.listing.state == Health::Fresh);
        if !is_whole || scrubbed.broken.is_some() || !scrubbed.problems.is_empty() {
            return false;
        }
        for Excerpt { key, json, wants, .. } in scrubbed.objects {
            self.demand.watched(part, &key, if happening == Happening::Deleted { &[] } else { &wants });
            let (hash, objects) =
                (self.hasher.hash_one(&json), &mut self.parts.entry(part.clone()).or_default().objects);
            // Most changes, such as heartbeats, touch nothing that is kept.
            let is_new = if happening == Happening::Deleted {
                objects.remove(&key).is_some()
            } else {
                objects.insert(key, hash) != Some(hash)
            };
            if is_new {
                self.say(happening, Some(part), Some(json.to_string()));
            }
        }
        true
    }

    pub fn failed(&mut self, part: &Part, failure: &Failure) {
        let error = Some(self.scrubber.mask(&failure.message));
        let listing = &mut self.parts.entry(part.clone()).or_default().listing;
        let was_unserved = listing.error.as_deref() == Some(UNSERVED);
        let was = std::mem::replace(&mut listing.state, Health::Stale);
        if std::mem::replace(&mut listing.error, error.clone()) != error {
            tracing::warn!(target: HEALTH_LOG, source = self.name, listing = part.name(), error, "the listing is stale");
        }
        if was != Health::Stale || was_unserved {
            self.say_list(Happening::Stale, part, &[]);
        }
    }

    /// A reference names a kind that the server does not have.
    pub fn unserved(&mut self, part: &Part) {
        let error = Some(UNSERVED.into());
        let known = self.parts.entry(part.clone()).or_default();
        if known.listing.error != error {
            *known =
                Known { listing: Listing { state: Health::Stale, error, ..Listing::default() }, ..Known::default() };
            self.say_list(Happening::Unserved, part, &[]);
        }
    }

    pub fn lost(&mut self, failure: &Failure) {
        let error = self.scrubber.mask(&failure.message);
        self.parts.values_mut().for_each(|known| known.listing.state = Health::Stale);
        match self.lost.replace(error.clone()) {
            Some(was) if was == error => return,
            Some(_) => {}
            None => self.say(Happening::Stale, None, None),
        }
        tracing::warn!(target: HEALTH_LOG, source = self.name, error, "the source is lost");
    }

    /// Forgets the listings of what no longer exists, such as a cluster or a CRD.
    pub fn retain(&mut self, keep: impl Fn(&Part) -> bool) {
        let dropped: Vec<_> = self.parts.extract_if(.., |part, _| !keep(part)).collect();
        dropped.iter().for_each(|(part, _)| self.say_list(Happening::Dropped, part, &[]));
    }

    pub fn status(&self, kind: &str) -> Status {
        let listing = |(part, known): (&Part, &Known)| Listing {
            name: part.name(),
            objects: known.objects.len(),
            optional: self.optional.contains(part),
            ..known.listing.clone()
        };
        let listings: Vec<_> = self.parts.iter().map(listing).chain(self.files.iter().cloned()).collect();
        let needed: Vec<_> = listings.iter().filter(|listing| !listing.optional).collect();
        let count = |state| needed.iter().filter(|listing| listing.state == state).count();
        let state = match (&self.lost, count(Health::Fresh)) {
            _ if !self.has_spoken => Health::Starting,
            (None, fresh) if fresh == needed.len() => Health::Fresh,
            (None, _) if !self.files.is_empty() || count(Health::Stale) < needed.len() => Health::Partial,
            _ => Health::Stale,
        };
        Status {
            name: self.name.clone(),
            kind: kind.into(),
            state,
            heard_at: self.heard_at,
            error: self.lost.clone(),
            listings,
        }
    }
}
