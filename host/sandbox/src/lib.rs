//! Runs plugins in wasmtime, with no files, network, environment, real clock or entropy.
//!
//! ```text
//! Sandbox ─load─▶ Plugin (compiled, linked, described) ─start─▶ Instance ─evaluate─▶ Finding or Failure
//! ```

mod cache;
mod error;
mod host;
mod instance;
mod limits;
mod link;
mod plugin;
mod sandbox;
mod state;
mod trace;
mod wasi;

mod bindings {
    wasmtime::component::bindgen!({
        path: "assets/policy.wit",
        imports: { default: trappable },
    });
}

pub use cache::{Cache, CacheError};
pub use error::{Failure, LoadError, Refusal};
pub use instance::{Binding, Instance, Reads, Times};
pub use limits::Limits;
pub use plugin::{Description, Plugin};
pub use sandbox::Sandbox;
pub use trace::{Read, Trace};
