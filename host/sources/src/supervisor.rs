use std::collections::BTreeMap;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures_util::FutureExt;
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use unwedge_providers::{Event, EventType};

use crate::config::Kind;
use crate::feed::Feed;
use crate::{SourceConfig, Status, Update, cce, folder, kubernetes, spot};
use unwedge_net::{Backoff, Failure};

/// How long a source runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Span {
    /// One list of everything.
    Look,
    /// The same, and one try at each watch.
    Probe,
    Forever,
}

async fn run(config: SourceConfig, feed: Arc<Feed>, span: Span) {
    feed.lock().redactor.mappings = config.mappings.clone();
    supervise(&feed, span, || run_once(&config, &feed, span)).await;
}

async fn run_once(config: &SourceConfig, feed: &Feed, span: Span) {
    match &config.kind {
        Kind::Kubernetes { kubeconfig, context } => {
            kubernetes::run(kubeconfig.as_deref(), context.as_deref(), config, feed, span).await;
        }
        Kind::Spot(spot) => crate::http::poll(spot::Poller::new(spot, config.timeout), config, feed, span).await,
        Kind::Cce(cce) => crate::http::poll(cce::Poller::new(cce, config.timeout), config, feed, span).await,
        Kind::Folder { path, listed } => folder::run(path, listed, config, feed, span).await,
    }
}

/// A source whose task has ended must not stay fresh, so it is lost until it has been started again and has listed.
async fn supervise<F: Future<Output = ()>>(feed: &Feed, span: Span, start: impl Fn() -> F) {
    let mut backoff = Backoff::default();
    loop {
        if AssertUnwindSafe(start()).catch_unwind().await.is_ok() && span != Span::Forever {
            return;
        }
        let failure = Failure::new("has stopped on an internal error").with_fix("report this, with the log");
        feed.lock().lost(&failure);
        feed.flush().await;
        if span != Span::Forever {
            return;
        }
        tokio::time::sleep(backoff.after(&failure)).await;
    }
}

/// One look at each source, all at once. `probe` also tries what only a daemon needs.
pub async fn look(configs: &[SourceConfig], probe: bool) -> (Vec<Event>, Vec<Status>) {
    let looks = configs.iter().map(async |config| {
        let (updates, mut received) = mpsc::channel(1);
        let feed = Arc::new(Feed::new(&config.name, updates));
        run(config.clone(), feed.clone(), if probe { Span::Probe } else { Span::Look }).await;
        let status = feed.lock().status(config.kind());
        (received.try_recv().map(|update| update.events).unwrap_or_default(), status)
    });
    let (events, statuses): (Vec<_>, _) = futures_util::future::join_all(looks).await.into_iter().unzip();
    (events.concat(), statuses)
}

struct Running {
    config: SourceConfig,
    files_hash: u64,
    feed: Arc<Feed>,
    task: JoinHandle<()>,
}

/// The sources of a daemon.
pub struct Sources {
    running: BTreeMap<String, Running>,
    updates: mpsc::Sender<Update>,
}

impl Sources {
    /// None yet. Their updates will go to `updates`.
    pub fn new(updates: mpsc::Sender<Update>) -> Self {
        Self { running: BTreeMap::new(), updates }
    }

    /// Makes these the running sources. One whose config and credentials are unchanged is left alone.
    pub async fn configure(&mut self, configs: &[SourceConfig]) {
        let mut before = std::mem::take(&mut self.running);
        for config in configs {
            let files_hash = config.files_hash();
            let same_kind = before.get(&config.name).is_some_and(|old| old.config.kind() == config.kind());
            let feed = match before.remove(&config.name) {
                Some(old) if old.config == *config && old.files_hash == files_hash => {
                    self.running.insert(config.name.clone(), old);
                    continue;
                }
                // It keeps its feed, so that a restart tells only what differs.
                Some(old) => Some(stop(old, !same_kind).await).filter(|_| same_kind),
                None => None,
            };
            let feed = feed.unwrap_or_else(|| Arc::new(Feed::new(&config.name, self.updates.clone())));
            tracing::info!(source = config.name, kind = config.kind(), "starting the source");
            let task = tokio::spawn(run(config.clone(), feed.clone(), Span::Forever));
            self.running.insert(config.name.clone(), Running { config: config.clone(), files_hash, feed, task });
        }
        for old in before.into_values() {
            stop(old, true).await;
        }
    }

    /// The state of each, in order of name.
    pub fn statuses(&self) -> Vec<Status> {
        self.running.values().map(|running| running.feed.lock().status(running.config.kind())).collect()
    }
}

async fn stop(Running { task, feed, .. }: Running, forget: bool) -> Arc<Feed> {
    task.abort();
    // It ends as cancelled.
    let _ = task.await;
    if forget {
        feed.lock().say(EventType::Dropped, None, None);
        feed.flush().await;
    }
    feed
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU32, Ordering};

    use super::*;
    use crate::Health;

    #[tokio::test]
    async fn a_source_whose_task_dies_is_lost_and_started_again() {
        let ((updates, mut received), starts) = (mpsc::channel(8), AtomicU32::new(0));
        let feed = Feed::new("s", updates);
        let start = || async {
            feed.lock().heard();
            feed.flush().await;
            assert!(starts.fetch_add(1, Ordering::Relaxed) > 0, "the first one dies");
            std::future::pending().await
        };
        let watch = async {
            assert!(received.recv().await.unwrap().events.is_empty());
            assert_eq!(received.recv().await.unwrap().events[0].happening, EventType::Stale);
            assert_eq!(feed.lock().status("").state, Health::Stale);
            while feed.lock().status("").state != Health::Fresh {
                tokio::time::sleep(std::time::Duration::from_millis(10)).await;
            }
        };
        tokio::select! {
            () = supervise(&feed, Span::Forever, start) => panic!("it has given up"),
            () = watch => assert_eq!(starts.load(Ordering::Relaxed), 2),
        }
    }
}
