//! Chooses which findings a person reads, and which only repeat another. One cause makes one group.

use std::cmp::Reverse;
use std::collections::HashMap;

use unwedge_engine::Judgement;
use unwedge_model::{Finding, Hold, Kind, Role, Subject, SubjectGraph, SubjectIndex, Verdict};

/// No chain of leaders is longer: it climbs a few subjects, by a few findings on each.
const DEEPEST: usize = 64;
const NAMES_SHOWN: usize = 3;

/// A finding to show in full.
pub struct Group<'a> {
    pub lead: &'a Judgement,
    /// The worst in the group, which may be a symptom's.
    pub verdict: Verdict,
    /// The other subjects of findings that say the same, or that follow from it.
    pub also: Vec<SubjectIndex>,
    /// Other findings about its own subject: milder ones, and those that it explains.
    pub folded: Vec<&'a Judgement>,
}

fn explains(one: &Finding, other: &Finding) -> bool {
    other.role.is_some() && one.role > other.role
}

fn key(finding: &Finding) -> Option<&str> {
    finding.cause.as_ref().map(|cause| &*cause.key)
}

/// The findings that are not `ok`, with what it takes to find the leader of each.
struct OpenFindings<'a> {
    graph: &'a SubjectGraph,
    all: Vec<&'a Judgement>,
    by_subject: HashMap<SubjectIndex, Vec<usize>>,
    /// By the subjects that their paths lead through.
    by_step: HashMap<&'a str, Vec<usize>>,
    /// The worst finding about each cluster's control plane.
    outages: HashMap<ClusterKey<'a>, usize>,
}

#[derive(PartialEq, Eq, Hash)]
struct ClusterKey<'a> {
    source: &'a str,
    namespace: Option<&'a str>,
    cluster: Option<&'a str>,
}

fn cluster_of(subject: &Subject) -> ClusterKey<'_> {
    ClusterKey {
        source: unwedge_model::source_of(&subject.id),
        namespace: subject.namespace.as_deref(),
        cluster: subject.cluster.as_deref(),
    }
}

impl<'a> OpenFindings<'a> {
    fn new(graph: &'a SubjectGraph, judgements: &'a [Judgement]) -> Self {
        let all: Vec<_> = judgements.iter().filter(|judgement| judgement.finding.verdict != Verdict::Ok).collect();
        let mut open = Self {
            graph,
            all: all.clone(),
            by_subject: HashMap::new(),
            by_step: HashMap::new(),
            outages: HashMap::new(),
        };
        // A policy's failure says nothing about the subject, so it leads no other finding.
        for (at, judgement) in
            all.into_iter().enumerate().filter(|(_, judgement)| judgement.finding.verdict != Verdict::Error)
        {
            open.by_subject.entry(judgement.index).or_default().push(at);
            for step in judgement.finding.cause.iter().flat_map(|cause| cause.path.iter().skip(1)) {
                open.by_step.entry(&step.id).or_default().push(at);
            }
            let subject = &graph[judgement.index];
            if subject.control_plane || subject.kind == Kind::Cluster {
                let worst = open.outages.entry(cluster_of(subject)).or_insert(at);
                if judgement.finding.verdict > open.all[*worst].finding.verdict {
                    *worst = at;
                }
            }
        }
        open
    }

    fn about(&self, index: SubjectIndex) -> impl Iterator<Item = usize> {
        self.by_subject.get(&index).into_iter().flatten().copied()
    }

    fn finding(&self, at: usize) -> &'a Finding {
        &self.all[at].finding
    }

    fn weight(&self, at: usize) -> impl Ord + use<> {
        // Of two that give one cause, the one that also tells who waits says more.
        let finding = self.finding(at);
        (finding.verdict, finding.role, finding.evidence.iter().any(|(name, _)| name == "scheduler says"), Reverse(at))
    }

    /// Another finding about the same subject that says why, or says the same cause with more weight.
    fn nearer(&self, at: usize) -> Option<usize> {
        let own = self.finding(at);
        let leads = |&other: &usize| {
            let theirs = self.finding(other);
            let is_same =
                own.role == theirs.role && (own.code == theirs.code || (key(own).is_some() && key(own) == key(theirs)));
            // A policy that knows the cause for itself says more than the error that another has come upon.
            let knows_more = [own.role, theirs.role] == [Some(Role::Cause); 2]
                && own.verdict == theirs.verdict
                && key(own).is_some()
                && key(theirs).is_none();
            explains(theirs, own) || knows_more || (is_same && self.weight(other) > self.weight(at))
        };
        self.about(self.all[at].index).filter(leads).max_by_key(|&other| self.weight(other))
    }

    /// A finding about another subject, of which this one is a detail.
    fn wider(&self, at: usize) -> Option<usize> {
        let judgement = self.all[at];
        let graph = self.graph;
        let subject = &graph[judgement.index];
        let covers = |&other: &usize| {
            let Judgement { policy, finding, .. } = self.all[other];
            let is_detail = judgement.finding.role == Some(Role::Symptom)
                && finding.role.is_some()
                && subject.kind == Kind::Machine;
            let is_same = match key(finding).zip(key(&judgement.finding)) {
                // A machine with a cause of its own is no detail of its pool's.
                Some((one, other)) if judgement.finding.role == Some(Role::Cause) && subject.kind == Kind::Machine => {
                    one == other
                }
                keys => {
                    keys.is_some_and(|(one, other)| one == other)
                        || (*policy == judgement.policy && finding.code == judgement.finding.code)
                }
            };
            finding.verdict >= judgement.finding.verdict && (is_detail || is_same)
        };
        // A pool leads: its machines are its detail, and a new cluster only follows it.
        let above = match subject.kind {
            Kind::Cluster if subject.deletion.is_none() => graph.children(judgement.index, Kind::Pool).to_vec(),
            Kind::Cluster | Kind::Pool => Vec::new(),
            _ => Vec::from_iter(graph.parent(judgement.index).filter(|&parent| graph[parent].kind != Kind::Cluster)),
        };
        let is_own_cause =
            subject.kind == Kind::Cluster && judgement.finding.role == Some(Role::Cause) && !self.leads_to_a_pool(at);
        let through = || {
            let passing = self.by_step.get(&*subject.id).into_iter().flatten().copied();
            let is_follower = |&other: &usize| {
                graph[self.all[other].index].kind == Kind::Cluster
                    && subject.kind == Kind::Pool
                    && subject.deletion.is_none()
            };
            passing.filter(|other| subject.kind != Kind::Cluster && !is_follower(other)).find(covers)
        };
        let outage = || {
            let is_held =
                subject.holds.iter().any(|hold| matches!(hold, Hold::ControlPlaneDown | Hold::ControlPlaneUpgrading))
                    && judgement.finding.verdict == Verdict::Waiting;
            self.outages
                .get(&cluster_of(subject))
                .copied()
                .filter(|_| is_held && judgement.finding.role == Some(Role::Symptom))
        };
        let parents = above.into_iter().filter(|_| !is_own_cause).flat_map(|index| self.about(index));
        parents.into_iter().find(covers).or_else(through).or_else(outage).or_else(|| self.awaited_deletion(at))
    }

    /// The stuck deletion for which a subject only waits: of what it belongs to, or of one of its machines.
    fn awaited_deletion(&self, at: usize) -> Option<usize> {
        let Judgement { index, finding, .. } = self.all[at];
        let graph = self.graph;
        let others = match (finding.verdict, &*finding.code) {
            (Verdict::Waiting, "deleting") => graph.upwards(*index).skip(1).collect(),
            (Verdict::Waiting, "draining") => graph.children(*index, Kind::Machine).to_vec(),
            _ => Vec::new(),
        };
        let leaving =
            others.into_iter().filter(|&index| graph[index].deletion.is_some()).flat_map(|index| self.about(index));
        leaving.into_iter().find(|&other| self.finding(other).verdict > Verdict::Waiting)
    }

    fn leads_to_a_pool(&self, at: usize) -> bool {
        let steps = self.finding(at).cause.iter().flat_map(|cause| &cause.path);
        steps.filter_map(|step| self.graph.find(&step.id)).any(|index| self.graph[index].kind == Kind::Pool)
    }

    /// A worse finding about the same subject. A cause stays above the worse finding that it explains.
    fn worse(&self, at: usize) -> Option<usize> {
        let own = self.finding(at);
        let worse = || self.about(self.all[at].index).filter(|&other| self.finding(other).verdict > own.verdict);
        let leads_one = worse().any(|other| explains(own, self.finding(other)));
        worse().filter(|_| !leads_one).max_by_key(|&other| self.weight(other))
    }

    /// What a finding shares with those that would read the same but for a name, if any can.
    fn likeness(&self, at: usize) -> Option<impl Eq + std::hash::Hash + use<'a>> {
        let Judgement { index, policy, finding } = self.all[at];
        let subject = &self.graph[*index];
        let ClusterKey { source, cluster, .. } = cluster_of(subject);
        let (words, policy, place) = match (finding.verdict, key(finding), subject.kind) {
            (Verdict::Error, ..) => (&*finding.message, Some(policy), None),
            (_, Some(key), _) if finding.role == Some(Role::Cause) => {
                (key, None, Some((source, cluster, Some(&subject.provider), None)))
            }
            (_, key, Kind::Machine | Kind::Node) => {
                (key.unwrap_or(&finding.message), Some(policy), Some((source, cluster, None, subject.parent.as_ref())))
            }
            _ => return None,
        };
        Some((words, policy, place))
    }
}

/// Every finding that is not `ok`, worst first.
pub fn groups<'a>(graph: &'a SubjectGraph, judgements: &'a [Judgement]) -> Vec<Group<'a>> {
    let open = OpenFindings::new(graph, judgements);
    let count = open.all.len();
    let near = |at: usize| {
        if open.finding(at).verdict == Verdict::Error {
            return None;
        }
        open.nearer(at).or_else(|| open.wider(at)).or_else(|| open.worse(at))
    };
    let mut leaders: Vec<_> = (0..count).map(near).collect();
    // Where each leader points at the next in a circle, the first to be met leads.
    for at in 0..count {
        if std::iter::successors(leaders[at], |&leader| leaders[leader]).take(DEEPEST).any(|leader| leader == at) {
            leaders[at] = None;
        }
    }
    let mut unled: Vec<_> = (0..count).filter(|&at| leaders[at].is_none()).collect();
    unled.sort_by_key(|&at| (Reverse(open.finding(at).verdict), graph[open.all[at].index].kind));
    let mut first_alike = HashMap::new();
    for at in unled {
        leaders[at] =
            open.likeness(at).map(|likeness| *first_alike.entry(likeness).or_insert(at)).filter(|first| *first != at);
    }

    let alone =
        |&lead: &&'a Judgement| Group { lead, verdict: lead.finding.verdict, also: Vec::new(), folded: Vec::new() };
    let mut groups: Vec<_> = open.all.iter().map(alone).collect();
    for (at, judgement) in open.all.iter().enumerate().filter(|(at, _)| leaders[*at].is_some()) {
        let top = std::iter::successors(Some(at), |&at| leaders[at]).take(DEEPEST).last().unwrap_or(at);
        let group = &mut groups[top];
        group.verdict = group.verdict.max(judgement.finding.verdict);
        let is_repeat = key(&judgement.finding).is_some()
            && key(&judgement.finding) == key(&group.lead.finding)
            && judgement.finding.role != Some(Role::Pattern);
        if judgement.index != group.lead.index {
            if group.also.last() != Some(&judgement.index) {
                group.also.push(judgement.index);
            }
        } else if !is_repeat
            && (judgement.finding.verdict != Verdict::Waiting || judgement.finding.role == Some(Role::Cause))
        {
            // "Still in time" adds nothing beside a cause.
            group.folded.push(judgement);
        }
    }
    let mut groups: Vec<_> =
        groups.into_iter().zip(leaders).filter(|(_, leader)| leader.is_none()).map(|(group, _)| group).collect();
    groups.sort_by_key(|group| Reverse(group.verdict));
    groups
}

/// Subjects by name or, where a kind has many, as a count with examples.
pub fn names(graph: &SubjectGraph, indexes: &[SubjectIndex]) -> String {
    let of_kind = |kind: Kind| {
        let all: Vec<_> = indexes.iter().map(|&index| &graph[index]).filter(|subject| subject.kind == kind).collect();
        if all.len() <= NAMES_SHOWN {
            let lead = if kind == Kind::Workload { "the waiting Pods of " } else { "" };
            return all.iter().map(|subject| format!("{lead}{}", subject.title())).collect();
        }
        let examples: Vec<_> = all[..NAMES_SHOWN].iter().map(|subject| &*subject.name).collect();
        vec![format!("{} {}s (such as {})", all.len(), kind.name(), examples.join(", "))]
    };
    Kind::ALL.into_iter().flat_map(of_kind).collect::<Vec<String>>().join(", ")
}
