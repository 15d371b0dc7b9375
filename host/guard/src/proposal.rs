use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use unwedge_model::{
    Action, Change, Finding, Id, Kind, Procedure, Subject, SubjectGraph, SubjectIndex, SubjectRef, TenantScope, Verb,
    Verdict, source_of,
};
use unwedge_providers::procedure;

use crate::{Mode, Rules};

/// A policy, with what its manifest grants and its plugin declares.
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
    #[serde(default)]
    pub fence: Option<TenantScope>,
    /// Whether it is a Policy object, and not a file.
    #[serde(default)]
    pub is_object: bool,
}

/// A finding, with what the engine knows of how it came about.
#[derive(Clone, Copy)]
pub struct PolicyResult<'a> {
    /// Who says it.
    pub author: &'a PolicyGrants,
    /// What.
    pub finding: &'a Finding,
    /// The actions that it no longer proposes when it is shown no assumed time.
    pub unproven: &'a [Action],
    /// Whether it asked for all subjects of a kind while some could not be listed.
    pub queried_in_part: bool,
}

/// One action of one finding.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Proposal {
    /// Who proposes it.
    pub author: PolicyGrants,
    /// What the finding is about.
    pub subject: SubjectRef,
    /// The finding's verdict.
    pub verdict: Verdict,
    /// Its code.
    pub code: String,
    /// Its message.
    pub message: String,
    /// Its evidence.
    pub evidence: Vec<(String, String)>,
    /// Its start.
    pub since: Option<Timestamp>,
    /// The verb, as the plugin wrote it.
    pub verb: String,
    /// What it is to be done to.
    pub target: SubjectRef,
    /// The edit of a `suggest`.
    pub change: Option<Change>,
    /// The steps, or why there can be none. A verb that changes nothing has no steps.
    pub procedure: Result<Procedure, String>,
    pub(crate) generation: Option<u32>,
    pub(crate) lineage: Id,
    /// The target, or the owner of a prerequisite.
    pub(crate) owner: Id,
    pub(crate) is_unproven: bool,
    pub(crate) queried_in_part: bool,
}

/// What a subject shares with its successors. A machine has a new name each time, so its pool stands for it.
pub fn lineage_of(subject: &Subject) -> Id {
    let pool = subject.parent.as_ref().filter(|_| subject.kind == Kind::Machine);
    pool.map_or_else(|| subject.lineage.clone().unwrap_or(subject.id.clone()), |pool| format!("{pool}/*").into())
}

/// The parts of an id before and after the name of its source.
pub(crate) fn without_source(id: &str) -> (&str, &str) {
    let (provider, rest) = id.split_once('/').unwrap_or_default();
    (provider, rest.split_once('/').unwrap_or_default().1)
}

/// A prerequisite has no labels or place of its own, and is changed for its owner's sake.
pub(crate) fn owner_of(graph: &SubjectGraph, index: SubjectIndex) -> SubjectIndex {
    graph.parent(index).filter(|_| graph[index].kind == Kind::Prerequisite).unwrap_or(index)
}

/// A verb on a subject of one namespace can write to another, as `restart` does.
fn within(procedure: Procedure, fence: Option<&TenantScope>) -> Result<Procedure, String> {
    let mut written = procedure.steps.iter().filter_map(|step| step.op.written());
    match written.find(|object| fence.is_some_and(|fence| fence.namespace != object.namespace)) {
        Some(object) => Err(format!("it would write to the namespace {}, which is not its policy's", object.namespace)),
        None => Ok(procedure),
    }
}

impl Proposal {
    /// `None` if its target does not exist.
    pub fn new(
        graph: &SubjectGraph,
        subject: SubjectIndex,
        said: PolicyResult<'_>,
        action: &Action,
        rules: &Rules,
    ) -> Option<Self> {
        let PolicyResult { author, finding, .. } = said;
        let target = action.target.as_ref().map_or(Some(subject), |id| graph.find(id))?;
        let may_restart = author.allow.contains(&Verb::Restart)
            && author.declared.iter().any(|verb| verb == Verb::Restart.name())
            && rules.ceiling.allows(Verb::Restart);
        let verb = Verb::named(&action.verb).filter(|verb| verb.changes());
        Some(Self {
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
            procedure: verb
                .map_or(Ok(Procedure::default()), |verb| procedure(graph, target, verb, &rules.waits, may_restart))
                .and_then(|procedure| within(procedure, author.fence.as_ref())),
            generation: graph[target].generation,
            lineage: lineage_of(&graph[target]),
            owner: graph[owner_of(graph, target)].id.clone(),
            is_unproven: said.unproven.contains(action),
            queried_in_part: said.queried_in_part,
        })
    }

    /// Whether a finding about its subject proposes it.
    pub fn is_in(&self, finding: &Finding) -> bool {
        let aims_at = |action: &Action| *action.target.as_ref().unwrap_or(&self.subject.id) == self.target.id;
        finding.actions.iter().any(|action| action.verb == self.verb && aims_at(action))
    }

    /// The same for as long as the same plugin wants the same writes to the same state of the same objects.
    pub(crate) fn fingerprint(&self) -> String {
        let steps = self.procedure.iter().flat_map(|procedure| &procedure.steps);
        let writes: Vec<_> = steps.filter(|step| step.op.written().is_some()).map(|step| &step.op).collect();
        crate::short_hash(&(self.gist(), &self.author.digest, &self.change, writes))
    }

    /// The same for as long as one policy wants one verb on one state of the target, whatever the steps come to.
    pub(crate) fn gist(&self) -> String {
        let target = (&self.target.id, &self.target.uid, self.generation);
        crate::short_hash(&(&self.author.policy, &self.subject.id, &self.verb, target))
    }

    /// What a dismissal is kept under. A UID stands for its object under any name of its source.
    pub(crate) fn dismissal_keys(&self) -> [String; 2] {
        let (policy, ids) = (&self.author.policy, [&self.subject.id, &self.target.id].map(|id| without_source(id)));
        let lasting =
            self.target.uid.as_ref().map(|uid| crate::short_hash(&(policy, ids, &self.verb, uid, self.generation)));
        [lasting.unwrap_or_else(|| self.gist()), self.gist()]
    }

    pub(crate) fn source(&self) -> &str {
        source_of(&self.target.id)
    }

    /// Two sources can each have a cluster of one name.
    pub(crate) fn cluster(&self) -> (&str, Option<&str>) {
        (self.source(), self.target.cluster.as_deref())
    }

    /// Whether the two may well have one cause.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        let region = |it: &'_ Self| it.target.region.clone().map(|region| (it.target.provider.clone(), region));
        (&self.code, &self.verb) == (&other.code, &other.verb)
            && (self.cluster() == other.cluster() || region(self).is_some_and(|own| Some(own) == region(other)))
    }

    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        let theirs = [&other.subject.id, &other.target.id, &other.owner];
        [&self.subject.id, &self.target.id, &self.owner].iter().any(|own| theirs.contains(own))
    }
}
