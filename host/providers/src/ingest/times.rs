//! What a snapshot's objects show of when it was taken.

use jiff::Timestamp;
use unwedge_input::Field;

use crate::adapter::{Meta, NODE, status_time};

/// The times in a snapshot that bear on its date.
#[derive(Clone, Copy, Debug, Default)]
pub struct Times {
    /// The last report of a Node that is ready, or of cluster-autoscaler. A kubelet makes one every five minutes.
    pub heartbeat: Option<Timestamp>,
    /// The last thing that is said to have happened. An expiry or a deadline is not one.
    pub newest: Option<Timestamp>,
}

impl Times {
    pub(crate) fn note(&mut self, meta: &Meta, object: Field<'_>) {
        let object = object.untracked();
        let time = |field: Field<'_>| field.time().ok().flatten();
        let metadata = object.get("metadata");
        let status = object.get("status");
        // cluster-autoscaler's status is as much a sign of life as a Node's, and must not look old for having been saved.
        let updated = metadata.get("annotations").get("cluster-autoscaler.kubernetes.io/last-updated");
        let first_line = || object.get("data").get("status").text().ok()??.lines().find_map(status_time);
        self.heartbeat = self.heartbeat.max(time(updated).or_else(first_line));
        // With a grace period, a deletion is dated by its end.
        let deleted =
            meta.deleted.filter(|_| matches!(metadata.get("deletionGracePeriodSeconds").count(), Ok(None | Some(0))));
        let others = [
            object.get("lastTimestamp"),
            object.get("eventTime"),
            object.get("series").get("lastObservedTime"),
            status.get("lastUpdated"),
        ];
        self.newest = others.map(time).into_iter().chain([self.newest, meta.created, deleted]).max().flatten();
        for condition in
            [status, status.get("v1beta2")].into_iter().flat_map(|place| place.get("conditions").items()).flatten()
        {
            let [changed, updated, heard] =
                ["lastTransitionTime", "lastUpdateTime", "lastHeartbeatTime"].map(|key| time(condition.get(key)));
            self.newest = self.newest.max(changed).max(updated).max(heard);
            let is_ready = || {
                matches!(condition.get("type").text(), Ok(Some("Ready")))
                    && matches!(condition.get("status").flag(), Ok(Some(true)))
            };
            if heard > self.heartbeat && meta.of.id() == NODE.id() && is_ready() {
                self.heartbeat = heard;
            }
        }
    }
}
