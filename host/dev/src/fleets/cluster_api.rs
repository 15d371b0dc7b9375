//! Clusters with all of their linked objects. Each Machine also has a Node and an Event.

use std::sync::LazyLock;

use serde_json::{Value, json};

use super::template::{copy, name, read};
use super::{Fleet, Member, Shape, bulk, karpenter};
use crate::fixtures::{MONTH, Patch};

/// A saved cluster with two workers. Their names start with that of their MachineSet.
struct Template {
    objects: Vec<Value>,
    cluster: &'static str,
    set: &'static str,
    worker: &'static str,
}

static HEALTHY: LazyLock<Template> = LazyLock::new(|| Template {
    objects: read("capi-healthy.yaml"),
    cluster: "alder",
    set: "md-92647",
    worker: "md-92647-2kng6",
});

static STUCK: LazyLock<Template> = LazyLock::new(|| Template {
    objects: read("capi-one-dud.yaml"),
    cluster: "linden",
    set: "md-kq7k5",
    worker: "md-kq7k5-fb59q",
});

impl Template {
    /// Copies the objects whose names are wanted, for one cluster and the worker that they are or mention.
    fn copies(&self, is_wanted: impl Fn(&str) -> bool, cluster: usize, worker: usize, minutes: i64) -> Vec<Value> {
        let cluster = format!("c{cluster}");
        let worker = format!("{}-{worker:05}", HEALTHY.set);
        // The last renames the suffix of the MachineSet, which is in a label too.
        let renames = [(self.worker, &*worker), (self.cluster, &cluster), (&self.set[3..], &HEALTHY.set[3..])];
        let originals = self.objects.iter().filter(|object| is_wanted(name(object)));
        originals.map(|object| copy(object, &renames, minutes)).collect()
    }
}

fn workers_each(fleet: Fleet) -> usize {
    if fleet.shape == Shape::ClusterApi { 10 } else { fleet.size }
}

fn clusters(fleet: Fleet) -> usize {
    if fleet.shape == Shape::ClusterApi { fleet.size } else { 1 }
}

fn is_stuck(fleet: Fleet, worker: usize) -> bool {
    worker % if fleet.shape == Shape::ClusterApi { 250 } else { 33 } == 32
}

pub fn objects(fleet: Fleet) -> impl Iterator<Item = Value> {
    (0..clusters(fleet)).flat_map(move |number| {
        let workers = number * workers_each(fleet)..(number + 1) * workers_each(fleet);
        let stuck: Vec<_> = workers.clone().filter(|&worker| is_stuck(fleet, worker)).collect();
        let template = if stuck.is_empty() { &HEALTHY } else { &STUCK };
        let of_workers = format!("{}-", template.set);
        let mentioned = stuck.first().copied().unwrap_or_default();
        let mut shared = template.copies(|name| !name.contains(&of_workers), number, mentioned, MONTH);
        for object in &mut shared {
            if object["kind"] == "MachineDeployment" || object["kind"] == "MachineSet" {
                let all = workers.len();
                let ready = all - stuck.len();
                let status = json!({"replicas": all, "upToDateReplicas": all, "readyReplicas": ready, "availableReplicas": ready});
                *object = object.take().with(json!({"spec": {"replicas": all}, "status": status}));
            }
        }
        add_node_and_event(&mut shared);
        shared.into_iter().chain(workers.flat_map(move |worker| member(fleet, worker).objects))
    })
}

/// An index beyond the fleet's workers gives a further worker of one of its clusters.
pub fn member(fleet: Fleet, index: usize) -> Member {
    let cluster = index / workers_each(fleet) % clusters(fleet);
    let is_stuck = is_stuck(fleet, index);
    let template = if is_stuck { &STUCK } else { &HEALTHY };
    let minutes = fleet.rng(index).i64(0..7000);
    let mut objects = template.copies(|name| name.ends_with(template.worker), cluster, index, minutes);
    objects.sort_by_key(|object| object["kind"] != "Machine");
    add_node_and_event(&mut objects);
    Member { objects, group: format!("c{cluster}-md"), is_stuck }
}

pub fn members(fleet: Fleet) -> usize {
    clusters(fleet) * workers_each(fleet)
}

/// Adds those of the one Machine among `objects`. The saved clusters have neither, so the Node is Karpenter's.
fn add_node_and_event(objects: &mut Vec<Value>) {
    let machine = objects.iter().find(|object| object["kind"] == "Machine").unwrap();
    let event = bulk::event(machine, "Normal", "SuccessfulCreate", "Created the Machine");
    if let Some(node_name) = machine["status"]["nodeRef"]["name"].as_str() {
        let original = karpenter::TEMPLATE.iter().find(|object| name(object).starts_with("kwok-web")).unwrap();
        let mut node = copy(original, &[(name(original), node_name)], 0);
        let created = serde_json::from_value(machine["status"]["lastUpdated"].clone()).unwrap();
        super::map_times(&mut node, &|_| created);
        node["metadata"]["labels"] =
            json!({"kubernetes.io/arch": "amd64", "kubernetes.io/hostname": node_name, "kubernetes.io/os": "linux"});
        node["metadata"]["annotations"] = json!({"cluster.x-k8s.io/cluster-name": machine["spec"]["clusterName"],
            "cluster.x-k8s.io/cluster-namespace": machine["metadata"]["namespace"], "cluster.x-k8s.io/machine": name(machine)});
        objects.push(node.with(json!({"metadata": {"finalizers": null, "ownerReferences": null},
            "spec": {"providerID": machine["spec"]["providerID"]}})));
    }
    objects.push(event);
}
