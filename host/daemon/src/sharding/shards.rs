//! One replica among several: which sources it runs, and whether it may act.
//!
//! A source moves only while its old owner is starting, so no step of its plans is under way. Both sides restart for it,
//! and a plan goes on as after any restart.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use reqwest::Method;
use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout};
use unwedge_guard::{Attribution, NotOwnPause};
use unwedge_input::write_whole;
use unwedge_model::{PeerKinds, StepReply};
use unwedge_net::Failure;
use unwedge_registry::Digest;
use unwedge_sources::SourceConfig;
use unwedge_store::Store;

use super::config_map::SharedStateConfigMap;
use super::handover::HandoverFiles;
use super::lease::Lease;
use super::peers::Peers;
use crate::config::{ClusterConfig, Config};
use crate::local_cluster::LocalClusterClient;
use crate::state::{Command, Handle, Owner, Part, SharedChange, SharedState};

/// How often a write to the shared state is tried while other shards keep winning.
const MOST_TRIES: usize = 10;
/// The wait after a failed handover, so that a full disk does not become a loop of restarts.
const RETRY_HANDOVER_AFTER: Duration = Duration::from_mins(1);
/// A pause or resume stops waiting for the shared state after this long, before whoever asked gives up.
const PAUSE_TIMEOUT: Duration = Duration::from_secs(5);

/// A source that is to move from this shard to another.
struct Transfer {
    source: String,
    to: u32,
}

pub struct Shards {
    pub own: u32,
    count: u32,
    pub peers: Peers,
    pub handovers: HandoverFiles,
    client: Arc<LocalClusterClient>,
    lease: Lease,
    config_map: SharedStateConfigMap,
    /// Held during each update, so that an older shared state never reaches the plan manager after a newer one.
    update_lock: tokio::sync::Mutex<()>,
    /// The shard that the config assigns each source to.
    wanted: Mutex<BTreeMap<String, u32>>,
    /// The shard that runs each source. A source that is being handed over is missing.
    pub running: watch::Sender<BTreeMap<String, u32>>,
    next_handover_at: Mutex<Instant>,
}

/// The name of this store, which is made up on first use.
fn identity(folder: &Path) -> anyhow::Result<String> {
    let path = folder.join("identity");
    if !path.exists() {
        let host = std::env::var("HOSTNAME").unwrap_or("unwedge".into());
        write_whole(&path, format!("{host}-{:016x}", getrandom::u64()?).as_bytes())?;
    }
    Ok(std::fs::read_to_string(path)?)
}

impl Shards {
    pub fn new(
        cluster: &ClusterConfig,
        config: &Config,
        own: u32,
        client: Arc<LocalClusterClient>,
        folder: &Path,
    ) -> anyhow::Result<Self> {
        let shards = cluster.shards.as_ref().filter(|shards| (own as usize) < shards.peers.len());
        let shards = shards.ok_or_else(|| {
            anyhow::anyhow!("--shard: {own} is not among `cluster.shards.peers`. Fix: count them from 0")
        })?;
        Ok(Self {
            own,
            count: shards.count,
            peers: Peers::new(shards, &config.api)?,
            handovers: HandoverFiles::new(folder),
            client,
            lease: Lease::new(
                &cluster.namespace,
                format!("{}-shard-{own}", cluster.name),
                identity(folder)?,
                shards.lease,
            )?,
            config_map: SharedStateConfigMap {
                namespace: cluster.namespace.clone(),
                name: format!("{}-board", cluster.name),
            },
            update_lock: Default::default(),
            wanted: Mutex::default(),
            running: watch::Sender::default(),
            next_handover_at: Instant::now().into(),
        })
    }

    /// Assigns the sources by rendezvous hashing, so that a change in the number of shards moves as few as it can.
    pub fn configure(&self, sources: &[SourceConfig]) {
        let by_hash = |name: &str| (0..self.count).max_by_key(|shard| Digest::of(format!("{name} {shard}").as_bytes()));
        let wanted = sources
            .iter()
            .map(|source| (source.name.clone(), source.shard.or(by_hash(&source.name)).unwrap_or_default()));
        *self.wanted.lock().unwrap_or_else(PoisonError::into_inner) = wanted.collect();
    }

    fn wanted(&self) -> BTreeMap<String, u32> {
        self.wanted.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub fn runner(&self, source: &str) -> Option<u32> {
        self.running.borrow().get(source).copied()
    }

    pub fn runs(&self, source: &str) -> bool {
        self.runner(source) == Some(self.own)
    }

    /// Every source of the config, with the shard that runs it.
    pub fn sources(&self) -> BTreeMap<String, Option<u32>> {
        self.wanted().into_keys().map(|name| (name.clone(), self.runner(&name))).collect()
    }

    /// Why this process must not write to any provider now.
    pub fn halt_reason(&self) -> Option<&'static str> {
        (!self.lease.is_held()).then_some("this replica does not hold its shard's Lease")
    }

    /// The owner of a source that this shard runs and has the history of.
    fn as_owner(&self) -> Owner {
        Owner { shard: self.own, from: None }
    }

    /// Changes the shared state, and starts again from a new reading whenever another shard wrote first.
    async fn update<T, F>(&self, change: impl Fn(SharedState) -> F) -> Result<(SharedState, T), Failure>
    where
        F: Future<Output = anyhow::Result<(SharedState, T)>>,
    {
        let _lock = self.update_lock.lock().await;
        for _ in 0..MOST_TRIES {
            let old = self.config_map.read(&self.client).await?;
            let (new, outcome) = change(old.state.clone())
                .await
                .map_err(|error| Failure::new(format!("was not told, since {error}")))?;
            if new == old.state || self.config_map.write(&self.client, old, &new).await? {
                return Ok((new, outcome));
            }
        }
        Err(Failure::new("has a board that other shards keep changing"))
    }

    /// The sources of this shard that both its own config and another shard's assign to that other shard.
    fn due_transfers(&self, shared: &SharedState) -> Vec<Transfer> {
        let mut transfers = Vec::new();
        for (source, shard) in self.wanted() {
            let is_own = shared.owners.get(&source) == Some(&self.as_owner());
            let is_asked_for = shared.members.get(&shard).is_some_and(|member| member.wants.contains(&source));
            if shard != self.own && is_own && is_asked_for {
                transfers.push(Transfer { source, to: shard });
            }
        }
        transfers
    }

    /// Claims each source with no owner that this shard wants or has `history` of, and confirms completed handovers.
    fn claim(&self, shared: &mut SharedState, history: &BTreeSet<String>) {
        let wanted = self.wanted();
        // A source that has left the config is released, since it may come back after this shard is gone.
        shared.owners.retain(|source, owner| owner.shard != self.own || wanted.contains_key(source));
        for (source, shard) in &wanted {
            let is_due = match shared.owners.get(source) {
                None => *shard == self.own || history.contains(source),
                Some(owner) => owner.shard == self.own && self.handovers.is_imported(source),
            };
            if is_due {
                shared.owners.insert(source.clone(), self.as_owner());
            }
        }
        shared.members.entry(self.own).or_default().wants =
            wanted.into_iter().filter(|(_, shard)| *shard == self.own).map(|(source, _)| source).collect();
    }

    /// Exports each source that is due to move, and names its new owner. It stops at the first that fails.
    fn hand_over(&self, shared: &mut SharedState, store: &Store) -> anyhow::Result<()> {
        for Transfer { source, to } in self.due_transfers(shared) {
            self.handovers.export(&source, store)?;
            shared.owners.insert(source, Owner { shard: to, from: Some(self.own) });
        }
        Ok(())
    }

    fn update_running(&self, shared: &SharedState) {
        let mut running = BTreeMap::new();
        for (source, owner) in &shared.owners {
            if owner.from.is_none() {
                self.handovers.clear_marker(source);
                running.insert(source.clone(), owner.shard);
            } else if owner.shard == self.own && self.handovers.is_imported(source) {
                running.insert(source.clone(), owner.shard);
            }
        }
        self.running.send_if_modified(|known| std::mem::replace(known, running) != *known);
    }

    /// Imports the sources that have come and hands over those that are to go. Call it before the engine starts.
    pub async fn prepare(&self, store: &Store) -> anyhow::Result<()> {
        for source in self.wanted().keys() {
            self.handovers.import(source, store)?;
        }
        let history = store.sources()?;
        // If the shared state cannot be read, this shard watches what it watched before.
        self.running.send_replace(history.iter().map(|source| (source.clone(), self.own)).collect());
        let settle = async {
            self.lease.renew(&self.client).await?;
            self.update(|mut shared| {
                let mut handed_over = Ok(());
                if self.lease.is_held() {
                    self.claim(&mut shared, &history);
                    handed_over = self.hand_over(&mut shared, store);
                }
                std::future::ready(Ok((shared, handed_over)))
            })
            .await
        };
        let Ok(Ok((shared, handed_over))) = timeout(self.lease.duration, settle).await else { return Ok(()) };
        if let Err(error) = handed_over {
            tracing::error!("a source cannot be handed over: {error}");
            *self.next_handover_at.lock().unwrap_or_else(PoisonError::into_inner) += RETRY_HANDOVER_AFTER;
        }
        for source in &history {
            if shared.owners.get(source).is_some_and(|owner| owner.shard != self.own) {
                self.handovers.export(source, store)?;
                store.forget(source)?;
                tracing::info!(source, "it has gone to another shard");
            }
        }
        self.update_running(&shared);
        Ok(())
    }

    /// The kinds of the subjects in the sources that this shard does not run.
    fn peer_kinds(&self, shared: &SharedState) -> PeerKinds {
        let mut peer_kinds = PeerKinds::default();
        for source in self.wanted().keys() {
            let member = match shared.owners.get(source) {
                Some(owner) if *owner == self.as_owner() => continue,
                Some(Owner { shard, from: None }) => shared.members.get(shard),
                _ => None,
            };
            match member.and_then(|member| member.kinds.as_ref()) {
                Some(kinds) => peer_kinds.kinds.extend(kinds.iter().cloned()),
                None => peer_kinds.is_unknown = true,
            }
        }
        peer_kinds
    }

    /// Brings the shared state and this shard's plans up to date with each other, and says whether `change` was made.
    async fn exchange(&self, state: &Handle, change: SharedChange) -> Result<(SharedState, bool), Failure> {
        self.update(|shared| {
            let identity = self.lease.identity.clone();
            let change = change.clone();
            state.call(move |reply| Command::SyncShared { shared, identity, change, reply })
        })
        .await
    }

    /// Reserves room in the shared budgets for a plan whose objects have been read, and gives the reply for that plan.
    pub async fn reserve(&self, state: &Handle, plan: &str, read: StepReply) -> StepReply {
        match self.exchange(state, SharedChange::Reserve { plan: plan.into() }).await {
            Ok((_, true)) => read,
            Ok((_, false)) => StepReply::ReservationLost,
            Err(why) => StepReply::Read(Err(format!("the cluster that holds the shared budgets {why}"))),
        }
    }

    /// Tells the other shards of the pauses that were set here.
    pub async fn share_pauses(&self, state: &Handle) -> Result<(), Failure> {
        timeout(PAUSE_TIMEOUT, self.exchange(state, SharedChange::Nothing)).await.map_err(|_| no_answer())??;
        Ok(())
    }

    /// Ends one person's pause, or all pauses, on every shard.
    pub async fn resume(&self, state: &Handle, by: Attribution, all: bool) -> Result<Result<(), NotOwnPause>, Failure> {
        let end_pauses = async |shared| {
            let identity = self.lease.identity.clone();
            let sync = |reply| Command::SyncShared { shared, identity, change: SharedChange::Nothing, reply };
            let (mut shared, _): (SharedState, _) = state.call(sync).await?;
            let outcome = shared.resume(&by, all);
            Ok((shared, outcome))
        };
        let resume_everywhere = async {
            let (_, outcome) = self.update(&end_pauses).await?;
            self.exchange(state, SharedChange::Nothing).await.map(|_| outcome)
        };
        timeout(PAUSE_TIMEOUT, resume_everywhere).await.map_err(|_| no_answer())?
    }

    /// Gives `true` if a source is moving to or from this shard, for which the daemon has to restart.
    async fn sync(&self, state: &Handle) -> Result<bool, Failure> {
        let holds_lease = self.lease.is_held();
        // The sources that this shard runs stay its own even if the ConfigMap was deleted.
        let running = self.wanted().into_keys().filter(|source| self.runs(source)).collect();
        let claim = |mut shared| {
            if holds_lease {
                self.claim(&mut shared, &running);
            }
            std::future::ready(Ok((shared, ())))
        };
        self.update(claim).await?;
        let change = if holds_lease { SharedChange::PublishKinds { shard: self.own } } else { SharedChange::Nothing };
        let (shared, _) = self.exchange(state, change).await?;
        let is_lost = |source: &String| {
            self.runs(source) && shared.owners.get(source).is_some_and(|owner| owner.shard != self.own)
        };
        if self.wanted().keys().any(is_lost) {
            return Ok(true);
        }
        // If the ConfigMap was deleted since the claim above, the next round claims again. The sources have not gone.
        if running.iter().any(|source| !shared.owners.contains_key(source)) {
            return Ok(false);
        }
        self.update_running(&shared);
        let peer_kinds = self.peer_kinds(&shared);
        state.send(Command::SetPeerKinds(peer_kinds)).await.map_err(|error| Failure::new(error.to_string()))?;
        if !holds_lease {
            return Ok(false);
        }
        let has_received = self.fetch_handovers(&shared).await?;
        Ok(has_received || self.can_hand_over(&shared).await)
    }

    /// Fetches the history of each source that is on its way here, and says whether there was any.
    async fn fetch_handovers(&self, shared: &SharedState) -> Result<bool, Failure> {
        let mut has_received = false;
        for (source, owner) in &shared.owners {
            let Some(from) = owner.from else { continue };
            if owner.shard != self.own || !self.wanted().contains_key(source) || self.handovers.is_imported(source) {
                continue;
            }
            let path = format!("/shard/handovers/{source}");
            let history = self
                .peers
                .fetch(from, Method::GET, &path, Default::default())
                .await
                .map_err(|why| not_received(source, why))?;
            self.handovers.receive(source, &history).map_err(|why| not_received(source, why))?;
            has_received = true;
        }
        Ok(has_received)
    }

    /// Whether a source is due to move to a shard that is up.
    async fn can_hand_over(&self, shared: &SharedState) -> bool {
        if Instant::now() < *self.next_handover_at.lock().unwrap_or_else(PoisonError::into_inner) {
            return false;
        }
        for transfer in self.due_transfers(shared) {
            if self.peers.fetch(transfer.to, Method::GET, "/healthz", Default::default()).await.is_ok() {
                return true;
            }
        }
        false
    }

    /// Renews the Lease until the process ends, so that no other replica acts while this one winds down.
    pub async fn keep_lease(&self) {
        loop {
            let _ = timeout(self.lease.duration / 2, self.lease.renew(&self.client)).await;
            sleep(self.lease.duration / 5).await;
        }
    }

    /// Runs until the daemon has to restart.
    pub async fn run(&self, state: &Handle) -> anyhow::Result<()> {
        loop {
            let outcome = match self.sync(state).await {
                Ok(true) => return Ok(()),
                Ok(false) if self.lease.is_held() => Ok(()),
                Ok(false) => Err(Failure::new("has given this shard's Lease to another process, or does not take it")),
                Err(failure) => Err(failure),
            };
            state.report(Part::Shards, &format!("shard {}", self.own), outcome).await?;
            sleep(self.lease.duration / 5).await;
        }
    }
}

fn no_answer() -> Failure {
    Failure::new("does not answer")
}

fn not_received(source: &str, why: impl std::fmt::Display) -> Failure {
    Failure::new(format!("gives this shard the source {source}, but {why}"))
}
