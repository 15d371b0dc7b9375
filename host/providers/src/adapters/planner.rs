//! What Rancher's planner says of an RKE2 or K3s cluster. It says the same on Rancher's Cluster and on Cluster API's, so
//! both adapters read it here, and only one of them makes the subject.

use unwedge_model::{Condition, Hold, Moment, Shortfall, Subject};

use crate::adapter::{View, fault, hold, progress};
use crate::key::{IndexKey, index_key};

/// The kind of the control plane that the planner drives.
pub(crate) const CONTROL_PLANE_KIND: &str = "RKEControlPlane";

/// The roles that a cluster needs, each with its label on a Machine and its field in a machine pool.
pub(crate) struct Role {
    name: &'static str,
    pub label: &'static str,
    pub field: &'static str,
}

pub(crate) const ROLES: [Role; 3] = [
    Role { name: "etcd", label: "rke.cattle.io/etcd-role", field: "etcdRole" },
    Role { name: "control plane", label: "rke.cattle.io/control-plane-role", field: "controlPlaneRole" },
    Role { name: "worker", label: "rke.cattle.io/worker-role", field: "workerRole" },
];

/// The key of the machines, and of the specs of pools, that give a cluster a role.
pub(crate) fn role_key(namespace: &str, cluster: &str, role: &Role) -> IndexKey {
    index_key(("rke role", namespace, cluster, role.name))
}

/// The key of a Rancher Cluster that has machine pools, or of one that has none and so waits for a person's hosts.
pub(crate) fn spec_key(namespace: &str, cluster: &str, has_pools: bool) -> IndexKey {
    index_key(("rke cluster", namespace, cluster, has_pools))
}

/// The key of a Cluster API Cluster that the planner drives.
pub(crate) fn driven_key(namespace: &str, cluster: &str) -> IndexKey {
    index_key(("cluster of the planner", namespace, cluster))
}

/// The attribute of a cluster on which the planner has not finished.
pub(crate) const PLANNED: &str = "planned";

/// Whether the planner has not begun, and so has given no machine anything to do.
pub(crate) fn awaits_roles(step: &Condition) -> bool {
    step.status != Some(true) && step.message.contains("waiting for at least one")
}

/// Where a cluster is, and whether all its Machines are in sight.
pub(crate) struct Place<'a> {
    pub namespace: &'a str,
    pub name: &'a str,
    pub sees_machines: bool,
}

/// Gives a cluster the planner's step as what it waits for. `step` is the planner's condition, which is not true.
pub(crate) fn apply(cluster: &mut Subject, step: &Condition, place: &Place<'_>, view: &View<'_>) {
    let Place { namespace, name, sees_machines } = *place;
    cluster.note(PLANNED, Some(true));
    if step.message.contains("is paused") {
        return hold(cluster, Hold::Paused, true);
    }
    // The condition's time moves with each step, which is progress.
    let since = step.since.map(Moment::reported).or(cluster.created.map(Moment::assumed));
    cluster.shortfall = Some(Shortfall::since(since));
    if cluster.has_served {
        cluster.note("lacks", Some("plan"));
        cluster.last_joined = step.since;
        hold(cluster, Hold::Rollout, true);
    } else {
        cluster.counts.ready = Some(0);
    }
    cluster.faults.insert(0, progress(step));
    if !awaits_roles(step) {
        return;
    }
    let missing: Vec<_> =
        ROLES.iter().filter(|role| !view.any(role_key(namespace, name, role))).map(|role| role.name).collect();
    let has_pools = view.any(spec_key(namespace, name, true));
    if missing.len() == ROLES.len() && !has_pools && !cluster.has_served {
        // A person may take days to bring the first host.
        if sees_machines || view.any(spec_key(namespace, name, false)) {
            cluster.shortfall = None;
            cluster.note("awaits", Some("hosts"));
        }
    } else if !missing.is_empty() && (has_pools || sees_machines) {
        let message = format!("It has no machine and no pool with the {} role.", missing.join(" or the "));
        cluster.faults.insert(0, fault("RoleMissing", &message, step.since));
    }
}
