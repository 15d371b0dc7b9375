//! What a policy asks for, from the engine's input to the record that a plan keeps.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use unwedge_model::{
    Action, Change, Finding, Hint, Id, Impossible, Kind, Procedure, Subject, SubjectGraph, SubjectIndex, SubjectRef,
    TenantScope, Verb, Verdict, source_of,
};

use crate::hash::short_hash;
use crate::rules::PolicyGrants;

/// How many of a finding's actions are looked at. No policy needs more, and each costs a decision.
pub const MAX_ACTIONS: usize = 16;

/// A finding, with what the engine and the adapters know about it.
pub struct PolicyResult<'a> {
    pub author: &'a PolicyGrants,
    pub finding: &'a Finding,
    /// Of the finding's first [`MAX_ACTIONS`] actions, those whose target exists.
    pub actions: Vec<ProposedAction<'a>>,
    /// What a notice tells a person to do next. It is read only if the finding proposes `notify`.
    pub hints: Vec<Hint>,
    /// Whether the policy asked for all subjects of a kind while some could not be listed.
    pub queried_in_part: bool,
}

/// One action of a finding, with the steps that the target's adapter gives for it.
pub struct ProposedAction<'a> {
    pub action: &'a Action,
    pub target: SubjectIndex,
    /// The steps, or why there can be none. It is ignored for a verb that changes nothing.
    pub procedure: Result<Procedure, Impossible>,
    /// Whether the policy stops proposing it when it is shown no assumed time.
    pub is_unproven: bool,
}

/// One action of one finding, with all that is needed to decide it and to run it. It is stored as part of a plan.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Proposal {
    pub author: PolicyGrants,
    /// What the finding is about.
    pub subject: SubjectRef,
    pub verdict: Verdict,
    pub code: String,
    pub message: String,
    pub evidence: Vec<(String, String)>,
    pub since: Option<Timestamp>,
    /// The verb as the plugin wrote it, which may be one that the host does not have.
    pub verb: String,
    /// What the verb is applied to.
    pub target: SubjectRef,
    /// The edit of a `suggest`.
    pub change: Option<Change>,
    /// The steps, or why there can be none. A verb that changes nothing has no steps.
    pub procedure: Result<Procedure, Impossible>,
    pub(crate) generation: Option<u32>,
    pub(crate) lineage: Id,
    /// The target or, if that is a prerequisite, its owner.
    pub(crate) owner: Id,
    pub(crate) is_unproven: bool,
    pub(crate) queried_in_part: bool,
}

/// What a subject shares with its successors. A machine has a new name each time, so its pool stands for it.
pub fn lineage_of(subject: &Subject) -> Id {
    match &subject.parent {
        Some(pool) if subject.kind == Kind::Machine => format!("{pool}/*").into(),
        _ => subject.lineage.as_ref().unwrap_or(&subject.id).clone(),
    }
}

/// The parts of an id before and after the name of its source.
pub(crate) fn without_source(id: &str) -> (&str, &str) {
    let (provider, rest) = id.split_once('/').unwrap_or_default();
    let (_source, path) = rest.split_once('/').unwrap_or_default();
    (provider, path)
}

/// A prerequisite has no labels or place of its own, and is changed for its owner's sake.
pub(crate) fn owner_of(graph: &SubjectGraph, index: SubjectIndex) -> SubjectIndex {
    if graph[index].kind == Kind::Prerequisite { graph.parent(index).unwrap_or(index) } else { index }
}

/// A verb on a subject of one namespace can write to another, as `restart` does. A tenant's policy may not do that.
fn foreign_namespace<'a>(procedure: &'a Procedure, tenant: Option<&TenantScope>) -> Option<&'a str> {
    let tenant = tenant?;
    let written = procedure.steps.iter().filter_map(|step| step.op.written());
    written.map(|object| &*object.namespace).find(|namespace| *namespace != tenant.namespace)
}

impl Proposal {
    pub fn new(
        graph: &SubjectGraph,
        subject: SubjectIndex,
        result: &PolicyResult<'_>,
        proposed: &ProposedAction<'_>,
    ) -> Self {
        let PolicyResult { author, finding, .. } = *result;
        let ProposedAction { action, target, .. } = *proposed;
        let procedure = if !Verb::named(&action.verb).is_some_and(Verb::changes) {
            Ok(Procedure::default())
        } else if let Ok(procedure) = &proposed.procedure
            && let Some(namespace) = foreign_namespace(procedure, author.tenant.as_ref())
        {
            let reason = format!("it would write to the namespace {namespace}, which is not its policy's");
            Err(Impossible::because(reason))
        } else {
            proposed.procedure.clone()
        };
        Self {
            author: author.clone(),
            subject: (&graph[subject]).into(),
            verdict: finding.verdict,
            code: finding.code.clone(),
            message: finding.message.clone(),
            evidence: finding.evidence.clone(),
            since: finding.since.map(|since| since.at),
            verb: action.verb.clone(),
            target: (&graph[target]).into(),
            change: action.change.clone(),
            procedure,
            generation: graph[target].generation,
            lineage: lineage_of(&graph[target]),
            owner: graph[owner_of(graph, target)].id.clone(),
            is_unproven: proposed.is_unproven,
            queried_in_part: result.queried_in_part,
        }
    }

    /// Whether a finding about its subject proposes it.
    pub fn is_in(&self, finding: &Finding) -> bool {
        let has_same_target = |action: &Action| *action.target.as_ref().unwrap_or(&self.subject.id) == self.target.id;
        finding.actions.iter().any(|action| action.verb == self.verb && has_same_target(action))
    }

    /// Stays the same while the same plugin wants the same writes to the same state of the same objects.
    pub(crate) fn fingerprint(&self) -> String {
        let steps = self.procedure.iter().flat_map(|procedure| &procedure.steps);
        let writes: Vec<_> = steps.filter(|step| step.op.written().is_some()).map(|step| &step.op).collect();
        short_hash(&(self.key_by_id(), &self.author.digest, &self.change, writes))
    }

    /// Stays the same while one policy wants one verb on one state of the target, whatever the steps are.
    fn key_by_id(&self) -> String {
        let target = (&self.target.id, &self.target.uid, self.generation);
        short_hash(&(&self.author.policy, &self.subject.id, &self.verb, target))
    }

    /// The key that a new dismissal is stored under. If the target has a UID, it survives a renaming of the source.
    pub(crate) fn dismissal_key(&self) -> String {
        let Some(uid) = &self.target.uid else { return self.key_by_id() };
        let ids = [without_source(&self.subject.id), without_source(&self.target.id)];
        short_hash(&(&self.author.policy, ids, &self.verb, uid, self.generation))
    }

    /// Every key that a stored dismissal of it may have.
    pub(crate) fn dismissal_keys(&self) -> [String; 2] {
        [self.dismissal_key(), self.key_by_id()]
    }

    pub(crate) fn source(&self) -> &str {
        source_of(&self.target.id)
    }

    /// The target's source and cluster, since two sources can each have a cluster of one name.
    pub(crate) fn cluster(&self) -> (&str, Option<&str>) {
        (self.source(), self.target.cluster.as_deref())
    }

    pub(crate) fn is_in_region(&self, provider: &str, region: &str) -> bool {
        self.target.provider == provider && self.target.region.as_deref() == Some(region)
    }

    /// Whether the two may well have one cause.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        let shares_region =
            other.target.region.as_ref().is_some_and(|region| self.is_in_region(&other.target.provider, region));
        self.code == other.code && self.verb == other.verb && (self.cluster() == other.cluster() || shares_region)
    }

    /// Whether one policy wants one verb on one target for one subject in both.
    pub(crate) fn is_same_action(&self, other: &Self) -> bool {
        self.author.policy == other.author.policy
            && self.subject.id == other.subject.id
            && self.verb == other.verb
            && self.target.id == other.target.id
    }

    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        let theirs = [&other.subject.id, &other.target.id, &other.owner];
        [&self.subject.id, &self.target.id, &self.owner].iter().any(|own| theirs.contains(own))
    }
}
