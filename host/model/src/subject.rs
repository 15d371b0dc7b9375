use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use thin_vec::ThinVec;

use crate::{Attempt, Deletion, Fault, Id, KeptObject, PastAction, Shared, Shortfall, Spec, Text, Verb};

/// Keys with values, cheap to share between an object and its subject.
pub type Pairs = Arc<[(Text, Text)]>;

/// An object's conditions, cheap to share in the same way.
pub type Conditions = Arc<[Condition]>;

/// The value of `key` among `pairs`.
pub fn lookup<'a, T: AsRef<str>>(pairs: &'a [(T, T)], key: &str) -> Option<&'a str> {
    pairs.iter().find(|(name, _)| name.as_ref() == key).map(|(_, value)| value.as_ref())
}

/// What sort of thing a subject is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Cluster,
    /// A group of like machines with a desired size.
    #[default]
    Pool,
    /// A server, as its provider sees it.
    Machine,
    /// A server, as Kubernetes sees it.
    Node,
    /// An object that another subject needs or waits for, such as a template, a Secret or a Pod.
    Prerequisite,
    /// The Pods of one Deployment, Job or other owner that have no Node.
    Workload,
}

impl Kind {
    /// Every kind, from the outermost in.
    pub const ALL: [Self; 6] =
        [Self::Cluster, Self::Pool, Self::Machine, Self::Node, Self::Prerequisite, Self::Workload];

    /// The name in manifests, output and the plugin contract.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cluster => "cluster",
            Self::Pool => "pool",
            Self::Machine => "machine",
            Self::Node => "node",
            Self::Prerequisite => "prerequisite",
            Self::Workload => "workload",
        }
    }
}

/// One normalized thing that policies judge.
///
/// A fleet has a hundred thousand, so its text is shared, and a list that is mostly empty takes one word.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Subject {
    pub id: Id,
    /// The UID of its object.
    pub uid: Option<Text>,
    /// The generation of its object, where an action could change that.
    pub generation: Option<u32>,
    /// The adapter that made it.
    pub provider: Text,
    pub kind: Kind,
    /// The object's own name.
    pub name: Text,
    pub namespace: Option<Text>,
    /// The name of the cluster that it is, or is part of.
    pub cluster: Option<Text>,
    /// The provider's region.
    pub region: Option<Text>,
    /// The resource by which `kubectl` knows its object, if it does.
    pub resource: Option<Text>,
    /// How `kubectl` reaches the cluster that has its object. `None` if that came from a file or a vendor's API.
    pub context: Option<Arc<KubeContext>>,
    /// The kind of its object, such as `AWSMachine`.
    pub object_kind: Option<Text>,
    /// Its own object, as far as policies have declared paths. `None` if it stands for no one object.
    pub object: Option<Arc<KeptObject>>,
    /// Those of its object, and those of its source.
    pub labels: Pairs,
    /// Open facts that have no place of their own.
    pub attributes: ThinVec<(String, String)>,
    pub conditions: Conditions,
    /// The vendor's phase: a claim, not evidence.
    pub phase: Option<Text>,
    /// Members at each stage.
    pub counts: Counts,
    /// What it asks for.
    pub spec: Shared<Spec>,
    /// Errors, oldest first.
    pub faults: ThinVec<Fault>,
    /// Reasons to leave it alone, its parents' included.
    pub holds: ThinVec<Hold>,
    /// Facts that could not be observed.
    pub gaps: ThinVec<Gap>,
    /// False for a prerequisite that a listing shows to be missing; `None` where nothing was listed.
    pub exists: Option<bool>,
    /// When its object was created.
    pub created: Option<Timestamp>,
    /// Whether it is known to have had a ready node at some time.
    pub has_served: bool,
    /// When its newest ready member joined.
    pub last_joined: Option<Timestamp>,
    /// Set while it lacks something that it is owed.
    pub shortfall: Option<Shortfall>,
    /// What it shares with its predecessors and successors, where that is not its id.
    pub lineage: Option<Id>,
    /// The failed attempts of its lineage and of its machines since the last success, oldest first.
    pub attempts: ThinVec<Attempt>,
    /// When its controller last gave up an attempt that leaves no object behind, such as a scale-up.
    pub failed_at: Option<Timestamp>,
    /// Whether a listing that its facts come from is lost, so that all this is only what was last seen.
    pub stale: bool,
    /// The kind of that listing, where the subject's own object is not stale itself.
    pub stale_through: Option<&'static str>,
    /// The kind of a listing that its facts come from and that is stale or partial.
    pub doubt: Option<&'static str>,
    /// The policy whose package maps it, while that policy has no grant for its Mappings. No other may act on it.
    pub added_by: Option<Text>,
    /// The changes that its adapter can make to it.
    pub verbs: &'static [Verb],
    /// The plans that have ended on its lineage, oldest first.
    pub past_actions: ThinVec<PastAction>,
    /// Whether its own annotation forbids changes to it and to what belongs to it.
    pub opted_out: bool,
    /// Whether its own labels make it part of a control plane.
    pub control_plane: bool,
    /// When another controller's own timeout for it ends.
    pub left_until: Option<Timestamp>,
    /// When a timeout ends by which its owner states how long it may take.
    pub expected_by: Option<Timestamp>,
    /// Set while its own object is being deleted.
    pub deletion: Option<Box<Deletion>>,
    /// What it belongs to.
    pub parent: Option<Id>,
    /// Other subjects that bear on it.
    pub links: ThinVec<Link>,
}

impl Subject {
    /// The value of an attribute.
    pub fn attribute(&self, key: &str) -> Option<&str> {
        lookup(&self.attributes, key)
    }

    /// How an operator would call it: a prerequisite or a workload by the kind of its object, as in `AWSMachine web-1`.
    pub fn title(&self) -> String {
        let kind = self.object_kind.as_deref().filter(|_| matches!(self.kind, Kind::Prerequisite | Kind::Workload));
        format!("{} {}", kind.unwrap_or(self.kind.name()), self.name)
    }

    /// Links it to another subject.
    pub fn link(&mut self, relation: &'static str, to: &Id) {
        self.links.push(Link { relation: relation.into(), to: to.clone() });
    }

    /// Sets an attribute whose value is known.
    pub fn note(&mut self, key: &str, value: Option<impl ToString>) {
        if let Some(value) = value {
            self.attributes.push((key.to_owned(), value.to_string()));
        }
    }
}

/// What a printed command says to reach one cluster. With neither part, the reader has to supply the context.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct KubeContext {
    pub kubeconfig: Option<String>,
    pub name: Option<String>,
}

/// How many members have reached each stage. `None` is unknown, which is never zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Counts {
    /// Asked for.
    pub desired: Option<u32>,
    /// Promised by the provider. Equal to `desired` where there is no auction or cap.
    pub granted: Option<u32>,
    /// A server exists.
    pub launched: Option<u32>,
    /// A Node exists.
    pub registered: Option<u32>,
    /// The Node is ready.
    pub ready: Option<u32>,
}

impl Counts {
    /// What was granted, up to what is desired.
    pub fn owed(&self) -> Option<u32> {
        self.desired.map(|desired| self.granted.map_or(desired, |granted| granted.min(desired)))
    }

    /// Whether fewer members are known to be ready than are owed.
    pub fn is_short(&self) -> bool {
        matches!((self.ready, self.owed()), (Some(ready), Some(owed)) if ready < owed)
    }
}

/// A condition in an object's status.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Condition {
    /// Its type, such as `Ready`.
    pub name: Text,
    /// True, false or unknown.
    pub status: Option<bool>,
    /// The controller's one-word reason.
    pub reason: Text,
    /// The controller's explanation.
    pub message: Text,
    /// When it last changed.
    pub since: Option<Timestamp>,
    /// Whether its controller rates it as an error or as mere information, if it says either.
    #[serde(skip)]
    pub is_error: Option<bool>,
}

/// A reason to leave a subject alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hold {
    /// Someone has paused its controller.
    Paused,
    /// Its machines are being replaced.
    Rollout,
    /// It is being deleted.
    Deleting,
    /// It is a worker, and cannot join while its control plane is down.
    ControlPlaneDown,
    /// It may make no machine until its control plane has been upgraded.
    ControlPlaneUpgrading,
    /// Its pool is paused, which stops rollouts but not the machines that exist.
    PoolPaused,
    /// A health check has it in hand: the check has marked it, has stopped itself, or hands machines to another controller.
    HealthCheck,
}

impl Hold {
    /// The name in the plugin contract.
    pub fn name(self) -> &'static str {
        match self {
            Self::Paused => "paused",
            Self::Rollout => "rollout",
            Self::Deleting => "deleting",
            Self::ControlPlaneDown => "control-plane-down",
            Self::ControlPlaneUpgrading => "control-plane-upgrading",
            Self::PoolPaused => "pool-paused",
            Self::HealthCheck => "health-check",
        }
    }
}

/// A fact that could not be observed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gap {
    /// Which one, such as `ready`.
    pub fact: &'static str,
    /// Why not, and how to supply it.
    pub message: String,
    /// A command that prints what is missing.
    pub command: Option<String>,
}

/// A relation to a subject that is neither parent nor child.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Link {
    /// What the other is to this one, such as `waiting`.
    pub relation: std::borrow::Cow<'static, str>,
    pub to: Id,
}

impl Link {
    /// The other has to be there and working before this one can be.
    pub const NEEDS: &str = "needs";
    /// The other holds up this one's deletion.
    pub const BLOCKED_BY: &str = "blocked-by";
    /// The other is a health check that selects this machine, or this pool's machines.
    pub const CHECKED_BY: &str = "checked-by";
}

impl Gap {
    /// The fact of a machine that counts as ready on its controller's word, since no Node was there to look at.
    pub const NODE: &str = "node";
}
