//! Pools that exist only as a label on their Nodes, as those of the managed services do.

use jiff::Timestamp;
use unwedge_model::{Counts, Id, Kind, Moment, Pairs, Shortfall, Subject, lookup};

use super::kinds::{LABELLED_POOL, PROVIDER};
use super::node::Node;
use crate::adapter::{Meta, Record, Resource, Summary, View, members_key};
use crate::key::IndexKey;

/// The labels that name a Node's pool, the most telling first.
const POOL_LABELS: [&str; 20] = [
    "eks.amazonaws.com/nodegroup",
    "alpha.eksctl.io/nodegroup-name",
    "cloud.google.com/gke-nodepool",
    "karpenter.sh/nodepool",
    "kubernetes.azure.com/agentpool",
    "agentpool",
    "doks.digitalocean.com/node-pool",
    "lke.linode.com/pool-id",
    "k8s.scaleway.com/pool-name",
    "kubernetes.civo.com/civo-node-pool",
    "ibm-cloud.kubernetes.io/worker-pool-name",
    "alibabacloud.com/nodepool-id",
    "node.alibabacloud.com/nodepool-id",
    "worker.gardener.cloud/pool",
    "kops.k8s.io/instancegroup",
    "magnum.openstack.org/nodegroup",
    "hcloud/node-group",
    "hypershift.openshift.io/nodePool",
    "vke.vultr.com/node-pool",
    "nodepool",
];

/// The attribute that holds the label of a pool's Nodes, as `KEY=VALUE`.
pub(crate) const NODE_LABEL: &str = "node-label";

/// The key and the value of the label that names a Node's pool.
pub(crate) fn pool_label(labels: &Pairs) -> Option<(&'static str, &str)> {
    POOL_LABELS.iter().find_map(|key| Some((*key, lookup(labels, key).filter(|value| !value.is_empty())?)))
}

struct LabelledPool;

pub(super) fn labelled_pool(meta: &Meta, node: &Node) -> Option<Record> {
    let name = pool_label(&meta.labels).map(|(_, name)| name).or(node.annotated_pool.as_deref())?;
    meta.of_group(&LABELLED_POOL, "", name, "").with(LabelledPool)
}

pub(super) fn labelled_pool_id(pool: &Meta, view: &View<'_>) -> Id {
    view.id(PROVIDER, Kind::Pool, pool.origin.as_deref().unwrap_or_default(), &pool.name)
}

/// A count of the Nodes of a pool that are meant to take Pods.
#[derive(Clone, Default)]
pub(crate) struct InService {
    /// With those that somebody has taken out of service.
    pub seen: u32,
    pub nodes: u32,
    pub ready: u32,
    pub out_since: Option<Moment>,
    last_joined: Option<Timestamp>,
    has_served: bool,
    region: Option<String>,
    label: Option<String>,
}

impl Summary for InService {
    fn add(&mut self, later: &Self) {
        self.seen += later.seen;
        self.nodes += later.nodes;
        self.ready += later.ready;
        self.out_since = self.out_since.into_iter().chain(later.out_since).min_by_key(|since| since.at);
        self.last_joined = self.last_joined.max(later.last_joined);
        self.has_served |= later.has_served;
        if self.label.is_none() && later.seen > 0 {
            (self.label, self.region) = (later.label.clone(), later.region.clone());
        }
    }
}

impl InService {
    /// Of the Nodes with a key.
    pub fn of(nodes: IndexKey, view: &View<'_>) -> Self {
        view.fold(nodes, |meta, node: &Node, view| {
            let seen = Self {
                seen: 1,
                label: pool_label(&meta.labels).map(|(key, value)| format!("{key}={value}")),
                region: lookup(&meta.labels, "topology.kubernetes.io/region").map(str::to_lowercase),
                ..Self::default()
            };
            match node.outage(meta, view) {
                _ if node.resting(meta).is_some() => seen,
                Some(outage) => Self { nodes: 1, out_since: outage.since, has_served: outage.has_served, ..seen },
                None => Self { nodes: 1, ready: 1, has_served: true, last_joined: meta.created, ..seen },
            }
        })
    }

    /// Gives a pool what its Nodes tell of it, apart from its counts.
    pub fn describe(&self, pool: &mut Subject) {
        pool.has_served |= self.has_served;
        pool.last_joined = self.last_joined;
        pool.region = self.region.as_deref().map(Into::into);
        pool.note(NODE_LABEL, self.label.as_ref());
    }
}

impl Resource for LabelledPool {
    /// No object says how many Nodes it should have, so it is owed those that have registered.
    fn subjects(&self, meta: &Meta, view: &View<'_>) -> Vec<Subject> {
        let service = InService::of(members_key(meta), view);
        let all = Some(service.nodes);
        let mut pool = Subject {
            uid: None,
            counts: Counts { desired: all, granted: all, launched: all, registered: all, ready: Some(service.ready) },
            shortfall: (service.ready < service.nodes).then(|| Shortfall::since(service.out_since)),
            ..meta.subject(labelled_pool_id(meta, view), PROVIDER, Kind::Pool)
        };
        service.describe(&mut pool);
        vec![pool]
    }
}
