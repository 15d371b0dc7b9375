//! Reads what the scheduler and the autoscalers say about a Pod.

use unwedge_model::{Condition, Fault};

use crate::adapter::{Meta, View, fault};
use crate::adapters::kubernetes::event::faults_of;

/// The scheduler's count of Nodes by reason. What follows it is about preemption, and repeats the same form.
pub(super) fn scheduler_fault(scheduled: &Condition) -> Fault {
    let message = &*scheduled.message;
    let end = message.find(". ").unwrap_or(message.len());
    fault(&scheduled.reason, message[..end].trim_end_matches('.'), scheduled.since)
}

/// An autoscaler's latest word on a Pod.
pub(super) enum Verdict {
    /// It has asked these groups for Nodes. GKE may add why that failed.
    ScalingUp { groups: Vec<String>, failure: Option<Fault> },
    /// Karpenter has made this NodeClaim for it.
    Nominated { claim: String },
    /// cluster-autoscaler has no group for it.
    NoScaleUp(Fault),
    /// Karpenter has no pool for it. It gives one clause for each pool that it tried.
    Refused(Fault),
}

impl Verdict {
    pub fn of(pod: &Meta, view: &View<'_>) -> Option<Self> {
        let mut events = faults_of(pod, view);
        events.sort_by_key(|event| event.repeated);
        let with_reason = |reason| events.iter().rfind(|event| event.code.as_deref() == Some(reason));
        let latest = events.last()?;
        let groups = || with_reason("TriggeredScaleUp").map(|event| groups_in(&event.message)).unwrap_or_default();
        let failure = with_reason("FailedScaleUp").cloned();
        Some(match latest.code.as_deref()? {
            "Nominated" => {
                let claim = latest.message.split_once("nodeclaim/").unwrap_or_default().1;
                Self::Nominated { claim: claim.split([',', ' ']).next().unwrap_or_default().into() }
            }
            "FailedScheduling" => Self::Refused(latest.clone()),
            // A backoff follows each failure, and says less.
            "NotTriggerScaleUp" if failure.is_none() || !latest.message.contains("backoff") => {
                Self::NoScaleUp(latest.clone())
            }
            _ => Self::ScalingUp { groups: groups(), failure },
        })
    }
}

/// The names in `[{a 3->5 (max: 6)} {b 0->1 (max: 2)}]`.
fn groups_in(message: &str) -> Vec<String> {
    message.split('{').skip(1).filter_map(|group| group.split(' ').next()).map(Into::into).collect()
}

/// Karpenter's clause about the pool that a Pod's labels and tolerations fit. Newer releases name a pool only in some
/// clauses, so those that are plainly about another pool are passed over.
pub(super) fn clause_about<'a>(refusal: &'a Fault, pool: Option<&str>) -> Option<&'a str> {
    let clauses = || refusal.message.trim_start_matches("Failed to schedule pod, ").split("; ");
    let names = |clause: &str, pool: &str| {
        [format!("nodepool In [{pool}]"), format!("NodePool={pool})"), format!("\"{pool}\"")]
            .iter()
            .any(|name| clause.contains(name))
    };
    let is_about_another = |clause: &&str| {
        ["incompatible requirements, key", "did not tolerate", "for nodepool", "nodepool In [", "with nodepool"]
            .iter()
            .any(|words| clause.contains(words))
    };
    let own = pool.and_then(|pool| clauses().find(|clause| names(clause, pool)));
    let telling = || clauses().find(|clause| clause.contains("no instance type")).or(clauses().next());
    own.or_else(|| clauses().find(|clause| !is_about_another(clause))).or_else(|| telling().filter(|_| pool.is_none()))
}

/// Why no instance type will do, without the long lists that stand around it in a clause.
pub(super) fn no_instance_type(clause: &str) -> Option<&str> {
    let words = &clause[clause.rfind("no instance type")?..];
    Some(words.split(", requirements=").next().unwrap_or(words).trim_end_matches(')'))
}
