//! The events that a watch of a fleet would give.

use std::collections::HashSet;

use jiff::Timestamp;
use serde_json::{Value, json};
use unwedge_providers::{Event, EventType, FILES};

use super::template::{map_times, name};
use super::{Fleet, Member, Shape, bulk, cluster_api, karpenter, pods, spot};
use crate::fixtures::Patch;

pub struct Change {
    pub event_type: EventType,
    pub object: Value,
    /// The names of some subjects whose findings this is sure to change.
    pub affected: Vec<String>,
}

impl Change {
    fn new(event_type: EventType, object: Value) -> Self {
        Self { event_type, object, affected: Vec::new() }
    }

    /// Its line in a recording.
    pub fn to_line(&self, at: Timestamp) -> String {
        Event::new(self.event_type, FILES, Some(&self.object)).to_line(at)
    }
}

impl Fleet {
    /// Lists each kind as empty, and adds the fleet's objects to it.
    pub fn start(self) -> impl Iterator<Item = Change> {
        let mut kinds = HashSet::new();
        self.objects().flat_map(move |object| {
            let mut changes = Vec::new();
            let kind = format!("{}List", object["kind"].as_str().unwrap());
            if kinds.insert(kind.clone()) {
                let list = json!({"apiVersion": object["apiVersion"], "kind": kind, "items": []});
                changes.push(Change::new(EventType::Listed, list));
            }
            changes.push(Change::new(EventType::Added, object));
            changes
        })
    }

    /// A Node fails and recovers, and so does a condition of its machine, or a Pod is refused for another reason.
    /// Then a member is added, gets a warning and is deleted. The fleet ends as large and as healthy as it was.
    pub fn round_of_changes(self, round: usize, now: Timestamp) -> Vec<Change> {
        let now = Timestamp::from_second(now.as_second()).unwrap();
        let machines = if self.shape == Shape::Pods { pods::pool(self) } else { self };
        let machine = machines.healthy_member(self.rng(round).usize(..machines.members()));
        let node = machine.objects.iter().find(|object| object["kind"] == "Node").unwrap();
        let mut changes = Vec::from(fail_and_recover(node, "Ready", now));
        changes[0].affected = vec![machine.group.clone()];
        if machine.objects[0]["kind"] != "Node" {
            changes[0].affected.push(name(&machine.objects[0]).into());
        }

        let index = self.rng(round).usize(..self.members());
        let own = self.healthy_member(index).objects.swap_remove(0);
        match self.shape {
            Shape::Karpenter => changes.extend(fail_and_recover(&own, "Ready", now)),
            Shape::ClusterApi | Shape::ClusterApiOnePool => changes.extend(fail_and_recover(&own, "NodeReady", now)),
            Shape::Pods => {
                let message = json!({"message": "0/30 nodes are available: 30 Insufficient memory."});
                changes.push(with_condition(&own, "PodScheduled", message));
                changes.push(Change::new(EventType::Modified, own));
            }
            Shape::Spot | Shape::SpotOnePool | Shape::SpotOneRegion => {}
        }

        let Member { objects: mut added, group, .. } = self.healthy_member(self.members() * (round + 2) + index);
        added.iter_mut().for_each(|object| map_times(object, &|_| now));
        added.push(bulk::event(&added[0], "Warning", "FailedSync", "the request timed out"));
        let first = changes.len();
        changes.extend(added.iter().map(|object| Change::new(EventType::Added, object.clone())));
        if self.shape == Shape::Pods {
            changes[first].affected.push(group);
        }
        changes.extend(added.into_iter().rev().map(|object| Change::new(EventType::Deleted, object)));
        changes
    }

    fn members(self) -> usize {
        match self.shape {
            Shape::ClusterApi | Shape::ClusterApiOnePool => cluster_api::members(self),
            _ => self.size,
        }
    }

    /// The member at `index`, or the one before it if that one is stuck. Past the fleet's end, it is a new one.
    fn healthy_member(self, index: usize) -> Member {
        let member = match self.shape {
            Shape::Spot | Shape::SpotOnePool | Shape::SpotOneRegion => spot::member,
            Shape::ClusterApi | Shape::ClusterApiOnePool => cluster_api::member,
            Shape::Karpenter => karpenter::member,
            Shape::Pods => pods::member,
        };
        let chosen = member(self, index);
        if chosen.is_stuck { member(self, index - 1) } else { chosen }
    }
}

fn fail_and_recover(object: &Value, condition: &str, now: Timestamp) -> [Change; 2] {
    let failed = json!({"status": "False", "reason": "KubeletNotReady", "message": "PLEG is not healthy", "lastTransitionTime": now});
    [with_condition(object, condition, failed), with_condition(object, condition, json!({"lastTransitionTime": now}))]
}

fn with_condition(object: &Value, name: &str, patch: Value) -> Change {
    let mut object = object.clone();
    let conditions = object["status"]["conditions"].as_array_mut().unwrap();
    let condition = conditions.iter_mut().find(|condition| condition["type"] == name).unwrap();
    *condition = condition.take().with(patch);
    Change::new(EventType::Modified, object)
}
