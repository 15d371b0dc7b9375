//! Takes one sink's notices from the outbox to it, so that a dead sink holds up nothing but itself.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep, timeout_at};
use unwedge_net::Backoff;
use unwedge_sinks::{Sink, Undelivered};

use crate::state::{Command, Handle};

const FIRST_RETRY: Duration = Duration::from_secs(1);
const LONGEST_RETRY: Duration = Duration::from_mins(2);
/// A notice that a sink rejects is tried this often. Each wait is three times the last, some eight hours in all.
const TRIES_OF_A_REJECTED: u32 = 11;

pub struct SinkWorker {
    sink: Sink,
    state: Handle,
    wake: Arc<Notify>,
    /// By the id of its notice.
    rejections: HashMap<String, Rejection>,
}

struct Rejection {
    tries: u32,
    again: Instant,
    failure: Undelivered,
}

impl SinkWorker {
    pub fn new(sink: Sink, state: Handle, wake: Arc<Notify>) -> Self {
        Self { sink, state, wake, rejections: HashMap::new() }
    }

    /// Ends only with the daemon.
    pub async fn run(mut self) -> anyhow::Result<()> {
        let mut backoff = Backoff::new(FIRST_RETRY, LONGEST_RETRY);
        let mut reminder = Instant::now();
        loop {
            let retry = backoff.next_wait();
            let mut outcome = self.deliver().await?;
            if outcome.as_ref().err().is_none_or(|failure| failure.is_rejected) && reminder <= Instant::now() {
                outcome = outcome.and(self.remind().await?);
                reminder = Instant::now() + self.sink.repeat().filter(|_| outcome.is_ok()).unwrap_or(retry);
            }
            let error = outcome.as_ref().err().map(|failure| failure.message.clone());
            self.state.send(Command::SetSinkError { sink: self.sink.name.clone(), error }).await?;
            match &outcome {
                Ok(()) if self.sink.repeat().is_none() => self.wake.notified().await,
                Ok(()) => _ = timeout_at(reminder, self.wake.notified()).await,
                // Later notices need not wait for one that the sink has rejected.
                Err(Undelivered { is_rejected: true, .. }) => {
                    _ = timeout_at(reminder.max(Instant::now() + FIRST_RETRY), self.wake.notified()).await;
                }
                Err(Undelivered { retry_after, .. }) => sleep(retry_after.unwrap_or_default().max(retry)).await,
            }
            if outcome.is_ok() {
                backoff.reset();
            }
        }
    }

    /// Sends the notices in order, so that a recovery never overtakes its alarm.
    async fn deliver(&mut self) -> anyhow::Result<Result<(), Undelivered>> {
        let name = self.sink.name.clone();
        let waiting =
            self.state.read(move |state| state.store.outbox.waiting(&name).cloned().collect::<Vec<_>>()).await?;
        let ids: HashSet<_> = waiting.iter().map(|notice| &notice.id).collect();
        self.rejections.retain(|id, _| ids.contains(id));
        for notice in &waiting {
            if self.rejections.get(&notice.id).is_some_and(|rejection| Instant::now() < rejection.again) {
                continue;
            }
            let tries = 1 + self.rejections.get(&notice.id).map_or(0, |rejection| rejection.tries);
            match self.sink.send(notice, Timestamp::now()).await {
                Ok(()) => {}
                Err(failure) if !failure.is_rejected => return Ok(Err(failure)),
                Err(failure) if tries < TRIES_OF_A_REJECTED => {
                    let again = Instant::now() + FIRST_RETRY * 3_u32.pow(tries - 1);
                    self.rejections.insert(notice.id.clone(), Rejection { tries, again, failure });
                    continue;
                }
                Err(Undelivered { message, .. }) => {
                    tracing::error!(sink = self.sink.name, title = notice.title, message, "a notice is given up");
                }
            }
            self.rejections.remove(&notice.id);
            self.state.send(Command::RemoveNotice { sink: self.sink.name.clone(), notice: notice.id.clone() }).await?;
        }
        Ok(self
            .rejections
            .values()
            .max_by_key(|rejection| rejection.again)
            .map_or(Ok(()), |rejection| Err(rejection.failure.clone())))
    }

    async fn remind(&self) -> anyhow::Result<Result<(), Undelivered>> {
        if self.sink.repeat().is_none() {
            return Ok(Ok(()));
        }
        let items = self.state.read(|state| state.engine().plan_manager().alerts().collect::<Vec<_>>()).await?;
        Ok(self.sink.remind(&items, Timestamp::now()).await)
    }
}
