//! Pending Pods, each with the scheduler's Event, and a small Karpenter pool.

use serde_json::{Value, json};

use super::template::{copy, name};
use super::{Fleet, Member, Shape, bulk, karpenter};
use crate::fixtures::everyday::refused;
use crate::fixtures::{Patch, ago};

const WORKLOADS: usize = 20;
const ORIGINAL: &str = "app-565ff9b488-pvjpv";

/// It has too few claims for one to be stuck.
pub fn pool(fleet: Fleet) -> Fleet {
    Fleet { shape: Shape::Karpenter, size: 30, ..fleet }
}

pub fn objects(fleet: Fleet) -> impl Iterator<Item = Value> {
    karpenter::objects(pool(fleet)).chain((0..fleet.size).flat_map(move |index| member(fleet, index).objects))
}

pub fn member(fleet: Fleet, index: usize) -> Member {
    let group = format!("app{}", index % WORKLOADS);
    let is_stuck = index % WORKLOADS == WORKLOADS - 1;
    let set = format!("{group}-565ff9b488");
    let suffix = format!("{index:05}");
    let original = karpenter::TEMPLATE.iter().find(|object| name(object) == ORIGINAL).unwrap();
    let mut pod = copy(original, &[("app-565ff9b488", &set), ("pvjpv", &suffix)], 0);

    let minutes = fleet.rng(index).i64(if is_stuck { 60..90 } else { 0..4 });
    let team = if is_stuck { "absent" } else { "web" };
    let reason = if is_stuck { "node(s) didn't match Pod's node affinity/selector" } else { "Insufficient cpu" };
    let message = &format!("0/30 nodes are available: 30 {reason}.");
    pod = pod.with(refused(message, minutes)).with(json!({"spec": {"nodeName": null, "nodeSelector": {"team": team}},
        "metadata": {"creationTimestamp": ago(minutes)}}));
    let event = bulk::event(&pod, "Warning", "FailedScheduling", message);
    Member { objects: vec![pod, event], group, is_stuck }
}
