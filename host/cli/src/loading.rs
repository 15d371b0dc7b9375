//! Loads policies and plugins under the limits and the trust of the config.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use unwedge_daemon::Config;
use unwedge_daemon::remote::{CACHE, Remote};
use unwedge_engine::{Manifest, Origin, PluginRef};
use unwedge_input::Diagnostic;
use unwedge_loader::{Bundle, Loader, Resolved, cache_folder, is_builtin_plugin, manifest_files};
use unwedge_registry::{ArtifactCache, RegistryClient, Transfer};

use crate::authoring::project::PLUGIN;
use crate::flags::Policies;
use crate::market::folder::read_package;

/// A loader under the config's limits and trust.
pub fn loader(config: &Config) -> Result<Loader, Diagnostic> {
    let mut loader = Loader::new(config.limits)?;
    loader.plugins.registries = Some(Arc::new(Remote::new(registry_client(config), Default::default())));
    Ok(loader)
}

/// A loader with or without the built-in policies.
pub fn loader_for(config: &Config, policies: &Policies) -> Result<Loader, Diagnostic> {
    let mut loader = loader(config)?;
    loader.has_builtins = !policies.no_builtins;
    Ok(loader)
}

pub fn registry_client(config: &Config) -> RegistryClient {
    let cache = cache_folder().map(|folder| ArtifactCache(folder.join(CACHE)));
    RegistryClient {
        config: config.market.clone(),
        cache,
        progress: Some(Arc::new(bar)),
        network: unwedge_registry::Network::Online,
    }
}

/// A progress bar for a transfer. It is drawn on stderr if that is a terminal.
fn bar(name: &str, size: u64) -> Transfer {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {decimal_bytes} of {decimal_total_bytes}");
    let bar = ProgressBar::new(size).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    let bar = bar.with_message(name.to_owned()).with_finish(ProgressFinish::AndClear);
    Box::new(move |bytes| bar.inc(bytes))
}

/// A plugin or a package as the command line names one.
pub fn load_plugin(name: &str, loader: &mut Loader) -> Result<(Resolved, Option<Origin>), Diagnostic> {
    let folder = Path::new(name);
    if folder.is_dir() && !folder.join(PLUGIN).exists() && !manifest_files(folder).is_empty() {
        return Ok((read_package(folder, None, loader)?, None));
    }
    let reference = match name.split_once(':') {
        Some(("builtin", builtin)) => PluginRef::Builtin(builtin.into()),
        Some(("oci", _)) => PluginRef::Remote(name.into()),
        _ if Path::new(name).is_dir() => PluginRef::File(Path::new(name).join(PLUGIN)),
        _ if !Path::new(name).exists() && is_builtin_plugin(name) => {
            return Err(Diagnostic::new(name, "is no file", format!("for the built-in plugin, write builtin:{name}")));
        }
        _ => PluginRef::File(PathBuf::from(name)),
    };
    let mut manifest = Manifest::implied("", reference, name.into());
    Ok((loader.plugins.resolve(&mut manifest, Path::new(""), &mut Bundle::default())?, manifest.origin))
}
