//! Finds and judges one subject of a snapshot, as `explain` and `test` do.

use jiff::Timestamp;
use unwedge_engine::{Engine, History, Policies};
use unwedge_guard::{PlanManager, Rules};
use unwedge_input::did_you_mean;
use unwedge_model::{Changes, Subject, SubjectGraph, SubjectIndex};

/// A snapshot has no guard. Its answers are those of a daemon that has just been started on these subjects.
pub fn first_sight(policies: Policies, put: Vec<Subject>, rules: Rules, now: Timestamp) -> Engine {
    let mut engine = Engine::new(policies, History::default(), PlanManager::dry_run(rules));
    let is_incomplete = put.iter().any(|subject| subject.doubt.is_some());
    engine.step(Changes { put, is_incomplete, ..Changes::default() }, now);
    engine
}

/// The one subject with a name or id, or the rest of a sentence on why there is none.
pub fn find(graph: &SubjectGraph, name: &str) -> Result<SubjectIndex, String> {
    match graph.named(name)[..] {
        [index] => Ok(index),
        [] if graph.is_empty() => Err("is no subject, and there are none. Fix: supply its object".into()),
        [] => {
            let mut names: Vec<_> = graph.iter().map(|(_, subject)| &*subject.name).collect();
            names.sort_by_cached_key(|known| {
                std::cmp::Reverse(known.bytes().zip(name.bytes()).take_while(|(a, b)| a == b).count())
            });
            Err(format!("is no subject. Fix: {}", did_you_mean(name, &names[..names.len().min(10)])))
        }
        ref several => {
            let ids: Vec<_> = several.iter().take(10).map(|&index| &*graph[index].id).collect();
            Err(format!("is the name of several subjects. Fix: use one of: {}", ids.join(", ")))
        }
    }
}
