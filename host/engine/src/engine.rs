use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use unwedge_guard::{LedgerEvent, PlanManager, Requeue, lineage_of};
use unwedge_model::{
    Changes, DependencyKey, Finding, Id, Kind, PeerKinds, Subject, SubjectGraph, SubjectIndex, Text, Verdict,
};

use crate::dependents::Dependents;
use crate::dry_run::DryRun;
use crate::history::History;
use crate::outcome::{stale_alarm, unless_stale};
use crate::pass::{Answer, Answers, Pass, Ticket};
use crate::policies::{KEPT_WARM, Policies};
use crate::policy_lookup::EnginePolicies;
use crate::policy_result::policy_result;
use crate::subject_findings::{Provenance, SubjectFindings};
use crate::timeline::{TimelineEntry, TimelineEvent};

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
    judged: HashMap<Id, SubjectFindings>,
    dependents: Dependents,
    deadlines: BTreeSet<(Timestamp, Id)>,
    /// The subjects that every policy has to be asked about.
    due: BTreeSet<Id>,
    /// Those whose findings have to be put together again, whether or not an answer comes.
    to_merge: BTreeSet<Id>,
    /// Since the policies last changed, the subjects from this id on have not been held against the new ones.
    sweep: Option<Id>,
    /// How many of those one round takes, if not all.
    sweep_step: Option<usize>,
    tickets: u64,
    evaluations: u64,
}

/// An answer, with the position of the queue that it came from.
struct QueueAnswer {
    queue: usize,
    answer: Answer,
}

impl Engine {
    /// An engine with no subjects yet.
    pub fn new(policies: Policies, history: History, manager: PlanManager) -> Self {
        Self { policies, history, manager, ..Self::default() }
    }

    pub fn plan_manager(&self) -> &PlanManager {
        &self.manager
    }

    /// A change to it has its effect at the next step.
    pub fn plan_manager_mut(&mut self) -> &mut PlanManager {
        &mut self.manager
    }

    /// The two things that a store keeps.
    pub fn memory(&mut self) -> (&mut History, &mut PlanManager) {
        (&mut self.history, &mut self.manager)
    }

    /// The subjects, with their history written in.
    pub fn graph(&self) -> &Arc<SubjectGraph> {
        &self.graph
    }

    pub fn policies(&self) -> &Policies {
        &self.policies
    }

    /// Gives the policies back, with their instances as they are.
    pub fn into_policies(self) -> Policies {
        self.policies
    }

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
        [own, self.dependents.next_deadline(), self.manager.next_deadline()].into_iter().flatten().min()
    }

    /// Swaps in other policies. Those that are new or edited judge everything from the next step on. No clock is reset.
    pub fn replace_policies(&mut self, policies: Policies) {
        self.policies.replace(policies);
        self.sweep = Some(Id::default());
        for queue in self.policies.queues.iter_mut().filter(|queue| queue.is_new()) {
            queue.unswept_from = Some(Id::default());
            queue.unswept = self.graph.len();
        }
    }

    /// Spreads the work that follows a change of policies over rounds of so many subjects. The caller has to go on
    /// while [`Engine::has_backlog`], and is free in between.
    pub fn sweep_in_steps_of(&mut self, subjects: usize) {
        self.sweep_step = Some(subjects);
    }

    /// Queues the next subjects for the new policies, and takes the findings of the old ones off them.
    fn go_on_sweeping(&mut self) {
        let Some(from) = self.sweep.take() else { return };
        let queues = &mut self.policies.queues;
        let mut subjects = self.graph.starting_at(&from).map(|(_, subject)| subject);
        for subject in subjects.by_ref().take(self.sweep_step.unwrap_or(usize::MAX)) {
            for queue in queues.iter_mut().filter(|queue| queue.is_new()) {
                queue.unswept = queue.unswept.saturating_sub(1).max(1);
                queue.push(&subject.id);
            }
            let is_in_force = |provenance: &Provenance| {
                queues.iter().any(|queue| !queue.is_new() && *queue.policy.author() == provenance.author)
            };
            if self.judged.get(&subject.id).is_some_and(|judged| !judged.provenance.iter().all(is_in_force)) {
                self.to_merge.insert(subject.id.clone());
            }
        }
        self.sweep = subjects.next().map(|subject| subject.id.clone());
        for queue in queues.iter_mut().filter(|queue| queue.is_new()) {
            queue.unswept_from.clone_from(&self.sweep);
            if self.sweep.is_none() {
                queue.unswept = 0;
            }
        }
    }

    /// Records what other shards have. Every finding that depends on more than its own subject is then due.
    pub fn set_peer_kinds(&mut self, elsewhere: PeerKinds) {
        if self.graph.elsewhere != elsewhere {
            Arc::make_mut(&mut self.graph).elsewhere = elsewhere;
            self.due.extend(self.dependents.subjects().cloned());
        }
    }

    /// A copy of the graph with these subjects put in.
    pub fn dry_run(&self, subjects: Vec<Subject>, now: Timestamp) -> DryRun {
        let mut graph = SubjectGraph::clone(&self.graph);
        let mut ids = Vec::new();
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
            self.history.on_subject_deleted(id, self.graph.find(id).is_some(), now, &mut entries);
            self.manager.on_subject_deleted(id, now);
            self.set_findings(id, SubjectFindings::default());
            dependencies.extend(change_subject(&mut self.graph, id, None));
        }
        put.sort_by_cached_key(|subject| subject.id.clone());
        for mut subject in put {
            self.history.observe(&mut subject, now, &mut entries);
            self.put(subject, &mut dependencies);
        }
        for (id, attempts) in self.history.apply_machine_outcomes() {
            let Some(index) = self.graph.find(&id) else { continue };
            self.put(Subject { attempts: attempts.into(), ..self.graph[index].clone() }, &mut dependencies);
        }
        if self.is_incomplete != is_incomplete {
            self.is_incomplete = is_incomplete;
            dependencies.extend(Kind::ALL.map(|kind| DependencyKey::kind(kind.name())));
        }
        self.wake(dependencies, now);
        entries
    }

    fn wake(&mut self, dependencies: BTreeSet<DependencyKey>, now: Timestamp) {
        for queue in &mut self.policies.queues {
            queue.note_changes(&dependencies);
        }
        for key in dependencies {
            self.dependents.wake(key, now, &mut self.due);
        }
    }

    fn put(&mut self, mut subject: Subject, dependencies: &mut BTreeSet<DependencyKey>) {
        subject.past_actions = self.manager.past_actions(&subject, &self.graph).into();
        if self.graph.find(&subject.id).is_none_or(|index| self.graph[index] != subject) {
            self.due.insert(subject.id.clone());
            dependencies.extend(change_subject(&mut self.graph, &subject.id.clone(), Some(subject)));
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
        while self.deadlines.first().is_some_and(|(deadline, _)| *deadline <= now)
            && let Some((_, id)) = self.deadlines.pop_first()
        {
            self.due.insert(id);
        }
        self.dependents.end_debounces(now, &mut self.due);
        self.go_on_sweeping();
        for id in std::mem::take(&mut self.due) {
            let Some(subject) = self.graph.find(&id).map(|index| &self.graph[index]) else { continue };
            for queue in self.policies.queues.iter_mut().filter(|queue| queue.policy.covers(subject)) {
                queue.push(&id);
            }
            self.to_merge.insert(id);
        }
        // The operator's policies come first for the instances that stay warm.
        let mut queues: Vec<_> = self.policies.queues.iter_mut().collect();
        queues.sort_by_key(|queue| queue.policy.manifest().fence.is_some());
        let mut passes = Vec::new();
        for (rank, queue) in queues.into_iter().enumerate() {
            self.tickets += 1;
            passes.extend(queue.pass(Ticket(self.tickets), &self.graph, rank < KEPT_WARM, now));
        }
        passes
    }

    /// Whether [`Engine::passes`] has work to hand out although nothing has changed, since a pass or a sweep was cut short.
    pub fn has_backlog(&self) -> bool {
        self.sweep.is_some() || self.policies.queues.iter().any(|queue| queue.is_idle_with_work())
    }

    /// Takes the answers that have come. Findings lead to plans, and the end of a plan to other findings, so it
    /// returns whether there has to be another round at the same time.
    pub fn conclude(&mut self, answers: Vec<Answers>, now: Timestamp, entries: &mut Vec<TimelineEntry>) -> bool {
        let old_records = self.manager.unsaved().records.len();
        let mut by_subject: BTreeMap<Id, Vec<QueueAnswer>> =
            std::mem::take(&mut self.to_merge).into_iter().map(|id| (id, Vec::new())).collect();
        for answers in answers {
            // Its policy may have been edited or removed since.
            let Some(at) = self.policies.queues.iter().position(|queue| queue.is_running_pass(answers.ticket)) else {
                continue;
            };
            self.evaluations += answers.cost.calls;
            for answer in self.policies.queues[at].finish_pass(answers, now) {
                by_subject.entry(answer.id.clone()).or_default().push(QueueAnswer { queue: at, answer });
            }
        }
        for (id, answers) in by_subject {
            let Some(index) = self.graph.find(&id) else { continue };
            self.merge(index, answers, now, entries);
        }
        let policies = EnginePolicies {
            policies: &self.policies,
            graph: &self.graph,
            judged: &self.judged,
            now,
            time_confirming: Default::default(),
        };
        let requeue = self.manager.advance(&self.graph, &policies, now);
        let must_requeue = requeue.all || !requeue.lineages.is_empty();
        let goes_on = must_requeue || self.manager.start_allowed(&self.graph, &policies, now);
        if must_requeue {
            self.requeue(requeue, now);
        }
        for record in &self.manager.unsaved().records[old_records..] {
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
        self.due.extend(subjects);
        if all {
            self.due.extend(self.judged.keys().cloned());
        }
        let has_new_past = |subject: &&Subject| !subject.verbs.is_empty() && lineages.contains(&lineage_of(subject));
        let affected: Vec<_> = self.graph.iter().map(|(_, subject)| subject).filter(has_new_past).cloned().collect();
        let mut dependencies = BTreeSet::new();
        for subject in affected {
            self.put(subject, &mut dependencies);
        }
        self.wake(dependencies, now);
    }

    /// Puts a subject's findings together from new answers and, for the policies that gave none, from their last.
    fn merge(
        &mut self,
        index: SubjectIndex,
        mut answers: Vec<QueueAnswer>,
        now: Timestamp,
        entries: &mut Vec<TimelineEntry>,
    ) {
        let subject = &self.graph[index];
        let id = subject.id.clone();
        let mut old = self.judged.get_mut(&id);
        let mut new = SubjectFindings::default();
        let mut all_answered = true;
        let mut awaited = Vec::new();
        // An answer about an earlier object of this name says nothing of this one.
        answers.retain(|queued| queued.answer.uid == subject.uid);
        for (at, queue) in self.policies.queues.iter().enumerate().filter(|(_, queue)| queue.policy.covers(subject)) {
            let name = &queue.policy.manifest().name;
            let position = answers.iter().position(|queued| queued.queue == at);
            let traced = match position.map(|position| answers.swap_remove(position).answer) {
                // A policy that says nothing because its facts are stale does not end its alarm.
                Some(answer) if answer.finding.is_none() && answer.read_stale => {
                    new.dependencies.extend(answer.dependencies);
                    let last = old.as_mut().and_then(|old| old.take(name));
                    let mut alarm = last.filter(|last| last.finding.verdict > Verdict::Waiting);
                    match &mut alarm {
                        Some(alarm) => alarm.finding = stale_alarm(&alarm.finding, subject),
                        None => awaited.push(&**name),
                    }
                    alarm
                }
                Some(answer) => {
                    new.dependencies.extend(answer.dependencies);
                    answer.finding.map(|traced| *traced)
                }
                None => {
                    all_answered = false;
                    old.as_mut().and_then(|old| old.take(name))
                }
            };
            match traced {
                Some(mut traced) => {
                    if queue.owes(&id) {
                        traced.finding = unless_stale(traced.finding, subject);
                    }
                    new.push(name.clone(), traced);
                }
                None if queue.owes(&id) => awaited.push(&**name),
                None => {}
            }
        }
        let first = new.provenance.iter().filter_map(|provenance| provenance.recheck).filter(|at| *at > now).min();
        new.deadline = first.and_then(|at| Some(at.max(now.checked_add(SOONEST_RECHECK).ok()?)));
        if !all_answered && let Some(old) = old {
            new.deadline = new.deadline.into_iter().chain(old.deadline.filter(|at| *at > now)).min();
            new.dependencies.extend(&old.dependencies);
        }
        self.history.on_findings(subject, &mut new.findings, &awaited, now, entries);
        let results = new.findings.iter().zip(&new.provenance).map(|((_, finding), provenance)| {
            policy_result(&self.graph, index, finding, provenance, self.manager.rules(), self.is_incomplete)
        });
        let results: Vec<_> = results.collect();
        self.manager.on_findings(&self.graph, index, &results, &awaited, now);
        self.set_findings(&id, new);
    }

    /// Replaces a subject's findings, and with them what it waits for.
    fn set_findings(&mut self, id: &Id, mut judged: SubjectFindings) {
        judged.compact();
        let old = self.judged.remove(id).unwrap_or_default();
        self.dependents.replace(id, &old.dependencies, &judged.dependencies);
        if let Some(deadline) = old.deadline {
            self.deadlines.remove(&(deadline, id.clone()));
        }
        if let Some(deadline) = judged.deadline {
            self.deadlines.insert((deadline, id.clone()));
        }
        if !(judged.findings.is_empty() && judged.dependencies.is_empty()) {
            self.judged.insert(id.clone(), judged);
        }
    }
}

/// Puts a subject or removes it, and gives the keys that change with that.
fn change_subject(graph: &mut Arc<SubjectGraph>, id: &Id, new: Option<Subject>) -> Vec<DependencyKey> {
    let old = graph.find(id).map(|index| &graph[index]);
    let mut keys = DependencyKey::changed(old, new.as_ref());
    let pools = old.into_iter().chain(&new).filter(|subject| subject.kind == Kind::Pool);
    let regions: Vec<_> = pools.filter_map(|pool| Some((pool.provider.clone(), pool.region.clone()?))).collect();
    let delivery = |graph: &SubjectGraph, (provider, region): &(Text, Text)| {
        graph.region(provider, region).map(|totals| (totals.last_joined, totals.stalled_since))
    };
    let before: Vec<_> = regions.iter().map(|region| delivery(graph, region)).collect();
    match new {
        Some(subject) => Arc::make_mut(graph).put(subject),
        None => Arc::make_mut(graph).remove(id),
    };
    for (region, before) in regions.iter().zip(before) {
        let (after, (provider, name)) = (delivery(graph, region), region);
        if before != after {
            let others = graph.regions(provider).map(|(other, _)| other).filter(|other| other != name);
            keys.extend(others.map(Some).chain([None]).map(|except| DependencyKey::delivery(provider, except)));
        }
        // Its readers have to move to the key that excepts no region.
        if after.is_none() {
            keys.push(DependencyKey::delivery(provider, Some(name)));
        }
    }
    keys
}
