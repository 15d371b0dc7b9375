//! The names and types of Spot's objects.

use crate::adapter::ResourceType;
use crate::key::{IndexKey, index_key};

pub(super) const PROVIDER: &str = "rackspace-spot";
pub(super) const GROUP: &str = "ngpc.rxt.io";
pub(super) const VERSION: &str = "ngpc.rxt.io/v1";

pub(super) static CLOUDSPACE: ResourceType = ResourceType::new(GROUP, "CloudSpace", "cloudspaces.ngpc.rxt.io");

pub(super) static SERVER_CLASS: ResourceType = ResourceType::new(GROUP, "ServerClass", "serverclasses.ngpc.rxt.io");

pub(super) static SPOT: ResourceType =
    ResourceType::new(GROUP, "SpotNodePool", "spotnodepools.ngpc.rxt.io").changeable();

pub(super) static ON_DEMAND: ResourceType =
    ResourceType::new(GROUP, "OnDemandNodePool", "ondemandnodepools.ngpc.rxt.io").changeable();

/// The key of the Nodes of one cloudspace.
pub(super) fn nodes_in(namespace: &str, cloudspace: &str) -> IndexKey {
    index_key(("node in cloudspace", namespace, cloudspace))
}
