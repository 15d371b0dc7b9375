//! What one source has already reported to the daemon, so that it emits events only for what has changed.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::hash::{BuildHasher, RandomState};

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::value::RawValue;
use unwedge_input::InputText;
use unwedge_net::Failure;
use unwedge_providers::{
    Declared, Event, EventType, Mapping, Projection, Redacted, RedactedObject, Redactor, TypeName,
};

use crate::demand::Demand;
use crate::listing_key::ListingKey;
use crate::status::{Health, Listing, Status};

/// The log target of a source that goes stale or is lost.
pub const HEALTH_LOG: &str = "unwedge::health";

const UNSERVED: &str = "a reference names this kind, and the server does not have it. Fix: install its provider";

#[derive(Default)]
struct CachedListing {
    listing: Listing,
    /// The hash of each object, by the hash of its key.
    objects: HashMap<u64, u64>,
    /// The namespace and name of each object that cannot be read.
    unreadable: BTreeSet<String>,
    /// Whether a reference names this kind and the server does not have it.
    is_unserved: bool,
}

#[derive(Default)]
pub(crate) struct SourceCache {
    pub name: String,
    pub redactor: Redactor,
    /// The state of each file, if the source is a folder.
    pub files: Vec<Listing>,
    listings: BTreeMap<ListingKey, CachedListing>,
    pub optional: BTreeSet<ListingKey>,
    pub demand: Demand,
    /// The one namespace that is read, if not all are.
    pub namespace: Option<String>,
    declared: Declared,
    events: Vec<Event>,
    lost: Option<String>,
    heard_at: Option<Timestamp>,
    has_sent: bool,
    hasher: RandomState,
    key_hasher: RandomState,
}

impl SourceCache {
    pub fn new(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// Says what is kept from now on. After a change, the next listing sends every object again.
    pub fn declare(&mut self, projection: &Projection, declared: Declared) {
        self.redactor.projection = projection.clone();
        if declared.paths != self.declared.paths {
            // An object that lacks a new path has the same excerpt as before, and that now says more.
            self.hasher = RandomState::new();
        }
        if declared != self.declared {
            self.emit(EventType::Declared, None, serde_json::to_string(&declared).ok());
            self.declared = declared;
        }
    }

    /// The events to send, if an update is due. The first one is due even if it is empty.
    pub fn take_events(&mut self) -> Option<Vec<Event>> {
        if self.has_sent && self.events.is_empty() {
            return None;
        }
        self.has_sent = true;
        Some(std::mem::take(&mut self.events))
    }

    pub fn redact_one(&mut self, of: TypeName, json: &str) -> Redacted {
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
                serde_json::from_str::<Named>(json).map(|named| named.metadata).unwrap_or_default();
            redacted.problems.push((format!("{namespace}/{name}"), problem));
        }
        redacted
    }

    pub fn emit(&mut self, event_type: EventType, listing_key: Option<&ListingKey>, json: Option<String>) {
        let (cluster, namespace) = listing_key
            .map(|listing_key| (listing_key.cluster.clone(), listing_key.namespace.clone()))
            .unwrap_or_default();
        let object = json.and_then(|json| RawValue::from_string(json).ok());
        self.events.push(Event { event_type, source: self.name.clone(), cluster, namespace, object });
    }

    pub fn emit_list(&mut self, event_type: EventType, listing_key: &ListingKey, items: &[RedactedObject]) {
        let (api_version, kind) = listing_key.of;
        let mut list = format!(r#"{{"apiVersion":"{api_version}","kind":"{kind}List","items":["#);
        // It can be a hundred megabytes, so it is built once and never moved.
        list.reserve_exact(items.iter().map(|item| item.json.len() + 1).sum::<usize>().max(1) + 1);
        for (at, item) in items.iter().enumerate() {
            list.extend([if at > 0 { "," } else { "" }, &item.json]);
        }
        self.emit(event_type, Some(listing_key), Some(list + "]}"));
    }

    /// Records that the source has answered. Gives true if it had been lost.
    pub fn answered(&mut self) -> bool {
        self.heard_at = Some(Timestamp::now());
        let was_lost = self.lost.take().is_some();
        if was_lost {
            tracing::info!(source = self.name, "the source is back");
        }
        was_lost
    }

    /// Records a whole list. If the state is unchanged and no object is gone, only the differences are emitted.
    pub fn listed(&mut self, listing_key: &ListingKey, mut list: Redacted) {
        self.answered();
        list.objects.iter_mut().for_each(|object| self.redactor.mask_again(object));
        let hashed =
            |object: &RedactedObject| (self.key_hasher.hash_one(&object.key), self.hasher.hash_one(&object.json));
        let hashes: HashMap<_, _> = list.objects.iter().map(hashed).collect();
        let old = self.listings.remove(listing_key).unwrap_or_default();
        self.demand.listed(listing_key, &list.objects);
        let error = list.problems.first().map(|(name, problem)| {
            let field = problem.field.as_ref().map(|field| format!(": {field}")).unwrap_or_default();
            let more =
                (list.problems.len() > 1).then(|| format!(", and {} more cannot be read", list.problems.len() - 1));
            format!("{}{field}: {}{}", name.trim_start_matches('/'), problem.message, more.unwrap_or_default())
        });
        let state = if error.is_some() { Health::Partial } else { Health::Fresh };
        let cached = CachedListing {
            listing: Listing { state, lists: old.listing.lists + 1, error, forbidden: false, ..old.listing.clone() },
            objects: hashes,
            unreadable: list.problems.into_iter().map(|(name, _)| name).collect(),
            is_unserved: false,
        };
        if old.listing.state == state && old.objects.keys().all(|key| cached.objects.contains_key(key)) {
            for object in list.objects {
                let key = self.key_hasher.hash_one(&object.key);
                let event_type = match old.objects.get(&key) {
                    None => EventType::Added,
                    was if was == cached.objects.get(&key) => continue,
                    Some(_) => EventType::Modified,
                };
                self.emit(event_type, Some(listing_key), Some(object.json.to_string()));
            }
        } else {
            self.emit_list(EventType::Listed, listing_key, &list.objects);
            if let Some(error) = &cached.listing.error {
                tracing::warn!(source = self.name, listing = listing_key.name(), error, "an object cannot be read");
                self.emit_list(EventType::Partial, listing_key, &[]);
            }
        }
        self.listings.insert(listing_key.clone(), cached);
    }

    /// Records one event of a watch. Gives false if the listing has to be read again.
    pub fn watched(&mut self, listing_key: &ListingKey, event_type: EventType, json: &str) -> bool {
        self.heard_at = Some(Timestamp::now());
        let redacted = self.redact_one(listing_key.of, json);
        if event_type == EventType::Deleted {
            self.redactor.release_last();
        }
        let Some(cached) = self.listings.get(listing_key).filter(|cached| cached.listing.state != Health::Stale) else {
            return false;
        };
        // A new list is needed only if the set of unreadable objects changes.
        let is_still_unreadable =
            |(name, _): &(String, _)| event_type != EventType::Deleted && cached.unreadable.contains(name);
        let is_mended =
            |object: &RedactedObject| cached.unreadable.contains(object.key.rsplit_once('/').unwrap_or_default().0);
        if !redacted.problems.iter().all(is_still_unreadable) || redacted.objects.iter().any(is_mended) {
            return false;
        }
        for RedactedObject { key, json, wants, .. } in redacted.objects {
            self.demand.watched(listing_key, &key, if event_type == EventType::Deleted { &[] } else { &wants });
            let (key, hash) = (self.key_hasher.hash_one(key), self.hasher.hash_one(&json));
            let objects = &mut self.listings.entry(listing_key.clone()).or_default().objects;
            // Most changes, such as heartbeats, touch nothing that is kept.
            let is_new = if event_type == EventType::Deleted {
                objects.remove(&key).is_some()
            } else {
                objects.insert(key, hash) != Some(hash)
            };
            if is_new {
                self.emit(event_type, Some(listing_key), Some(json.to_string()));
            }
        }
        true
    }

    pub fn failed(&mut self, listing_key: &ListingKey, failure: &Failure) {
        let error = Some(self.redactor.mask(&failure.message));
        let cached = self.listings.entry(listing_key.clone()).or_default();
        let was_unserved = std::mem::take(&mut cached.is_unserved);
        let listing = &mut cached.listing;
        listing.forbidden = failure.is(403);
        let was = std::mem::replace(&mut listing.state, Health::Stale);
        if std::mem::replace(&mut listing.error, error.clone()) != error {
            tracing::warn!(target: HEALTH_LOG, source = self.name, listing = listing_key.name(), error, "the listing is stale");
        }
        if was != Health::Stale || was_unserved {
            self.emit_list(EventType::Stale, listing_key, &[]);
        }
    }

    /// A reference names a kind that the server does not have.
    pub fn unserved(&mut self, listing_key: &ListingKey) {
        let error = Some(UNSERVED.into());
        let cached = self.listings.entry(listing_key.clone()).or_default();
        if !cached.is_unserved {
            let listing = Listing { state: Health::Stale, error, ..Listing::default() };
            *cached = CachedListing { listing, is_unserved: true, ..CachedListing::default() };
            self.emit_list(EventType::Unserved, listing_key, &[]);
        }
    }

    /// A Mapping names a resource that the server does not have, so there are none of its objects.
    pub fn unmapped(&mut self, listing_key: &ListingKey, why: &str) {
        if self.listings.get(listing_key).is_none_or(|cached| cached.listing.error.as_deref() != Some(why)) {
            self.retain(|other| other != listing_key);
            let listing = Listing { state: Health::Stale, error: Some(why.into()), ..Listing::default() };
            self.listings.insert(listing_key.clone(), CachedListing { listing, ..CachedListing::default() });
        }
    }

    pub fn mapping(&self, listing_key: &ListingKey) -> Option<&Mapping> {
        self.redactor.projection.mappings.iter().find(|mapping| mapping.lists(listing_key.of))
    }

    pub fn lost(&mut self, failure: &Failure) {
        let error = self.redactor.mask(&failure.message);
        self.listings.values_mut().for_each(|cached| cached.listing.state = Health::Stale);
        match self.lost.replace(error.clone()) {
            Some(was) if was == error => return,
            Some(_) => {}
            None => self.emit(EventType::Stale, None, None),
        }
        tracing::warn!(target: HEALTH_LOG, source = self.name, error, "the source is lost");
    }

    /// Forgets the listings of what no longer exists, such as a cluster or a CRD.
    pub fn retain(&mut self, keep: impl Fn(&ListingKey) -> bool) {
        let dropped: Vec<_> = self.listings.extract_if(.., |listing_key, _| !keep(listing_key)).collect();
        for (listing_key, _) in &dropped {
            self.emit_list(EventType::Dropped, listing_key, &[]);
        }
    }

    /// Why nothing of it can be read, if that is so.
    pub fn outage(&self) -> Option<String> {
        let Status { state, error, listings, .. } = self.status("");
        let of_listing = || listings.into_iter().find_map(|listing| listing.error.filter(|_| !listing.optional));
        (state == Health::Stale).then(|| error.or_else(of_listing).unwrap_or("has not listed anything".into()))
    }

    pub fn status(&self, kind: &str) -> Status {
        let listing = |(listing_key, cached): (&ListingKey, &CachedListing)| Listing {
            name: listing_key.name(),
            objects: cached.objects.len(),
            optional: self.optional.contains(listing_key),
            mapping: self.mapping(listing_key).map(|mapping| mapping.name.clone()),
            ..cached.listing.clone()
        };
        let listings: Vec<_> = self.listings.iter().map(listing).chain(self.files.iter().cloned()).collect();
        let needed: Vec<_> = listings.iter().filter(|listing| !listing.optional).collect();
        let count = |state| needed.iter().filter(|listing| listing.state == state).count();
        let state = match (&self.lost, count(Health::Fresh)) {
            _ if !self.has_sent => Health::Starting,
            (None, fresh) if fresh == needed.len() => Health::Fresh,
            (None, _) if !self.files.is_empty() || count(Health::Stale) < needed.len() => Health::Partial,
            _ => Health::Stale,
        };
        Status {
            name: self.name.clone(),
            kind: kind.into(),
            state,
            namespace: self.namespace.clone(),
            heard_at: self.heard_at,
            error: self.lost.clone(),
            listings,
        }
    }
}
