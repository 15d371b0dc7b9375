//! Takes one sink's notices from the outbox to it, so that a dead sink holds up nothing but itself.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use tokio::sync::Notify;
use tokio::time::{Instant, sleep, timeout_at};
use unwedge_model::Notice;
use unwedge_net::Backoff;
use unwedge_sinks::{Reminder, Sink, Undelivered};

use crate::clock;
use crate::state::{Command, DaemonState, Handle};

const FIRST_RETRY: Duration = Duration::from_secs(1);
const LONGEST_RETRY: Duration = Duration::from_mins(2);
/// As long as Prometheus repeats a resolution.
const REPEATED_FOR: SignedDuration = SignedDuration::from_mins(5);

pub struct SinkWorker {
    sink: Sink,
    state: Handle,
    wake: Arc<Notify>,
    /// By the id of its notice.
    rejections: HashMap<String, Rejection>,
    /// The notices that it has accepted lately, if it has reminders.
    recent: Vec<Arc<Notice>>,
    /// What a person should know although no notice waits. It lasts until a request goes wholly well.
    trouble: Option<String>,
}

struct Rejection {
    first: Instant,
    again: Instant,
    failure: Undelivered,
}

impl SinkWorker {
    pub fn new(sink: Sink, state: Handle, wake: Arc<Notify>) -> Self {
        Self { sink, state, wake, rejections: HashMap::new(), recent: Vec::new(), trouble: None }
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
            let error = outcome.as_ref().err().map(|failure| failure.message.clone()).or(self.trouble.clone());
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
        let mut held = HashSet::new();
        for notice in &waiting {
            // Only a notice about other alerts may pass one that was rejected.
            let alerts = || notice.items.iter().map(|item| (&item.subject.id, &item.policy));
            let rejection = self.rejections.get(&notice.id);
            if rejection.is_some_and(|rejection| Instant::now() < rejection.again)
                || alerts().any(|alert| held.contains(&alert))
            {
                held.extend(alerts());
                continue;
            }
            let first = rejection.map_or(Instant::now(), |rejection| rejection.first);
            match self.sink.send(notice, Timestamp::now()).await {
                Ok(missed) => {
                    self.trouble = missed;
                    self.recent.extend(self.sink.repeat().map(|_| notice.clone()));
                }
                Err(failure) if !failure.is_rejected => return Ok(Err(failure)),
                Err(failure) if first.elapsed() < self.sink.give_up_after => {
                    // Each wait is as long as all before it.
                    let again =
                        (Instant::now() + first.elapsed().max(FIRST_RETRY)).min(first + self.sink.give_up_after);
                    self.rejections.insert(notice.id.clone(), Rejection { first, again, failure });
                    held.extend(alerts());
                    continue;
                }
                Err(Undelivered { message, .. }) => self.give_up(notice.clone(), message).await?,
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

    async fn give_up(&mut self, notice: Arc<Notice>, detail: String) -> anyhow::Result<()> {
        let fix = "see what the receiver logs; `unwedge ledger` lists what it has missed";
        self.trouble = Some(format!("{detail} each time, so the notice \"{}\" is given up. Fix: {fix}", notice.title));
        self.state.send(Command::GiveUpNotice { sink: self.sink.name.clone(), notice, detail }).await
    }

    async fn remind(&mut self) -> anyhow::Result<Result<(), Undelivered>> {
        if self.sink.repeat().is_none() {
            return Ok(Ok(()));
        }
        let name = self.sink.name.clone();
        let read = move |state: &DaemonState| (state.engine().plan_manager().alerts(&name), state.unready().is_none());
        let (firing, is_ready) = self.state.read(read).await?;
        self.recent.retain(|notice| clock::now().duration_since(notice.at) < REPEATED_FOR);
        let reminder = Reminder { firing: &firing, recent: &self.recent, is_ready };
        Ok(self.sink.remind(&reminder, Timestamp::now()).await.map(|missed| {
            if missed.is_some() || !firing.is_empty() || !self.recent.is_empty() {
                self.trouble = missed;
            }
        }))
    }
}
