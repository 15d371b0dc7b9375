//! Lists one type and then watches it, whatever the server does.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use http_body_util::BodyExt;
use serde::Deserialize;
use serde_json::value::RawValue;
use tokio::time::{Instant, sleep, sleep_until, timeout_at};
use unwedge_net::{Backoff, Failure, jitter};
use unwedge_providers::{EventType, Wanted, Watch};

use super::api::{Api, List, Unserved};
use crate::http::LARGEST_BODY;
use crate::listing_key::ListingKey;
use crate::sender::{EventSender, PageMarks};

/// The least time from one list or watch request to the next, whatever the server does.
pub(super) const PACE: Duration = Duration::from_millis(500);

pub(super) enum WatchState {
    NotServed,
    /// The resourceVersion to watch from.
    At(String),
    Failed(Failure),
}

pub(super) struct Reflector<'a> {
    api: &'a Api,
    sender: &'a EventSender,
    /// The alternative watches for one type, such as one for each API version.
    pub versions: Vec<Watch>,
    /// The one that was last listed.
    chosen: Mutex<Watch>,
    /// Set if the type is a Mapping's and the server lacks it.
    unserved: Mutex<Option<Unserved>>,
    pub listing_key: ListingKey,
    interval: Duration,
}

/// Whether a failure concerns one type alone. Any other failure means that the whole server is lost.
pub(super) fn is_of_one_type(failure: &Failure) -> bool {
    failure.status.is_some() && !failure.is(401)
}

pub(super) enum ListOutcome {
    NotServed,
    Listed(List),
    /// This type failed, and the server is otherwise well.
    Failed(Failure),
}

pub(super) fn listing_key_of(watch: &Watch) -> ListingKey {
    ListingKey { namespace: watch.namespace.as_deref().map(Into::into), ..ListingKey::of(watch.type_name(), None) }
}

impl<'a> Reflector<'a> {
    pub fn new(api: &'a Api, sender: &'a EventSender, watch: Watch, interval: Duration) -> Self {
        Self {
            api,
            sender,
            listing_key: listing_key_of(&watch),
            chosen: watch.clone().into(),
            unserved: Mutex::default(),
            versions: vec![watch],
            interval,
        }
    }

    fn watch(&self) -> Watch {
        self.chosen.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Chooses the first version that the server has, if it has any. A needed one comes before an optional one.
    async fn is_served(&self) -> Result<bool, Failure> {
        let (optional, needed): (Vec<_>, Vec<_>) = self.versions.iter().partition(|watch| watch.is_optional);
        for candidate in needed.into_iter().chain(optional) {
            if let Some(watch) = self.api.resolve(candidate).await? {
                *self.chosen.lock().unwrap_or_else(PoisonError::into_inner) = watch;
                return Ok(true);
            }
        }
        if self.sender.lock().mapping(&self.listing_key).is_some() {
            let why = self.api.why_unserved(&self.watch()).await?;
            *self.unserved.lock().unwrap_or_else(PoisonError::into_inner) = Some(why);
        }
        Ok(false)
    }

    /// A list that cannot be watched would go stale at once, so `try_watch` tries that too.
    pub async fn list(&self, try_watch: bool) -> Result<ListOutcome, Failure> {
        let list = async {
            if !self.is_served().await? {
                return Ok(None);
            }
            let list = self.api.list(&self.watch(), self.sender).await?;
            if try_watch {
                self.api.watch(&self.watch(), &list.version, Duration::ZERO).await?;
            }
            Ok(Some(list))
        };
        match list.await {
            Ok(Some(list)) => Ok(ListOutcome::Listed(list)),
            Ok(None) => self.api.is_up().await.map(|()| ListOutcome::NotServed),
            Err(failure) if is_of_one_type(&failure) => Ok(ListOutcome::Failed(failure)),
            // An aggregated API can hang or send garbage while the server itself is well.
            Err(failure) if !failure.is(401) && self.api.answers().await => Ok(ListOutcome::Failed(failure)),
            Err(failure) => Err(failure),
        }
    }

    pub fn record(&self, outcome: ListOutcome) -> WatchState {
        let mut cache = self.sender.lock();
        let unserved = match outcome {
            ListOutcome::NotServed => self.unserved.lock().unwrap_or_else(PoisonError::into_inner).clone(),
            ListOutcome::Listed(_) | ListOutcome::Failed(_) => None,
        };
        if self.watch().is_optional || unserved.as_ref().is_some_and(|unserved| !unserved.has_group) {
            cache.optional.insert(self.listing_key.clone());
        } else {
            cache.optional.remove(&self.listing_key);
        }
        match outcome {
            ListOutcome::NotServed if let Some(unserved) = unserved => {
                cache.unmapped(&self.listing_key, &unserved.reason);
                WatchState::NotServed
            }
            ListOutcome::NotServed
                if cache.demand.lasting().any(|wanted| *wanted == Wanted::Kind(self.listing_key.of)) =>
            {
                cache.unserved(&self.listing_key);
                WatchState::NotServed
            }
            ListOutcome::NotServed => {
                cache.retain(|listing_key| *listing_key != self.listing_key);
                WatchState::NotServed
            }
            ListOutcome::Listed(List { redacted, version }) => {
                cache.listed(&self.listing_key, redacted);
                WatchState::At(version)
            }
            ListOutcome::Failed(failure) => {
                cache.failed(&self.listing_key, &failure);
                WatchState::Failed(failure)
            }
        }
    }

    /// Watches the type until the server is lost. Without a state, it lists the type first.
    pub async fn follow(self, state: Option<WatchState>) -> Result<(), Failure> {
        let state = match state {
            Some(state) => state,
            None => self.record(self.list(true).await?),
        };
        self.sender.flush().await;
        self.watch_forever(state).await
    }

    async fn watch_forever(&self, mut state: WatchState) -> Result<(), Failure> {
        let mut backoff = Backoff::default();
        loop {
            let began = Instant::now();
            match state {
                WatchState::NotServed if self.is_served_later().await => {}
                WatchState::NotServed => {
                    // A reference may have named it since.
                    state = self.record(ListOutcome::NotServed);
                    self.sender.flush().await;
                    continue;
                }
                WatchState::Failed(failure) => sleep(backoff.after(&failure)).await,
                WatchState::At(version) => match self.stream(version).await {
                    Ok(Some(version)) => {
                        state = WatchState::At(version);
                        backoff.reset();
                        sleep_until(began + PACE).await;
                        continue;
                    }
                    // An expired version is routine, and the list that follows shows whether anything is wrong.
                    Ok(None) => sleep_until(began + PACE).await,
                    Err(failure) if failure.is(410) || failure.is(404) => sleep_until(began + PACE).await,
                    Err(failure) if is_of_one_type(&failure) => {
                        state = self.record(ListOutcome::Failed(failure));
                        self.sender.flush().await;
                        continue;
                    }
                    Err(failure) => return Err(failure),
                },
            }
            state = self.record(self.list(true).await?);
            self.sender.flush().await;
        }
    }

    async fn is_served_later(&self) -> bool {
        sleep(jitter(self.interval)).await;
        // After a failure, the list that follows shows whether the type or the server is at fault.
        self.is_served().await.unwrap_or(true)
    }

    /// One watch request. It gives the version to go on from, or `None` if the type has to be listed again.
    async fn stream(&self, mut version: String) -> Result<Option<String>, Failure> {
        // The server ends it in time. If it does not, the connection is dead without having said so.
        let deadline = Instant::now() + self.interval.max(Duration::from_secs(1)) + self.api.timeout;
        let mut body = self.api.watch(&self.watch(), &version, self.interval).await?;
        let mut pending = Vec::new();
        while let Some(frame) = timeout_at(deadline, body.frame()).await.map_err(|_| self.api.timed_out())? {
            pending.extend(frame.map_err(|error| Failure::transport(&error))?.into_data().unwrap_or_default());
            let whole = pending.iter().rposition(|byte| *byte == b'\n').map_or(0, |last| last + 1);
            let mut lines = pending[..whole].split(|byte| *byte == b'\n').filter(|line| !line.is_empty());
            let is_sound = lines.all(|line| self.apply_line(line, &mut version).is_some());
            pending.drain(..whole);
            self.sender.flush().await;
            if !is_sound || pending.len() > LARGEST_BODY {
                return Ok(None);
            }
        }
        self.sender.lock().answered();
        Ok(pending.is_empty().then_some(version))
    }

    fn apply_line(&self, line: &[u8], version: &mut String) -> Option<()> {
        #[derive(Deserialize)]
        struct Line<'a> {
            #[serde(rename = "type")]
            event_type: &'a str,
            #[serde(borrow)]
            object: &'a RawValue,
        }
        #[derive(Deserialize)]
        struct Versioned {
            metadata: PageMarks,
        }
        let Line { event_type, object } = serde_json::from_slice(line).ok()?;
        let event_type = match event_type {
            "ADDED" => Some(EventType::Added),
            "MODIFIED" => Some(EventType::Modified),
            "DELETED" => Some(EventType::Deleted),
            "BOOKMARK" => None,
            _ => {
                tracing::debug!(resource = &*self.watch().resource, "the watch has expired");
                return None;
            }
        };
        *version = serde_json::from_str::<Versioned>(object.get()).ok()?.metadata.version?;
        event_type
            .is_none_or(|event_type| self.sender.lock().watched(&self.listing_key, event_type, object.get()))
            .then_some(())
    }
}
