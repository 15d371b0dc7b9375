//! Lists and then watches all that is wanted of one cluster.

use std::collections::BTreeSet;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tokio::sync::mpsc;
use tokio::time::{Instant, timeout_at};
use unwedge_net::Failure;
use unwedge_providers::{Wanted, Watch, watches, watches_of};

use super::api::Api;
use super::reflector::{ListOutcome, Reflector, listing_key_of};
use super::{discovery, pods};
use crate::listing_key::ListingKey;
use crate::run_mode::RunMode;
use crate::sender::EventSender;

/// The served kinds are looked through again after so many intervals.
const DISCOVERY_INTERVALS: u32 = 10;

/// The namespaces that a source reads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Namespaces {
    All,
    One(String),
    /// All, or this one for a user who may list neither Nodes nor the Pods of all.
    AllOrElse(String),
}

impl Namespaces {
    async fn only_one(&self, api: &Api) -> Option<&str> {
        match self {
            Self::All => None,
            Self::One(name) => Some(name),
            Self::AllOrElse(name) => {
                for watch in watches().filter(|watch| watch.is_of_demand() || watch.resource == "nodes") {
                    api.has_objects(&watch).await.err().filter(|failure| failure.is(403))?;
                }
                Some(name)
            }
        }
    }
}

/// Makes one reflector for each listing of a cluster.
struct Reflectors<'a> {
    api: &'a Api,
    sender: &'a EventSender,
    interval: Duration,
    namespace: Option<&'a str>,
    followed: BTreeSet<ListingKey>,
}

impl<'a> Reflectors<'a> {
    /// Reflectors for those of the watches that have none yet.
    async fn start(&mut self, watches: Vec<Watch>) -> Result<Vec<Reflector<'a>>, Failure> {
        let mut new = Vec::<Reflector<'_>>::new();
        for watch in watches {
            let watch = self.api.within(watch, self.namespace).await?;
            match new.iter_mut().find(|reflector| reflector.listing_key == listing_key_of(&watch)) {
                Some(reflector) => reflector.versions.push(watch),
                None if self.followed.insert(listing_key_of(&watch)) => {
                    new.push(Reflector::new(self.api, self.sender, watch, self.interval));
                }
                None => {}
            }
        }
        Ok(new)
    }

    /// For what objects have asked for.
    async fn on_demand(&mut self) -> Result<Vec<Reflector<'a>>, Failure> {
        let wanted = self.sender.lock().demand.lasting().filter_map(Wanted::watch).collect();
        self.start(wanted).await
    }

    /// For the kinds that Mappings of many kinds take, and that have come into use.
    async fn discovered(&mut self) -> Result<Vec<Reflector<'a>>, Failure> {
        let mappings = self.sender.lock().redactor.projection.mappings.clone();
        let served = discovery::mapped_kinds(self.api, &mappings).await?;
        for mapping in mappings.iter() {
            let Some(listing_key) = mapping.type_of_none().map(|of| ListingKey::of(of, None)) else { continue };
            let mut cache = self.sender.lock();
            if served.iter().any(|watch| mapping.lists(watch.type_name())) {
                cache.retain(|other| *other != listing_key);
            } else {
                cache.optional.insert(listing_key.clone());
                cache.unmapped(
                    &listing_key,
                    "the server has no kind that fits. Fix: install its CRDs, or correct `from`",
                );
                self.followed.insert(listing_key);
            }
        }
        let mut unfollowed = Vec::new();
        for watch in served {
            let watch = self.api.within(watch, self.namespace).await?;
            if !self.followed.contains(&listing_key_of(&watch)) {
                unfollowed.push(watch);
            }
        }
        self.start(discovery::in_use(self.api, unfollowed).await).await
    }
}

/// Runs until the server itself is lost. All types are listed before any is sent on, so that none is judged alone.
pub(super) async fn follow_all(
    api: &Api,
    namespaces: &Namespaces,
    providers: Option<&[String]>,
    interval: Duration,
    sender: &EventSender,
    mode: RunMode,
) -> Result<(), Failure> {
    api.is_up().await?;
    let namespace = namespaces.only_one(api).await;
    sender.lock().namespace = namespace.map(Into::into);
    let mut reflectors = Reflectors { api, sender, interval, namespace, followed: BTreeSet::new() };
    if let Some(providers) = providers {
        sender.lock().redactor.projection.mappings.keep_shipped_of(providers);
    }
    let fixed = watches_of(providers).chain(sender.lock().redactor.projection.mappings.watches()).collect();
    let mut next = reflectors.start(fixed).await?;
    next.extend(reflectors.discovered().await?);
    let mut listed = Vec::new();
    // What one round lists may refer to further kinds.
    while !next.is_empty() {
        for reflector in next {
            let list = reflector.list(mode != RunMode::ListOnce).await?;
            if let ListOutcome::Listed(list) = &list {
                sender.lock().demand.listed(&reflector.listing_key, &list.redacted.objects);
            }
            listed.push((reflector, list));
        }
        next = reflectors.on_demand().await?;
    }
    let pods = pods::list(api, sender).await?;
    let recorded: Vec<_> = listed.into_iter().map(|(reflector, list)| (reflector.record(list), reflector)).collect();
    // A mapping may have been taken out.
    sender
        .lock()
        .retain(|listing_key| reflectors.followed.contains(listing_key) || *listing_key == pods::listing_key());
    pods::record(pods, sender);
    sender.lock().answered();
    sender.flush().await;
    if mode != RunMode::Forever {
        return Ok(());
    }
    let (started, mut to_follow) = mpsc::unbounded_channel();
    let changed = sender.lock().demand.watches_changed.clone();
    // It runs beside the watches, so that none waits for its requests.
    let mut starting = std::pin::pin!(async {
        let mut due = Instant::now() + interval * DISCOVERY_INTERVALS;
        loop {
            let new = if timeout_at(due, changed.notified()).await.is_ok() {
                reflectors.on_demand().await?
            } else {
                due = Instant::now() + interval * DISCOVERY_INTERVALS;
                reflectors.discovered().await?
            };
            _ = started.send(new);
        }
    });
    let mut all: FuturesUnordered<_> =
        recorded.into_iter().map(|(state, reflector)| reflector.follow(Some(state))).collect();
    let mut polling = std::pin::pin!(pods::poll(api, sender, interval));
    loop {
        tokio::select! {
            Some(ended) = all.next() => return ended,
            ended = &mut polling => return ended,
            ended = &mut starting => return ended,
            Some(new) = to_follow.recv() => all.extend(new.into_iter().map(|reflector| reflector.follow(None))),
        }
    }
}
