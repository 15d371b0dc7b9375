use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use unwedge_model::{Goal, Hint, Hold, LiveObject, Op, Outcome, PastAction, Step, Subject, SubjectGraph, Verb};

use crate::controls::Attribution;
use crate::hash::short_hash;
use crate::proposal::{Proposal, lineage_of};
use crate::refusal::Refusal;
use crate::routing::Audience;
use crate::time::after;

/// The topic under which a plan's request for approval is reported. It is stored.
pub(crate) const APPROVAL: &str = "approval";

/// A server's creation times are whole seconds, on a clock of its own.
const CLOCK_SLACK: Duration = Duration::from_mins(1);

/// A proposal, from when it is first made until it is withdrawn or has run. It is stored as JSON, so a new field needs
/// a default.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    /// Once its target changes, the proposal is another plan with another id.
    pub id: String,
    /// When it was first proposed.
    pub opened: Timestamp,
    pub proposal: Proposal,
    /// Why it has not started.
    pub refusals: Vec<Refusal>,
    pub approval: Option<Approval>,
    /// Set once it has started.
    pub run: Option<Run>,
    /// The sinks whose `match` takes its subject.
    #[serde(default)]
    pub(crate) audience: Audience,
    /// The labels of its subject that notices carry.
    #[serde(default)]
    pub(crate) labels: BTreeMap<String, String>,
    pub(crate) fingerprint: String,
    /// The topics that the ledger or a person has been told of, so that a long wait is reported once.
    #[serde(rename = "noted")]
    pub(crate) reported: Vec<String>,
    /// Whether its policy has proposed it since the host started. Until then it is not decided.
    #[serde(skip)]
    pub(crate) is_current: bool,
    #[serde(skip)]
    pub(crate) checks: Checks,
    #[serde(skip)]
    pub(crate) failed_checks: u32,
    /// When the check that failed last may be run again.
    #[serde(skip)]
    pub(crate) recheck_at: Option<Timestamp>,
}

/// The checks that cost too much to run for every proposal. `None` means that one has not been run.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Checks {
    /// Whether a fresh instance proposes the same.
    pub confirmed: Option<bool>,
    /// Each checked object as its server has it, or why the server could not be read.
    pub live: Option<Result<Vec<Option<LiveObject>>, String>>,
}

/// Consent to one plan.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Approval {
    #[serde(flatten)]
    pub attribution: Attribution,
    /// When it lapses, if the plan has not started by then.
    #[schemars(with = "unwedge_model::DateTime")]
    pub until: Timestamp,
}

/// How far a plan has come.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub began: Timestamp,
    /// The step under way, or the last that was.
    pub step: usize,
    /// What went wrong with a step that is tried again or was passed over.
    pub trouble: Option<String>,
    /// Set once it has ended.
    pub end: Option<End>,
    /// The steps that have failed, and how many are over that have not.
    #[serde(default)]
    pub failed_steps: Vec<usize>,
    #[serde(default)]
    pub done_steps: usize,
    /// When that step began.
    pub(crate) since: Timestamp,
    /// Whether that step has been sent, with no certain answer yet.
    pub(crate) is_sent: bool,
    /// Whether a restart of the host came between that and its answer.
    pub(crate) is_interrupted: bool,
    /// Whether that step could not be sent, so that the plan only waits out a pause before it is cancelled.
    #[serde(default)]
    pub(crate) is_abandoned: bool,
    pub(crate) tries: u32,
    /// When to send it. `None` while an answer is awaited.
    pub(crate) due: Option<Timestamp>,
    pub(crate) has_written: bool,
    /// Whether the subject that would show its result has gone.
    pub(crate) is_orphaned: bool,
}

/// The end of a plan.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct End {
    pub at: Timestamp,
    pub outcome: Outcome,
    pub detail: String,
    /// What a person can do.
    pub next: Vec<Hint>,
    /// Whether the plan was cancelled before it had any effect, as by a stop of the host or a change of its target.
    pub is_void: bool,
}

impl Plan {
    pub(crate) fn open(proposal: Proposal, fingerprint: String, now: Timestamp, serial: u64) -> Self {
        Self {
            id: short_hash(&(&fingerprint, now, serial)),
            opened: now,
            proposal,
            refusals: Vec::new(),
            approval: None,
            run: None,
            labels: BTreeMap::new(),
            audience: Audience::default(),
            fingerprint,
            reported: Vec::new(),
            is_current: true,
            checks: Checks::default(),
            failed_checks: 0,
            recheck_at: None,
        }
    }

    pub fn steps(&self) -> &[Step] {
        self.proposal.procedure.as_ref().map_or(&[], |procedure| &procedure.steps)
    }

    pub fn end(&self) -> Option<&End> {
        self.run.as_ref()?.end.as_ref()
    }

    /// Whether it has started and not ended.
    pub fn is_running(&self) -> bool {
        self.run.as_ref().is_some_and(|run| run.end.is_none())
    }

    /// Every word that [`Plan::state`] gives.
    pub const STATES: [&str; 9] =
        ["pending", "running", "failed", "did-not-help", "helped", "queued", "refused", "dismissed", "suggested"];

    /// Where it stands, in a word.
    pub fn state(&self) -> &'static str {
        match (&self.run, &self.refusals[..]) {
            (Some(run), _) => run.end.as_ref().map_or("running", |end| end.outcome.name()),
            (None, []) if self.proposal.change.is_some() => "suggested",
            (None, []) => "queued",
            // A person can still approve or dismiss a plan during a pause.
            (None, [Refusal::NeedsApproval] | [Refusal::NeedsApproval, Refusal::Paused { .. }]) => "pending",
            (None, [Refusal::Paused { .. }]) if self.approval.is_some() => "queued",
            (None, all) if all.iter().any(|refusal| matches!(refusal, Refusal::Dismissed { .. })) => "dismissed",
            (None, _) => "refused",
        }
    }

    /// Whether it counts toward the limits of rules 6 to 8.
    pub(crate) fn counts(&self) -> bool {
        self.end().is_none_or(|end| !end.is_void)
    }

    /// Whether rules 1 and 2 allow it, but for an approval.
    pub(crate) fn is_granted(&self) -> bool {
        self.refusals.iter().all(|refusal| !refusal.is_about_grants() || *refusal == Refusal::NeedsApproval)
    }

    /// The goal of its last step, which tells whether it has helped.
    pub(crate) fn final_goal(&self) -> Option<&Goal> {
        let Op::Wait { goal, .. } = &self.steps().last()?.op else { return None };
        Some(goal)
    }

    pub(crate) fn has_reported(&self, topic: &str) -> bool {
        self.reported.iter().any(|reported| reported == topic)
    }

    /// Returns whether the topic is new, and so has to be reported now.
    pub(crate) fn mark_reported(&mut self, topic: &str) -> bool {
        let is_new = !self.has_reported(topic);
        if is_new {
            self.reported.push(topic.to_owned());
        }
        is_new
    }

    pub(crate) fn clear_reported(&mut self, topic: &str) {
        self.reported.retain(|reported| reported != topic);
    }

    /// Whether its target was this subject or a predecessor. A subject that existed beside it is neither.
    pub(crate) fn was_on(&self, subject: &Subject, graph: &SubjectGraph) -> bool {
        let Some(run) = &self.run else { return false };
        let target = &self.proposal.target.id;
        *target == subject.id
            || (self.proposal.target.kind == subject.kind.name()
                && subject.created.is_none_or(|created| after(created, CLOCK_SLACK) > run.began)
                && self.proposal.lineage == lineage_of(subject)
                && graph.find(target).is_none_or(|index| graph[index].holds.contains(&Hold::Deleting)))
    }

    pub(crate) fn as_past(&self) -> Option<PastAction> {
        let run = self.run.as_ref()?;
        let end = run.end.as_ref().filter(|end| !end.is_void)?;
        let verb = Verb::named(&self.proposal.verb)?;
        Some(PastAction { verb, began: run.began, ended: end.at, outcome: end.outcome })
    }
}
