//! The Nodes of a pool that look alike to a Pod, as one record. A waiting Pod is held against each of these, and so
//! neither costs as much as the cluster is large nor is judged again whenever a Node changes.

use unwedge_model::{Id, Kind, Text};

use super::kinds::{NODE_SHAPE, PROVIDER};
use super::node::Node;
use super::service::is_passing;
use crate::adapter::{Meta, NodeTemplate, Record, Resource, View, members_key};
use crate::key::{IndexKey, index_key};

/// The label whose value differs on every Node.
pub(super) const HOSTNAME: &str = "kubernetes.io/hostname";

/// Like servers differ by a few pages of memory.
const GRAIN: f64 = 16.0 * 1024.0 * 1024.0;

pub(super) struct Shape {
    pub pool: Option<Id>,
    /// False where a machine controller makes the Nodes. It may have pools that have no Node yet.
    pub is_plain: bool,
    pub template: NodeTemplate,
}

pub(super) fn all_shapes(origin: Option<&str>) -> IndexKey {
    index_key(("node shape", origin))
}

pub(super) fn shape_of(meta: &Meta, node: &Node, pool: Option<Id>, is_plain: bool, view: &View<'_>) -> Record {
    let taints: Vec<_> =
        node.taints.iter().filter(|taint| taint.repels() && !is_passing(taint, view)).cloned().collect();
    let rounded = |amount: f64| if amount > GRAIN { (amount / GRAIN).ceil() * GRAIN } else { amount };
    let allocatable: Vec<_> = node.allocatable.iter().map(|(name, amount)| (name.clone(), rounded(*amount))).collect();
    let shared: Vec<&(Text, Text)> = meta.labels.iter().filter(|(key, _)| key != HOSTNAME).collect();
    let sizes: Vec<_> = allocatable.iter().map(|(name, amount)| (name, amount.to_bits())).collect();
    // The same in every run, so that the order of shapes changes no result.
    let digest = std::hash::BuildHasher::hash_one(
        &std::hash::BuildHasherDefault::<std::hash::DefaultHasher>::default(),
        (shared, &taints, sizes, is_plain),
    );
    let meta_of_shape = meta.of_group(&NODE_SHAPE, "", pool.as_deref().unwrap_or_default(), &format!("{digest:x}"));
    let template = NodeTemplate {
        labels: meta.labels.clone(),
        requirements: Vec::new(),
        may_have_label: |_| false,
        taints,
        allocatable,
    };
    Record { meta: meta_of_shape, body: Box::new(Shape { pool, is_plain, template }) }
}

/// The id of a Node of a shape that belongs to no pool, and that should take Pods but does not.
pub(super) fn node_out_of_service(shape: &Meta, view: &View<'_>) -> Option<Id> {
    let mut nodes = view.find::<Node>(members_key(shape));
    let (meta, _) = nodes.find(|(meta, node)| node.resting(meta).is_none() && node.outage(meta, view).is_some())?;
    Some(view.id(PROVIDER, Kind::Node, meta.origin.as_deref().unwrap_or_default(), &meta.name))
}

impl Resource for Shape {
    fn keys(&self, meta: &Meta) -> Vec<IndexKey> {
        vec![all_shapes(meta.origin.as_deref())]
    }
}
