//! What a NodePool offers to a waiting Pod.

use unwedge_model::text;

use super::kinds::{POOL, pool_id};
use super::pool::Pool;
use crate::adapter::{Growth, Meta, NodeTemplate, Offer, Operator, Requirement, Resources, View, amount_of, type_key};

/// The beginnings of the labels that Karpenter or its cloud provider gives a Node by itself. A Pod that asks for any other
/// label gets a Node only from a pool that names it.
const WELL_KNOWN: [&str; 13] = [
    "karpenter.",
    "topology.",
    "kubernetes.io/",
    "beta.kubernetes.io/",
    "failure-domain.beta.kubernetes.io/",
    "node.kubernetes.io/instance-type",
    "node.kubernetes.io/windows-build",
    "eks.amazonaws.com/instance-",
    "eks.amazonaws.com/compute-type",
    "kubernetes.azure.com/sku-",
    "kubernetes.azure.com/mode",
    "kubernetes.azure.com/scalesetpriority",
    "nvidia.com/gpu.present",
];

pub(super) fn offers(view: &View<'_>) -> Vec<Offer> {
    let staying = view.find::<Pool>(type_key(&POOL, "")).filter(|(meta, _)| meta.deleted.is_none());
    staying.map(|(meta, pool)| pool.offer(meta, view)).collect()
}

impl Pool {
    fn offer(&self, meta: &Meta, view: &View<'_>) -> Offer {
        let mut requirements = self.requirements.clone();
        requirements.push(Requirement::equals("karpenter.sh/nodepool", &meta.name));
        let room =
            self.limits.iter().map(|(name, limit)| (name.clone(), limit - amount_of(&self.used, name).unwrap_or(0.0)));
        Offer {
            pool: pool_id(&meta.name, view),
            name: meta.name.to_string(),
            template: Some(NodeTemplate {
                labels: self.node_labels.clone(),
                requirements,
                may_have_label: |key| WELL_KNOWN.iter().any(|start| key.starts_with(start)),
                taints: self.taints.clone(),
                allocatable: self.largest_machine(),
            }),
            growth: if self.replicas.is_some() { Growth::Fixed } else { Growth::Open },
            limits: self.limits.clone(),
            room: room.collect(),
        }
    }

    /// The most CPUs that its requirements allow one machine, if they say. Only the cloud knows its other sizes.
    fn largest_machine(&self) -> Resources {
        let most = |rule: &Requirement| {
            let largest = rule.values.iter().filter_map(|value| value.parse::<f64>().ok()).reduce(f64::max)?;
            match rule.operator {
                Operator::In | Operator::Lte => Some(largest),
                Operator::Lt => Some(largest - 1.0),
                _ => None,
            }
        };
        let of_cpus = self.requirements.iter().filter(|rule| rule.key.ends_with("-cpu"));
        of_cpus.filter_map(most).reduce(f64::min).map(|cpus| (text("cpu"), cpus)).into_iter().collect()
    }
}
