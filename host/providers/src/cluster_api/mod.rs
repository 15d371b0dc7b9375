//! Cluster API, in v1beta1 and v1beta2. A field that has moved is read from either place, whatever the version says.

mod bootstrap;
mod cluster;
mod health;
mod machine;
mod pool;
mod set;

use unwedge_input::{Field, Problem};
use unwedge_model::{Condition, Conditions, Kind, Subject};

use crate::adapter::{Adapter, Watch};
use crate::hints::{Case, Hint, on, quote};
use crate::procedure::{Procedure, Request};
use crate::record::{Meta, Type, condition};

const PROVIDER: &str = "cluster-api";
const GROUP: &str = "cluster.x-k8s.io";
const CLUSTER_LABEL: &str = "cluster.x-k8s.io/cluster-name";
const NEWER: &str = "cluster.x-k8s.io/v1beta2";
const OLDER: &str = "cluster.x-k8s.io/v1beta1";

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
        Watch::of(&bootstrap::CONFIG, "bootstrap.cluster.x-k8s.io/v1beta2"),
        Watch::of(&bootstrap::CONFIG, "bootstrap.cluster.x-k8s.io/v1beta1"),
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
    act: Some(replace),
};

fn meta(of: &'static Type, object: Field<'_>) -> Result<Meta, Problem> {
    let meta = Meta::read(of, object)?;
    Ok(if meta.namespace.is_empty() { Meta { namespace: "default".into(), ..meta } } else { meta })
}

/// The old conditions and the new, each version keeping one set aside. The new come first, and win.
fn conditions(status: Field<'_>) -> Result<Conditions, Problem> {
    let mut all: Vec<Condition> = Vec::new();
    for place in [status.get("v1beta2"), status, status.get("deprecated").get("v1beta1")] {
        let mut more = crate::record::conditions(place.get("conditions"))?.to_vec();
        more.retain(|it| condition(&all, &it.name).is_none());
        all.append(&mut more);
    }
    Ok(all.into())
}

/// The first of these conditions that has this status.
fn any<'a>(conditions: &'a [Condition], names: &[&str], status: bool) -> Option<&'a Condition> {
    names.iter().filter_map(|name| condition(conditions, name)).find(|it| it.status == Some(status))
}

fn failure(status: Field<'_>) -> Result<Vec<unwedge_model::Fault>, Problem> {
    let read = |key| status.get(key).or(status.get("deprecated").get("v1beta1").get(key)).string();
    Ok(crate::clouds::terminal(read("failureReason")?, read("failureMessage")?))
}

/// The error that keeps its servers or its network from being deleted.
fn infrastructure_blocker(conditions: &[Condition]) -> Option<unwedge_model::Blocker> {
    let fault = any(conditions, &["InfrastructureReady"], false).map(crate::clouds::progress)?;
    fault.is_error().then(|| unwedge_model::Blocker::new("other", &fault.message))
}

fn is_paused(object: Field<'_>, conditions: &[Condition]) -> Result<bool, Problem> {
    Ok(object.get("metadata").get("annotations").has("cluster.x-k8s.io/paused")
        || object.get("spec").get("paused").flag()? == Some(true)
        || any(conditions, &["Paused"], true).is_some())
}

/// A control plane names its cluster only by a label or as its owner.
fn cluster_name(object: Field<'_>) -> Result<Option<String>, Problem> {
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
    let own =
        case.subject.resource.iter().map(|_| Hint::new("read its status and events", on(case.subject, "describe")));
    own.chain((case.subject.kind != Kind::Node && case.subject.cluster.is_some()).then(|| tree_hint(case.subject)))
        .collect()
}

fn replace(request: &Request<'_>) -> Result<Procedure, String> {
    let (world, machine) = (request.world, &request.world[request.target]);
    let pool = world.parent(request.target).ok_or("its MachineDeployment was not seen")?;
    let api_version = if machine.attribute("api-version") == Some(OLDER) { OLDER } else { NEWER };
    crate::machines::replace(request, pool, api_version, tree_hint(machine))
}
