//! The Pods on the Nodes that are being drained. They are asked for Node by Node, and no others are ever listed.

use std::time::Duration;

use tokio::time::{sleep, timeout};
use unwedge_providers::{Redacted, Watch};

use super::Api;
use super::follower::{PACE, is_of_one_type, part_of};
use crate::feed::{Feed, Part};
use unwedge_net::{Failure, jitter};

/// `None` while no Node is being drained.
type Pods = Option<Result<Redacted, Failure>>;

pub(super) fn part() -> Part {
    part_of(&Watch::pods_on(""))
}

pub(super) async fn list(api: &Api, feed: &Feed) -> Result<Pods, Failure> {
    let (nodes, mut all) = (feed.lock().demand.nodes(), Redacted::default());
    for node in &nodes {
        match api.list_cached(&Watch::pods_on(node), feed, &mut all).await {
            Ok(()) => {}
            Err(failure) if is_of_one_type(&failure) => return Ok(Some(Err(failure))),
            Err(failure) => return Err(failure),
        }
    }
    Ok((!nodes.is_empty()).then_some(Ok(all)))
}

pub(super) fn tell(pods: Pods, feed: &Feed) {
    let (mut account, part) = (feed.lock(), part());
    account.optional.insert(part.clone());
    match pods {
        None => account.retain(|other| *other != part),
        Some(Ok(all)) => account.listed(&part, all),
        Some(Err(failure)) => account.failed(&part, &failure),
    }
}

pub(super) async fn poll(api: &Api, feed: &Feed, interval: Duration) -> Result<(), Failure> {
    let changed = feed.lock().demand.nodes_changed.clone();
    loop {
        sleep(PACE).await;
        // Either way, it is time to look.
        let _ = timeout(jitter(interval), changed.notified()).await;
        tell(list(api, feed).await?, feed);
        feed.flush().await;
    }
}
