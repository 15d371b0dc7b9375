//! One Kubernetes cluster: whichever of the adapters' types it serves, listed and then watched.

mod api;
mod home;

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

pub(crate) use api::Api;
pub use home::{Home, Write};
use http_body_util::BodyExt;
use serde::Deserialize;
use serde_json::value::RawValue;
use tokio::time::{Instant, sleep, sleep_until, timeout_at};
use unwedge_providers::{Happening, Watch, watches};

use crate::SourceConfig;
use crate::feed::{Feed, Part};
use crate::http::LARGEST_BODY;
use crate::retry::{Backoff, Failure, about};
use crate::supervisor::Span;

/// The least time from one list or watch request to the next, whatever the server does.
const PACE: Duration = Duration::from_millis(500);

/// Where one type stands.
enum Place {
    NotServed,
    At(String),
    Failed(Failure),
}

struct Follower<'a> {
    api: &'a Api,
    feed: &'a Feed,
    /// The ways to watch one type, such as its versions.
    ways: Vec<Watch>,
    /// The one that was last listed.
    chosen: AtomicUsize,
    part: Part,
    interval: Duration,
}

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

/// Runs until the server itself is lost. All types are listed before any is told, so that none is judged alone.
async fn follow_all(api: &Api, interval: Duration, feed: &Feed, span: Span) -> Result<(), Failure> {
    api.is_up().await?;
    let (mut followers, mut lists) = (Vec::<Follower<'_>>::new(), Vec::new());
    for watch in watches().chain(feed.lock().scrubber.mappings.watches()) {
        let part = Part { namespace: watch.namespace.map(Into::into), ..Part::of(watch.type_name(), None) };
        match followers.iter_mut().find(|follower| follower.part == part) {
            Some(follower) => follower.ways.push(watch),
            None => followers.push(Follower { api, feed, ways: vec![watch], chosen: 0.into(), part, interval }),
        }
    }
    for follower in &followers {
        lists.push(follower.list(span != Span::Look).await?);
    }
    let places: Vec<_> = followers.iter().zip(lists).map(|(follower, list)| follower.tell(list)).collect();
    // A mapping may have been taken out.
    feed.lock().retain(|part| followers.iter().any(|follower| follower.part == *part));
    feed.lock().heard();
    feed.flush().await;
    if span == Span::Forever {
        let all: Vec<_> = followers.iter().zip(places).map(|(follower, place)| follower.follow(place)).collect();
        futures_util::future::try_join_all(all).await?;
    }
    Ok(())
}

/// A refusal of one type leaves the others standing. Anything else is the server's.
fn is_of_one_type(failure: &Failure) -> bool {
    failure.status.is_some() && !failure.is(401)
}

type List = Option<Result<(unwedge_providers::Scrubbed, String), Failure>>;

impl Follower<'_> {
    fn watch(&self) -> &Watch {
        &self.ways[self.chosen.load(Relaxed)]
    }

    /// Chooses the first way that the server has, if it has any.
    async fn is_served(&self) -> Result<bool, Failure> {
        for (at, watch) in self.ways.iter().enumerate() {
            if self.api.serves(watch).await? {
                self.chosen.store(at, Relaxed);
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// `None` if the type is not served. A list that cannot be watched would go stale at once, so that is tried too.
    async fn list(&self, try_watch: bool) -> Result<List, Failure> {
        if !self.is_served().await? {
            return self.api.is_up().await.map(|()| None);
        }
        let mut list = self.api.list(self.watch(), self.feed).await;
        if let (Ok((_, version)), true) = (&list, try_watch) {
            list = self.api.watch(self.watch(), version, Duration::ZERO).await.and(list);
        }
        match list {
            Err(failure) if !is_of_one_type(&failure) => Err(failure),
            list => Ok(Some(list)),
        }
    }

    fn tell(&self, list: List) -> Place {
        let mut account = self.feed.lock();
        match list {
            None => {
                account.retain(|part| *part != self.part);
                Place::NotServed
            }
            Some(Ok((list, version))) => {
                account.listed(&self.part, list);
                Place::At(version)
            }
            Some(Err(failure)) => {
                account.failed(&self.part, &failure);
                Place::Failed(failure)
            }
        }
    }

    async fn follow(&self, mut place: Place) -> Result<(), Failure> {
        let mut backoff = Backoff::default();
        loop {
            let began = Instant::now();
            match place {
                Place::NotServed if self.api_has_it_later().await? => {}
                Place::NotServed => continue,
                Place::Failed(failure) => sleep(backoff.after(&failure)).await,
                Place::At(version) => match self.stream(version).await {
                    Ok(Some(version)) => {
                        (place, backoff) = (Place::At(version), Backoff::default());
                        sleep_until(began + PACE).await;
                        continue;
                    }
                    // An expired version is routine, and the list that follows shows whether anything is wrong.
                    Ok(None) => sleep_until(began + PACE).await,
                    Err(failure) if failure.is(410) || failure.is(404) => sleep_until(began + PACE).await,
                    Err(failure) if is_of_one_type(&failure) => {
                        place = self.tell(Some(Err(failure)));
                        self.feed.flush().await;
                        continue;
                    }
                    Err(failure) => return Err(failure),
                },
            }
            place = self.tell(self.list(true).await?);
            self.feed.flush().await;
        }
    }

    async fn api_has_it_later(&self) -> Result<bool, Failure> {
        sleep(about(self.interval)).await;
        self.is_served().await
    }

    /// One watch request. It gives the version to go on from, or `None` if the type has to be listed again.
    async fn stream(&self, mut version: String) -> Result<Option<String>, Failure> {
        // The server ends it in time. If it does not, the connection is dead without having said so.
        let deadline = Instant::now() + self.interval.max(Duration::from_secs(1)) + self.api.timeout;
        let (mut body, mut pending) = (self.api.watch(self.watch(), &version, self.interval).await?, Vec::new());
        while let Some(frame) = timeout_at(deadline, body.frame()).await.map_err(|_| self.api.silence())? {
            pending.extend(frame.map_err(|error| Failure::transport(&error))?.into_data().unwrap_or_default());
            let whole = pending.iter().rposition(|byte| *byte == b'\n').map_or(0, |last| last + 1);
            let mut lines = pending[..whole].split(|byte| *byte == b'\n').filter(|line| !line.is_empty());
            let is_sound = lines.all(|line| self.take(line, &mut version).is_some());
            pending.drain(..whole);
            self.feed.flush().await;
            if !is_sound || pending.len() > LARGEST_BODY {
                return Ok(None);
            }
        }
        self.feed.lock().heard();
        Ok(pending.is_empty().then_some(version))
    }

    fn take(&self, line: &[u8], version: &mut String) -> Option<()> {
        #[derive(Deserialize)]
        struct Line<'a> {
            #[serde(rename = "type")]
            happening: &'a str,
            #[serde(borrow)]
            object: &'a RawValue,
        }
        #[derive(Deserialize)]
        struct Versioned {
            metadata: crate::feed::PageMarks,
        }
        let Line { happening, object } = serde_json::from_slice(line).ok()?;
        let happening = match happening {
            "ADDED" => Some(Happening::Added),
            "MODIFIED" => Some(Happening::Modified),
            "DELETED" => Some(Happening::Deleted),
            "BOOKMARK" => None,
            _ => {
                tracing::debug!(resource = self.watch().resource, "the watch has expired");
                return None;
            }
        };
        *version = serde_json::from_str::<Versioned>(object.get()).ok()?.metadata.version?;
        happening.is_none_or(|happening| self.feed.lock().watched(&self.part, happening, object.get())).then_some(())
    }
}
