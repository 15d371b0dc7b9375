//! Rancher's clusters: those of RKE2 and K3s, and those of the OTC driver. A cluster is two objects, each of which three APIs render differently.
//!
//! For RKE2 and K3s the provisioning Cluster is the original. With a driver, the management Cluster has the spec and the error. The provisioning Cluster mirrors it and has neither, except
//! that Steve attaches a summary of the error. Both become one subject.

mod cluster;
mod control_plane;
mod driver;
mod kinds;
mod management;
mod mirror;

use kinds::{MANAGEMENT, PROVIDER, PROVISIONING};
use serde_json::json;
use unwedge_input::Object;
use unwedge_model::{Hint, Kind};

use crate::adapter::{Adapter, Admits, CHANGE_SPEC, HintContext, Reader, ResourceType, Watch, kubectl, on, quote};
use crate::adapters::{cce, planner};

pub(crate) static ADAPTER: Adapter = Adapter {
    title: Some("Rancher"),
    readers: &[Reader { of: &MANAGEMENT, read: management::read }, Reader { of: &PROVISIONING, read: mirror::read }],
    watches: &[
        Watch::of(&MANAGEMENT, "management.cattle.io/v3"),
        Watch::of(&PROVISIONING, "provisioning.cattle.io/v1"),
    ],
    admits: &[
        Admits { of: &MANAGEMENT, subjects: &[Kind::Cluster] },
        Admits { of: &PROVISIONING, subjects: &[Kind::Cluster] },
    ],
    hints,
    owns_kind: |(group, _)| ["rke.cattle.io", "rke-machine.cattle.io"].contains(&group),
    standalone: Some(control_plane::as_cluster),
    detect_type: Some(type_of),
    ..Adapter::new(PROVIDER)
};

/// Steve and Norman name the type in a key of their own.
fn type_of(object: Object<'_>) -> Option<&'static ResourceType> {
    match object.body.get("type").lowercase().ok()??.as_str() {
        "cluster" | "management.cattle.io.cluster" if object.kind.is_empty() => Some(&MANAGEMENT),
        "provisioning.cattle.io.cluster" if object.kind.is_empty() => Some(&PROVISIONING),
        _ => None,
    }
}

fn hints(context: &HintContext<'_>) -> Vec<Hint> {
    let cluster = context.subject;
    if cluster.attribute(planner::PLANNED).is_some() {
        let selector = quote(&format!("cluster.x-k8s.io/cluster-name={}", cluster.name));
        let command =
            format!("{} get machines.cluster.x-k8s.io -l {selector} -o yaml", kubectl(cluster.namespace.as_deref()));
        return vec![Hint::new("read the step at which each machine stands", command)];
    }
    let changes = context.proposed("suggest").filter_map(|(action, _)| action.change.as_ref());
    let keys: serde_json::Map<_, _> = changes
        .filter(|change| cluster.spec.disks.iter().any(|disk| disk.field == change.field))
        .filter_map(|change| Some((change.field.strip_prefix(driver::PATH)?.to_owned(), json!(change.to))))
        .collect();
    let mut hints = Vec::new();
    if keys.is_empty() {
        let spec = cluster.gaps.iter().find(|gap| gap.fact == "spec").and_then(|gap| gap.command.clone());
        hints.push(match spec {
            Some(command) => Hint::new("check the object that has the spec", format!("{command} | unwedge check -")),
            None => {
                let log = "get configmap/provisioning-log -o 'jsonpath={.data.log}'";
                Hint::new("read the provisioning log", format!("{} {log}", kubectl(Some(&cluster.name))))
            }
        });
    } else {
        let patch = json!({"spec": {"genericEngineConfig": keys}}).to_string();
        hints.push(Hint::new(CHANGE_SPEC, format!("{} --type merge -p {}", on(cluster, "patch"), quote(&patch))));
    }
    if cluster.faults.iter().any(|fault| fault.current && fault.class == "duplicate-name") {
        let leftover = context.graph.linked(context.index, "backing").next().map(|index| &context.graph[index]);
        hints.push(cce::list_nodes("look at the leftover cluster before you delete it in CCE", leftover));
    }
    hints
}
