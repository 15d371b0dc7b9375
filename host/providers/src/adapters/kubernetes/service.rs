//! Whether a Node takes Pods, and if not, whether somebody meant that.

use unwedge_model::{Fault, Moment};
use wildmatch::WildMatch;

use super::node::Node;
use crate::adapter::{Meta, Taint, View, condition, fault};

const NO_CLOUD_CONTROLLER: &str = "node.cloudprovider.kubernetes.io/uninitialized";

/// The taints that an agent removes once it has set a Node up.
const STARTUP: [&str; 5] = [
    NO_CLOUD_CONTROLLER,
    "karpenter.sh/unregistered",
    "node.cluster.x-k8s.io/uninitialized",
    "node.gardener.cloud/critical-components-not-ready",
    "cni.istio.io/not-ready",
];
const STARTUP_PREFIXES: [&str; 3] = [
    "startup-taint.cluster-autoscaler.kubernetes.io/",
    "ignore-taint.cluster-autoscaler.kubernetes.io/",
    "readiness.k8s.io/",
];

/// The taints of a Node that is on its way out, or whose server was switched off on purpose.
const LEAVING: [&str; 8] = [
    "ToBeDeletedByClusterAutoscaler",
    "karpenter.sh/disrupted",
    "karpenter.sh/disruption",
    "cloud.google.com/impending-node-termination",
    "node.cloudprovider.kubernetes.io/shutdown",
    "node.kubernetes.io/out-of-service",
    "aws-node-termination-handler/spot-itn",
    "aws-node-termination-handler/asg-lifecycle-termination",
];

fn is_startup(taint: &Taint, view: &View<'_>) -> bool {
    let key = &*taint.key;
    STARTUP.contains(&key)
        || key.ends_with("/agent-not-ready")
        || STARTUP_PREFIXES.iter().any(|prefix| key.starts_with(prefix))
        || view.settings.startup_taints.iter().any(|pattern| WildMatch::new(pattern).matches(key))
}

/// Whether a taint tells of one Node's state, and so of nothing that the next Node of its pool will have.
pub(super) fn is_passing(taint: &Taint, view: &View<'_>) -> bool {
    is_startup(taint, view)
        || LEAVING.contains(&&*taint.key)
        || ["node.kubernetes.io/", "status-taint."].iter().any(|prefix| taint.key.starts_with(prefix))
}

/// Why a Node takes no Pods, and since when.
pub(crate) struct Outage {
    pub since: Option<Moment>,
    pub fault: Option<Fault>,
    pub has_served: bool,
}

impl Node {
    /// Why nothing is expected of it, if somebody has taken it out of service.
    pub(crate) fn resting(&self, meta: &Meta) -> Option<&'static str> {
        let is_suspended = condition(&self.conditions, "Suspended").is_some_and(|own| own.status == Some(true));
        if meta.deleted.is_some() || is_suspended || self.taints.iter().any(|taint| LEAVING.contains(&&*taint.key)) {
            Some("leaving")
        } else {
            self.is_cordoned.then_some("cordoned")
        }
    }

    pub(crate) fn outage(&self, meta: &Meta, view: &View<'_>) -> Option<Outage> {
        let startup = self.taints.iter().find(|taint| taint.repels() && is_startup(taint, view));
        let left_on = |taint: &Taint| {
            let code = if taint.key == NO_CLOUD_CONTROLLER { "CloudTaintLeftOn" } else { "StartupTaintLeftOn" };
            fault(code, &format!("It still has the taint {}.", taint.key), taint.added.or(meta.created))
        };
        if !self.is_ready() {
            let stopped = self.stopped(meta);
            let since = stopped.or(meta.created).map(Moment::reported);
            // Few network plugins start on a Node that the cloud controller has not set up.
            let is_first_cause = |taint: &&Taint| taint.key == NO_CLOUD_CONTROLLER && stopped.is_none();
            let fault = startup.filter(is_first_cause).map(left_on).or(self.unready_fault()).or(startup.map(left_on));
            return Some(Outage { since, fault, has_served: stopped.is_some() });
        }
        if let Some(taint) = startup {
            // An agent may put its taint back when it restarts, and few say when they did.
            let since = taint.added.map(Moment::reported).or(meta.created.map(Moment::assumed));
            return Some(Outage { since, fault: Some(left_on(taint)), has_served: false });
        }
        let no_routes = condition(&self.conditions, "NetworkUnavailable").filter(|own| own.status == Some(true))?;
        Some(Outage {
            since: no_routes.since.or(meta.created).map(Moment::reported),
            fault: Some(fault(
                &no_routes.reason,
                &format!("NetworkUnavailable: {}", no_routes.message),
                no_routes.since,
            )),
            has_served: false,
        })
    }
}
