//! Binds plugins to manifests and judges subjects with them. It does no I/O and reads no clock.
//!
//! ```text
//! Manifest + Plugin ─▶ Policy ─▶ Engine::judge(World, now) ─▶ Judgements
//! ```

mod engine;
mod manifest;
mod policy;
mod settings;

pub use engine::{Engine, Judgement};
pub use manifest::{API_VERSION, Manifest, Mode, PluginRef, expect_type};
pub use policy::Policy;
