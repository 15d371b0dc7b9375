//! Fetches plugins from a registry, and checks that each is the version that it is offered as.

use std::path::PathBuf;

use semver::Version;
use unwedge_daemon::Config;
use unwedge_input::Diagnostic;
use unwedge_loader::Loader;
use unwedge_registry::{Reference, RegistryClient, Trust, Verified, version_of};
use unwedge_sandbox::Plugin;

use crate::loading::registry_client;

#[derive(clap::Args)]
pub struct Keys {
    /// Trust this public key, in place of the config's `trust`
    #[arg(long = "key", value_name = "FILE")]
    pub files: Vec<PathBuf>,
}

pub fn open_with(keys: &Keys, config: &Config) -> Result<RegistryClient, Diagnostic> {
    let mut registry = registry_client(config);
    if !keys.files.is_empty() {
        registry.config.trust = Trust::only(&keys.files);
        if let Some(problem) = registry.config.trust.problems().into_iter().next() {
            return Err(problem);
        }
    }
    Ok(registry)
}

pub fn compile(verified: &Verified, loader: &mut Loader) -> Result<Plugin, Diagnostic> {
    loader.component(verified.reference.to_string().as_ref(), verified.wasm())
}

pub struct Versioned {
    pub version: Version,
    pub reference: Reference,
}

/// The tags of a repository that are versions, the oldest first.
pub fn versions_in(registry: &RegistryClient, repository: &Reference) -> Result<Vec<Versioned>, Diagnostic> {
    let versioned =
        |tag: &String| Some(Versioned { version: version_of(tag)?, reference: repository.tagged(tag).ok()? });
    let mut all: Vec<_> = registry.tags(repository)?.iter().filter_map(versioned).collect();
    all.sort_by(|one, other| one.version.cmp(&other.version));
    Ok(all)
}

pub fn moved(reference: &Reference, from: impl std::fmt::Display, fix: impl Into<String>) -> Diagnostic {
    Diagnostic::new(reference.at(None), format_args!("is a tag that has moved since {from}"), fix)
}

/// Fetches and verifies a plugin. It must be the version that an index, or else its tag, gives for it, so that an old
/// plugin cannot pass for a new one.
pub fn fetch_version(
    plugin: &Reference,
    listed_as: Option<&Version>,
    registry: &RegistryClient,
    loader: &mut Loader,
) -> Result<(Verified, Plugin), Diagnostic> {
    registry.config.trust.knows(plugin)?;
    if listed_as.is_some()
        && plugin.tag().is_some()
        && let Some(listed) = plugin.digest()
        && registry.resolve(plugin)? != *listed
    {
        return Err(moved(plugin, "its index was built", "ask its publisher why, before you use it"));
    }
    let verified = registry.get(plugin)?;
    let compiled = compile(&verified, loader)?;
    let own = &compiled.description().version;
    let offered = listed_as.cloned().or_else(|| version_of(plugin.tag()?));
    if let Some(version) = offered.filter(|version| Version::parse(own).ok().as_ref() != Some(version)) {
        let message = format!("is offered as version {version}, and is {own}");
        return Err(Diagnostic::new(plugin.at(None), message, "tell its publisher, and the maker of its index"));
    }
    Ok((verified, compiled))
}
