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
    let mut market = registry_client(config);
    if !keys.files.is_empty() {
        market.config.trust = Trust::only(&keys.files);
        market.config.trust.problems().into_iter().next().map_or(Ok(()), Err)?;
    }
    Ok(market)
}

pub fn compile(verified: &Verified, loader: &mut Loader) -> Result<Plugin, Diagnostic> {
    loader.component(verified.reference.to_string().as_ref(), verified.wasm())
}

/// The tags of a repository that are versions, the oldest first.
pub fn versions_in(market: &RegistryClient, repository: &Reference) -> Result<Vec<(Version, Reference)>, Diagnostic> {
    let tags = market.tags(repository)?;
    let mut all: Vec<_> =
        tags.iter().filter_map(|tag| Some((version_of(tag)?, repository.tagged(tag).ok()?))).collect();
    all.sort_by(|a, b| a.0.cmp(&b.0));
    Ok(all)
}

pub fn moved(reference: &Reference, from: impl std::fmt::Display, fix: impl Into<String>) -> Diagnostic {
    Diagnostic::new(reference.at(None), format_args!("is a tag that has moved since {from}"), fix)
}

/// Verifies a plugin, and holds it to the version that an index or else its tag gives. An old one must not pass for new.
pub fn take(
    plugin: &Reference,
    listed_as: Option<&Version>,
    market: &RegistryClient,
    loader: &mut Loader,
) -> Result<(Verified, Plugin), Diagnostic> {
    market.config.trust.knows(plugin)?;
    if listed_as.is_some()
        && plugin.tag().is_some()
        && let Some(listed) = plugin.digest()
        && market.resolve(plugin)? != *listed
    {
        return Err(moved(plugin, "its index was built", "ask its publisher why, before you use it"));
    }
    let verified = market.get(plugin)?;
    let compiled = compile(&verified, loader)?;
    let own = &compiled.description().version;
    let offered = listed_as.cloned().or_else(|| version_of(plugin.tag()?));
    if let Some(version) = offered.filter(|version| Version::parse(own).ok().as_ref() != Some(version)) {
        let message = format!("is offered as version {version}, and is {own}");
        return Err(Diagnostic::new(plugin.at(None), message, "tell its publisher, and the maker of its index"));
    }
    Ok((verified, compiled))
}
