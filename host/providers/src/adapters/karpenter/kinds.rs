//! The names and types of Karpenter's objects.

use unwedge_model::{Id, Kind};

use crate::adapter::{ResourceType, View};

pub(super) const PROVIDER: &str = "karpenter";
pub(super) const GROUP: &str = "karpenter.sh";
pub(super) const VERSION: &str = "karpenter.sh/v1";
pub(super) const HASH: &str = "karpenter.sh/nodepool-hash";

pub(super) static CLAIM: ResourceType = ResourceType::new(GROUP, "NodeClaim", "nodeclaims.karpenter.sh");

// These two are watched whether or not a pool names one, since it is an unused class that cannot be deleted.
pub(super) static EC2: ResourceType =
    ResourceType::new("karpenter.k8s.aws", "EC2NodeClass", "ec2nodeclasses.karpenter.k8s.aws").linked();

pub(super) static AKS: ResourceType =
    ResourceType::new("karpenter.azure.com", "AKSNodeClass", "aksnodeclasses.karpenter.azure.com").linked();

pub(super) static POOL: ResourceType = ResourceType::new(GROUP, "NodePool", "nodepools.karpenter.sh");

pub(super) fn pool_id(name: &str, view: &View<'_>) -> Id {
    view.id(PROVIDER, Kind::Pool, "", name)
}
