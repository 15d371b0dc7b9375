//! Takes one sink's notices from the outbox to it, so that a dead sink holds up nothing but itself.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep, timeout_at};
use unwedge_sinks::{Sink, Undelivered};

use super::core::Handle;

const FIRST_RETRY: Duration = Duration::from_secs(1);
const LONGEST_RETRY: Duration = Duration::from_mins(2);

pub struct Courier {
    pub sink: Sink,
    pub core: Handle,
    pub bell: Arc<Notify>,
}

impl Courier {
    /// Ends only with the daemon.
    pub async fn run(self) -> anyhow::Result<()> {
        let (mut retry, mut reminder) = (FIRST_RETRY, Instant::now());
        loop {
            let mut outcome = self.deliver().await?;
            if outcome.as_ref().err().is_none_or(|failure| failure.is_rejected) && reminder <= Instant::now() {
                outcome = outcome.and(self.remind().await?);
                reminder = Instant::now() + self.sink.repeat().filter(|_| outcome.is_ok()).unwrap_or(retry);
            }
            let (name, error) = (self.sink.name.clone(), outcome.as_ref().err().map(|failure| failure.message.clone()));
            self.core
                .ask(move |core| {
                    core.dispatch.set_error(&name, error);
                    core.set_errors("sinks", core.dispatch.problems());
                })
                .await?;
            match &outcome {
                Ok(()) if self.sink.repeat().is_none() => self.bell.notified().await,
                Ok(()) => _ = timeout_at(reminder, self.bell.notified()).await,
                // Later notices need not wait for one that it objects to.
                Err(Undelivered { is_rejected: true, .. }) => {
                    _ = timeout_at(reminder.max(Instant::now() + FIRST_RETRY), self.bell.notified()).await;
                }
                Err(Undelivered { retry_after, .. }) => sleep(retry_after.unwrap_or_default().max(retry)).await,
            }
            retry = if outcome.is_ok() { FIRST_RETRY } else { (retry * 2).min(LONGEST_RETRY) };
        }
    }

    /// In order, so that a recovery never overtakes its alarm.
    async fn deliver(&self) -> anyhow::Result<Result<(), Undelivered>> {
        let name = self.sink.name.clone();
        let mut outcome = Ok(());
        for notice in self.core.ask(move |core| core.store.outbox.waiting(&name).cloned().collect::<Vec<_>>()).await? {
            match self.sink.send(&notice, Timestamp::now()).await {
                Ok(()) => {
                    let name = self.sink.name.clone();
                    self.core.ask(move |core| core.store.outbox.delivered(&name, &notice.id)).await?;
                }
                Err(failure) if failure.is_rejected => outcome = Err(failure),
                Err(failure) => return Ok(Err(failure)),
            }
        }
        Ok(outcome)
    }

    async fn remind(&self) -> anyhow::Result<Result<(), Undelivered>> {
        if self.sink.repeat().is_none() {
            return Ok(Ok(()));
        }
        let items = self.core.ask(|core| core.monitor.engine.desk().alerts().collect::<Vec<_>>()).await?;
        Ok(self.sink.remind(&items, Timestamp::now()).await)
    }
}
