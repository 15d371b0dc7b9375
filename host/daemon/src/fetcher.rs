//! Fetches plugins in the background, so that no reload waits for a registry. A removed key or a lower ceiling must
//! take effect even while one is down.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use tokio::task::{JoinSet, spawn_blocking};
use tokio::time::{Instant, sleep_until};
use unwedge_input::Diagnostic;
use unwedge_loader::cache_folder;
use unwedge_net::Backoff;
use unwedge_registry::{ArtifactCache, Network, RegistryClient};

use crate::config::Config;
use crate::remote::{self, Remote, Wanted};

const RETRIES: Backoff = Backoff::new(Duration::from_secs(2), Duration::from_mins(5));

struct Fetch {
    is_running: bool,
    problem: Option<Diagnostic>,
    backoff: Backoff,
    /// `None` means at once.
    due: Option<Instant>,
}

impl Default for Fetch {
    fn default() -> Self {
        Self { is_running: false, problem: None, backoff: RETRIES, due: None }
    }
}

struct Finished {
    wanted: Wanted,
    problem: Option<Diagnostic>,
}

pub struct Fetcher {
    cache: PathBuf,
    fetches: BTreeMap<Wanted, Fetch>,
    running: JoinSet<Finished>,
}

impl Fetcher {
    /// Plugins reach the loader through the cache. `spare` is used where the usual cache cannot be written, as in a
    /// container.
    pub fn new(spare: PathBuf) -> Self {
        let is_writable =
            |folder: &PathBuf| std::fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder)).is_ok();
        let cache = cache_folder().map(|folder| folder.join(remote::CACHE)).filter(is_writable).unwrap_or(spare);
        Self { cache, fetches: BTreeMap::new(), running: JoinSet::new() }
    }

    fn client(&self, config: &Config, network: Network) -> RegistryClient {
        RegistryClient {
            config: config.market.clone(),
            cache: Some(ArtifactCache(self.cache.clone())),
            progress: None,
            network,
        }
    }

    /// Gives what has been fetched so far, and says why the rest has not.
    pub fn cached(&self, config: &Config) -> Remote {
        let failures = self.fetches.iter().filter_map(|(wanted, fetch)| Some((wanted.clone(), fetch.problem.clone()?)));
        Remote::new(self.client(config, Network::Offline { last_failure: None }), failures.collect())
    }

    /// Starts to fetch those of the plugins that are due.
    pub fn fetch(&mut self, lacking: Vec<Wanted>, config: &Config) {
        self.fetches.retain(|wanted, fetch| fetch.is_running || lacking.contains(wanted));
        for wanted in lacking {
            let client = self.client(config, Network::Online);
            let fetch = self.fetches.entry(wanted.clone()).or_default();
            if !fetch.is_running && fetch.due.is_none_or(|due| due <= Instant::now()) {
                fetch.is_running = true;
                self.running.spawn(async move {
                    let own = wanted.clone();
                    let problem = spawn_blocking(move || own.get(&client).err()).await.ok().flatten();
                    Finished { wanted, problem }
                });
            }
        }
    }

    /// Ends the waits after a file has changed, since the change may have cured the failures.
    pub fn retry_now(&mut self) {
        for fetch in self.fetches.values_mut() {
            fetch.due = None;
        }
    }

    /// Waits until a fetch has ended, or one is due again.
    pub async fn changed(&mut self) {
        let due = self.fetches.values().filter(|fetch| !fetch.is_running).filter_map(|fetch| fetch.due).min();
        tokio::select! {
            Some(Ok(Finished { wanted, problem })) = self.running.join_next() => {
                let fetch = self.fetches.entry(wanted).or_default();
                fetch.is_running = false;
                fetch.problem = problem;
                fetch.due = Some(Instant::now() + fetch.backoff.next_wait());
            }
            () = sleep_until(due.unwrap_or_else(Instant::now)), if due.is_some() => {}
            else => std::future::pending().await,
        }
    }
}
