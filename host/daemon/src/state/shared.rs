//! What all shards share: who runs each source, the pauses, and the plans that count against the budgets.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use unwedge_guard::{Attribution, NotOwnPause, PeerPlan, PlanManager, pauses_ended_by};

/// A shard that has missed more resumes than this brings its old pause back, which errs on the safe side.
const RESUMES_KEPT: usize = 100;
/// A plan starts within moments of its reservation, or not at all.
const RESERVATION_LASTS: SignedDuration = SignedDuration::from_mins(1);

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SharedState {
    /// By source.
    pub owners: BTreeMap<String, Owner>,
    pub members: BTreeMap<u32, Member>,
    pauses: Vec<Attribution>,
    /// The latest pauses that have ended, for the shards that were away then.
    resumed: Vec<Resumed>,
    /// Where the first release kept its one pause. It moves into `pauses`.
    #[serde(skip_serializing)]
    switch: Option<PauseState>,
    /// By plan.
    pub starts: BTreeMap<String, Started>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Owner {
    pub shard: u32,
    /// The shard that still has its history. Until that has come, nobody runs it.
    pub from: Option<u32>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Member {
    /// The sources that its own config gives it. One moves only when both sides agree, as they may not in a rollout.
    pub wants: BTreeSet<String>,
    /// The providers and kinds of its subjects, once it knows them.
    pub kinds: Option<BTreeSet<(String, String)>>,
}

#[derive(Clone, PartialEq, Deserialize)]
struct PauseState {
    paused: bool,
    #[serde(flatten)]
    attribution: Attribution,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Resumed {
    pause: Attribution,
    by: Attribution,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Started {
    #[serde(flatten)]
    pub start: PeerPlan,
    /// Set until it is known to have started. Only that process can tell that it has not.
    pub reserved_by: Option<String>,
}

/// What a shard adds to the shared state, beyond its running plans and its pauses.
#[derive(Clone)]
pub enum SharedChange {
    Nothing,
    /// A place in the shared budgets for a plan, if the guard still allows it.
    Reserve {
        plan: String,
    },
    /// The kinds of this shard's subjects.
    PublishKinds {
        shard: u32,
    },
}

impl SharedState {
    pub fn reserve(&mut self, start: PeerPlan, identity: String) {
        self.starts.insert(start.plan.clone(), Started { start, reserved_by: Some(identity) });
    }

    /// Exchanges plans and pauses with one shard's plan manager.
    pub fn sync(&mut self, manager: &mut PlanManager, identity: &str, now: Timestamp) {
        for (start, counts) in manager.starts() {
            self.starts.remove(&start.plan);
            if counts {
                self.starts.insert(start.plan.clone(), Started { start, reserved_by: None });
            }
        }
        let is_own_reservation = |started: &Started| started.reserved_by.as_deref() == Some(identity);
        let has_expired =
            |started: &Started| is_own_reservation(started) && started.start.began + RESERVATION_LASTS < now;
        self.starts.retain(|_, started| now < started.start.lapses(&manager.rules().budgets) && !has_expired(started));
        let counted = self.starts.values().filter(|started| !is_own_reservation(started));
        manager.set_peer_plans(counted.map(|started| started.start.clone()).collect());

        if let Some(PauseState { paused: true, attribution }) = self.switch.take() {
            self.pauses.push(attribution);
        }
        for Resumed { pause, by } in &self.resumed {
            manager.resume(std::slice::from_ref(pause), by.clone());
        }
        // A pause may have been set on this shard while the shared state could not be reached.
        let unshared = manager.controls().pauses.iter().filter(|pause| !self.pauses.contains(pause));
        self.pauses.extend(unshared.cloned().collect::<Vec<_>>());
        for pause in &self.pauses {
            manager.pause(pause.clone());
        }
    }

    /// Ends a person's pause, or all, for every shard.
    pub fn resume(&mut self, by: &Attribution, all: bool) -> Result<(), NotOwnPause> {
        for pause in pauses_ended_by(&self.pauses, &by.by, all)? {
            self.pauses.retain(|other| *other != pause);
            self.resumed.push(Resumed { pause, by: by.clone() });
        }
        self.resumed.drain(..self.resumed.len().saturating_sub(RESUMES_KEPT));
        Ok(())
    }
}
