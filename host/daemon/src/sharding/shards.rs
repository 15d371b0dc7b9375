//! One replica among several: which sources it runs, and its leave to act.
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
use unwedge_registry::Digest;
use unwedge_sources::{LocalClusterClient, SourceConfig};
use unwedge_store::Store;

use super::config_map::SharedStateConfigMap;
use super::handover::HandoverFiles;
use super::lease::Lease;
use super::peers::Peers;
use crate::config::{ClusterConfig, Config};
use crate::state::{Command, Handle, Owner, Part, SharedChange, SharedState};

const CONFLICTS: usize = 10;
/// After a handover that has failed, so that a full disk does not become a loop of restarts.
const GIVE_AGAIN_AFTER: Duration = Duration::from_mins(1);

/// Then the shard pauses by itself, before whoever asked gives up.
const SWITCH_WITHIN: Duration = Duration::from_secs(5);

pub struct Shards {
    pub own: u32,
    count: u32,
    pub peers: Peers,
    pub handovers: HandoverFiles,
    home: Arc<LocalClusterClient>,
    lease: Lease,
    config_map: SharedStateConfigMap,
    /// So that an older reading of the board never follows a newer one to the desk.
    turn: tokio::sync::Mutex<()>,
    /// By source, the shard that the config gives it to.
    wanted: Mutex<BTreeMap<String, u32>>,
    /// By source, the shard that runs it. One that is on its way is missing.
    pub running: watch::Sender<BTreeMap<String, u32>>,
    may_give_from: Mutex<Instant>,
}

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
        home: Arc<LocalClusterClient>,
        folder: &Path,
    ) -> anyhow::Result<Self> {
        let shards = cluster.shards.as_ref().filter(|it| (own as usize) < it.peers.len());
        let shards = shards.ok_or_else(|| {
            anyhow::anyhow!("--shard: {own} is not among `cluster.shards.peers`. Fix: count them from 0")
        })?;
        Ok(Self {
            own,
            count: shards.count,
            peers: Peers::new(shards, &config.api)?,
            handovers: HandoverFiles::new(folder),
            home,
            lease: Lease::new(
                &cluster.namespace,
                format!("{}-shard-{own}", cluster.name),
                identity(folder)?,
                shards.lease,
            )?,
            config_map: SharedStateConfigMap::new(&cluster.namespace, format!("{}-board", cluster.name)),
            turn: Default::default(),
            wanted: Mutex::default(),
            running: watch::Sender::default(),
            may_give_from: Instant::now().into(),
        })
    }

    /// Each goes to the shard whose hash with its name is highest, so another count moves as few as it can.
    pub fn configure(&self, sources: &[SourceConfig]) {
        let by_hash = |name: &str| (0..self.count).max_by_key(|shard| Digest::of(format!("{name} {shard}").as_bytes()));
        let wanted = sources.iter().map(|it| (it.name.clone(), it.shard.or(by_hash(&it.name)).unwrap_or_default()));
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

    /// Why this process may write to no provider now.
    pub fn fence(&self) -> Option<&'static str> {
        (!self.lease.is_held()).then_some("this replica does not hold its shard's Lease")
    }

    /// Changes the board, from a new reading each time that another was first.
    async fn change<T, F>(&self, change: impl Fn(SharedState) -> F) -> Result<(SharedState, T), String>
    where
        F: Future<Output = anyhow::Result<(SharedState, T)>>,
    {
        let _turn = self.turn.lock().await;
        for _ in 0..CONFLICTS {
            let (before, object) = self.config_map.read(&self.home).await?;
            let (after, outcome) =
                change(before.clone()).await.map_err(|error| format!("was not told, since {error}"))?;
            if after == before || self.config_map.write(&self.home, &after, object).await? {
                return Ok((after, outcome));
            }
        }
        Err("has a board that other shards keep changing".into())
    }

    /// The sources that it runs, and that another shard is to have and asks for.
    fn to_give(&self, shared_state: &SharedState) -> Vec<(String, u32)> {
        let asks =
            |source: &String, shard: &u32| shared_state.members.get(shard).is_some_and(|it| it.wants.contains(source));
        let is_own = |source: &String| shared_state.owners.get(source) == Some(&Owner { shard: self.own, from: None });
        self.wanted()
            .into_iter()
            .filter(|(source, shard)| *shard != self.own && is_own(source) && asks(source, shard))
            .collect()
    }

    /// Claims the sources that nobody has and that it wants or `remembers`, and says that those it was sent have come.
    fn claim(&self, shared_state: &mut SharedState, remembers: &BTreeSet<String>) {
        let wanted = self.wanted();
        // One that has left its config may come back after this shard has gone.
        shared_state.owners.retain(|source, owner| owner.shard != self.own || wanted.contains_key(source));
        for (source, shard) in &wanted {
            let is_due = match shared_state.owners.get(source) {
                None => *shard == self.own || remembers.contains(source),
                Some(owner) => owner.shard == self.own && self.handovers.has_taken(source),
            };
            shared_state.owners.extend(is_due.then(|| (source.clone(), Owner { shard: self.own, from: None })));
        }
        shared_state.members.entry(self.own).or_default().wants =
            wanted.into_iter().filter(|it| it.1 == self.own).map(|it| it.0).collect();
    }

    fn note_owners(&self, shared_state: &SharedState) {
        let is_here = |source: &str, owner: &Owner| owner.shard == self.own && self.handovers.has_taken(source);
        let settled =
            shared_state.owners.iter().filter(|(source, owner)| owner.from.is_none() || is_here(source, owner));
        let running: BTreeMap<_, _> = settled.map(|(source, owner)| (source.clone(), owner.shard)).collect();
        shared_state
            .owners
            .iter()
            .filter(|(_, owner)| owner.from.is_none())
            .for_each(|(source, _)| self.handovers.clear_mark(source));
        self.running.send_if_modified(|known| std::mem::replace(known, running) != *known);
    }

    /// Before the engine starts: takes in what has come, and gives away what is to go.
    pub async fn prepare(&self, store: &Store) -> anyhow::Result<()> {
        self.wanted().keys().try_for_each(|source| self.handovers.import(source, store))?;
        let remembers = store.sources()?;
        // With no board to ask, it watches what it watched before. Without the Lease it changes nothing.
        self.running.send_replace(remembers.iter().map(|source| (source.clone(), self.own)).collect());
        let settle = async {
            self.lease.renew(&self.home).await?;
            self.change(|mut shared_state| {
                let mut given = Ok(());
                if self.lease.is_held() {
                    self.claim(&mut shared_state, &remembers);
                    for (source, shard) in self.to_give(&shared_state) {
                        given = given.and_then(|()| self.handovers.export(&source, store));
                        shared_state
                            .owners
                            .extend(given.is_ok().then_some((source, Owner { shard, from: Some(self.own) })));
                    }
                }
                std::future::ready(Ok((shared_state, given)))
            })
            .await
        };
        let (shared_state, given) = match timeout(self.lease.length, settle).await {
            Ok(Ok(settled)) => settled,
            _ => return Ok(()),
        };
        if let Err(error) = given {
            tracing::error!("a source cannot be handed over: {error}");
            *self.may_give_from.lock().unwrap_or_else(PoisonError::into_inner) += GIVE_AGAIN_AFTER;
        }
        for source in
            remembers.iter().filter(|it| shared_state.owners.get(*it).is_some_and(|owner| owner.shard != self.own))
        {
            self.handovers.export(source, store)?;
            store.forget(source)?;
            tracing::info!(source, "it has gone to another shard");
        }
        self.note_owners(&shared_state);
        Ok(())
    }

    fn peer_kinds(&self, shared_state: &SharedState) -> PeerKinds {
        let others = self.wanted().into_keys().map(|source| shared_state.owners.get(&source).copied());
        let others = others.filter(|owner| *owner != Some(Owner { shard: self.own, from: None }));
        let kinds: Vec<_> = others
            .map(|owner| shared_state.members.get(&owner.filter(|it| it.from.is_none())?.shard)?.kinds.as_ref())
            .collect();
        PeerKinds { is_unknown: kinds.contains(&None), kinds: kinds.into_iter().flatten().flatten().cloned().collect() }
    }

    /// Brings the shared state and this shard's plans up to date with each other. True if the change was made too.
    async fn exchange(&self, state: &Handle, change: SharedChange) -> Result<(SharedState, bool), String> {
        self.change(|shared| {
            let (identity, change) = (self.lease.identity.clone(), change.clone());
            state.call(move |reply| Command::SyncShared { shared, identity, change, reply })
        })
        .await
    }

    /// Takes a place in the shared budgets for a plan whose objects have been read, and gives the reply for that plan.
    pub async fn reserve(&self, state: &Handle, plan: &str, read: StepReply) -> StepReply {
        match self.exchange(state, SharedChange::Reserve { plan: plan.into() }).await {
            Ok((_, true)) => read,
            Ok((_, false)) => StepReply::ReservationLost,
            Err(why) => StepReply::Read(Err(format!("the cluster that holds the shared budgets {why}"))),
        }
    }

    /// Tells the other shards of the pauses that were set here.
    pub async fn share_pauses(&self, state: &Handle) -> Result<(), String> {
        timeout(SWITCH_WITHIN, self.exchange(state, SharedChange::Nothing))
            .await
            .map_err(|_| "does not answer")?
            .map(drop)
    }

    /// Ends a person's pause, or all, on every shard.
    pub async fn resume(&self, state: &Handle, by: Attribution, all: bool) -> Result<Result<(), NotOwnPause>, String> {
        let end_pauses = async |shared| {
            let identity = self.lease.identity.clone();
            let sync = |reply| Command::SyncShared { shared, identity, change: SharedChange::Nothing, reply };
            let (mut shared, _): (SharedState, _) = state.call(sync).await?;
            let outcome = shared.resume(&by, all);
            Ok((shared, outcome))
        };
        let both = async {
            let (_, outcome) = self.change(|shared| end_pauses(shared)).await?;
            self.exchange(state, SharedChange::Nothing).await.map(|_| outcome)
        };
        timeout(SWITCH_WITHIN, both).await.map_err(|_| "does not answer")?
    }

    /// True if the daemon has to start again.
    async fn sync(&self, state: &Handle) -> Result<bool, String> {
        let (own, is_holder) = (self.own, self.lease.is_held());
        // Those that it runs stay its own, though the board was deleted.
        let running = self.wanted().into_keys().filter(|source| self.runs(source)).collect();
        let claim = |mut shared_state| {
            is_holder.then(|| self.claim(&mut shared_state, &running));
            std::future::ready(Ok((shared_state, ())))
        };
        self.change(claim).await?;
        let change = if is_holder { SharedChange::PublishKinds { shard: own } } else { SharedChange::Nothing };
        let (shared_state, _) = self.exchange(state, change).await?;
        let has_lost =
            |source: &String| self.runs(source) && shared_state.owners.get(source).is_some_and(|it| it.shard != own);
        if self.wanted().keys().any(has_lost) {
            return Ok(true);
        }
        self.note_owners(&shared_state);
        let peer_kinds = self.peer_kinds(&shared_state);
        state.send(Command::SetPeerKinds(peer_kinds)).await.map_err(|error| error.to_string())?;

        let mut restarts = false;
        for (source, owner) in shared_state
            .owners
            .iter()
            .filter(|(source, it)| is_holder && it.shard == own && self.wanted().contains_key(*source))
        {
            let Some(from) = owner.from.filter(|_| !self.handovers.has_taken(source)) else { continue };
            let history =
                self.peers.fetch(from, Method::GET, &format!("/shard/handovers/{source}"), Default::default()).await;
            history
                .and_then(|json| self.handovers.receive(source, &json))
                .map_err(|why| format!("gives this shard the source {source}, but {why}"))?;
            restarts = true;
        }
        let may_give =
            is_holder && *self.may_give_from.lock().unwrap_or_else(PoisonError::into_inner) <= Instant::now();
        for (_, shard) in self.to_give(&shared_state).into_iter().filter(|_| may_give) {
            restarts |= self.peers.fetch(shard, Method::GET, "/healthz", Default::default()).await.is_ok();
        }
        Ok(restarts)
    }

    /// Never ends, so that no other replica acts while this one winds down.
    pub async fn keep_lease(&self) {
        loop {
            let _ = timeout(self.lease.length / 2, self.lease.renew(&self.home)).await;
            sleep(self.lease.length / 5).await;
        }
    }

    /// Runs until the daemon has to start again.
    pub async fn run(&self, state: &Handle) -> anyhow::Result<()> {
        loop {
            let outcome = self.sync(state).await;
            if outcome == Ok(true) {
                return Ok(());
            }
            let lacks = self.fence().map(|_| "has given this shard's Lease to another process, or does not take it");
            let outcome = outcome.and(lacks.map_or(Ok(()), |why| Err(why.into())));
            state.report(Part::Shards, &format!("shard {}", self.own), outcome).await?;
            sleep(self.lease.length / 5).await;
        }
    }
}
