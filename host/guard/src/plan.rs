use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use unwedge_model::{Hint, Outcome, PastAction, Step, Subject, SubjectGraph, Verb};

use crate::proposal::lineage_of;
use crate::{Attribution, Checks, Proposal, Refusal, after};

/// A server's creation times are whole seconds, on a clock of its own.
const CLOCK_SLACK: Duration = Duration::from_mins(1);

/// A proposal, from when it is first made until it is withdrawn or has run. It is stored as JSON, so a new field needs
/// a default.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    /// Its name. Once its target changes, the proposal is another plan.
    pub id: String,
    /// When it was first proposed.
    pub opened: Timestamp,
    /// What is proposed.
    pub proposal: Proposal,
    /// Why it has not started.
    pub refusals: Vec<Refusal>,
    /// A person's consent.
    pub approval: Option<Approval>,
    /// Set once it has started.
    pub run: Option<Run>,
    pub(crate) fingerprint: String,
    /// What the ledger has already been told of it, so that a long wait is written once.
    pub(crate) noted: Vec<String>,
    /// Whether its policy has said it since the host started.
    #[serde(skip)]
    pub(crate) is_heard: bool,
    #[serde(skip)]
    pub(crate) checks: Checks,
    /// How many checks have failed, and until when the last one stands.
    #[serde(skip)]
    pub(crate) setback: (u32, Option<Timestamp>),
}

/// Consent to one plan.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Approval {
    /// Whose.
    #[serde(flatten)]
    pub signature: Attribution,
    /// When it lapses, if the plan has not started by then.
    #[schemars(with = "unwedge_model::DateTime")]
    pub until: Timestamp,
}

/// How far a plan has come.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Run {
    /// When it started.
    pub began: Timestamp,
    /// The step under way, or the last that was.
    pub step: usize,
    /// What went wrong with a step that is tried again or was passed over.
    pub trouble: Option<String>,
    /// Set once it has ended.
    pub end: Option<End>,
    /// When that step began.
    pub(crate) since: Timestamp,
    /// Whether that step has been sent, with no certain answer yet.
    pub(crate) is_sent: bool,
    /// Whether a restart of the host came between that and its answer.
    pub(crate) is_interrupted: bool,
    /// Whether that step could not be sent, so that the plan only waits out a pause before it is called off.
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
    /// When.
    pub at: Timestamp,
    /// How.
    pub outcome: Outcome,
    /// Why.
    pub detail: String,
    /// What a person can do.
    pub next: Vec<Hint>,
    /// True if a stop of the host or a change of its target came before it had any effect, so that it counts toward nothing.
    pub is_void: bool,
}

impl Plan {
    pub(crate) fn open(proposal: Proposal, fingerprint: String, now: Timestamp, serial: u64) -> Self {
        let id = crate::short_hash(&(&fingerprint, now, serial));
        let (refusals, approval, run, noted, checks, setback) = Default::default();
        Self { id, opened: now, proposal, refusals, approval, run, fingerprint, noted, is_heard: true, checks, setback }
    }

    /// Its steps.
    pub fn steps(&self) -> &[Step] {
        self.proposal.procedure.as_ref().map_or(&[], |procedure| &procedure.steps)
    }

    /// Its end, if it has come.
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
            // A pause takes no plan out of a person's hands.
            (None, [Refusal::NeedsApproval] | [Refusal::NeedsApproval, Refusal::Paused { .. }]) => "pending",
            (None, [Refusal::Paused { .. }]) if self.approval.is_some() => "queued",
            (None, all) if all.iter().any(|it| matches!(it, Refusal::Dismissed { .. })) => "dismissed",
            (None, _) => "refused",
        }
    }

    /// True the first time that it is asked about a matter.
    pub(crate) fn note(&mut self, matter: &str) -> bool {
        let is_new = !self.noted.iter().any(|noted| noted == matter);
        self.noted.extend(is_new.then(|| matter.to_owned()));
        is_new
    }

    /// Whether its target was this subject or a predecessor. Those that are alive together share nothing.
    pub(crate) fn was_on(&self, subject: &Subject, graph: &SubjectGraph) -> bool {
        let Some(run) = &self.run else { return false };
        let target = &self.proposal.target.id;
        *target == subject.id
            || (self.proposal.target.kind == subject.kind.name()
                && subject.created.is_none_or(|created| after(created, CLOCK_SLACK) > run.began)
                && self.proposal.lineage == lineage_of(subject)
                && graph.find(target).is_none_or(|index| graph[index].holds.contains(&unwedge_model::Hold::Deleting)))
    }

    pub(crate) fn as_past(&self) -> Option<PastAction> {
        let (run, end) = (self.run.as_ref()?, self.end().filter(|end| !end.is_void)?);
        let verb = Verb::named(&self.proposal.verb)?;
        Some(PastAction { verb, began: run.began, ended: end.at, outcome: end.outcome })
    }
}
