//! A change of verdict or the end of a subject, as a replay and the daemon's stream give it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use unwedge_engine::{TimelineEntry, TimelineEvent};
use unwedge_model::{SubjectGraph, SubjectRef};

use crate::json;

#[derive(Serialize, Deserialize)]
pub struct Gone {
    at: Timestamp,
    subject: SubjectRef,
}

#[derive(Default)]
pub struct ChangeList {
    /// Each change of verdict is turned into JSON at once, since its hints depend on the subjects as they are then.
    pub findings: Vec<Box<RawValue>>,
    pub gone: Vec<Gone>,
}

impl ChangeList {
    pub fn add(&mut self, graph: &SubjectGraph, entries: &[TimelineEntry]) {
        for TimelineEntry { at, subject, what } in entries {
            match what {
                TimelineEvent::Verdict { policy, finding } => {
                    let Some(index) = graph.find(&subject.id) else { continue };
                    let change = json::Finding { at: Some(*at), ..json::finding(graph, index, policy, finding) };
                    self.findings.extend(to_raw_value(&change));
                }
                TimelineEvent::Gone => self.gone.push(Gone { at: *at, subject: subject.clone() }),
                _ => {}
            }
        }
    }
}
