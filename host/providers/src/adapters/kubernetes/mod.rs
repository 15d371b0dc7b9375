//! The kinds that every cluster has: Nodes, the metadata of Secrets, Events, and what holds up a drain.

mod drain;
mod event;
mod node;
mod secret;
mod selector;
mod server;

pub(crate) use drain::drain;
pub(crate) use event::{blockers_of, faults_of, faults_of_family, recent_faults};
use node::PROVIDER;
pub(crate) use node::{Members, Node, nodes_of, unclaimed};
pub(crate) use secret::{Secret, secret_label_key};
pub(crate) use selector::Selector;
pub(crate) use server::{Server, UNLINKED};

use crate::adapter::{Adapter, BUDGET, EVENT, NODE, POD, Reader, ResourceType, SECRET, Watch};

static NEWER_EVENT: ResourceType = ResourceType::new("events.k8s.io", "Event", "events.events.k8s.io");

/// One watch serves every adapter, and a selector cannot name several kinds. Most warnings are about Pods.
pub(crate) const fn warnings(needs: &'static Watch) -> Watch {
    Watch::part_of(&EVENT, "v1", None, Some("type=Warning,involvedObject.kind!=Pod"), Some(needs))
        .note("of which it reads the warnings that are not about Pods")
}

pub(crate) static ADAPTER: Adapter = Adapter {
    readers: &[
        Reader { of: &NODE, read: node::read },
        Reader { of: &SECRET, read: secret::read },
        Reader { of: &EVENT, read: event::read },
        Reader { of: &NEWER_EVENT, read: event::read },
        Reader { of: &POD, read: drain::read_pod },
        Reader { of: &BUDGET, read: drain::read_budget },
    ],
    watches: &[Watch::of(&NODE, "v1")],
    on_demand: &["poddisruptionbudgets.policy"],
    ..Adapter::new(PROVIDER)
};
