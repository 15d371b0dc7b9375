//! What one source has told the daemon, so that it says only what is new.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::hash::{BuildHasher, RandomState};
use std::sync::{Mutex, MutexGuard, PoisonError};

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::value::RawValue;
use tokio::sync::mpsc;
use unwedge_input::InputText;
use unwedge_providers::{DESCRIBED, Event, EventType, Mapping, Redacted, RedactedObject, Redactor, TypeName};

use crate::demand::Demand;
use crate::{Health, Listing, Status};
use unwedge_net::Failure;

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
        let group = if group.contains('.') && group != DESCRIBED { format!(".{group}") } else { String::new() };
        let place = self.cluster.as_ref().or(self.namespace.as_ref()).map(|place| format!(" in {place}"));
        format!("{kind}{group}{}", place.unwrap_or_default())
    }
}

#[derive(Default)]
struct Known {
    listing: Listing,
    /// The hash of each object, by key.
    objects: HashMap<String, u64>,
    /// The namespace and name of each object that cannot be read.
    unreadable: BTreeSet<String>,
}

#[derive(Default)]
pub(crate) struct Account {
    name: String,
    pub redactor: Redactor,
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
    pub fn page(&self, of: TypeName, body: &[u8], list: &mut Redacted) -> Result<PageMarks, Failure> {
        #[derive(Deserialize)]
        struct Page<'a> {
            metadata: Option<PageMarks>,
            #[serde(borrow)]
            items: Option<Vec<&'a RawValue>>,
        }
        // An error page with status 200 must not pass for an empty list.
        let not_a_list = || Failure::new("answered with something that is not a list in JSON");
        let Page { metadata, items } = serde_json::from_slice(body).map_err(|_| not_a_list())?;
        let (marks, mut account) = (metadata.unwrap_or_default(), self.lock());
        let whole =
            account.redactor.redact(&InputText::decode(of.1, body.to_vec()).map_err(|_| not_a_list())?, Some(of));
        let parts = match (&whole.broken, items) {
            (None, _) if whole.is_list => vec![whole],
            // One item is past a limit, and the others are none the worse for it.
            (Some(_), Some(items)) => items.iter().map(|item| account.scrub_one(of, item.get())).collect(),
            _ => return Err(not_a_list()),
        };
        for part in parts {
            list.objects.extend(part.objects);
            list.problems.extend(part.problems);
        }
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
    fn scrub_one(&mut self, of: TypeName, json: &str) -> Redacted {
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct Name {
            namespace: String,
            name: String,
        }
        #[derive(Deserialize)]
        struct Named {
            metadata: Name,
        }
        let mut redacted = self.redactor.redact(&InputText::new(of.1, json), Some(of));
        if let Some(problem) = redacted.broken.take() {
            let Name { namespace, name } =
                serde_json::from_str::<Named>(json).map(|it| it.metadata).unwrap_or_default();
            redacted.problems.push((format!("{namespace}/{name}"), problem));
        }
        redacted
    }

    pub fn say(&mut self, happening: EventType, part: Option<&Part>, json: Option<String>) {
        let (cluster, namespace) = part.map(|part| (part.cluster.clone(), part.namespace.clone())).unwrap_or_default();
        let object = json.and_then(|json| RawValue::from_string(json).ok());
        self.events.push(Event { happening, source: self.name.clone(), cluster, namespace, object });
    }

    pub fn say_list(&mut self, happening: EventType, part: &Part, items: &[RedactedObject]) {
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
    pub fn listed(&mut self, part: &Part, mut list: Redacted) {
        self.heard();
        list.objects.iter_mut().for_each(|object| self.redactor.mask_again(object));
        let hashes: HashMap<_, _> =
            list.objects.iter().map(|it| (it.key.clone(), self.hasher.hash_one(&it.json))).collect();
        let old = self.parts.remove(part).unwrap_or_default();
        self.demand.listed(part, &list.objects);
        let error = list.problems.first().map(|(name, problem)| {
            let field = problem.field.as_ref().map(|field| format!(": {field}")).unwrap_or_default();
            let more =
                (list.problems.len() > 1).then(|| format!(", and {} more cannot be read", list.problems.len() - 1));
            format!("{}{field}: {}{}", name.trim_start_matches('/'), problem.message, more.unwrap_or_default())
        });
        let state = if error.is_some() { Health::Partial } else { Health::Fresh };
        let known = Known {
            listing: Listing { state, lists: old.listing.lists + 1, error, ..old.listing.clone() },
            objects: hashes,
            unreadable: list.problems.into_iter().map(|(name, _)| name).collect(),
        };
        if old.listing.state == state && old.objects.keys().all(|key| known.objects.contains_key(key)) {
            for object in list.objects.into_iter().filter(|it| old.objects.get(&it.key) != known.objects.get(&it.key)) {
                let happening =
                    if old.objects.contains_key(&object.key) { EventType::Modified } else { EventType::Added };
                self.say(happening, Some(part), Some(object.json.to_string()));
            }
        } else {
            self.say_list(EventType::Listed, part, &list.objects);
            if let Some(error) = &known.listing.error {
                tracing::warn!(source = self.name, listing = part.name(), error, "an object cannot be read");
                self.say_list(EventType::Partial, part, &[]);
            }
        }
        self.parts.insert(part.clone(), known);
    }

    /// One object of a watch. False if the listing has to be read again.
    pub fn watched(&mut self, part: &Part, happening: EventType, json: &str) -> bool {
        self.heard_at = Some(Timestamp::now());
        let redacted = self.scrub_one(part.of, json);
        if happening == EventType::Deleted {
            self.redactor.release_last();
        }
        let Some(known) = self.parts.get(part).filter(|known| known.listing.state != Health::Stale) else {
            return false;
        };
        // Only a change in which objects cannot be read is worth a list. Those that stay so cost nothing.
        let is_still_unreadable =
            |(name, _): &(String, _)| happening != EventType::Deleted && known.unreadable.contains(name);
        let is_mended = |it: &RedactedObject| known.unreadable.contains(it.key.rsplit_once('/').unwrap_or_default().0);
        if !redacted.problems.iter().all(is_still_unreadable) || redacted.objects.iter().any(is_mended) {
            return false;
        }
        for RedactedObject { key, json, wants, .. } in redacted.objects {
            self.demand.watched(part, &key, if happening == EventType::Deleted { &[] } else { &wants });
            let (hash, objects) =
                (self.hasher.hash_one(&json), &mut self.parts.entry(part.clone()).or_default().objects);
            // Most changes, such as heartbeats, touch nothing that is kept.
            let is_new = if happening == EventType::Deleted {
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
        let error = Some(self.redactor.mask(&failure.message));
        let listing = &mut self.parts.entry(part.clone()).or_default().listing;
        let was_unserved = listing.error.as_deref() == Some(UNSERVED);
        let was = std::mem::replace(&mut listing.state, Health::Stale);
        if std::mem::replace(&mut listing.error, error.clone()) != error {
            tracing::warn!(target: HEALTH_LOG, source = self.name, listing = part.name(), error, "the listing is stale");
        }
        if was != Health::Stale || was_unserved {
            self.say_list(EventType::Stale, part, &[]);
        }
    }

    /// A reference names a kind that the server does not have.
    pub fn unserved(&mut self, part: &Part) {
        let error = Some(UNSERVED.into());
        let known = self.parts.entry(part.clone()).or_default();
        if known.listing.error != error {
            *known =
                Known { listing: Listing { state: Health::Stale, error, ..Listing::default() }, ..Known::default() };
            self.say_list(EventType::Unserved, part, &[]);
        }
    }

    /// A Mapping names a resource that the server does not have, so there are none of its objects.
    pub fn unmapped(&mut self, part: &Part, why: &str) {
        if self.parts.get(part).is_none_or(|known| known.listing.error.as_deref() != Some(why)) {
            self.retain(|other| other != part);
            let listing = Listing { state: Health::Stale, error: Some(why.into()), ..Listing::default() };
            self.parts.insert(part.clone(), Known { listing, ..Known::default() });
        }
    }

    pub fn mapping(&self, part: &Part) -> Option<&Mapping> {
        self.redactor.mappings.iter().find(|mapping| mapping.type_name() == part.of)
    }

    pub fn lost(&mut self, failure: &Failure) {
        let error = self.redactor.mask(&failure.message);
        self.parts.values_mut().for_each(|known| known.listing.state = Health::Stale);
        match self.lost.replace(error.clone()) {
            Some(was) if was == error => return,
            Some(_) => {}
            None => self.say(EventType::Stale, None, None),
        }
        tracing::warn!(target: HEALTH_LOG, source = self.name, error, "the source is lost");
    }

    /// Forgets the listings of what no longer exists, such as a cluster or a CRD.
    pub fn retain(&mut self, keep: impl Fn(&Part) -> bool) {
        let dropped: Vec<_> = self.parts.extract_if(.., |part, _| !keep(part)).collect();
        dropped.iter().for_each(|(part, _)| self.say_list(EventType::Dropped, part, &[]));
    }

    pub fn status(&self, kind: &str) -> Status {
        let listing = |(part, known): (&Part, &Known)| Listing {
            name: part.name(),
            objects: known.objects.len(),
            optional: self.optional.contains(part),
            mapping: self.mapping(part).map(|mapping| mapping.name.clone()),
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
