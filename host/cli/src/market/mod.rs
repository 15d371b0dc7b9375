//! The commands that publish, find and update policies.

mod add;
mod changes;
mod indexes;
mod installed;
mod page;
mod site;
mod switch;
mod transfer;
mod update;

pub use add::add;
pub use indexes::search;
pub use installed::{list, remove};
use semver::Version;
pub use site::build_index;
pub use transfer::{pull, push};
use unwedge_input::Diagnostic;
use unwedge_loader::Loader;
use unwedge_registry::{Reference, RegistryClient, Trust, Verified, version_of};
use unwedge_sandbox::Plugin;
pub use update::{rollback, update};

use crate::args::Keys;
use crate::loading::registry_client;
use unwedge_daemon::Config;

fn open_with(keys: &Keys, config: &Config) -> Result<RegistryClient, Diagnostic> {
    let mut market = registry_client(config);
    if !keys.files.is_empty() {
        market.config.trust = Trust::only(&keys.files);
        market.config.trust.problems().into_iter().next().map_or(Ok(()), Err)?;
    }
    Ok(market)
}

fn compile(verified: &Verified, loader: &mut Loader) -> Result<Plugin, Diagnostic> {
    loader.component(verified.reference.to_string().as_ref(), verified.wasm())
}

/// The tags of a repository that are versions, the oldest first.
fn versions_in(market: &RegistryClient, repository: &Reference) -> Result<Vec<(Version, Reference)>, Diagnostic> {
    let tags = market.tags(repository)?;
    let mut all: Vec<_> =
        tags.iter().filter_map(|tag| Some((version_of(tag)?, repository.tagged(tag).ok()?))).collect();
    all.sort_by(|a, b| a.0.cmp(&b.0));
    Ok(all)
}

fn moved(reference: &Reference, from: impl std::fmt::Display, fix: impl Into<String>) -> Diagnostic {
    Diagnostic::new(reference.at(None), format_args!("is a tag that has moved since {from}"), fix)
}
