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
mod package;
mod paths;
mod plugins;

pub use builtins::{builtin_manifests, builtin_names, builtin_package, is_builtin_plugin, package_names};
pub use bundle::Bundle;
pub use loader::{Loader, no_policy};
pub use manifests::{Document, Loaded, Manifests};
pub use objects::{PolicyObjectScope, namespace_of, object_path};
pub use package::{Parts, Spec, is_manifest, summary_of};
pub use paths::{cache_folder, is_foreign, manifest_files};
pub use plugins::{Registries, Resolved};
