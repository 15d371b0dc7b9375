//! Finds the version that `update` would move a policy to.

use semver::Version;
use unwedge_input::Diagnostic;
use unwedge_registry::{Reference, RegistryClient, version_of};

use crate::market::fetch::{Versioned, versions_in};
use crate::market::indexes::Indexes;

/// Whether a reference follows the versions of its repository. A tag such as `stable` was chosen in place of those.
pub fn follows_versions(plugin: &Reference) -> bool {
    plugin.tag().is_none_or(|tag| version_of(tag).is_some())
}

/// The newest version after `own`: that of the policy's own index, or else that of its repository's tags.
pub fn newer(
    plugin: &Reference,
    own: &Version,
    indexes: &Indexes,
    registry: &RegistryClient,
) -> Result<Option<Versioned>, Diagnostic> {
    registry.config.trust.knows(plugin)?;
    let versions = if indexes.is_its_own { indexes.versions_beside(plugin) } else { versions_in(registry, plugin)? };
    Ok(indexes.newest(versions, Some(own)))
}
