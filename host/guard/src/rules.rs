//! What the operator decides about actions.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use unwedge_model::{Match, TenantScope, Verb, Waits};

use crate::routing::Route;

/// How far a policy's proposals may go.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// They are shown.
    #[default]
    Observe,
    /// They wait for a person.
    Approve,
    /// They run.
    Enforce,
}

/// A policy, with what its manifest grants and its plugin declares. It is stored as part of a plan.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PolicyGrants {
    /// The policy's name.
    pub policy: String,
    /// Its plugin's digest.
    pub digest: String,
    /// Its mode, before the ceiling.
    pub mode: Mode,
    /// Its grants, before the ceiling.
    pub allow: Vec<Verb>,
    /// The verbs that its plugin says it may propose.
    pub declared: Vec<String>,
    /// The namespace that a tenant's policy may not write outside of.
    #[serde(default, rename = "fence")]
    pub tenant: Option<TenantScope>,
    /// Whether it is a Policy object, and not a file.
    #[serde(default)]
    pub is_object: bool,
}

/// The most that any manifest gets. What is `None` or empty is left to the manifest.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Ceiling {
    /// The highest mode.
    pub mode: Option<Mode>,
    /// The verbs that may be granted.
    pub allow: Option<Vec<Verb>>,
    /// The subjects that may be changed.
    pub scope: Match,
}

impl Ceiling {
    /// The mode that a policy has under it. Without a ceiling a Policy object only observes, since someone other than
    /// the operator may have created it.
    pub fn cap(&self, author: &PolicyGrants) -> Mode {
        if author.is_object && *self == Self::default() {
            return Mode::Observe;
        }
        self.mode.map_or(author.mode, |most| most.min(author.mode))
    }

    /// Whether a manifest may grant a verb.
    pub fn allows(&self, verb: Verb) -> bool {
        self.allow.as_ref().is_none_or(|allow| allow.contains(&verb))
    }
}

/// How many plans may start within the window.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    Count(u32),
    /// A percentage of the subjects of the target's kind.
    Percent(u32),
}

impl Limit {
    /// A percentage never rounds to zero, or a small cluster could never be repaired.
    pub(crate) fn of(self, subjects: impl FnOnce() -> usize) -> usize {
        match self {
            Self::Count(count) => count as usize,
            Self::Percent(share) => (subjects() * share as usize / 100).max(1),
        }
    }
}

/// How much may be done, and how often.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Budgets {
    /// The sliding time in which starts are counted.
    pub window: Duration,
    /// Starts on one target and its successors.
    pub per_target: u32,
    /// Starts by one policy.
    pub per_policy: u32,
    /// Starts in one cluster.
    pub per_cluster: Limit,
    /// All starts.
    pub overall: Limit,
    /// The pause after a plan on one target, and after a probe that has not helped.
    pub cooldown: Duration,
    /// The most plans for one shared cause that run at once, however many have helped.
    pub together: u32,
    /// How often a verb may fail to help one lineage.
    pub failures: u32,
    /// How long an ended plan is remembered.
    pub memory: Duration,
}

impl Default for Budgets {
    fn default() -> Self {
        Self {
            window: Duration::from_hours(1),
            per_target: 2,
            per_policy: 10,
            per_cluster: Limit::Count(5),
            overall: Limit::Count(20),
            cooldown: Duration::from_mins(30),
            together: 3,
            failures: 2,
            memory: Duration::from_hours(7 * 24),
        }
    }
}

/// All that the guard takes from the config.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rules {
    pub ceiling: Ceiling,
    pub budgets: Budgets,
    /// How long steps are given.
    pub waits: Waits,
    /// The first pause before a check or a step is tried again.
    pub retry: Duration,
    /// How long an approval holds.
    pub approval_lasts: Duration,
    /// A rollout that has moved this recently is still making progress.
    pub rollout_stalls_after: Duration,
    /// How long a notice waits for others of its cause.
    pub group_wait: Duration,
    /// The least time between two notices of one cause.
    pub group_interval: Duration,
    /// How long a source has to be lost before that is a notice.
    pub source_grace: Duration,
    /// The keys of the labels that notices carry.
    pub notice_labels: Vec<String>,
    /// What each sink takes.
    pub routes: Vec<Route>,
    /// Whether each of a daemon's sources can be written to. A replay does not know.
    pub sources: Option<BTreeMap<String, bool>>,
}

impl Default for Rules {
    fn default() -> Self {
        Self {
            ceiling: Ceiling::default(),
            budgets: Budgets::default(),
            waits: Waits::default(),
            retry: Duration::from_secs(30),
            approval_lasts: Duration::from_hours(1),
            rollout_stalls_after: Duration::from_mins(45),
            group_wait: Duration::from_secs(30),
            group_interval: Duration::from_mins(5),
            source_grace: Duration::from_mins(2),
            notice_labels: Vec::new(),
            routes: Vec::new(),
            sources: None,
        }
    }
}

impl Rules {
    /// Whether the steps of a policy's other verbs may include the restart of a controller.
    pub fn may_restart(&self, author: &PolicyGrants) -> bool {
        author.allow.contains(&Verb::Restart)
            && author.declared.iter().any(|verb| verb == Verb::Restart.name())
            && self.ceiling.allows(Verb::Restart)
    }

    /// The pause after so many tries, which doubles up to sixteen times the first.
    pub(crate) fn backoff(&self, tries: u32) -> Duration {
        self.retry.saturating_mul(1 << tries.saturating_sub(1).min(4))
    }
}
