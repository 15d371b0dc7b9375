//! The Pods on the Nodes that are being drained. They are asked for Node by Node, and no others are ever listed.

use std::time::Duration;

use tokio::time::{sleep, timeout};
use unwedge_net::{Failure, jitter};
use unwedge_providers::{Redacted, Watch};

use super::api::Api;
use super::reflector::{PACE, is_of_one_type, listing_key_of};
use crate::listing_key::ListingKey;
use crate::sender::EventSender;

/// `None` while no Node is being drained.
type Pods = Option<Result<Redacted, Failure>>;

pub(super) fn listing_key() -> ListingKey {
    listing_key_of(&Watch::pods_on(""))
}

pub(super) async fn list(api: &Api, sender: &EventSender) -> Result<Pods, Failure> {
    let nodes = sender.lock().demand.nodes();
    let mut all = Redacted::default();
    for node in &nodes {
        match api.list_cached(&Watch::pods_on(node), sender, &mut all).await {
            Ok(()) => {}
            Err(failure) if is_of_one_type(&failure) => return Ok(Some(Err(failure))),
            Err(failure) => return Err(failure),
        }
    }
    Ok((!nodes.is_empty()).then_some(Ok(all)))
}

pub(super) fn record(pods: Pods, sender: &EventSender) {
    let mut cache = sender.lock();
    let listing_key = listing_key();
    cache.optional.insert(listing_key.clone());
    match pods {
        None => cache.retain(|other| *other != listing_key),
        Some(Ok(all)) => cache.listed(&listing_key, all),
        Some(Err(failure)) => cache.failed(&listing_key, &failure),
    }
}

pub(super) async fn poll(api: &Api, sender: &EventSender, interval: Duration) -> Result<(), Failure> {
    let changed = sender.lock().demand.nodes_changed.clone();
    loop {
        sleep(PACE).await;
        // List after a change or after the interval, whichever comes first.
        let _ = timeout(jitter(interval), changed.notified()).await;
        record(list(api, sender).await?, sender);
        sender.flush().await;
    }
}
