//! Fetches plugins from a registry, and checks that each is the version that it is offered as.

use std::path::PathBuf;

use semver::Version;
use unwedge_daemon::Config;
use unwedge_input::Diagnostic;
use unwedge_loader::{Loader, Resolved};
use unwedge_registry::{Identities, Keyless, Reference, RegistryClient, Trust, Verified, version_of};

use crate::loading::registry_client;

#[derive(clap::Args)]
pub struct Keys {
    /// Trust this public key, in place of the config's `trust`
    #[arg(long = "key", value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// Trust keyless signatures by this identity, in place of the config's `trust`; `*` stands for any text
    #[arg(long, value_name = "IDENTITY", requires = "certificate_oidc_issuer")]
    pub certificate_identity: Vec<String>,
    /// The issuer of that identity
    #[arg(long, value_name = "URL", requires = "certificate_identity")]
    pub certificate_oidc_issuer: Option<String>,
    /// Verify that identity with this Sigstore root, in place of the public instance's
    #[arg(long, value_name = "FILE", requires = "certificate_identity")]
    pub trusted_root: Option<PathBuf>,
}

pub fn open_with(keys: &Keys, config: &Config) -> Result<RegistryClient, Diagnostic> {
    let mut registry = registry_client(config);
    let mut keyless = Keyless { identities: Vec::new(), trusted_root: keys.trusted_root.clone() };
    if let Some(issuer) = &keys.certificate_oidc_issuer {
        keyless.identities.push(Identities::from_flags(issuer, &keys.certificate_identity)?);
    }
    if !keys.files.is_empty() || !keyless.identities.is_empty() {
        registry.config.trust = Trust::only(&keys.files, keyless);
        if let Some(problem) = registry.config.trust.problems().into_iter().next() {
            return Err(problem);
        }
    }
    Ok(registry)
}

pub fn open(verified: &Verified, loader: &mut Loader) -> Result<Resolved, Diagnostic> {
    loader.plugins.open(verified.content.clone(), &verified.reference.to_string())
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
) -> Result<(Verified, Resolved), Diagnostic> {
    registry.config.trust.knows(plugin)?;
    if listed_as.is_some()
        && plugin.tag().is_some()
        && let Some(listed) = plugin.digest()
        && registry.resolve(plugin)? != *listed
    {
        return Err(moved(plugin, "its index was built", "ask its publisher why, before you use it"));
    }
    let verified = registry.get(plugin)?;
    let resolved = open(&verified, loader)?;
    let own = super::describe::version(&resolved);
    let offered = listed_as.cloned().or_else(|| version_of(plugin.tag()?));
    if let Some(version) = offered.filter(|version| Version::parse(own).ok().as_ref() != Some(version)) {
        let message = format!("is offered as version {version}, and is {own}");
        return Err(Diagnostic::new(plugin.at(None), message, "tell its publisher, and the maker of its index"));
    }
    Ok((verified, resolved))
}
