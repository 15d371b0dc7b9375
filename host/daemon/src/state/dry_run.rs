//! Objects that are not stored yet, joined with a copy of the present state.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use unwedge_engine::{DryRun, Pipeline, Policy};
use unwedge_guard::Rules;
use unwedge_model::ObjectPaths;

use crate::clock;

/// What the objects replace.
#[derive(Serialize, Deserialize)]
pub enum Before<T> {
    /// Whatever the daemon has under their names.
    Current,
    Absent,
    Was(T),
    /// The old object cannot be read, so it may have had any fault.
    Unreadable,
}

/// It may go to another shard, so its objects have been redacted.
#[derive(Serialize, Deserialize)]
pub struct DryRunRequest {
    pub source: String,
    pub objects: Vec<String>,
    /// The paths that the objects were cut to.
    pub paths: ObjectPaths,
    pub before: Before<Vec<String>>,
    pub within: Duration,
}

impl DryRunRequest {
    /// A request that is not for admission comes from `POST /v1/check`.
    pub fn is_admission(&self) -> bool {
        !matches!(self.before, Before::Current)
    }
}

/// All that the policies need, so that they run off the event loop.
pub struct PreparedDryRun {
    pub after: DryRun,
    /// `None` if the old objects cannot be read.
    pub before: Option<DryRun>,
    pub rules: Rules,
    pub policies: Vec<Policy>,
}

impl PreparedDryRun {
    pub fn new(Pipeline { normalizer, engine, .. }: &mut Pipeline, request: &DryRunRequest) -> Self {
        let now = clock::now();
        let after =
            engine.dry_run(normalizer.dry_run(&request.source, &request.objects, &request.paths, false).put, now);
        let changes = match &request.before {
            Before::Absent => Some(normalizer.dry_run(&request.source, &request.objects, &request.paths, true)),
            Before::Was(old) => Some(normalizer.dry_run(&request.source, old, &request.paths, false)),
            Before::Current => Some(Default::default()),
            Before::Unreadable => None,
        };
        let before = changes.map(|changes| {
            let DryRun { graph, .. } = engine.dry_run(changes.put, now);
            let ids =
                after.indexes.iter().map(|&index| &after.graph[index].id).filter(|id| !changes.removed.contains(id));
            DryRun { indexes: ids.filter_map(|id| graph.find(id)).collect(), graph, now }
        });
        let policies = engine.policies().iter().filter(|policy| after.concerns(policy)).cloned().collect();
        Self { after, before, rules: engine.plan_manager().rules().clone(), policies }
    }
}
