//! Finds and judges one subject of a snapshot, as `explain` and `test` do.

use jiff::Timestamp;
use unwedge_engine::{Engine, History, Policies};
use unwedge_guard::{PlanManager, Rules};
use unwedge_input::did_you_mean;
use unwedge_model::{Changes, Subject, SubjectGraph, SubjectIndex};

/// An engine that has just started on these subjects. A snapshot has no history, so its guard answers like this one.
pub fn start_engine(policies: Policies, put: Vec<Subject>, rules: Rules, now: Timestamp) -> Engine {
    let mut engine = Engine::new(policies, History::default(), PlanManager::dry_run(rules));
    let is_incomplete = put.iter().any(|subject| subject.doubt.is_some());
    engine.step(Changes { put, is_incomplete, ..Changes::default() }, now);
    engine
}

/// Each message follows the name that was asked for.
#[derive(Debug, thiserror::Error)]
pub enum FindError {
    #[error("is no subject, and there are none. Fix: supply its object")]
    NoSubjects,
    #[error("is no subject. Fix: {fix}")]
    NotFound { fix: String },
    #[error("is the name of several subjects. Fix: use one of: {}", .ids.join(", "))]
    Ambiguous { ids: Vec<String> },
}

/// The one subject with a name or id.
pub fn find(graph: &SubjectGraph, name: &str) -> Result<SubjectIndex, FindError> {
    match graph.named(name)[..] {
        [index] => Ok(index),
        [] if graph.is_empty() => Err(FindError::NoSubjects),
        [] => {
            let mut names: Vec<_> = graph.iter().map(|(_, subject)| &*subject.name).collect();
            names.sort_by_cached_key(|known| {
                std::cmp::Reverse(known.bytes().zip(name.bytes()).take_while(|(own, asked)| own == asked).count())
            });
            Err(FindError::NotFound { fix: did_you_mean(name, &names[..names.len().min(10)]) })
        }
        ref several => {
            let ids = several.iter().take(10).map(|&index| graph[index].id.to_string()).collect();
            Err(FindError::Ambiguous { ids })
        }
    }
}
