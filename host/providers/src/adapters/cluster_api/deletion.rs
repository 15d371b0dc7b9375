//! What a Machine's deletion waits for.

use jiff::{SignedDuration, Timestamp};
use unwedge_model::{Blocker, Subject};

use super::fields::infrastructure_blocker;
use super::machine::{DeletionStep, Machine};
use crate::adapter::{DRAINING, Meta, View};
use crate::adapters::kubernetes::{drain, nodes_of};

impl Machine {
    fn blockers(&self) -> Vec<Blocker> {
        // The later step first, since a drain that has timed out stays false.
        let draining = self.status.any(&["VolumeDetachSucceeded", "DrainingSucceeded"], false);
        let stated = self.status.any(&["Deleting"], true).or(draining).into_iter().flat_map(|condition| {
            let step = format!("{} {}", condition.name, condition.reason);
            let usual = [("Volume", "volume"), ("Hook", "hook"), ("Drain", "pod")]
                .into_iter()
                .find(|(sign, _)| step.contains(sign));
            Blocker::all_in(
                if condition.message.is_empty() { &condition.reason } else { &condition.message },
                usual.map_or("other", |(_, kind)| kind),
            )
        });
        stated
            .chain(self.hooks.iter().map(|hook| Blocker::new("hook", hook)))
            .chain(infrastructure_blocker(&self.status))
            .collect()
    }

    /// When its controller will give up on the step of its deletion that it is at, if it has a timeout for that.
    fn forced_at(&self, deleted: Timestamp, blockers: &[Blocker]) -> Option<Timestamp> {
        let [drain, detach] = [self.drain.timeout, self.detach_volumes.timeout]
            .map(|timeout| timeout.filter(SignedDuration::is_positive));
        let began = |step: &DeletionStep, name| step.began.or_else(|| self.status.any(&[name], false)?.since);
        let drained = || began(&self.drain, "DrainingSucceeded").unwrap_or(deleted).checked_add(drain?).ok();
        match blockers.first().map(|blocker| blocker.kind) {
            Some("pod" | "disruption-budget") | None => drained(),
            Some("volume") => began(&self.detach_volumes, "VolumeDetachSucceeded")
                .or_else(drained)
                .unwrap_or(deleted)
                .checked_add(detach?)
                .ok(),
            Some(_) => None,
        }
    }

    /// Says what its deletion waits for, and gives the subjects of the Pods that are still on its Node.
    pub fn describe_deletion(&self, meta: &Meta, machine: &mut Subject, view: &View<'_>) -> Vec<Subject> {
        let (Some(deleted), Some(deletion)) = (meta.deleted, &mut machine.deletion) else { return Vec::new() };
        let blockers = self.blockers();
        machine.expected_by = self.forced_at(deleted, &blockers);
        let is_draining = blockers.first().is_none_or(|blocker| ["pod", "disruption-budget"].contains(&blocker.kind));
        deletion.blockers.splice(..0, blockers);
        match nodes_of(&machine.id, view).next().filter(|_| is_draining) {
            Some((node, _)) => drain(machine, node.origin.as_deref(), &node.name, view),
            // Pods on a Node of that name would be another cluster's.
            None => {
                machine.note(DRAINING, self.node.as_ref().filter(|_| is_draining));
                Vec::new()
            }
        }
    }
}
