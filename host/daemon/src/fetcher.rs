//! Fetches plugins beside the reloader, so that no reload waits for a registry: not a removed key's, not a lower
//! ceiling's, and not another policy's.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use tokio::task::{JoinSet, spawn_blocking};
use tokio::time::{Instant, sleep_until};
use unwedge_input::Diagnostic;
use unwedge_loader::cache_folder;
use unwedge_registry::RegistryClient;

use crate::config::Config;
use crate::remote::{self, Remote, Wanted};

const FIRST_RETRY: Duration = Duration::from_secs(2);
const LAST_RETRY: Duration = Duration::from_mins(5);

#[derive(Default)]
struct Try {
    is_running: bool,
    problem: Option<Diagnostic>,
    wait: Duration,
    /// `None` is at once.
    due: Option<Instant>,
}

pub struct Fetcher {
    cache: PathBuf,
    tries: BTreeMap<Wanted, Try>,
    running: JoinSet<(Wanted, Option<Diagnostic>)>,
}

impl Fetcher {
    /// A fetch is handed over through the cache. Where the usual one cannot be written, as in a container, it is `spare`.
    pub fn new(spare: PathBuf) -> Self {
        let is_writable =
            |folder: &PathBuf| std::fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder)).is_ok();
        let cache = cache_folder().map(|folder| folder.join(remote::CACHE)).filter(is_writable).unwrap_or(spare);
        Self { cache, tries: BTreeMap::new(), running: JoinSet::new() }
    }

    fn market(&self, config: &Config, is_offline: bool) -> RegistryClient {
        RegistryClient { config: config.market.clone(), cache: Some(self.cache.clone()), progress: None, is_offline }
    }

    /// What has been fetched, and why the rest has not.
    pub fn so_far(&self, config: &Config) -> Remote {
        let failures = self.tries.iter().filter_map(|(wanted, it)| Some((wanted.clone(), it.problem.clone()?)));
        Remote::new(self.market(config, true), failures.collect())
    }

    /// Starts on those of these that are due.
    pub fn fetch(&mut self, lacking: Vec<Wanted>, config: &Config) {
        self.tries.retain(|wanted, it| it.is_running || lacking.contains(wanted));
        for wanted in lacking {
            let market = self.market(config, false);
            let own = self.tries.entry(wanted.clone()).or_default();
            if !own.is_running && own.due.is_none_or(|due| due <= Instant::now()) {
                own.is_running = true;
                self.running.spawn(async move {
                    let own = wanted.clone();
                    (wanted, spawn_blocking(move || own.get(&market).err()).await.ok().flatten())
                });
            }
        }
    }

    /// A file has changed, which may be the cure.
    pub fn hurry(&mut self) {
        self.tries.values_mut().for_each(|it| it.due = None);
    }

    /// Waits until a fetch has ended, or one is due again.
    pub async fn news(&mut self) {
        let due = self.tries.values().filter(|it| !it.is_running).filter_map(|it| it.due).min();
        tokio::select! {
            Some(Ok((wanted, problem))) = self.running.join_next() => {
                let wait = self.tries.get(&wanted).map_or(FIRST_RETRY, |it| (it.wait * 2).clamp(FIRST_RETRY, LAST_RETRY));
                self.tries.insert(wanted, Try { is_running: false, problem, wait, due: Some(Instant::now() + wait) });
            }
            () = sleep_until(due.unwrap_or_else(Instant::now)), if due.is_some() => {}
            else => std::future::pending().await,
        }
    }
}
