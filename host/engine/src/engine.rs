use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use unwedge_model::{Changes, Finding, Id, Kind, Slot, Subject, Topic, World};

use crate::{Entry, History, Policies};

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
    judged: HashMap<Id, Judged>,
    readers: BTreeSet<(Topic, Id)>,
    deadlines: BTreeSet<(Timestamp, Id)>,
    due: BTreeSet<Id>,
    evaluations: u64,
}

#[derive(Default)]
struct Judged {
    findings: Vec<(Arc<str>, Finding)>,
    topics: Vec<Topic>,
    deadline: Option<Timestamp>,
}

impl Engine {
    /// An engine with no subjects yet.
    pub fn new(policies: Policies, history: History) -> Self {
        Self { policies, history, ..Self::default() }
    }

    /// The subjects, with their history written in.
    pub fn world(&self) -> &Arc<World> {
        &self.world
    }

    /// The policies.
    pub fn policies(&self) -> &Policies {
        &self.policies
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
        self.deadlines.first().map(|(at, _)| *at)
    }

    /// Swaps in other policies, which judge everything at the next step. No clock is reset.
    pub fn replace_policies(&mut self, policies: Policies) {
        self.policies = policies;
        self.due.extend(self.world.iter().map(|(_, subject)| subject.id.clone()));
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
    pub fn step(&mut self, Changes { mut put, mut removed, whole_sources }: Changes, now: Timestamp) -> Vec<Entry> {
        let mut entries = self.catch_up(now);
        removed.extend(self.history.missed(&put, &whole_sources));
        removed
            .extend(put.iter().filter(|subject| self.history.is_recreated(subject)).map(|subject| subject.id.clone()));
        removed.sort();
        let mut topics = BTreeSet::new();
        for id in &removed {
            self.history.bury(id, now, &mut entries);
            self.settle(id, Judged::default());
            topics.extend(Arc::make_mut(&mut self.world).remove(id).iter().flat_map(topics_of));
        }
        put.sort_by(|a, b| a.id.cmp(&b.id));
        for mut subject in put {
            self.history.observe(&mut subject, now, &mut entries);
            if self.world.find(&subject.id).is_none_or(|slot| self.world[slot] != subject) {
                self.due.insert(subject.id.clone());
                topics.extend(topics_of(&subject));
                topics.extend(Arc::make_mut(&mut self.world).put(subject).iter().flat_map(topics_of));
            }
        }
        for topic in topics {
            let readers = self.readers.range((topic, Id::default())..).take_while(|(read, _)| *read == topic);
            self.due.extend(readers.map(|(_, id)| id.clone()));
        }
        self.judge(now, &mut entries);
        entries
    }

    fn judge(&mut self, now: Timestamp, entries: &mut Vec<Entry>) {
        let met = self.deadlines.iter().take_while(|(deadline, _)| *deadline <= now);
        self.due.extend(met.map(|(_, id)| id.clone()));
        let slots: Vec<_> = std::mem::take(&mut self.due).iter().filter_map(|id| self.world.find(id)).collect();
        let mut results: HashMap<Slot, Judged> = HashMap::new();
        for policy in self.policies.iter_mut() {
            let name = policy.manifest().name.clone();
            policy.pass(&self.world, slots.iter().copied(), now, |slot, finding, topics| {
                self.evaluations += 1;
                let judged = results.entry(slot).or_default();
                judged.topics.extend(topics);
                judged.findings.extend(finding.map(|finding| (name.clone(), finding)));
            });
        }
        for slot in slots {
            let mut judged = results.remove(&slot).unwrap_or_default();
            let rechecks = judged.findings.iter().filter_map(|(_, finding)| finding.recheck).filter(|at| *at > now);
            judged.deadline = rechecks.min().and_then(|at| Some(at.max(now.checked_add(SOONEST_RECHECK).ok()?)));
            self.history.hear(&self.world[slot], &mut judged.findings, now, entries);
            self.settle(&self.world[slot].id.clone(), judged);
        }
    }

    /// Replaces a subject's findings, and with them what it waits for.
    fn settle(&mut self, id: &Id, judged: Judged) {
        let old = self.judged.remove(id).unwrap_or_default();
        old.topics.iter().for_each(|&topic| _ = self.readers.remove(&(topic, id.clone())));
        old.deadline.into_iter().for_each(|deadline| _ = self.deadlines.remove(&(deadline, id.clone())));
        self.readers.extend(judged.topics.iter().map(|&topic| (topic, id.clone())));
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
