//! Runs plugins in wasmtime, with no files, network, environment, real clock or entropy.
//!
//! ```text
//! Sandbox ─load─▶ Plugin (compiled, linked, described) ─start─▶ Instance ─evaluate─▶ Finding or Failure
//! ```

mod binding;
mod cache;
mod error;
mod guest;
mod host;
mod instance;
mod limits;
mod link;
mod plugin;
mod reads;
mod sandbox;
mod state;
mod trace;
mod wasi;
mod wit;

pub use binding::Binding;
pub use cache::{Cache, CacheError};
pub use error::{Failure, LoadError, SettingsError};
pub use guest::NOT_LISTED;
pub use instance::Instance;
pub use limits::Limits;
pub use plugin::{Description, Plugin};
pub use reads::{Reads, Times};
pub use sandbox::Sandbox;
pub use state::Declaration;
pub use trace::{Read, Trace};
