//! The kinds that every cluster has: Nodes, the metadata of Secrets, and Events.

mod event;
mod node;
mod secret;
mod server;

pub(crate) use event::{blockers_of, faults_of, faults_of_family};
pub(crate) use node::{Claim, Members, NODE, Node, nodes_of, unclaimed};
pub(crate) use secret::{SECRET, Secret};
pub(crate) use server::{Server, UNLINKED};

use crate::adapter::{Adapter, Watch};
use crate::hints::{Hint, on};

/// One watch serves every adapter, and a selector cannot name several kinds. Most warnings are about Pods.
pub(crate) const WARNINGS: Watch =
    Watch { selector: Some("type=Warning,involvedObject.kind!=Pod"), ..Watch::of(&event::CORE, "v1") };

pub(crate) static ADAPTER: Adapter = Adapter {
    provider: "kubernetes",
    types: &[&NODE, &SECRET, &event::CORE, &event::NEWER],
    watches: &[Watch::of(&NODE, "v1")],
    admits: &[],
    claim: None,
    act: None,
    hints: |case| vec![Hint::new("read its conditions", on(case.subject, "describe"))],
};
