//! Binds plugins to manifests, judges subjects with them, and remembers. It does no I/O and reads no clock.
//!
//! ```text
//! Manifest + Plugin ─▶ Policy ─▶ Policies::judge(graph, now) ─▶ Judgements      one snapshot
//!                                Engine::step(Changes, now)  ─▶ Entries         a stream, with History and a PlanManager
//! ```

mod cost;
mod dependents;
mod dry_run;
mod engine;
mod evaluator;
mod grants;
mod history;
mod manifest;
mod outcome;
mod pass;
mod paths;
mod pipeline;
mod policies;
mod policy;
mod policy_lookup;
mod policy_result;
mod queue;
mod rules;
mod settings;
mod subject_findings;
mod timeline;

pub use cost::Cost;
pub use dry_run::DryRun;
pub use engine::Engine;
pub use evaluator::Evaluator;
pub use grants::{mode_schema, verbs_schema};
pub use history::{History, SubjectHistory};
pub use manifest::{Grant, Manifest, Origin, PluginRef, PolicyDocument};
pub use outcome::is_unjudged;
pub use pass::{Answers, Pass, Ticket};
pub use pipeline::Pipeline;
pub use policies::{Judgement, Policies};
pub use policy::Policy;
pub use queue::Queue;
pub use rules::{ActionsConfig, BudgetsConfig, CeilingConfig, NoticesConfig, RulesConfig, read_rules};
pub use timeline::{TimelineEntry, TimelineEvent};
