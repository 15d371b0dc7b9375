//! The kinds that every cluster has: Nodes, the metadata of Secrets, and Events.

mod event;
mod node;
mod secret;

pub(crate) use event::faults_of;
pub(crate) use node::{Claim, Members, NODE, Node, UNCLAIMED, nodes_of};
pub(crate) use secret::{SECRET, Secret};

use crate::adapter::Adapter;
use crate::steps::{Step, on};

pub(crate) static ADAPTER: Adapter = Adapter {
    provider: "kubernetes",
    types: &[&NODE, &SECRET, &event::CORE, &event::NEWER],
    claim: None,
    steps: |case| vec![Step::new("read its conditions", on(case.subject, "describe"))],
};
