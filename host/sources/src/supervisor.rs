//! Starts, restarts and stops the task of each source.

use std::collections::BTreeMap;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures_util::FutureExt;
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use unwedge_net::{Backoff, Failure};
use unwedge_providers::{Declared, Event, EventType};

use crate::config::SourceConfig;
use crate::run_mode::RunMode;
use crate::sender::{EventSender, Update};
use crate::source::Settings;
use crate::status::Status;

async fn run(config: SourceConfig, sender: Arc<EventSender>, mode: RunMode) {
    let Settings { projection, labels, context, .. } = config.settings.clone();
    let declared = Declared { paths: projection.paths.clone(), labels, context: context.map(Arc::new) };
    sender.lock().declare(&projection, declared);
    // Inside the future, so that a panic while the source sets itself up is caught too.
    supervise(&sender, mode, || async { config.kind.as_dyn().run(&config.settings, &sender, mode).await }).await;
}

/// A source whose task has ended must not stay fresh, so it is lost until it has been started again and has listed.
async fn supervise<F: Future<Output = ()>>(sender: &EventSender, mode: RunMode, start: impl Fn() -> F) {
    let mut backoff = Backoff::default();
    loop {
        if AssertUnwindSafe(start()).catch_unwind().await.is_ok() && mode != RunMode::Forever {
            return;
        }
        let failure = Failure::new("has stopped on an internal error").with_fix("report this, with the log");
        sender.lock().lost(&failure);
        sender.flush().await;
        if mode != RunMode::Forever {
            return;
        }
        tokio::time::sleep(backoff.after(&failure)).await;
    }
}

/// Lists each source once, all at the same time. `probe` also tries the watches, which only a daemon needs.
pub async fn look(configs: &[SourceConfig], probe: bool) -> (Vec<Event>, Vec<Status>) {
    let looks = configs.iter().map(async |config| {
        let (updates, mut received) = mpsc::channel(1);
        let sender = Arc::new(EventSender::new(&config.name, updates));
        run(config.clone(), sender.clone(), if probe { RunMode::Probe } else { RunMode::ListOnce }).await;
        let status = sender.lock().status(config.kind());
        (received.try_recv().map(|update| update.events).unwrap_or_default(), status)
    });
    let (events, statuses): (Vec<_>, _) = futures_util::future::join_all(looks).await.into_iter().unzip();
    (events.concat(), statuses)
}

struct Running {
    config: SourceConfig,
    files_hash: u64,
    sender: Arc<EventSender>,
    task: JoinHandle<()>,
}

/// The sources of a daemon.
pub struct Sources {
    running: BTreeMap<String, Running>,
    updates: mpsc::Sender<Update>,
}

impl Sources {
    /// Starts with no source. Each that is configured will send its updates to `updates`.
    pub fn new(updates: mpsc::Sender<Update>) -> Self {
        Self { running: BTreeMap::new(), updates }
    }

    /// Makes these the running sources. One whose config and credentials are unchanged is left alone.
    pub async fn configure(&mut self, configs: &[SourceConfig]) {
        let mut before = std::mem::take(&mut self.running);
        for config in configs {
            let files_hash = config.files_hash();
            let mut kept_sender = None;
            if let Some(old) = before.remove(&config.name) {
                if old.config == *config && old.files_hash == files_hash {
                    self.running.insert(config.name.clone(), old);
                    continue;
                }
                if old.config.kind() == config.kind() {
                    // The sender remembers what it has sent, so the new task reports only what differs.
                    kept_sender = Some(old.stop().await);
                } else {
                    old.remove().await;
                }
            }
            let sender = kept_sender.unwrap_or_else(|| Arc::new(EventSender::new(&config.name, self.updates.clone())));
            tracing::info!(source = config.name, kind = config.kind(), "starting the source");
            let task = tokio::spawn(run(config.clone(), sender.clone(), RunMode::Forever));
            self.running.insert(config.name.clone(), Running { config: config.clone(), files_hash, sender, task });
        }
        for old in before.into_values() {
            old.remove().await;
        }
    }

    /// The state of each, in order of name.
    pub fn statuses(&self) -> Vec<Status> {
        self.running.values().map(|running| running.sender.lock().status(running.config.kind())).collect()
    }
}

impl Running {
    async fn stop(self) -> Arc<EventSender> {
        self.task.abort();
        // The only error to expect is that it was cancelled.
        let _ = self.task.await;
        self.sender
    }

    /// Stops the source, and reports that its objects are gone.
    async fn remove(self) {
        let sender = self.stop().await;
        sender.lock().emit(EventType::Dropped, None, None);
        sender.flush().await;
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU32, Ordering};

    use super::*;
    use crate::Health;

    #[tokio::test]
    async fn a_source_whose_task_dies_is_lost_and_started_again() {
        let (updates, mut received) = mpsc::channel(8);
        let starts = AtomicU32::new(0);
        let sender = EventSender::new("s", updates);
        let start = || async {
            sender.lock().answered();
            sender.flush().await;
            assert!(starts.fetch_add(1, Ordering::Relaxed) > 0, "the first one dies");
            std::future::pending().await
        };
        let watch = async {
            assert!(received.recv().await.unwrap().events.is_empty());
            assert_eq!(received.recv().await.unwrap().events[0].event_type, EventType::Stale);
            assert_eq!(sender.lock().status("").state, Health::Stale);
            while sender.lock().status("").state != Health::Fresh {
                tokio::time::sleep(std::time::Duration::from_millis(10)).await;
            }
        };
        tokio::select! {
            () = supervise(&sender, RunMode::Forever, start) => panic!("it has given up"),
            () = watch => assert_eq!(starts.load(Ordering::Relaxed), 2),
        }
    }
}
