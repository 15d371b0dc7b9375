//! What the polled providers share: requests with limits and retries, and the polling loop.

use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;

use reqwest::{Certificate, Client, RequestBuilder, Url};
use tokio::time::{Instant, sleep};
use unwedge_net::{Backoff, Failure, Roots, client_builder, jitter};
use unwedge_providers::Redacted;

use crate::listing_key::ListingKey;
use crate::run_mode::RunMode;
use crate::sender::EventSender;
use crate::source::Settings;

/// One failed request should not make a whole source stale, so a request is tried again while the wait is short.
const TRIES: usize = 3;
const LONGEST_WAIT_IN_A_POLL: Duration = Duration::from_secs(5);
pub(crate) const LARGEST_BODY: usize = 256 << 20;
/// Ends a list whose pages lead in a circle.
pub(crate) const MOST_PAGES: usize = 10_000;
/// Clusters that are asked at once.
pub(crate) const AT_ONCE: usize = 8;

pub(crate) fn client(roots: Roots, timeout: Duration) -> Result<Client, Failure> {
    Ok(client_builder(roots).timeout(timeout).build()?)
}

pub(crate) fn certificates(path: &Path) -> Result<Vec<Certificate>, Failure> {
    let bundle = std::fs::read(path).ok().and_then(|pem| Certificate::from_pem_bundle(&pem).ok());
    bundle
        .filter(|certificates| !certificates.is_empty())
        .ok_or_else(|| Failure::new(format!("{} holds no certificate in PEM", path.display())))
}

/// `base` with more segments, each escaped, so that no name can lead to another path.
pub(crate) fn url(base: &Url, segments: &[&str]) -> Result<Url, Failure> {
    let mut url = base.clone();
    let are_names = segments.iter().all(|segment| !matches!(*segment, "" | "." | ".."));
    let path = url.path_segments_mut().ok().filter(|_| are_names);
    path.ok_or_else(|| Failure::new("gave a name that cannot be part of a URL"))?.pop_if_empty().extend(segments);
    Ok(url)
}

pub(crate) struct Answer {
    pub headers: http::HeaderMap,
    pub body: Vec<u8>,
}

pub(crate) async fn body(mut response: reqwest::Response) -> Result<Vec<u8>, Failure> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        body.extend(chunk);
        if body.len() > LARGEST_BODY {
            return Err(Failure::new(format!("answered with more than {} MiB", LARGEST_BODY >> 20)));
        }
    }
    Ok(body)
}

async fn send_once(request: RequestBuilder) -> Result<Answer, Failure> {
    let response = request.send().await?;
    if !response.status().is_success() {
        return Err(Failure::answer(response.status(), response.headers()));
    }
    Ok(Answer { headers: response.headers().clone(), body: body(response).await? })
}

pub(crate) async fn send(request: impl Fn() -> RequestBuilder) -> Result<Answer, Failure> {
    let mut backoff = Backoff::default();
    for _ in 1..TRIES {
        match send_once(request()).await {
            Err(failure) if failure.is(429) || failure.status.is_some_and(|status| status.is_server_error()) => {
                match backoff.after(&failure) {
                    wait if wait > LONGEST_WAIT_IN_A_POLL => return Err(failure),
                    wait => sleep(wait).await,
                }
            }
            answer => return answer,
        }
    }
    send_once(request()).await
}

/// When each listing that failed may be tried again. The others go on at their usual pace.
#[derive(Default)]
pub(crate) struct ListingBackoffs {
    retries: HashMap<ListingKey, Retry>,
}

struct Retry {
    backoff: Backoff,
    due: Instant,
}

impl ListingBackoffs {
    pub fn is_due(&self, listing_key: &ListingKey) -> bool {
        self.retries.get(listing_key).is_none_or(|retry| retry.due <= Instant::now())
    }

    pub fn record(&mut self, sender: &EventSender, listing_key: ListingKey, list: Result<Redacted, Failure>) {
        let mut backoff = self.retries.remove(&listing_key).map(|retry| retry.backoff).unwrap_or_default();
        match list {
            Ok(list) => sender.lock().listed(&listing_key, list),
            Err(failure) => {
                sender.lock().failed(&listing_key, &failure);
                let due = Instant::now() + backoff.after(&failure);
                self.retries.insert(listing_key, Retry { backoff, due });
            }
        }
    }

    /// Forgets the clusters that are not among these.
    pub fn keep_clusters(&mut self, sender: &EventSender, clusters: &[&str]) {
        let exists =
            |listing_key: &ListingKey| listing_key.cluster.as_deref().is_none_or(|cluster| clusters.contains(&cluster));
        self.retries.retain(|listing_key, _| exists(listing_key));
        sender.lock().retain(exists);
    }
}

pub(crate) trait Poll {
    /// Lists everything once. A failure is that of the whole source.
    async fn poll(&mut self, sender: &EventSender) -> Result<(), Failure>;

    /// Makes the next poll log in again.
    fn log_out(&mut self);
}

pub(crate) async fn poll(mut poller: impl Poll, settings: &Settings, sender: &EventSender, mode: RunMode) {
    let mut backoff = Backoff::default();
    loop {
        let mut outcome = poller.poll(sender).await;
        if outcome.as_ref().is_err_and(|failure| failure.is(401)) {
            poller.log_out();
            outcome = poller.poll(sender).await;
        }
        let wait = match outcome {
            Ok(()) => {
                backoff.reset();
                jitter(settings.interval)
            }
            Err(failure) => {
                sender.lock().lost(&failure);
                backoff.after(&failure)
            }
        };
        sender.flush().await;
        if mode != RunMode::Forever {
            return;
        }
        sleep(wait).await;
    }
}
