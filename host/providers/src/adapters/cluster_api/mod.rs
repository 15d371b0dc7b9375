//! Cluster API, in v1beta1 and v1beta2. A field that has moved is read from either place, whatever the version says.

mod bootstrap;
mod cluster;
mod cluster_subject;
mod control_plane;
mod deletion;
mod fields;
mod health;
mod kinds;
mod machine;
mod machine_subject;
mod obstacles;
mod owner;
mod pool;
mod pool_subject;
mod progress;
mod set;
mod template;

use kinds::{
    CHECK, CLUSTER, CONFIG, CONTROL_PLANE, DEPLOYMENT, GROUP, MACHINE, MACHINE_POOL, NEWER, OLDER, PROVIDER, SET,
};
use unwedge_model::{Hint, Kind, Procedure, Subject, Verb};

use crate::adapter::{Adapter, Admits, HintContext, NoProcedure, ProcedureRequest, Reader, Watch, quote};
use crate::adapters::kubernetes::warnings;
use crate::adapters::machines::replace_machine;

static NEWER_MACHINES: Watch = Watch::of(&MACHINE, NEWER);
static OLDER_MACHINES: Watch = Watch::of(&MACHINE, OLDER);

pub(crate) static ADAPTER: Adapter = Adapter {
    title: Some("Cluster API"),
    readers: &[
        Reader { of: &CLUSTER, read: cluster::read },
        Reader { of: &DEPLOYMENT, read: |object, _| pool::read(&DEPLOYMENT, object) },
        Reader { of: &MACHINE_POOL, read: |object, _| pool::read(&MACHINE_POOL, object) },
        Reader { of: &CONTROL_PLANE, read: |object, _| pool::read(&CONTROL_PLANE, object) },
        Reader { of: &SET, read: set::read },
        Reader { of: &MACHINE, read: machine::read },
        Reader { of: &CONFIG, read: bootstrap::read },
        Reader { of: &CHECK, read: health::read },
    ],
    watches: &[
        Watch::of(&CONFIG, "bootstrap.cluster.x-k8s.io/v1beta2").optional(),
        Watch::of(&CONFIG, "bootstrap.cluster.x-k8s.io/v1beta1").optional(),
        Watch::of(&CONTROL_PLANE, "controlplane.cluster.x-k8s.io/v1beta2"),
        Watch::of(&CONTROL_PLANE, "controlplane.cluster.x-k8s.io/v1beta1"),
        Watch::of(&CLUSTER, NEWER),
        Watch::of(&CLUSTER, OLDER),
        Watch::of(&DEPLOYMENT, NEWER),
        Watch::of(&DEPLOYMENT, OLDER),
        Watch::of(&MACHINE_POOL, NEWER),
        Watch::of(&MACHINE_POOL, OLDER),
        Watch::of(&SET, NEWER),
        Watch::of(&SET, OLDER),
        Watch::of(&MACHINE, NEWER),
        Watch::of(&MACHINE, OLDER),
        Watch::of(&CHECK, NEWER),
        Watch::of(&CHECK, OLDER),
        warnings(&NEWER_MACHINES).optional(),
        warnings(&OLDER_MACHINES).optional(),
    ],
    admits: &[
        Admits { of: &CLUSTER, subjects: &[Kind::Cluster] },
        Admits { of: &CONTROL_PLANE, subjects: &[Kind::Pool] },
        Admits { of: &DEPLOYMENT, subjects: &[Kind::Pool] },
        Admits { of: &MACHINE_POOL, subjects: &[Kind::Pool] },
        Admits { of: &MACHINE, subjects: &[Kind::Machine] },
    ],
    claim: Some(machine::claim),
    hints,
    act: Some(procedure),
    // Each Cluster API provider brings its own kinds.
    on_demand: &[
        "clusterclasses.cluster.x-k8s.io",
        "*.controlplane.cluster.x-k8s.io",
        "*.bootstrap.cluster.x-k8s.io",
        "*.infrastructure.cluster.x-k8s.io",
        "rkecontrolplanes.rke.cattle.io",
        "rkeclusters.rke.cattle.io",
        "rkebootstraps.rke.cattle.io",
        "custommachines.rke.cattle.io",
        "*.rke-machine.cattle.io",
    ],
    owns_kind: |(group, _)| group.ends_with(GROUP),
    has_remote_nodes: true,
    standalone: Some(template::unreferenced),
    ..Adapter::new(PROVIDER)
};

fn tree_hint(subject: &Subject) -> Hint {
    let [namespace, cluster] =
        [&subject.namespace, &subject.cluster].map(|name| quote(name.as_deref().unwrap_or_default()));
    let command = format!("clusterctl describe cluster --show-conditions all -n {namespace} -- {cluster}");
    Hint::new("see every condition in its cluster", command)
}

fn hints(context: &HintContext<'_>) -> Vec<Hint> {
    let end = context.end();
    let mut hints = context.look();
    let is_providers = end
        .spec
        .role
        .as_deref()
        .is_some_and(|role| ["infrastructure", "bootstrap-config", "control-plane", "part"].contains(&role));
    if is_providers && end.exists != Some(false) && context.is_unexplained() && hints.len() < 2 {
        let command = "kubectl get pods --all-namespaces -l cluster.x-k8s.io/provider";
        hints.push(Hint::new("find its provider's controller, to read its log", command.into()));
    }
    let has_tree = context.subject.kind != Kind::Node && context.subject.cluster.is_some();
    if has_tree && hints.len() < 2 && context.is_unexplained() {
        hints.push(tree_hint(context.subject));
    }
    hints
}

#[deny(clippy::wildcard_enum_match_arm, reason = "a new verb must not fall into another's steps")]
fn procedure(request: &ProcedureRequest<'_>) -> Result<Procedure, NoProcedure> {
    match request.verb {
        Verb::Replace => replace(request),
        Verb::Notify | Verb::Suggest | Verb::Deny | Verb::Nudge | Verb::Restart | Verb::Regenerate | Verb::Recycle => {
            Err(request.unsupported())
        }
    }
}

fn replace(request: &ProcedureRequest<'_>) -> Result<Procedure, NoProcedure> {
    let graph = request.graph;
    let machine = &request.graph[request.target];
    let pool =
        graph.parent(request.target).ok_or_else(|| NoProcedure::because("its MachineDeployment was not seen"))?;
    let api_version = if machine.attribute("api-version") == Some(OLDER) { OLDER } else { NEWER };
    replace_machine(request, pool, api_version, tree_hint(machine))
}
