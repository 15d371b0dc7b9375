//! One Kubernetes cluster: whichever of the adapters' types it serves, and what their objects refer to.

mod api;
mod pods;
mod reflector;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::future::BoxFuture;
use futures_util::stream::FuturesUnordered;
use reflector::{ListOutcome, Reflector, listing_key_of};
use schemars::JsonSchema;
use serde::Deserialize;
use tokio::time::{Instant, sleep};
use unwedge_input::FilePath;
use unwedge_net::{Backoff, Failure};
use unwedge_providers::{Wanted, watches};

use crate::listing_key::ListingKey;
use crate::request::{Request, Response};
use crate::run_mode::RunMode;
use crate::sender::EventSender;
use crate::source::{Settings, Source, Transport, Writable};

pub(crate) use api::Api;

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(from = "Fields")]
#[schemars(with = "Fields")]
pub(crate) struct Config {
    pub kubeconfig: Option<PathBuf>,
    pub context: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Fields {
    kubeconfig: Option<FilePath>,
    context: Option<String>,
}

impl From<Fields> for Config {
    fn from(fields: Fields) -> Self {
        Self { kubeconfig: fields.kubeconfig.as_ref().map(FilePath::resolve), context: fields.context }
    }
}

impl Config {
    pub async fn api(&self, timeout: Duration) -> Result<Api, Failure> {
        Api::connect(self.kubeconfig.as_deref(), self.context.as_deref(), timeout).await
    }
}

impl Source for Config {
    fn run<'a>(&'a self, settings: &'a Settings, sender: &'a EventSender, mode: RunMode) -> BoxFuture<'a, ()> {
        Box::pin(run(self, settings, sender, mode))
    }

    fn files(&self) -> Vec<PathBuf> {
        self.kubeconfig.iter().cloned().collect()
    }

    fn reads_mapped_kinds(&self) -> bool {
        true
    }

    fn writable(&self) -> Option<&dyn Writable> {
        Some(self)
    }
}

impl Writable for Config {
    fn connect<'a>(
        &'a self,
        timeout: Duration,
        _sender: &'a EventSender,
    ) -> BoxFuture<'a, Result<Box<dyn Transport>, Failure>> {
        Box::pin(async move { Ok(Box::new(self.api(timeout).await?) as Box<dyn Transport>) })
    }
}

impl Transport for Api {
    fn send<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Response, Failure>> {
        Box::pin(self.call(request))
    }

    fn has_access_reviews(&self) -> bool {
        true
    }
}

async fn run(cluster: &Config, settings: &Settings, sender: &EventSender, mode: RunMode) {
    let mut backoff = Backoff::default();
    loop {
        let started = Instant::now();
        let outcome = match cluster.api(settings.timeout).await {
            Ok(api) => follow_all(&api, settings.interval, sender, mode).await,
            Err(failure) => Err(failure),
        };
        let Err(failure) = outcome else { return };
        sender.lock().lost(&failure);
        sender.flush().await;
        if mode != RunMode::Forever {
            return;
        }
        if started.elapsed() > settings.interval + settings.timeout {
            backoff.reset();
        }
        sleep(backoff.after(&failure)).await;
    }
}

/// Reflectors for what objects have asked for and is not `followed` yet.
fn on_demand<'a>(
    api: &'a Api,
    sender: &'a EventSender,
    interval: Duration,
    followed: &mut BTreeSet<ListingKey>,
) -> Vec<Reflector<'a>> {
    let wanted: Vec<_> = sender.lock().demand.lasting().filter_map(Wanted::watch).collect();
    let new = wanted.into_iter().filter(|watch| followed.insert(listing_key_of(watch)));
    new.map(|watch| Reflector::new(api, sender, watch, interval)).collect()
}

/// Runs until the server itself is lost. All types are listed before any is sent on, so that none is judged alone.
async fn follow_all(api: &Api, interval: Duration, sender: &EventSender, mode: RunMode) -> Result<(), Failure> {
    api.is_up().await?;
    let mut next = Vec::<Reflector<'_>>::new();
    for watch in watches().chain(sender.lock().redactor.mappings.watches()) {
        match next.iter_mut().find(|reflector| reflector.listing_key == listing_key_of(&watch)) {
            Some(reflector) => reflector.versions.push(watch),
            None => next.push(Reflector::new(api, sender, watch, interval)),
        }
    }
    let mut followed = next.iter().map(|reflector| reflector.listing_key.clone()).collect();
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
        next = on_demand(api, sender, interval, &mut followed);
    }
    let pods = pods::list(api, sender).await?;
    let recorded: Vec<_> = listed.into_iter().map(|(reflector, list)| (reflector.record(list), reflector)).collect();
    // A mapping may have been taken out.
    sender.lock().retain(|listing_key| followed.contains(listing_key) || *listing_key == pods::listing_key());
    pods::record(pods, sender);
    sender.lock().answered();
    sender.flush().await;
    if mode != RunMode::Forever {
        return Ok(());
    }
    let mut all: FuturesUnordered<_> =
        recorded.into_iter().map(|(state, reflector)| reflector.follow(Some(state))).collect();
    let changed = sender.lock().demand.watches_changed.clone();
    let mut polling = std::pin::pin!(pods::poll(api, sender, interval));
    loop {
        tokio::select! {
            Some(ended) = all.next() => return ended,
            ended = &mut polling => return ended,
            () = changed.notified() => {
                all.extend(on_demand(api, sender, interval, &mut followed).into_iter().map(|reflector| reflector.follow(None)));
            }
        }
    }
}
