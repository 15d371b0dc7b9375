//! Finds manifests and their plugins, and binds those that load.
//!
//! ```text
//! files, Policy objects ─▶ Bundle (bytes) ─▶ Loader ─▶ Documents ─▶ Manifests, on top of the built-in policies
//! ```

mod builtins;
mod bundle;
mod loader;
mod manifests;
mod objects;
mod paths;

pub use builtins::{builtin_manifests, builtin_names, is_builtin_plugin};
pub use bundle::Bundle;
pub use loader::{Loader, Registries, no_policy};
pub use manifests::{Document, Loaded, Manifests};
pub use objects::{PolicyObjectScope, namespace_of, object_path};
pub use paths::{cache_folder, is_foreign, manifest_files};
