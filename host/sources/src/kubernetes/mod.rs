//! One Kubernetes cluster: whichever of the adapters' types it serves, and what their objects refer to.

mod api;
mod client;
mod follower;
mod pods;

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

pub(crate) use api::Api;
pub use client::kube_client;
use follower::{Follower, part_of};
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tokio::time::{Instant, sleep};
use unwedge_providers::{Wanted, watches};

use crate::SourceConfig;
use crate::feed::{Feed, Part};
use crate::supervisor::Span;
use unwedge_net::{Backoff, Failure};

pub(crate) async fn run(
    kubeconfig: Option<&Path>,
    context: Option<&str>,
    config: &SourceConfig,
    feed: &Feed,
    span: Span,
) {
    let mut backoff = Backoff::default();
    loop {
        let started = Instant::now();
        let outcome = match Api::connect(kubeconfig, context, config.timeout).await {
            Ok(api) => follow_all(&api, config.interval, feed, span).await,
            Err(failure) => Err(failure),
        };
        let Err(failure) = outcome else { return };
        feed.lock().lost(&failure);
        feed.flush().await;
        if span != Span::Forever {
            return;
        }
        if started.elapsed() > config.interval + config.timeout {
            backoff = Backoff::default();
        }
        sleep(backoff.after(&failure)).await;
    }
}

/// Followers for what objects have asked for and is not `followed` yet.
fn on_demand<'a>(api: &'a Api, feed: &'a Feed, interval: Duration, followed: &mut BTreeSet<Part>) -> Vec<Follower<'a>> {
    let wanted: Vec<_> = feed.lock().demand.lasting().filter_map(Wanted::watch).collect();
    let new = wanted.into_iter().filter(|watch| followed.insert(part_of(watch)));
    new.map(|watch| Follower::new(api, feed, watch, interval)).collect()
}

/// Runs until the server itself is lost. All types are listed before any is sent on, so that none is judged alone.
async fn follow_all(api: &Api, interval: Duration, feed: &Feed, span: Span) -> Result<(), Failure> {
    api.is_up().await?;
    let mut next = Vec::<Follower<'_>>::new();
    for watch in watches().chain(feed.lock().redactor.mappings.watches()) {
        match next.iter_mut().find(|follower| follower.part == part_of(&watch)) {
            Some(follower) => follower.ways.push(watch),
            None => next.push(Follower::new(api, feed, watch, interval)),
        }
    }
    let (mut followed, mut listed) = (next.iter().map(|it| it.part.clone()).collect(), Vec::new());
    // What one round lists may refer to further kinds.
    while !next.is_empty() {
        for follower in next {
            let list = follower.list(span != Span::Look).await?;
            list.iter().flatten().for_each(|(list, _)| feed.lock().demand.listed(&follower.part, &list.objects));
            listed.push((follower, list));
        }
        next = on_demand(api, feed, interval, &mut followed);
    }
    let pods = pods::list(api, feed).await?;
    let told: Vec<_> = listed.into_iter().map(|(follower, list)| (follower.tell(list), follower)).collect();
    // A mapping may have been taken out.
    feed.lock().retain(|part| followed.contains(part) || *part == pods::part());
    pods::tell(pods, feed);
    feed.lock().heard();
    feed.flush().await;
    if span != Span::Forever {
        return Ok(());
    }
    let mut all: FuturesUnordered<_> = told.into_iter().map(|(place, follower)| follower.follow(Some(place))).collect();
    let (changed, mut polling) =
        (feed.lock().demand.watches_changed.clone(), std::pin::pin!(pods::poll(api, feed, interval)));
    loop {
        tokio::select! {
            Some(ended) = all.next() => return ended,
            ended = &mut polling => return ended,
            () = changed.notified() => {
                all.extend(on_demand(api, feed, interval, &mut followed).into_iter().map(|it| it.follow(None)));
            }
        }
    }
}
