//! The kinds that every cluster has: Nodes, the metadata of Secrets, and Events.

mod event;
mod node;
mod secret;

pub(crate) use event::{CORE as EVENT, faults_of};
pub(crate) use node::{Claim, Members, NODE, Node, nodes_of, unclaimed};
pub(crate) use secret::{SECRET, Secret};

use crate::adapter::{Adapter, Watch};
use crate::hints::{Hint, on};

pub(crate) static ADAPTER: Adapter = Adapter {
    provider: "kubernetes",
    types: &[&NODE, &SECRET, &event::CORE, &event::NEWER],
    watches: &[Watch::of(&NODE, "v1")],
    claim: None,
    act: None,
    hints: |case| vec![Hint::new("read its conditions", on(case.subject, "describe"))],
};
