use std::collections::BTreeMap;
use std::sync::Arc;

use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use unwedge_providers::{Event, Happening};

use crate::config::Kind;
use crate::feed::Feed;
use crate::{SourceConfig, Status, Update, cce, folder, kubernetes, spot};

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
    feed.lock().scrubber.mappings = config.mappings.clone();
    match &config.kind {
        Kind::Kubernetes { kubeconfig, context } => {
            kubernetes::run(kubeconfig.as_deref(), context.as_deref(), &config, &feed, span).await;
        }
        Kind::Spot(spot) => crate::http::poll(spot::Poller::new(spot, config.timeout), &config, &feed, span).await,
        Kind::Cce(cce) => crate::http::poll(cce::Poller::new(cce, config.timeout), &config, &feed, span).await,
        Kind::Folder { path, listed } => folder::run(path, listed, &config, &feed, span).await,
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
        feed.lock().say(Happening::Dropped, None, None);
        feed.flush().await;
    }
    feed
}
