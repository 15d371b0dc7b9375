//! The changes of verdict in the daemon's own cluster that have yet to be written as Kubernetes Events.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;

use unwedge_engine::{Engine, TimelineEntry, TimelineEvent};
use unwedge_model::{Id, Subject, Verdict, source_of};

/// Beyond this many, the oldest changes are dropped and counted.
const BACKLOG: usize = 1000;

pub struct VerdictChange {
    pub entry: TimelineEntry,
    pub subject: Subject,
}

#[derive(Default)]
pub struct EventQueue {
    /// It is `None` where no Events are written.
    source: Option<String>,
    queue: VecDeque<TimelineEntry>,
    /// By subject and policy.
    alarms: HashSet<(Id, Arc<str>)>,
    knows_all_alarms: bool,
    pub dropped: u64,
}

impl EventQueue {
    pub fn new(source: Option<String>) -> Self {
        Self { source, ..Self::default() }
    }

    /// Queues an entry if it begins or ends an alarm.
    pub fn push(&mut self, entry: &TimelineEntry) {
        let id = &entry.subject.id;
        if self.source.as_deref() != Some(source_of(id)) {
            return;
        }
        match &entry.what {
            TimelineEvent::Gone => self.alarms.retain(|(other, _)| other != id),
            // A lost source would otherwise put an Event on every object.
            TimelineEvent::Verdict { policy, finding } if finding.verdict != Verdict::Unknown => {
                let key = (id.clone(), policy.clone());
                if finding.verdict > Verdict::Unknown {
                    self.alarms.insert(key);
                } else if !self.alarms.remove(&key) {
                    return;
                }
                self.queue.push_back(entry.clone());
                if self.queue.len() > BACKLOG {
                    self.queue.pop_front();
                    self.dropped += 1;
                }
            }
            _ => {}
        }
    }

    /// The oldest change whose subject still exists.
    pub fn pop(&mut self, engine: &Engine, is_ready: bool) -> Option<VerdictChange> {
        let graph = engine.graph();
        // An alarm that outlasts a restart is no change, but its end is one.
        if !self.knows_all_alarms {
            for (index, subject) in graph.iter() {
                let alarms = engine.findings(index).iter().filter(|(_, finding)| finding.verdict > Verdict::Unknown);
                self.alarms.extend(alarms.map(|(policy, _)| (subject.id.clone(), policy.clone())));
            }
            self.knows_all_alarms = is_ready;
        }
        while let Some(entry) = self.queue.pop_front() {
            if let Some(index) = graph.find(&entry.subject.id) {
                return Some(VerdictChange { entry, subject: graph[index].clone() });
            }
        }
        None
    }

    pub fn put_back(&mut self, change: VerdictChange) {
        self.queue.push_front(change.entry);
    }
}
