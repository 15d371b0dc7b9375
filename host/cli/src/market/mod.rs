//! The commands that publish, find and update policies.

mod add;
mod changes;
mod indexes;
mod installed;
mod page;
mod remote;
mod site;
mod switch;
mod transfer;
mod update;

use std::sync::Arc;

pub use add::add;
pub use indexes::search;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
pub use installed::{list, remove};
pub use remote::{Remote, Wanted};
use semver::Version;
pub use site::build_index;
pub use transfer::{pull, push};
use unwedge_input::Diagnostic;
use unwedge_loader::{Loader, cache_folder};
use unwedge_market::{Reference, RegistryClient, Transfer, Trust, Verified, version_of};
use unwedge_sandbox::Plugin;
pub use update::{rollback, update};

use crate::args::Keys;
use crate::config::Config;

/// Within the cache.
pub const CACHE: &str = "oci";

pub fn open(config: &Config) -> RegistryClient {
    let cache = cache_folder().map(|folder| folder.join(CACHE));
    RegistryClient { config: config.market.clone(), cache, progress: Some(Arc::new(bar)), is_offline: false }
}

fn open_with(keys: &Keys, config: &Config) -> Result<RegistryClient, Diagnostic> {
    let mut market = open(config);
    if !keys.files.is_empty() {
        market.config.trust = Trust::only(&keys.files);
        market.config.trust.problems().into_iter().next().map_or(Ok(()), Err)?;
    }
    Ok(market)
}

/// It is drawn on stderr if that is a terminal.
fn bar(name: &str, size: u64) -> Transfer {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {decimal_bytes} of {decimal_total_bytes}");
    let bar = ProgressBar::new(size).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    let bar = bar.with_message(name.to_owned()).with_finish(ProgressFinish::AndClear);
    Box::new(move |bytes| bar.inc(bytes))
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
