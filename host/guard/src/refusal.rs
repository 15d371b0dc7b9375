use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use unwedge_model::OPT_OUT;

/// Why the guard will not start an action. `reason` in its JSON is a stable name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[serde(tag = "reason", rename_all = "kebab-case")]
pub enum Refusal {
    #[error("the host has no such verb")]
    UnknownVerb,
    #[error("the plugin does not declare this verb")]
    Undeclared,
    #[error("the target is not linked to the subject")]
    Unrelated,
    #[error("the policy's mode is observe")]
    Observe,
    #[error("the verb is not in the policy's `allow`")]
    NotAllowed,
    #[error("the subject comes from a Mapping in the package of {policy}, which lacks `grant: [mappings]`")]
    MappingNotGranted { policy: String },
    #[error("it waits for approval")]
    NeedsApproval,
    #[error("{by} has dismissed it")]
    Dismissed { by: String },
    #[error("it cannot be done: {why}")]
    Impossible { why: String },
    #[error("a fresh instance of the plugin did not propose the same in time")]
    Unconfirmed,

    #[error("the config's ceiling does not allow this mode, or there is none and the policy is a Policy object")]
    CeilingMode,
    #[error("the config's ceiling does not allow this verb")]
    CeilingVerb,
    #[error("the target ({place}) is outside the scope of the config's ceiling")]
    CeilingScope { place: String },

    #[error("{what}")]
    NotObserved { what: String },
    #[error("its start is only assumed, and it has not yet been watched for long enough")]
    TimeAssumed,

    #[error("{name} is paused")]
    TargetPaused { name: String },
    #[error("{name} is being deleted")]
    TargetDeleting { name: String },
    #[error("its control plane is down, so a new machine could not join either")]
    ControlPlaneDown,
    #[error("{name} has the annotation {OPT_OUT}")]
    OptedOut { name: String },
    #[error("its own controller has until {until:.0} to deal with it")]
    OwnTimeout { until: Timestamp },
    #[error("the target is ready, or has a ready member")]
    Serving,
    #[error("the target is part of a control plane")]
    ControlPlane,
    #[error("a health check has the target in hand, has stopped itself, or hands its machines to another controller")]
    HealthCheck,
    #[error("the target is in a rollout that may still be making progress")]
    Rollout { until: Option<Timestamp> },

    #[error("read live, {how}")]
    TargetChanged { how: String },
    #[error("it cannot be checked live: {why}")]
    Unreachable { why: String },

    #[error("the budget `{budget}`, of {limit}, is spent")]
    Budget { budget: String, limit: usize, until: Option<Timestamp> },
    #[error("the target rests after its last plan, until {until:.0}")]
    Cooldown { until: Timestamp },

    #[error("this verb has failed to help here {times} times, so it is left to a person")]
    Futile { times: usize, until: Timestamp },

    #[error("others nearby have the same fault, and plan {plan} goes first")]
    ProbeRunning { plan: String },
    #[error("plan {plan} did not cure the same fault nearby, so the next probe waits until {until:.0}")]
    ProbeFailed { plan: String, until: Timestamp },

    #[error("plan {plan} is under way on it")]
    Busy { plan: String },
    #[error("{by} has paused all actions: {why}")]
    Paused { by: String, why: String },
    #[error("{by} has silenced it until {until:.0}: {why}")]
    Silenced { by: String, why: String, until: Timestamp },
    #[error("{why}")]
    Halted { why: String },
}

impl Refusal {
    /// Its stable name.
    pub fn reason(&self) -> String {
        serde_json::json!(self)["reason"].as_str().unwrap_or_default().into()
    }

    /// The number of its rule in the manual.
    pub fn rule(&self) -> u8 {
        use Refusal::*;
        match self {
            UnknownVerb | Undeclared | Unrelated | Observe | NotAllowed | NeedsApproval | Unconfirmed => 1,
            MappingNotGranted { .. } | Dismissed { .. } | Impossible { .. } => 1,
            CeilingMode | CeilingVerb | CeilingScope { .. } => 2,
            NotObserved { .. } | TimeAssumed => 3,
            TargetPaused { .. } | TargetDeleting { .. } | OptedOut { .. } | OwnTimeout { .. } => 4,
            Serving | HealthCheck | ControlPlane | ControlPlaneDown | Rollout { .. } => 4,
            TargetChanged { .. } | Unreachable { .. } => 5,
            Budget { .. } | Cooldown { .. } => 6,
            Futile { .. } => 7,
            ProbeRunning { .. } | ProbeFailed { .. } => 8,
            Busy { .. } | Paused { .. } | Silenced { .. } | Halted { .. } => 9,
        }
    }

    /// Whether it comes from rule 1 or 2.
    pub(crate) fn is_about_grants(&self) -> bool {
        self.rule() <= 2
    }

    /// Whether it comes from the confirmation or from the live read.
    pub(crate) fn is_failed_check(&self) -> bool {
        matches!(self, Self::Unconfirmed | Self::TargetChanged { .. } | Self::Unreachable { .. })
    }

    /// When it ends by itself, if nothing else changes.
    pub fn until(&self) -> Option<Timestamp> {
        use Refusal::*;
        match *self {
            OwnTimeout { until } | Cooldown { until } | Futile { until, .. } => Some(until),
            ProbeFailed { until, .. } | Silenced { until, .. } => Some(until),
            Rollout { until } | Budget { until, .. } => until,
            _ => None,
        }
    }
}
