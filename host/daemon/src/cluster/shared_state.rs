//! What all shards share, in one ConfigMap. Each write names the version that it read, so two never both win.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use unwedge_guard::{Attribution, NotOwnPause, PeerPlan, PlanManager, pauses_ended_by};
use unwedge_sources::{LocalClusterClient, Write};

const KEY: &str = "board.json";
/// A shard that has missed more than these brings its pause back, which errs on the safe side.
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
    switch: Option<Switch>,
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
struct Switch {
    paused: bool,
    #[serde(flatten)]
    signature: Attribution,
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

impl SharedState {
    /// Tells a desk of the others' plans and of the pause, and takes word of its own.
    pub fn meet(&mut self, manager: &mut PlanManager, identity: &str, now: Timestamp) {
        for (start, counts) in manager.starts() {
            self.starts.remove(&start.plan);
            self.starts.extend(counts.then(|| (start.plan.clone(), Started { start, reserved_by: None })));
        }
        let is_own_reservation = |it: &Started| it.reserved_by.as_deref() == Some(identity);
        let is_over = |it: &Started| is_own_reservation(it) && it.start.began + RESERVATION_LASTS < now;
        self.starts.retain(|_, it| now < it.start.lapses(&manager.rules().budgets) && !is_over(it));
        manager.set_peer_plans(
            self.starts.values().filter(|it| !is_own_reservation(it)).map(|it| it.start.clone()).collect(),
        );

        self.pauses.extend(self.switch.take().filter(|it| it.paused).map(|it| it.signature));
        self.resumed.iter().for_each(|it| manager.resume(std::slice::from_ref(&it.pause), it.by.clone()));
        // Those that were set here, perhaps while the board could not be reached.
        let own = manager.controls().pauses.iter().filter(|it| !self.pauses.contains(it));
        self.pauses.extend(own.cloned().collect::<Vec<_>>());
        self.pauses.iter().for_each(|pause| manager.pause(pause.clone()));
    }

    /// Ends a person's pause, or all, for every shard.
    pub fn resume(&mut self, by: &Attribution, all: bool) -> Result<(), NotOwnPause> {
        for pause in pauses_ended_by(&self.pauses, &by.by, all)? {
            self.pauses.retain(|it| *it != pause);
            self.resumed.push(Resumed { pause, by: by.clone() });
        }
        self.resumed.drain(..self.resumed.len().saturating_sub(RESUMES_KEPT));
        Ok(())
    }
}

pub struct Place {
    collection: String,
    name: String,
}

impl Place {
    pub fn new(namespace: &str, name: String) -> Self {
        Self { collection: format!("/api/v1/namespaces/{namespace}/configmaps"), name }
    }

    /// The board, and its object if there is one yet.
    pub async fn read(&self, home: &LocalClusterClient) -> Result<(SharedState, Option<Value>), String> {
        let object = home.get(&format!("{}/{}", self.collection, self.name)).await?;
        let text = object.as_ref().and_then(|it| it["data"][KEY].as_str()).unwrap_or("{}");
        let damaged =
            |error| format!("has a ConfigMap {} that cannot be read ({error}), which can be deleted", self.name);
        Ok((serde_json::from_str(text).map_err(damaged)?, object))
    }

    /// False if it has changed since it was read.
    pub async fn write(
        &self,
        home: &LocalClusterClient,
        shared_state: &SharedState,
        read: Option<Value>,
    ) -> Result<bool, String> {
        let (how, path, mut object) = match read {
            Some(object) => (Write::Replace, format!("{}/{}", self.collection, self.name), object),
            None => (Write::Create, self.collection.clone(), json!({"metadata": {"name": self.name}})),
        };
        object["data"] = json!({KEY: json!(shared_state).to_string()});
        Ok(home.write(how, &path, &object).await?.is_some())
    }
}
