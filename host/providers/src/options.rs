//! What the operator can tell the adapters.

pub use unwedge_model::FILES;
use unwedge_model::ObjectPaths;

use crate::adapter::{PodName, Registry, Settings};
use crate::catalog::Catalogs;
use crate::mapping::Mappings;

/// What a source keeps of its objects, beyond what the adapters read.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Projection {
    /// An excerpt of a mapped kind holds its facts, so a recording replays without its Mapping.
    pub mappings: Mappings,
    pub paths: ObjectPaths,
}

/// What an operator can tell the adapters.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Options {
    /// The Node label that names a Spot pool. Only third parties document it, so it may differ.
    pub spot_pool_label: String,
    /// machine-controller's `-join-cluster-timeout`, which no object shows.
    pub join_timeout: std::time::Duration,
    /// The keys of taints that a Node has only while it starts, beyond the well-known ones. They may hold `*`.
    pub startup_taints: Vec<String>,
    /// A Pod that is to be a subject by itself, apart from its workload.
    pub focus: Option<PodName>,
    /// The kinds that are read beyond those that have an adapter.
    pub mappings: Mappings,
    /// What errors mean, beyond those that the shipped catalogs know.
    pub catalogs: Catalogs,
    /// The paths of objects that policies have declared.
    pub paths: ObjectPaths,
    /// Whether the objects are manifests that were never applied. Every one of them is then a subject.
    pub is_linting: bool,
    /// The adapters.
    pub registry: &'static Registry,
}

impl Options {
    pub(crate) fn settings(&self) -> Settings<'_> {
        Settings {
            spot_pool_label: &self.spot_pool_label,
            join_timeout: self.join_timeout,
            startup_taints: &self.startup_taints,
            focus: self.focus.as_ref(),
            catalogs: &self.catalogs,
            is_linting: self.is_linting,
        }
    }
}
