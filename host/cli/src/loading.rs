//! The loader and the registry client that the config calls for.

use std::sync::Arc;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use unwedge_daemon::Config;
use unwedge_daemon::remote::{CACHE, Remote};
use unwedge_input::Diagnostic;
use unwedge_loader::{Loader, cache_folder};
use unwedge_registry::{RegistryClient, Transfer};

use crate::args::Policies;

/// A loader under the config's limits and trust.
pub fn loader(config: &Config) -> Result<Loader, Diagnostic> {
    let mut loader = Loader::new(config.limits)?;
    loader.registries = Some(Arc::new(Remote::new(registry_client(config), Default::default())));
    Ok(loader)
}

/// The same, with or without the built-in policies.
pub fn loader_for(config: &Config, policies: &Policies) -> Result<Loader, Diagnostic> {
    let mut loader = loader(config)?;
    loader.has_builtins = !policies.no_builtins;
    Ok(loader)
}

pub fn registry_client(config: &Config) -> RegistryClient {
    let cache = cache_folder().map(|folder| folder.join(CACHE));
    RegistryClient { config: config.market.clone(), cache, progress: Some(Arc::new(bar)), is_offline: false }
}

/// It is drawn on stderr if that is a terminal.
fn bar(name: &str, size: u64) -> Transfer {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {decimal_bytes} of {decimal_total_bytes}");
    let bar = ProgressBar::new(size).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    let bar = bar.with_message(name.to_owned()).with_finish(ProgressFinish::AndClear);
    Box::new(move |bytes| bar.inc(bytes))
}
