use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use unwedge_guard::{LedgerEvent, PlanManager, Requeue, lineage_of};
use unwedge_model::{
    Changes, DependencyKey, Finding, Id, Kind, PeerKinds, Subject, SubjectGraph, SubjectIndex, Verdict,
};

use crate::outcome::{out_of_sight, unless_stale};
use crate::pass::{Answer, Grounds, Ticket};
use crate::policies::KEPT_WARM;
use crate::policy_lookup::EnginePolicies;
use crate::policy_result::policy_result;
use crate::readers::Readers;
use crate::{Answers, DryRun, History, Pass, Policies, TimelineEntry, TimelineEvent};

/// Keeps a policy that always asks for the next instant from holding the engine.
const SOONEST_RECHECK: SignedDuration = SignedDuration::from_secs(1);

/// Subjects with their history and findings. Changes and the time go in, and what happened comes out.
///
/// A subject is judged again when it changes, when something that a policy read for it changes, or at a finding's
/// deadline, and never otherwise.
///
/// [`Engine::step`] does it all on the caller's thread. A caller that cannot wait for a policy uses [`Engine::apply`],
/// [`Engine::passes`] and [`Engine::conclude`], and runs the passes where it likes.
#[derive(Default)]
pub struct Engine {
    policies: Policies,
    graph: Arc<SubjectGraph>,
    history: History,
    manager: PlanManager,
    /// Whether some source has a listing that is stale or partial.
    is_incomplete: bool,
    judged: HashMap<Id, Judged>,
    readers: Readers,
    deadlines: BTreeSet<(Timestamp, Id)>,
    /// The subjects that every policy has to be asked about.
    due: BTreeSet<Id>,
    /// Those whose findings have to be put together again, whether or not an answer comes.
    unsettled: BTreeSet<Id>,
    tickets: u64,
    evaluations: u64,
}

#[derive(Default)]
pub(crate) struct Judged {
    pub findings: Vec<(Arc<str>, Finding)>,
    /// One for each finding.
    grounds: Vec<Grounds>,
    dependencies: Vec<DependencyKey>,
    deadline: Option<Timestamp>,
}

impl Judged {
    fn take(&mut self, policy: &str) -> Option<(Finding, Grounds)> {
        let at = self.findings.iter().position(|(name, _)| **name == *policy)?;
        Some((self.findings.remove(at).1, self.grounds.remove(at)))
    }
}

impl Engine {
    /// An engine with no subjects yet.
    pub fn new(policies: Policies, history: History, manager: PlanManager) -> Self {
        Self { policies, history, manager, ..Self::default() }
    }

    /// The plans.
    pub fn plan_manager(&self) -> &PlanManager {
        &self.manager
    }

    /// The same, to change. That shows at the next step.
    pub fn plan_manager_mut(&mut self) -> &mut PlanManager {
        &mut self.manager
    }

    /// Both of the things that a store keeps.
    pub fn memory(&mut self) -> (&mut History, &mut PlanManager) {
        (&mut self.history, &mut self.manager)
    }

    /// The subjects, with their history written in.
    pub fn graph(&self) -> &Arc<SubjectGraph> {
        &self.graph
    }

    /// The policies.
    pub fn policies(&self) -> &Policies {
        &self.policies
    }

    /// Gives the policies back, with their instances as they are.
    pub fn into_policies(self) -> Policies {
        self.policies
    }

    /// What is remembered.
    pub fn history(&mut self) -> &mut History {
        &mut self.history
    }

    /// What the policies say about a subject now, in order of policy.
    pub fn findings(&self, index: SubjectIndex) -> &[(Arc<str>, Finding)] {
        self.judged.get(&self.graph[index].id).map_or(&[], |judged| &judged.findings)
    }

    /// How many times a policy has been asked about a subject.
    pub fn evaluations(&self) -> u64 {
        self.evaluations
    }

    /// When it next has work without a change.
    pub fn next_deadline(&self) -> Option<Timestamp> {
        let own = self.deadlines.first().map(|(at, _)| *at);
        [own, self.readers.next_deadline(), self.manager.next_deadline()].into_iter().flatten().min()
    }

    /// Swaps in other policies. Those that are new or edited judge everything at the next step. No clock is reset.
    pub fn replace_policies(&mut self, policies: Policies) {
        self.policies.replace(policies);
        let is_in_force =
            |it: &Grounds| self.policies.queues.iter().any(|own| !own.is_new && *own.policy.author() == it.author);
        let outdated = self.judged.iter().filter(|(_, judged)| !judged.grounds.iter().all(is_in_force));
        self.unsettled.extend(outdated.map(|(id, _)| id.clone()));
    }

    /// Takes word of what other shards have, which bears on whoever asks about more than one subject.
    pub fn set_peer_kinds(&mut self, elsewhere: PeerKinds) {
        if self.graph.elsewhere != elsewhere {
            Arc::make_mut(&mut self.graph).elsewhere = elsewhere;
            self.due.extend(self.readers.all.iter().map(|(_, id)| id.clone()));
        }
    }

    /// A copy of the world in which these subjects are so.
    pub fn dry_run(&self, subjects: Vec<Subject>, now: Timestamp) -> DryRun {
        let (mut graph, mut ids) = (SubjectGraph::clone(&self.graph), Vec::new());
        for mut subject in subjects {
            self.history.preview(&mut subject, now);
            ids.push(subject.id.clone());
            graph.put(subject);
        }
        DryRun { indexes: ids.iter().filter_map(|id| graph.find(id)).collect(), graph: graph.into(), now }
    }

    /// Meets every deadline before `now`, each at its own time.
    pub fn catch_up(&mut self, now: Timestamp) -> Vec<TimelineEntry> {
        let mut entries = Vec::new();
        while let Some(deadline) = self.next_deadline().filter(|deadline| *deadline < now) {
            self.judge(deadline, &mut entries);
        }
        entries
    }

    /// Applies changes that happened together at `now`, which must not be before any earlier step, and judges them.
    pub fn step(&mut self, changes: Changes, now: Timestamp) -> Vec<TimelineEntry> {
        let mut entries = self.catch_up(now);
        entries.extend(self.apply(changes, now));
        self.judge(now, &mut entries);
        entries
    }

    /// Applies changes, and runs no policy.
    pub fn apply(
        &mut self,
        Changes { mut put, mut removed, whole_sources, is_incomplete }: Changes,
        now: Timestamp,
    ) -> Vec<TimelineEntry> {
        let mut entries = Vec::new();
        removed.extend(self.history.missed(&put, &whole_sources));
        removed
            .extend(put.iter().filter(|subject| self.history.is_recreated(subject)).map(|subject| subject.id.clone()));
        removed.sort();
        let mut dependencies = BTreeSet::new();
        for id in &removed {
            self.history.bury(id, self.graph.find(id).is_some(), now, &mut entries);
            self.manager.on_subject_deleted(id, now);
            self.settle(id, Judged::default());
            dependencies.extend(Arc::make_mut(&mut self.graph).remove(id).iter().flat_map(dependencies_of));
        }
        put.sort_by_cached_key(|subject| subject.id.clone());
        for mut subject in put {
            self.history.observe(&mut subject, now, &mut entries);
            self.put(subject, &mut dependencies);
        }
        for (id, attempts) in self.history.spread_news() {
            let Some(index) = self.graph.find(&id) else { continue };
            self.put(Subject { attempts, ..self.graph[index].clone() }, &mut dependencies);
        }
        if std::mem::replace(&mut self.is_incomplete, is_incomplete) != is_incomplete {
            dependencies.extend(Kind::ALL.map(|kind| DependencyKey::kind(kind.name())));
        }
        self.wake(dependencies, now);
        for queue in self.policies.queues.iter_mut().filter(|queue| queue.is_new) {
            queue.is_new = false;
            self.graph.iter().for_each(|(_, subject)| queue.push(&subject.id));
        }
        entries
    }

    fn wake(&mut self, dependencies: BTreeSet<DependencyKey>, now: Timestamp) {
        self.policies.queues.iter_mut().for_each(|queue| queue.note_changes(&dependencies));
        self.readers.wake(dependencies, now, &mut self.due);
    }

    fn put(&mut self, mut subject: Subject, dependencies: &mut BTreeSet<DependencyKey>) {
        subject.past_actions = self.manager.past_actions(&subject, &self.graph);
        if self.graph.find(&subject.id).is_none_or(|index| self.graph[index] != subject) {
            self.due.insert(subject.id.clone());
            dependencies.extend(dependencies_of(&subject));
            dependencies.extend(Arc::make_mut(&mut self.graph).put(subject).iter().flat_map(dependencies_of));
        }
    }

    fn judge(&mut self, now: Timestamp, entries: &mut Vec<TimelineEntry>) {
        loop {
            let answers = self.passes(now).into_iter().map(|pass| pass.run(None)).collect();
            if !self.conclude(answers, now, entries) {
                return;
            }
        }
    }

    /// The work that is due at `now`, for each policy that has no pass under way.
    pub fn passes(&mut self, now: Timestamp) -> Vec<Pass> {
        while self.deadlines.first().is_some_and(|(deadline, _)| *deadline <= now) {
            self.due.extend(self.deadlines.pop_first().map(|(_, id)| id));
        }
        self.readers.end_rests(now, &mut self.due);
        for id in std::mem::take(&mut self.due) {
            let Some(subject) = self.graph.find(&id).map(|index| &self.graph[index]) else { continue };
            self.policies.queues.iter_mut().filter(|it| it.policy.covers(subject)).for_each(|queue| queue.push(&id));
            self.unsettled.insert(id);
        }
        // The operator's policies come first for the instances that stay warm.
        let mut queues: Vec<_> = self.policies.queues.iter_mut().collect();
        queues.sort_by_key(|queue| queue.policy.manifest().fence.is_some());
        let passes = queues.into_iter().enumerate().filter_map(|(at, queue)| {
            self.tickets += 1;
            queue.pass(Ticket(self.tickets), &self.graph, at < KEPT_WARM, now)
        });
        passes.collect()
    }

    /// Whether [`Engine::passes`] has work to hand out although nothing has changed, since a pass was cut short.
    pub fn has_backlog(&self) -> bool {
        self.policies.queues.iter().any(|queue| queue.is_idle_with_work())
    }

    /// Takes the answers that have come. Findings lead to plans, and the end of a plan to other findings, so it is
    /// true if there has to be another round at the same time.
    pub fn conclude(&mut self, answers: Vec<Answers>, now: Timestamp, entries: &mut Vec<TimelineEntry>) -> bool {
        let known = self.manager.unsaved().records.len();
        let mut by_subject: BTreeMap<Id, Vec<(usize, Answer)>> =
            std::mem::take(&mut self.unsettled).into_iter().map(|id| (id, Vec::new())).collect();
        for answers in answers {
            // Its policy may have been edited or removed since.
            let Some(at) = self.policies.queues.iter().position(|it| it.has_given(answers.ticket)) else { continue };
            self.evaluations += answers.cost.calls;
            for answer in self.policies.queues[at].take_back(answers, now) {
                by_subject.entry(answer.id.clone()).or_default().push((at, answer));
            }
        }
        for (id, answers) in by_subject {
            let Some(index) = self.graph.find(&id) else { continue };
            self.merge(index, answers, now, entries);
        }
        let bench = EnginePolicies {
            policies: &self.policies,
            graph: &self.graph,
            judged: &self.judged,
            now,
            confirming: Default::default(),
        };
        let requeue = self.manager.advance(&self.graph, &bench, now);
        let has_news = requeue.all || !requeue.lineages.is_empty();
        let goes_on = has_news || self.manager.start_allowed(&self.graph, &bench, now);
        if has_news {
            self.requeue(requeue, now);
        }
        for record in &self.manager.unsaved().records[known..] {
            let (outcome, about) = match (&record.event, &record.about) {
                (LedgerEvent::Started { .. }, Some(about)) => (None, about),
                (LedgerEvent::Ended { outcome, .. }, Some(about)) => (Some(*outcome), about),
                _ => continue,
            };
            let what = TimelineEvent::Action { plan: about.plan.clone(), verb: about.verb.clone(), outcome };
            entries.push(TimelineEntry { at: now, subject: about.subject.clone(), what });
        }
        goes_on
    }

    fn requeue(&mut self, Requeue { subjects, lineages, all }: Requeue, now: Timestamp) {
        self.due.extend(subjects.into_iter().chain(self.judged.keys().filter(|_| all).cloned()));
        let heirs = self.graph.iter().filter(|(_, it)| !it.verbs.is_empty() && lineages.contains(&lineage_of(it)));
        let mut dependencies = BTreeSet::new();
        heirs.map(|(_, it)| it.clone()).collect::<Vec<_>>().into_iter().for_each(|it| self.put(it, &mut dependencies));
        self.wake(dependencies, now);
    }

    /// Puts a subject's findings together from new answers and, for the policies that gave none, from their last.
    fn merge(
        &mut self,
        index: SubjectIndex,
        mut answers: Vec<(usize, Answer)>,
        now: Timestamp,
        entries: &mut Vec<TimelineEntry>,
    ) {
        let subject = &self.graph[index];
        let (id, mut new, mut is_whole) = (subject.id.clone(), Judged::default(), true);
        let mut old = self.judged.get_mut(&id);
        // An answer about an earlier object of this name says nothing of this one.
        answers.retain(|(_, answer)| answer.uid == subject.uid);
        let mut awaited = Vec::new();
        for (at, queue) in self.policies.queues.iter().enumerate().filter(|(_, it)| it.policy.covers(subject)) {
            let name = &queue.policy.manifest().name;
            let said = match answers.iter().position(|(from, _)| *from == at).map(|at| answers.swap_remove(at).1) {
                // Silence for want of facts does not end an alarm.
                Some(answer) if answer.said.is_none() && answer.is_blind => {
                    new.dependencies.extend(answer.dependencies);
                    let last = old.as_mut().and_then(|old| old.take(name));
                    let alarm = last.filter(|(finding, _)| finding.verdict > Verdict::Waiting);
                    if alarm.is_none() {
                        awaited.push(&**name);
                    }
                    alarm.map(|(finding, grounds)| (out_of_sight(&finding, subject), grounds))
                }
                Some(answer) => {
                    new.dependencies.extend(answer.dependencies);
                    answer.said.map(|said| *said)
                }
                None => {
                    is_whole = false;
                    old.as_mut().and_then(|old| old.take(name))
                }
            };
            awaited.extend((said.is_none() && queue.owes(&id)).then_some(&**name));
            let Some((finding, grounds)) = said else { continue };
            let finding = if queue.owes(&id) { unless_stale(finding, subject) } else { finding };
            new.findings.push((name.clone(), finding));
            new.grounds.push(grounds);
        }
        let first = new.grounds.iter().filter_map(|it| it.recheck).filter(|at| *at > now).min();
        new.deadline = first.and_then(|at| Some(at.max(now.checked_add(SOONEST_RECHECK).ok()?)));
        if let Some(old) = old.filter(|_| !is_whole) {
            new.deadline = new.deadline.into_iter().chain(old.deadline.filter(|at| *at > now)).min();
            new.dependencies.extend(&old.dependencies);
        }
        self.history.hear(subject, &mut new.findings, &awaited, now, entries);
        let results = new.findings.iter().zip(&new.grounds).map(|((_, finding), grounds)| {
            policy_result(&self.graph, index, finding, grounds, self.manager.rules(), self.is_incomplete)
        });
        let results: Vec<_> = results.collect();
        self.manager.on_findings(&self.graph, index, &results, &awaited, now);
        self.settle(&id, new);
    }

    /// Replaces a subject's findings, and with them what it waits for.
    fn settle(&mut self, id: &Id, mut judged: Judged) {
        judged.findings.shrink_to_fit();
        judged.grounds.shrink_to_fit();
        judged.dependencies.sort_unstable();
        judged.dependencies.dedup();
        judged.dependencies.shrink_to_fit();
        let old = self.judged.remove(id).unwrap_or_default();
        old.dependencies.iter().for_each(|&dependency| _ = self.readers.all.remove(&(dependency, id.clone())));
        old.deadline.into_iter().for_each(|deadline| _ = self.deadlines.remove(&(deadline, id.clone())));
        self.readers.all.extend(judged.dependencies.iter().map(|&dependency| (dependency, id.clone())));
        self.deadlines.extend(judged.deadline.map(|deadline| (deadline, id.clone())));
        if !(judged.findings.is_empty() && judged.dependencies.is_empty()) {
            self.judged.insert(id.clone(), judged);
        }
    }
}

/// The parts of the world that a subject is in.
fn dependencies_of(subject: &Subject) -> Vec<DependencyKey> {
    let mut dependencies = vec![DependencyKey::subject(&subject.id), DependencyKey::kind(subject.kind.name())];
    dependencies.extend(subject.parent.as_ref().map(|parent| DependencyKey::family(parent, subject.kind)));
    dependencies.extend((subject.kind == Kind::Pool).then(|| DependencyKey::regions(&subject.provider)));
    dependencies
}
