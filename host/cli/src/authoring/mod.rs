//! From nothing to a component: `new`, `build`, `inspect`, `validate` and `schema`.

mod build;
mod inspect;
mod kit;
mod schema;
mod toolchain;
mod validate;

pub use build::{build, sources};
pub use inspect::{inspect, load};
pub use kit::new;
pub use schema::schema;
pub use validate::validate;

/// What `build` makes, and the manifest of a new project names.
pub const PLUGIN: &str = "plugin.wasm";
/// What `new` and `build` write into a project, and nobody edits or commits.
const OWN_FOLDER: &str = ".unwedge";
