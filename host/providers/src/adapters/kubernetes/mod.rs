//! The kinds that every cluster has: Nodes and their join requests, Pods that wait for a Node or hold up a drain, Events,
//! and the metadata of Secrets.

mod demand;
mod drain;
mod event;
mod join;
mod kinds;
mod node;
mod node_subject;
mod pool;
mod secret;
mod selector;
mod server;
mod service;
mod shape;

pub(crate) use demand::are_pods_listed;
pub(crate) use drain::drain;
pub(crate) use event::{blockers_of, faults_of, recent_faults, warnings_of_family};
pub(crate) use node::{Members, Node, nodes_key, nodes_of, unclaimed};
pub(crate) use pool::{InService, pool_label};
pub(crate) use secret::{Secret, secret_label_key};
pub(crate) use selector::Selector;
pub(crate) use server::{Server, UNLINKED};
use unwedge_input::{Diagnostic, Object};
use unwedge_model::{Hint, Kind};

use crate::adapter::{
    Adapter, BOUND_POD, BUDGET, EVENT, HintContext, NODE, POD, ReadContext, Reader, Record, ResourceType, SECRET,
    UNBOUND_POD, Watch, kubectl, quote,
};

static NEWER_EVENT: ResourceType = ResourceType::new("events.k8s.io", "Event", "events.events.k8s.io");
static NODES: Watch = Watch::of(&NODE, "v1");

/// One watch serves every adapter, and a selector cannot name several kinds. Most warnings are about Pods.
pub(crate) const fn warnings(needs: &'static Watch) -> Watch {
    Watch::part_of(&EVENT, "v1", None, Some("type=Warning,involvedObject.kind!=Pod"), Some(needs))
        .note("of which it reads the warnings that are not about Pods")
}

const POD_EVENTS: &str = "involvedObject.kind=Pod,source!=kubelet,source!=default-scheduler,reason!=Scheduled";

pub(crate) static ADAPTER: Adapter = Adapter {
    readers: &[
        Reader { of: &NODE, read: node::read },
        Reader { of: &SECRET, read: secret::read },
        Reader { of: &EVENT, read: event::read },
        Reader { of: &NEWER_EVENT, read: event::read },
        Reader { of: &event::POD_EVENT, read: event::read_pod_event },
        Reader { of: &POD, read: read_pod },
        Reader { of: &BOUND_POD, read: drain::read_pod },
        Reader { of: &UNBOUND_POD, read: demand::read },
        Reader { of: &BUDGET, read: drain::read_budget },
        Reader { of: &join::REQUEST, read: join::read },
    ],
    watches: &[
        Watch::of(&NODE, "v1"),
        Watch::part_of(&UNBOUND_POD, "v1", None, Some("spec.nodeName=,status.phase=Pending"), None).optional(),
        Watch::part_of(&event::POD_EVENT, "v1", None, Some(POD_EVENTS), None).optional(),
        Watch::of(&join::REQUEST, "certificates.k8s.io/v1").optional(),
        warnings(&NODES).optional(),
    ],
    on_demand: &["poddisruptionbudgets.policy"],
    hints,
    ..Adapter::new(kinds::PROVIDER)
};

fn read_pod(object: Object<'_>, context: &mut ReadContext<'_>) -> Result<Option<Record>, Diagnostic> {
    if object.body.get("spec").get("nodeName").text()?.is_some() {
        drain::read_pod(object, context)
    } else {
        demand::read(object, context)
    }
}

fn hints(context: &HintContext<'_>) -> Vec<Hint> {
    let subject = context.subject;
    let end = context.end();
    if let Some(request) = subject.attribute("join-request") {
        let command = format!("kubectl describe {}", quote(&format!("certificatesigningrequest/{request}")));
        return vec![Hint::new("see who made the request, and for which name", command)];
    }
    let mut hints = if end.kind == Kind::Workload { Vec::new() } else { context.look() };
    if let Some(pod) = subject.attribute(demand::POD_NAME) {
        let command = format!("{} describe {}", kubectl(subject.namespace.as_deref()), quote(&format!("pod/{pod}")));
        hints.push(Hint::new("read what the scheduler and the autoscaler say", command));
    }
    if let Some(label) = subject.attribute(pool::NODE_LABEL).filter(|_| hints.is_empty()) {
        hints.push(Hint::new("list its Nodes", format!("kubectl get nodes -o wide -l {}", quote(label))));
    }
    if end.kind == Kind::Node && end.shortfall.is_some() {
        let selector = quote(&format!("spec.nodeName={}", end.name));
        let command = format!("kubectl get pods --all-namespaces -o wide --field-selector {selector}");
        hints.push(Hint::new("see which of its agents do not run", command));
    }
    hints
}
