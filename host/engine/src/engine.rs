use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use unwedge_guard::{Author, Desk, Event, Recall, Said, lineage_of};
use unwedge_model::{Action, Changes, Elsewhere, Finding, Id, Kind, Slot, Subject, Topic, Verdict, World};

use crate::bench::Bench;
use crate::policy::is_assumed;
use crate::readers::Readers;
use crate::{Entry, History, Judgement, Policies, What};

/// Keeps a policy that always asks for the next instant from holding the engine.
const SOONEST_RECHECK: SignedDuration = SignedDuration::from_secs(1);

/// Subjects with their history and findings. Changes and the time go in, and what happened comes out.
///
/// A subject is judged again when it changes, when something that a policy read for it changes, or at a finding's
/// deadline, and never otherwise.
#[derive(Default)]
pub struct Engine {
    policies: Policies,
    world: Arc<World>,
    history: History,
    desk: Desk,
    /// Whether some source has a listing that is stale or partial.
    is_incomplete: bool,
    judged: HashMap<Id, Judged>,
    readers: Readers,
    deadlines: BTreeSet<(Timestamp, Id)>,
    due: BTreeSet<Id>,
    evaluations: u64,
}

#[derive(Default)]
pub(crate) struct Judged {
    pub findings: Vec<(Arc<str>, Finding)>,
    topics: Vec<Topic>,
    deadline: Option<Timestamp>,
}

/// How a finding came about, as far as the guard cares.
struct Grounds {
    author: Arc<Author>,
    queried: bool,
    unproven: Vec<Action>,
}

impl Engine {
    /// An engine with no subjects yet.
    pub fn new(policies: Policies, history: History, desk: Desk) -> Self {
        Self { policies, history, desk, ..Self::default() }
    }

    /// The plans.
    pub fn desk(&self) -> &Desk {
        &self.desk
    }

    /// The same, to change. That shows at the next step.
    pub fn desk_mut(&mut self) -> &mut Desk {
        &mut self.desk
    }

    /// Both of the things that a store keeps.
    pub fn memory(&mut self) -> (&mut History, &mut Desk) {
        (&mut self.history, &mut self.desk)
    }

    /// The subjects, with their history written in.
    pub fn world(&self) -> &Arc<World> {
        &self.world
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
    pub fn findings(&self, slot: Slot) -> &[(Arc<str>, Finding)] {
        self.judged.get(&self.world[slot].id).map_or(&[], |judged| &judged.findings)
    }

    /// How many times a policy has been asked about a subject.
    pub fn evaluations(&self) -> u64 {
        self.evaluations
    }

    /// When it next has work without a change.
    pub fn next_deadline(&self) -> Option<Timestamp> {
        let own = self.deadlines.first().map(|(at, _)| *at);
        [own, self.readers.next_deadline(), self.desk.next_deadline()].into_iter().flatten().min()
    }

    /// Swaps in other policies, which judge everything at the next step. No clock is reset.
    pub fn replace_policies(&mut self, policies: Policies) {
        self.policies = policies;
        self.due.extend(self.world.iter().map(|(_, subject)| subject.id.clone()));
    }

    /// Takes word of what other shards have, which bears on whoever asks about more than one subject.
    pub fn set_elsewhere(&mut self, elsewhere: Elsewhere) {
        if self.world.elsewhere != elsewhere {
            Arc::make_mut(&mut self.world).elsewhere = elsewhere;
            self.due.extend(self.readers.all.iter().map(|(_, id)| id.clone()));
        }
    }

    /// Shows `look` what the policies would say if these subjects were so, each with whether it may deny a request.
    /// Nothing is remembered of it.
    pub fn suppose<T>(
        &mut self,
        subjects: Vec<Subject>,
        now: Timestamp,
        time_left: &dyn Fn() -> Duration,
        look: impl FnOnce(&World, Vec<(Judgement, bool)>) -> T,
    ) -> T {
        let mut undo = Vec::new();
        for mut subject in subjects {
            self.history.preview(&mut subject, now);
            undo.push((subject.id.clone(), Arc::make_mut(&mut self.world).put(subject)));
        }
        let (slots, mut all) = (Vec::from_iter(undo.iter().filter_map(|(id, _)| self.world.find(id))), Vec::new());
        for policy in self.policies.iter_mut() {
            for (slot, finding) in policy.suppose(&self.world, &slots, now, time_left) {
                let said = Said { author: policy.author(), finding: &finding, unproven: &[], queried_in_part: false };
                let denies = match finding.verdict {
                    Verdict::Reject => self.desk.denies(&self.world, slot, said, now),
                    _ => self.desk.could_deny(policy.author()),
                };
                all.push((Judgement { slot, policy: policy.manifest().name.clone(), finding }, denies));
            }
        }
        let seen = look(&self.world, all);
        let world = Arc::make_mut(&mut self.world);
        for (id, before) in undo.into_iter().rev() {
            world.remove(&id);
            before.into_iter().for_each(|subject| _ = world.put(subject));
        }
        seen
    }

    /// Meets every deadline before `now`, each at its own time. So a daemon that wakes late decides as a replay does.
    pub fn catch_up(&mut self, now: Timestamp) -> Vec<Entry> {
        let mut entries = Vec::new();
        // Swapped policies must not judge in the past.
        let swapped = std::mem::take(&mut self.due);
        while let Some(deadline) = self.next_deadline().filter(|deadline| *deadline < now) {
            self.judge(deadline, &mut entries);
        }
        self.due = swapped;
        entries
    }

    /// Applies changes that happened together at `now`, which must not be before any earlier step.
    pub fn step(
        &mut self,
        Changes { mut put, mut removed, whole_sources, is_incomplete }: Changes,
        now: Timestamp,
    ) -> Vec<Entry> {
        let mut entries = self.catch_up(now);
        removed.extend(self.history.missed(&put, &whole_sources));
        removed
            .extend(put.iter().filter(|subject| self.history.is_recreated(subject)).map(|subject| subject.id.clone()));
        removed.sort();
        let mut topics = BTreeSet::new();
        for id in &removed {
            self.history.bury(id, self.world.find(id).is_some(), now, &mut entries);
            self.desk.bury(id, now);
            self.settle(id, Judged::default());
            topics.extend(Arc::make_mut(&mut self.world).remove(id).iter().flat_map(topics_of));
        }
        put.sort_by_cached_key(|subject| subject.id.clone());
        for mut subject in put {
            self.history.observe(&mut subject, now, &mut entries);
            self.put(subject, &mut topics);
        }
        for (id, attempts) in self.history.spread_news() {
            let Some(slot) = self.world.find(&id) else { continue };
            self.put(Subject { attempts, ..self.world[slot].clone() }, &mut topics);
        }
        if std::mem::replace(&mut self.is_incomplete, is_incomplete) != is_incomplete {
            topics.extend(Kind::ALL.map(|kind| Topic::kind(kind.name())));
        }
        self.readers.wake(topics, now, &mut self.due);
        self.judge(now, &mut entries);
        entries
    }

    fn put(&mut self, mut subject: Subject, topics: &mut BTreeSet<Topic>) {
        subject.past_actions = self.desk.past_actions(&subject, &self.world);
        if self.world.find(&subject.id).is_none_or(|slot| self.world[slot] != subject) {
            self.due.insert(subject.id.clone());
            topics.extend(topics_of(&subject));
            topics.extend(Arc::make_mut(&mut self.world).put(subject).iter().flat_map(topics_of));
        }
    }

    /// Findings lead to plans, and the end of a plan to other findings, so the two take turns until both are at rest.
    fn judge(&mut self, now: Timestamp, entries: &mut Vec<Entry>) {
        let met = self.deadlines.iter().take_while(|(deadline, _)| *deadline <= now);
        self.due.extend(met.map(|(_, id)| id.clone()));
        self.readers.end_rests(now, &mut self.due);
        let known = self.desk.unsaved().records.len();
        loop {
            self.ask_policies(now, entries);
            let bench = Bench { policies: &self.policies, world: &self.world, judged: &self.judged, now };
            let recall = self.desk.advance(&self.world, &bench, now);
            if recall.all || !recall.lineages.is_empty() {
                self.recall(recall, now);
            } else if !self.desk.sweep(&self.world, &bench, now) {
                break;
            }
        }
        for record in &self.desk.unsaved().records[known..] {
            let (outcome, about) = match (&record.event, &record.about) {
                (Event::Started { .. }, Some(about)) => (None, about),
                (Event::Ended { outcome, .. }, Some(about)) => (Some(*outcome), about),
                _ => continue,
            };
            let what = What::Action { plan: about.plan.clone(), verb: about.verb.clone(), outcome };
            entries.push(Entry { at: now, subject: about.subject.clone(), what });
        }
    }

    fn recall(&mut self, Recall { subjects, lineages, all }: Recall, now: Timestamp) {
        self.due.extend(subjects.into_iter().chain(self.judged.keys().filter(|_| all).cloned()));
        let heirs = self.world.iter().filter(|(_, it)| !it.verbs.is_empty() && lineages.contains(&lineage_of(it)));
        let mut topics = BTreeSet::new();
        heirs.map(|(_, it)| it.clone()).collect::<Vec<_>>().into_iter().for_each(|it| self.put(it, &mut topics));
        self.readers.wake(topics, now, &mut self.due);
    }

    fn ask_policies(&mut self, now: Timestamp, entries: &mut Vec<Entry>) {
        let slots: Vec<_> = std::mem::take(&mut self.due).iter().filter_map(|id| self.world.find(id)).collect();
        let mut results: HashMap<Slot, (Judged, Vec<Grounds>)> = HashMap::new();
        for policy in self.policies.iter_mut() {
            let (name, author, mut to_prove) = (policy.manifest().name.clone(), policy.author().clone(), Vec::new());
            policy.pass(&self.world, &slots, now, |slot, finding, reads| {
                self.evaluations += 1;
                let (judged, grounds) = results.entry(slot).or_default();
                judged.topics.extend(reads.topics);
                let Some(finding) = finding else { return };
                if finding.actions.iter().any(Action::is_change) {
                    judged.topics.extend(guarded(&self.world, slot, &finding));
                    to_prove.extend((reads.assumed_time || is_assumed(&finding)).then_some(slot));
                }
                judged.findings.push((name.clone(), finding));
                grounds.push(Grounds { author: author.clone(), queried: reads.query, unproven: Vec::new() });
            });
            for slot in to_prove {
                let Some((judged, grounds)) = results.get_mut(&slot) else { continue };
                let Some(((_, finding), grounds)) = judged.findings.last().zip(grounds.last_mut()) else { continue };
                let (unproven, recheck) = policy.unproven(finding, &self.world, slot, now);
                self.evaluations += 1;
                grounds.unproven = unproven;
                judged.deadline = judged.deadline.into_iter().chain(recheck.filter(|at| *at > now)).min();
            }
        }
        for slot in slots {
            let (mut judged, grounds) = results.remove(&slot).unwrap_or_default();
            let rechecks = judged.findings.iter().filter_map(|(_, finding)| finding.recheck).filter(|at| *at > now);
            let first = rechecks.chain(judged.deadline).min();
            judged.deadline = first.and_then(|at| Some(at.max(now.checked_add(SOONEST_RECHECK).ok()?)));
            self.history.hear(&self.world[slot], &mut judged.findings, now, entries);
            let said = judged.findings.iter().zip(&grounds).map(|((_, finding), it)| Said {
                author: &it.author,
                finding,
                unproven: &it.unproven,
                queried_in_part: it.queried && self.is_incomplete,
            });
            self.desk.hear(&self.world, slot, &said.collect::<Vec<_>>(), now);
            self.settle(&self.world[slot].id.clone(), judged);
        }
    }

    /// Replaces a subject's findings, and with them what it waits for.
    fn settle(&mut self, id: &Id, mut judged: Judged) {
        judged.findings.shrink_to_fit();
        judged.topics.shrink_to_fit();
        let old = self.judged.remove(id).unwrap_or_default();
        old.topics.iter().for_each(|&topic| _ = self.readers.all.remove(&(topic, id.clone())));
        old.deadline.into_iter().for_each(|deadline| _ = self.deadlines.remove(&(deadline, id.clone())));
        self.readers.all.extend(judged.topics.iter().map(|&topic| (topic, id.clone())));
        self.deadlines.extend(judged.deadline.map(|deadline| (deadline, id.clone())));
        if !(judged.findings.is_empty() && judged.topics.is_empty()) {
            self.judged.insert(id.clone(), judged);
        }
    }
}

/// The parts of the world that a subject is in.
fn topics_of(subject: &Subject) -> Vec<Topic> {
    let mut topics = vec![Topic::subject(&subject.id), Topic::kind(subject.kind.name())];
    topics.extend(subject.parent.as_ref().map(|parent| Topic::family(parent, subject.kind)));
    topics.extend((subject.kind == Kind::Pool).then(|| Topic::regions(&subject.provider)));
    topics
}

/// What the guard and the adapters look at for a finding's changes, whatever its policy has read.
fn guarded(world: &World, slot: Slot, finding: &Finding) -> Vec<Topic> {
    let targets = finding.actions.iter().filter_map(|action| world.find(action.target.as_ref()?));
    let around = targets.chain([slot]).flat_map(|slot| world.upwards(slot)).map(|slot| &world[slot]);
    let topics = around.flat_map(|subject| {
        let families = [Kind::Machine, Kind::Node, Kind::Prerequisite].map(|kind| Topic::family(&subject.id, kind));
        families.into_iter().chain([&subject.id].into_iter().chain(&subject.parent).map(|id| Topic::subject(id)))
    });
    topics.collect()
}
