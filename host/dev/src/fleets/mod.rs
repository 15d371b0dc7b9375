//! Synthetic fleets of any size, generated from a seed, as they are at [`NOW`](crate::fixtures::NOW).
//!
//! They are copies of objects that real controllers wrote, except for Spot's, with the bulk that no adapter reads.
#![allow(clippy::unwrap_used, reason = "only tests and benchmarks use them")]

mod bulk;
mod changes;
mod cluster_api;
mod karpenter;
mod pods;
mod spot;
mod template;
mod write;

use fastrand::Rng;
use serde_json::Value;

pub use changes::Change;
pub use template::map_times;
pub use write::{Format, write_objects, write_recording};

/// Each says what its size counts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    /// Cloudspaces, each with a full pool of seven Nodes and a new pool, which is owed Nodes in half of them.
    Spot,
    /// The same, with all Nodes in one pool.
    SpotOnePool,
    /// The same, with all pools in one region.
    SpotOneRegion,
    /// Clusters, each with one control plane Machine and ten workers. In 4% of them, one worker never joins.
    ClusterApi,
    /// Workers of one deployment, of which 3% never join.
    ClusterApiOnePool,
    /// NodeClaims of one pool, of which 3% have a Node with no network.
    Karpenter,
    /// Pending Pods of twenty Deployments, beside a Karpenter pool. No pool fits the Pods of one Deployment.
    Pods,
}

impl Shape {
    pub const ALL: [Self; 7] = [
        Self::Spot,
        Self::SpotOnePool,
        Self::SpotOneRegion,
        Self::ClusterApi,
        Self::ClusterApiOnePool,
        Self::Karpenter,
        Self::Pods,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Spot => "spot",
            Self::SpotOnePool => "spot-one-pool",
            Self::SpotOneRegion => "spot-one-region",
            Self::ClusterApi => "capi",
            Self::ClusterApiOnePool => "capi-one-pool",
            Self::Karpenter => "karpenter",
            Self::Pods => "pods",
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Fleet {
    pub shape: Shape,
    pub size: usize,
    pub seed: u64,
}

impl Fleet {
    pub fn new(shape: Shape, size: usize) -> Self {
        Self { shape, size, seed: 0 }
    }

    /// A fleet of about `count` objects.
    pub fn with_objects(shape: Shape, count: usize) -> Self {
        let objects_of = |size| Self::new(shape, size).objects().count();
        let each = objects_of(2) - objects_of(1);
        let shared = objects_of(1) - each;
        Self::new(shape, count.saturating_sub(shared).div_ceil(each))
    }

    pub fn objects(self) -> Box<dyn Iterator<Item = Value>> {
        match self.shape {
            Shape::Spot | Shape::SpotOnePool | Shape::SpotOneRegion => Box::new(spot::objects(self)),
            Shape::ClusterApi | Shape::ClusterApiOnePool => Box::new(cluster_api::objects(self)),
            Shape::Karpenter => Box::new(karpenter::objects(self)),
            Shape::Pods => Box::new(pods::objects(self)),
        }
    }

    /// Each part of a fleet has its own generator, so that it can be made without the others.
    fn rng(self, index: usize) -> Rng {
        Rng::with_seed(self.seed.rotate_left(32) ^ index as u64)
    }
}

/// One machine, Node or Pod.
struct Member {
    /// Its own object comes first.
    objects: Vec<Value>,
    /// The name of its pool or workload.
    group: String,
    is_stuck: bool,
}
