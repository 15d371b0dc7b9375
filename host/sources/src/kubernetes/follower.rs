//! Lists one type and then watches it, whatever the server does.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use http_body_util::BodyExt;
use serde::Deserialize;
use serde_json::value::RawValue;
use tokio::time::{Instant, sleep, sleep_until, timeout_at};
use unwedge_providers::{EventType, Wanted, Watch};

use super::Api;
use crate::feed::{Feed, Part};
use crate::http::LARGEST_BODY;
use unwedge_net::{Backoff, Failure, jitter};

/// The least time from one list or watch request to the next, whatever the server does.
pub(super) const PACE: Duration = Duration::from_millis(500);

/// Where one type stands.
pub(super) enum Place {
    NotServed,
    At(String),
    Failed(Failure),
}

pub(super) struct Follower<'a> {
    api: &'a Api,
    feed: &'a Feed,
    /// The ways to watch one type, such as its versions.
    pub ways: Vec<Watch>,
    /// The one that was last listed.
    chosen: Mutex<Watch>,
    /// For a Mapping's resource that the server lacks: why, and whether it has the group.
    unserved: Mutex<Option<(String, bool)>>,
    pub part: Part,
    interval: Duration,
}

/// A refusal of one type leaves the others standing. Anything else is the server's.
pub(super) fn is_of_one_type(failure: &Failure) -> bool {
    failure.status.is_some() && !failure.is(401)
}

pub(super) type List = Option<Result<(unwedge_providers::Redacted, String), Failure>>;

pub(super) fn part_of(watch: &Watch) -> Part {
    Part { namespace: watch.namespace.as_deref().map(Into::into), ..Part::of(watch.type_name(), None) }
}

impl<'a> Follower<'a> {
    pub fn new(api: &'a Api, feed: &'a Feed, watch: Watch, interval: Duration) -> Self {
        Self {
            api,
            feed,
            part: part_of(&watch),
            chosen: watch.clone().into(),
            unserved: Mutex::default(),
            ways: vec![watch],
            interval,
        }
    }

    fn watch(&self) -> Watch {
        self.chosen.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Chooses the first way that the server has, if it has any. One that is needed comes before one that is optional.
    async fn is_served(&self) -> Result<bool, Failure> {
        let (optional, needed): (Vec<_>, Vec<_>) = self.ways.iter().partition(|way| way.is_optional);
        for way in needed.into_iter().chain(optional) {
            if let Some(watch) = self.api.resolve(way).await? {
                *self.chosen.lock().unwrap_or_else(PoisonError::into_inner) = watch;
                return Ok(true);
            }
        }
        if self.feed.lock().mapping(&self.part).is_some() {
            let why = self.api.why_unserved(&self.watch()).await?;
            *self.unserved.lock().unwrap_or_else(PoisonError::into_inner) = Some(why);
        }
        Ok(false)
    }

    /// `None` if the type is not served. A list that cannot be watched would go stale at once, so that is tried too.
    pub async fn list(&self, try_watch: bool) -> Result<List, Failure> {
        let list = async {
            if !self.is_served().await? {
                return Ok(None);
            }
            let list = self.api.list(&self.watch(), self.feed).await?;
            if try_watch {
                self.api.watch(&self.watch(), &list.1, Duration::ZERO).await?;
            }
            Ok(Some(list))
        };
        match list.await {
            Ok(Some(list)) => Ok(Some(Ok(list))),
            Ok(None) => self.api.is_up().await.map(|()| None),
            Err(failure) if is_of_one_type(&failure) => Ok(Some(Err(failure))),
            // An aggregated API can hang or talk nonsense while the server itself is well.
            Err(failure) if !failure.is(401) && self.api.answers().await => Ok(Some(Err(failure))),
            Err(failure) => Err(failure),
        }
    }

    pub fn tell(&self, list: List) -> Place {
        let mut account = self.feed.lock();
        let unserved = self.unserved.lock().unwrap_or_else(PoisonError::into_inner).clone().filter(|_| list.is_none());
        if self.watch().is_optional || unserved.as_ref().is_some_and(|(_, has_group)| !has_group) {
            account.optional.insert(self.part.clone());
        } else {
            account.optional.remove(&self.part);
        }
        match list {
            None if let Some((why, _)) = unserved => {
                account.unmapped(&self.part, &why);
                Place::NotServed
            }
            None if account.demand.lasting().any(|it| *it == Wanted::Kind(self.part.of)) => {
                account.unserved(&self.part);
                Place::NotServed
            }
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

    /// Lists it first, where that has not been done.
    pub async fn follow(self, place: Option<Place>) -> Result<(), Failure> {
        let place = match place {
            Some(place) => place,
            None => self.tell(self.list(true).await?),
        };
        self.feed.flush().await;
        self.keep_up(place).await
    }

    async fn keep_up(&self, mut place: Place) -> Result<(), Failure> {
        let mut backoff = Backoff::default();
        loop {
            let began = Instant::now();
            match place {
                Place::NotServed if self.api_has_it_later().await => {}
                Place::NotServed => {
                    // A reference may have named it since.
                    place = self.tell(None);
                    self.feed.flush().await;
                    continue;
                }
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

    async fn api_has_it_later(&self) -> bool {
        sleep(jitter(self.interval)).await;
        // After a failure, the list that follows shows whose it is.
        self.is_served().await.unwrap_or(true)
    }

    /// One watch request. It gives the version to go on from, or `None` if the type has to be listed again.
    async fn stream(&self, mut version: String) -> Result<Option<String>, Failure> {
        // The server ends it in time. If it does not, the connection is dead without having said so.
        let deadline = Instant::now() + self.interval.max(Duration::from_secs(1)) + self.api.timeout;
        let (mut body, mut pending) = (self.api.watch(&self.watch(), &version, self.interval).await?, Vec::new());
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
        happening.is_none_or(|happening| self.feed.lock().watched(&self.part, happening, object.get())).then_some(())
    }
}
