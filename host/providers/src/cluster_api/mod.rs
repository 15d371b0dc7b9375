//! Cluster API, in v1beta1 and v1beta2. A field that has moved is read from either place, whatever the version says.

mod bootstrap;
mod cluster;
mod health;
mod machine;
mod obstacles;
mod pool;
mod progress;
mod set;
mod status;
mod template;

pub(crate) use status::Status;
use unwedge_input::{Diagnostic, Field};
use unwedge_model::{Blocker, Hint, Kind, Procedure, Subject, Verb, lookup};

use crate::adapter::{Adapter, Watch};
use crate::hints::{Case, quote};
use crate::kubernetes::warnings;
use crate::procedure::Request;
use crate::record::{Meta, Type};

const PROVIDER: &str = "cluster-api";
const GROUP: &str = "cluster.x-k8s.io";
const CLUSTER_LABEL: &str = "cluster.x-k8s.io/cluster-name";
const NEWER: &str = "cluster.x-k8s.io/v1beta2";
const OLDER: &str = "cluster.x-k8s.io/v1beta1";

static NEWER_MACHINES: Watch = Watch::of(&machine::MACHINE, NEWER);
static OLDER_MACHINES: Watch = Watch::of(&machine::MACHINE, OLDER);

pub(crate) static ADAPTER: Adapter = Adapter {
    provider: PROVIDER,
    types: &[
        &cluster::CLUSTER,
        &pool::DEPLOYMENT,
        &pool::MACHINE_POOL,
        &pool::CONTROL_PLANE,
        &set::SET,
        &machine::MACHINE,
        &bootstrap::CONFIG,
        &health::CHECK,
    ],
    watches: &[
        Watch::of(&bootstrap::CONFIG, "bootstrap.cluster.x-k8s.io/v1beta2").optional(),
        Watch::of(&bootstrap::CONFIG, "bootstrap.cluster.x-k8s.io/v1beta1").optional(),
        Watch::of(&pool::CONTROL_PLANE, "controlplane.cluster.x-k8s.io/v1beta2"),
        Watch::of(&pool::CONTROL_PLANE, "controlplane.cluster.x-k8s.io/v1beta1"),
        Watch::of(&cluster::CLUSTER, NEWER),
        Watch::of(&cluster::CLUSTER, OLDER),
        Watch::of(&pool::DEPLOYMENT, NEWER),
        Watch::of(&pool::DEPLOYMENT, OLDER),
        Watch::of(&pool::MACHINE_POOL, NEWER),
        Watch::of(&pool::MACHINE_POOL, OLDER),
        Watch::of(&set::SET, NEWER),
        Watch::of(&set::SET, OLDER),
        Watch::of(&machine::MACHINE, NEWER),
        Watch::of(&machine::MACHINE, OLDER),
        Watch::of(&health::CHECK, NEWER),
        Watch::of(&health::CHECK, OLDER),
        warnings(&NEWER_MACHINES).optional(),
        warnings(&OLDER_MACHINES).optional(),
    ],
    admits: &[
        (&cluster::CLUSTER, &[Kind::Cluster]),
        (&pool::CONTROL_PLANE, &[Kind::Pool]),
        (&pool::DEPLOYMENT, &[Kind::Pool]),
        (&pool::MACHINE_POOL, &[Kind::Pool]),
        (&machine::MACHINE, &[Kind::Machine]),
    ],
    claim: Some(machine::claim),
    hints,
    act: Some(procedure),
};

fn meta(of: &'static Type, object: Field<'_>) -> Result<Meta, Diagnostic> {
    let mut meta = Meta::read(of, object)?;
    if let Some(deleted) = &mut meta.deleted {
        // Nothing is deleted during a pause, so the clock starts at its end.
        let resumed = Status::read(object.get("status"))?.any(&["Paused"], false).and_then(|it| it.since);
        *deleted = resumed.map_or(*deleted, |resumed| resumed.max(*deleted));
    }
    Ok(if meta.namespace.is_empty() { Meta { namespace: "default".into(), ..meta } } else { meta })
}

/// The error that keeps its servers or its network from being deleted.
fn infrastructure_blocker(status: &Status) -> Option<Blocker> {
    let fault = status.any(&["InfrastructureReady"], false).map(crate::faults::progress)?;
    fault.is_error().then(|| Blocker::new("other", &fault.message))
}

/// Whether its own controller leaves it alone. A deployment's `spec.paused` does less, and is read there.
fn is_paused(object: Field<'_>, status: &Status) -> bool {
    object.get("metadata").get("annotations").has("cluster.x-k8s.io/paused") || status.any(&["Paused"], true).is_some()
}

/// Whether these labels make a machine serve the API, and whether they make it hold etcd. Rancher gives both by label.
fn roles(labels: &unwedge_model::Pairs) -> (bool, bool) {
    let has = |key| lookup(labels, key).is_some_and(|value| value != "false");
    (
        has("cluster.x-k8s.io/control-plane") || has("rke.cattle.io/control-plane-role"),
        has("rke.cattle.io/etcd-role") || has("cluster.x-k8s.io/etcd-cluster"),
    )
}

/// A control plane names its cluster only by a label or as its owner.
fn cluster_name(object: Field<'_>) -> Result<Option<String>, Diagnostic> {
    let named = object.get("spec").get("clusterName").or(object.get("metadata").get("labels").get(CLUSTER_LABEL));
    Ok(named.string()?.or(crate::machines::owner(object, &["Cluster"])?.map(|owner| owner.name)))
}

fn tree_hint(subject: &Subject) -> Hint {
    let [namespace, cluster] =
        [&subject.namespace, &subject.cluster].map(|it| quote(it.as_deref().unwrap_or_default()));
    let command = format!("clusterctl describe cluster --show-conditions all -n {namespace} -- {cluster}");
    Hint::new("see every condition in its cluster", command)
}

fn hints(case: &Case<'_>) -> Vec<Hint> {
    let end = case.end();
    let mut hints = case.look();
    let is_providers = end
        .spec
        .role
        .as_deref()
        .is_some_and(|it| ["infrastructure", "bootstrap-config", "control-plane", "part"].contains(&it));
    if is_providers && end.exists != Some(false) && case.is_unexplained() && hints.len() < 2 {
        let command = "kubectl get pods --all-namespaces -l cluster.x-k8s.io/provider";
        hints.push(Hint::new("find its provider's controller, to read its log", command.into()));
    }
    let has_tree = case.subject.kind != Kind::Node && case.subject.cluster.is_some();
    hints.extend((has_tree && hints.len() < 2 && case.is_unexplained()).then(|| tree_hint(case.subject)));
    hints
}

#[deny(clippy::wildcard_enum_match_arm, reason = "a new verb must not fall into another's steps")]
fn procedure(request: &Request<'_>) -> Result<Procedure, String> {
    match request.verb {
        Verb::Replace => replace(request),
        Verb::Notify | Verb::Suggest | Verb::Deny | Verb::Nudge | Verb::Restart | Verb::Regenerate | Verb::Recycle => {
            Err(request.unsupported())
        }
    }
}

fn replace(request: &Request<'_>) -> Result<Procedure, String> {
    let (graph, machine) = (request.graph, &request.graph[request.target]);
    let pool = graph.parent(request.target).ok_or("its MachineDeployment was not seen")?;
    let api_version = if machine.attribute("api-version") == Some(OLDER) { OLDER } else { NEWER };
    crate::machines::replace(request, pool, api_version, tree_hint(machine))
}
