//! The kinds that every cluster has: Nodes, the metadata of Secrets, Events, and what holds up a drain.

mod drain;
mod event;
mod node;
mod secret;
mod selector;
mod server;

pub(crate) use drain::{BUDGET, DRAINING, POD, drain};
pub(crate) use event::{blockers_of, faults_of, faults_of_family, recent_faults};
pub(crate) use node::{Claim, Members, NODE, Node, nodes_of, unclaimed};
pub(crate) use secret::{SECRET, Secret};
pub(crate) use selector::Selector;
pub(crate) use server::{PROVIDER_ID, Server, UNLINKED};

use crate::adapter::{Adapter, Watch};

/// One watch serves every adapter, and a selector cannot name several kinds. Most warnings are about Pods.
pub(crate) const fn warnings(needs: &'static Watch) -> Watch {
    Watch::part_of(&event::CORE, "v1", None, Some("type=Warning,involvedObject.kind!=Pod"), Some(needs))
}

pub(crate) static ADAPTER: Adapter = Adapter {
    provider: "kubernetes",
    types: &[&NODE, &SECRET, &event::CORE, &event::NEWER, &POD, &BUDGET],
    watches: &[Watch::of(&NODE, "v1")],
    admits: &[],
    claim: None,
    act: None,
    hints: |case| case.look(),
};
