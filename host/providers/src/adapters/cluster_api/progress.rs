//! How far a Machine has come: by its Node where that is in sight, and else by its controller's word.

use jiff::{SignedDuration, Timestamp};
use unwedge_model::{Condition, Fault, lookup};

use super::kinds::machine_id;
use super::machine::{Machine, listed_key};
use crate::adapter::{Meta, NODE, View, progress};
use crate::adapters::kubernetes::nodes_of;

/// A Node whose readiness last changed later than this after its machine was made is taken to have worked.
const LONGEST_START: SignedDuration = SignedDuration::from_mins(20);
const OF_ITS_NODE: [&str; 2] = ["NodeReady", "NodeHealthy"];

#[derive(Default)]
pub(super) struct Progress {
    pub registered: Option<bool>,
    pub ready: Option<bool>,
    /// When its Node came, or stopped being ready.
    pub changed: Option<Timestamp>,
    pub has_worked: bool,
    /// Its Node has gone, and nothing says when.
    pub is_undated: bool,
    pub joined: Option<Timestamp>,
    pub region: Option<String>,
}

fn is_late(changed: Option<Timestamp>, machine: &Meta) -> bool {
    changed.zip(machine.created).is_some_and(|(at, made)| at.duration_since(made) > LONGEST_START)
}

impl Machine {
    /// What its controller, which can reach the workload cluster, says of its Node.
    fn reported(&self) -> Option<(bool, Option<Timestamp>)> {
        let Some(condition) = self.status.first(&OF_ITS_NODE) else {
            return self.status.any(&["Ready"], true).map(|condition| (true, condition.since));
        };
        // The old condition is also false under disk or memory pressure.
        let is_only_pressed = condition.name == "NodeHealthy"
            && condition.message.contains("Pressure")
            && !condition.message.contains("Ready");
        // A kubelet that has gone silent is down. A cluster that cannot be reached tells nothing.
        let is_silent = ["NodeReadyUnknown", "NodeConditionsFailed"].contains(&&*condition.reason);
        Some((is_only_pressed || condition.status.or(is_silent.then_some(false))?, condition.since))
    }

    /// Whether its Node's `Ready` is unknown, and not false.
    pub fn is_silent(&self, meta: &Meta, view: &View<'_>) -> bool {
        let node = nodes_of(&machine_id(meta, view), view).next();
        node.map_or_else(|| self.status.first(&OF_ITS_NODE), |(_, node)| node.readiness())
            .is_some_and(|condition| condition.status.is_none())
    }

    /// The conditions of its static Pods and its etcd member that are not true. A Node can be ready without them.
    fn unwell_components(&self) -> impl Iterator<Item = &Condition> {
        let is_component =
            |condition: &&Condition| condition.name.ends_with("PodHealthy") || condition.name == "EtcdMemberHealthy";
        self.status
            .conditions
            .iter()
            .filter(is_component)
            .filter(|condition| condition.status != Some(true) && self.node.is_some())
    }

    /// Whether its API server can be taken to run, although its Node may not be ready, as with no network plugin.
    pub fn may_serve(&self, meta: &Meta, view: &View<'_>) -> bool {
        let is_api_down = self.status.any(&["APIServerPodHealthy", "EtcdMemberHealthy"], false).is_some();
        self.node_progress(meta, view).registered == Some(true) && !self.is_silent(meta, view) && !is_api_down
    }

    /// What its Node's and its components' conditions say is wrong.
    pub fn reported_faults(&self, meta: &Meta, is_ready: bool, view: &View<'_>) -> Vec<Fault> {
        let named = |condition: &Condition| {
            let own = progress(condition);
            let message = if own.message.starts_with(&*condition.name) {
                own.message.clone()
            } else {
                format!("{}: {}", condition.name, own.message)
            };
            Fault { message, ..own }
        };
        let mut faults: Vec<_> =
            self.unwell_components().map(named).filter(|fault| !is_ready || fault.is_error()).collect();
        if !is_ready {
            let stated =
                self.status.first(&OF_ITS_NODE).filter(|condition| condition.status != Some(true)).map(progress);
            let seen = nodes_of(&machine_id(meta, view), view).next().and_then(|(_, node)| node.unready_fault());
            faults.extend(seen.or(stated.filter(|fault| fault.is_error() || self.node.is_some())));
        }
        faults
    }

    pub fn progress(&self, meta: &Meta, view: &View<'_>) -> Progress {
        if self.is_external_etcd {
            // It never gets a Node, so its own readiness is all there is.
            let ready = self.status.first(&["Ready"]);
            let is_ready = self.is_launched && ready.is_none_or(|condition| condition.status != Some(false));
            let since = ready.and_then(|condition| condition.since);
            let changed = since.filter(|_| is_late(since, meta));
            let has_worked = changed.is_some();
            return Progress { ready: Some(is_ready), changed, has_worked, joined: since, ..Progress::default() };
        }
        let own = self.node_progress(meta, view);
        let broken = self
            .unwell_components()
            .filter(|condition| condition.status.is_some())
            .min_by_key(|condition| condition.since);
        match broken.filter(|_| own.ready != Some(false)) {
            Some(component) => Progress {
                ready: Some(false),
                changed: component.since,
                has_worked: is_late(component.since, meta),
                ..own
            },
            None => own,
        }
    }

    fn node_progress(&self, meta: &Meta, view: &View<'_>) -> Progress {
        if self.node.is_none() {
            return Progress { registered: Some(false), ready: Some(false), ..Progress::default() };
        }
        if let Some((node_meta, node)) = nodes_of(&machine_id(meta, view), view).next() {
            let region = lookup(&node_meta.labels, "topology.kubernetes.io/region").map(str::to_lowercase);
            let ready = Some(node.is_ready());
            let stopped = node.stopped(node_meta);
            let joined = node_meta.created;
            let changed = stopped.or(joined);
            let has_worked = stopped.is_some();
            return Progress { registered: Some(true), ready, changed, has_worked, joined, region, is_undated: false };
        }
        let (ready, changed) = self.reported().unzip();
        let cluster = self.cluster.as_deref();
        let changed = changed.flatten();
        let listing = view.listing(&NODE, cluster, "");
        let is_gone = self
            .status
            .conditions
            .iter()
            .any(|condition| ["NodeDeleted", "NodeNotFound"].contains(&&*condition.reason))
            || (listing.is_complete_for_cluster(listed_key(&meta.namespace, cluster))
                && (listing.is_declared_complete()
                    || ready == Some(false)
                    || view.saw_deleted(&NODE, "", self.node.as_deref())));
        let joined = changed;
        let changed = changed.filter(|_| ready == Some(false));
        let ready = if is_gone { Some(false) } else { ready };
        let is_undated = is_gone && changed.is_none();
        let has_worked = is_undated || is_late(changed, meta);
        Progress { registered: Some(!is_gone), ready, changed, has_worked, is_undated, joined, region: None }
    }
}
