//! Binds plugins to manifests, judges subjects with them, and remembers. It does no I/O and reads no clock.
//!
//! ```text
//! Manifest + Plugin ─▶ Policy ─▶ Policies::judge(World, now) ─▶ Judgements      one snapshot
//!                                Engine::step(Changes, now)  ─▶ Entries         a stream, with History and a Desk
//! ```

mod dry_run;
mod engine;
mod evaluator;
mod history;
mod manifest;
mod outcome;
mod pass;
mod pipeline;
mod policies;
mod policy;
mod policy_lookup;
mod policy_result;
mod queue;
mod readers;
mod rules;
mod settings;
mod timeline;
mod track;

pub use dry_run::DryRun;
pub use engine::Engine;
pub use evaluator::Evaluator;
pub use history::History;
pub use manifest::{Manifest, Origin, PluginRef, read_mode, read_verbs};
pub use outcome::is_unjudged;
pub use pass::{Answers, Pass, Ticket};
pub use pipeline::Pipeline;
pub use policies::{Judgement, Policies};
pub use policy::Policy;
pub use queue::{Cost, Queue};
pub use rules::read_rules;
pub use timeline::{TimelineEntry, TimelineEvent};
pub use track::SubjectHistory;
