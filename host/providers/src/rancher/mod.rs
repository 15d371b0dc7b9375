//! Rancher with the OTC driver. A cluster is two objects, each of which three APIs render differently.
//!
//! The management Cluster has the spec and the error. The provisioning Cluster mirrors it and has neither, except
//! that Steve attaches a summary of the error. Both become one subject.

mod driver;
mod management;
mod mirror;

use serde_json::json;
use unwedge_input::Object;
use unwedge_model::{Hint, Kind};

use crate::adapter::{Adapter, Watch};
use crate::cce;
use crate::hints::{CHANGE_SPEC, Case, kubectl, on, quote};
use crate::record::Type;

const PROVIDER: &str = "rancher";

pub(crate) static ADAPTER: Adapter = Adapter {
    provider: PROVIDER,
    types: &[&management::CLUSTER, &mirror::CLUSTER],
    watches: &[
        Watch::of(&management::CLUSTER, "management.cattle.io/v3"),
        Watch::of(&mirror::CLUSTER, "provisioning.cattle.io/v1"),
    ],
    admits: &[(&management::CLUSTER, &[Kind::Cluster]), (&mirror::CLUSTER, &[Kind::Cluster])],
    claim: None,
    hints,
    act: None,
};

/// Steve and Norman name the type in a key of their own.
pub(crate) fn type_of(object: Object<'_>) -> Option<&'static Type> {
    match object.body.get("type").lowercase().ok()??.as_str() {
        "cluster" | "management.cattle.io.cluster" if object.kind.is_empty() => Some(&management::CLUSTER),
        "provisioning.cattle.io.cluster" if object.kind.is_empty() => Some(&mirror::CLUSTER),
        _ => None,
    }
}

fn hints(case: &Case<'_>) -> Vec<Hint> {
    let cluster = case.subject;
    let changes = case.proposed("suggest").filter_map(|(action, _)| action.change.as_ref());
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
        let leftover = case.graph.linked(case.index, "backing").next().map(|index| &case.graph[index]);
        hints.push(cce::list_nodes("look at the leftover cluster before you delete it in CCE", leftover));
    }
    hints
}
