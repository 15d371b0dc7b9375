//! The values that a subject gives.

#[cfg(doc)]
use crate::Subject;
use crate::{Blocker, Counts, KnownError, Moment, Time};

/// What sort of thing a subject is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// A Kubernetes cluster.
    Cluster,
    /// A group of like machines with a desired size.
    Pool,
    /// A server, as its provider sees it.
    Machine,
    /// A server, as Kubernetes sees it.
    Node,
    /// An object that another subject needs or waits for, such as a template, a Secret or a Pod.
    Prerequisite,
    /// The Pods of one Deployment, Job or other owner that have no Node.
    Workload,
    /// A kind that is newer than this SDK.
    Other,
}

impl Kind {
    /// Its name in manifests and output.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cluster => "cluster",
            Self::Pool => "pool",
            Self::Machine => "machine",
            Self::Node => "node",
            Self::Prerequisite => "prerequisite",
            Self::Workload => "workload",
            Self::Other => "other",
        }
    }
}

/// A reason to leave a subject alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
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
    /// A health check has it in hand, has stopped itself, or hands its machines to another controller.
    HealthCheck,
    /// A hold that is newer than this SDK.
    Other,
}

/// The clock of a subject that lacks something it is owed.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Shortfall {
    /// When it began, if that can be told.
    pub since: Option<Moment>,
    /// The last new high-water mark within it.
    pub progressed: Option<Time>,
    /// When the host first saw it. A snapshot has no such time.
    pub watched: Option<Time>,
}

/// A condition in an object's status.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Condition {
    /// Its type, such as `Ready`.
    pub name: String,
    /// True, false or unknown.
    pub status: Option<bool>,
    /// The controller's one-word reason.
    pub reason: String,
    /// The controller's explanation.
    pub message: String,
    /// When it last changed.
    pub since: Option<Time>,
}

/// An error that a provider or controller reported.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fault {
    /// Its meaning across providers, such as `duplicate-name`.
    pub class: String,
    /// The provider's own code.
    pub code: Option<String>,
    /// Its text, with credentials masked.
    pub message: String,
    /// When it first appeared.
    pub at: Option<Time>,
    /// False for one that the host remembers and the provider no longer reports.
    pub current: bool,
    /// The part of its message that matters, on one line and short enough for a headline.
    pub summary: String,
    /// When it was last given, for one that comes from an Event and so may have passed.
    pub repeated: Option<Time>,
    /// What a catalog says about it.
    pub known: Option<KnownError>,
}

impl Fault {
    /// Whether it tells of more than a wait.
    pub fn is_error(&self) -> bool {
        self.class != "pending"
    }

    /// Whether a catalog says that waiting cannot cure it.
    pub fn is_certain(&self) -> bool {
        self.is_error() && self.known.as_ref().is_some_and(|known| !known.transient)
    }
}

/// A predecessor, or a machine of a pool, that was deleted before it ever had a ready node.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Attempt {
    /// When its shortfall began.
    pub began: Time,
    /// When it went away.
    pub ended: Time,
    /// Its first error.
    pub fault: Option<Fault>,
}

/// A subject's own deletion, while it lasts.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Deletion {
    /// When it began, if that can be told.
    pub since: Option<Moment>,
    /// What it waits for.
    pub blockers: Vec<Blocker>,
}

/// A plan that the host has run to its end.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PastAction {
    /// Such as `regenerate`.
    pub verb: String,
    /// When it started.
    pub began: Time,
    /// When it ended.
    pub ended: Time,
    /// How.
    pub outcome: Outcome,
}

/// How a plan ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// What it waited for came.
    Helped,
    /// Its steps ran, and what it waited for did not come.
    DidNotHelp,
    /// A step could not run, or its result could not be seen.
    Failed,
    /// One that is newer than this SDK.
    Other,
}

/// Sums over a group of subjects.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Totals {
    /// How many there are.
    pub subjects: u32,
    /// How many of them have a shortfall.
    pub short: u32,
    /// Members owed to those whose counts are known.
    pub owed: u64,
    /// Members ready among those.
    pub ready: u64,
    /// When the newest ready member joined.
    pub last_joined: Option<Time>,
    /// The oldest running clock among the short ones.
    pub stalled_since: Option<Time>,
}

impl Counts {
    /// What was granted, up to what is desired.
    pub fn owed(&self) -> Option<u32> {
        self.desired.map(|desired| self.granted.map_or(desired, |granted| granted.min(desired)))
    }
}

/// Which children [`Subject::first_children`] gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ChildState {
    /// All of them.
    Any,
    /// Those that have a shortfall.
    Short,
    /// Those that have a shortfall, and are neither paused nor held for deletion.
    Lacking,
    /// Those that are being deleted.
    Deleting,
    /// Those that are not known to have had a ready node.
    Unserved,
}

/// How a provider's pools in one region are doing.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Delivery {
    /// The name of the region.
    pub region: String,
    /// When the newest ready member joined.
    pub last_joined: Time,
    /// The oldest running clock among the pools that are short.
    pub stalled_since: Option<Time>,
}
