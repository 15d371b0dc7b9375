//! Policy, Mapping and Catalog objects, which load as files with a name of their own.

use std::path::{Path, PathBuf};

use unwedge_engine::{Manifest, PluginRef};
use unwedge_input::{Diagnostic, Field};
use unwedge_model::TenantScope;

const PREFIX: &str = "kubernetes:";

/// What stands for the path of an object.
pub fn object_path(namespace: &str, plural: &str, name: &str) -> PathBuf {
    format!("{PREFIX}{namespace}/{plural}/{name}").into()
}

/// The namespace, if this is the path of an object.
pub fn namespace_of(path: &Path) -> Option<&str> {
    path.to_str()?.strip_prefix(PREFIX)?.split('/').next()
}

/// The cluster that the objects are from.
#[derive(Clone)]
pub struct PolicyObjectScope {
    pub source: String,
    /// The daemon's own namespace.
    pub namespace: String,
    /// The folder for their lock file.
    pub locks: PathBuf,
}

impl PolicyObjectScope {
    /// A Mapping or a Catalog affects every namespace, so only the daemon's own namespace may have one.
    pub(crate) fn admit_shared(&self, kind: &str, namespace: &str, document: Field<'_>) -> Result<(), Diagnostic> {
        if namespace == self.namespace {
            return Ok(());
        }
        let message = format!("is a {kind} outside the daemon's namespace");
        Err(document.problem(message, format!("move it to {}", self.namespace)))
    }

    pub(crate) fn admit(&self, namespace: &str, manifest: &mut Manifest) -> Result<(), Diagnostic> {
        if matches!(manifest.plugin, PluginRef::File(_)) {
            return Err(
                manifest.plugin_problem("is a path, which only a file may name", "use `builtin:NAME` or `oci://…`")
            );
        }
        manifest.is_object = true;
        if namespace != self.namespace {
            // No other name has a slash, so a tenant cannot take the name of another policy.
            manifest.name = format!("{namespace}/{}", manifest.name).into();
            manifest.fence = Some(TenantScope { source: self.source.clone(), namespace: namespace.into() });
        }
        Ok(())
    }
}
