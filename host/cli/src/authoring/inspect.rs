use std::path::{Path, PathBuf};

use serde_json::json;
use unwedge_engine::{Manifest, Origin, PluginRef};
use unwedge_input::Diagnostic;
use unwedge_loader::{Bundle, Loader, builtin_manifests};
use unwedge_sandbox::Plugin;

use super::PLUGIN;
use crate::args::Inspect;
use unwedge_daemon::Config;
use unwedge_report::terminal::{FAINT, STRONG, inert};
use unwedge_report::{self, Exit, Output, print_json, print_text};

pub const SOCKETS: &str = "the plugin imports wasi:sockets, and a policy gets no network, so any use of it is an error. \
                           Fix: remove the code or dependency that needs it, and pass such facts in as settings";

pub fn imports_sockets(plugin: &Plugin) -> bool {
    plugin.imports().iter().any(|name| name.starts_with("wasi:sockets/"))
}

pub fn size(bytes: usize) -> String {
    if bytes < 1_000_000 { format!("{} kB", bytes.div_ceil(1000)) } else { format!("{:.1} MB", bytes as f64 / 1e6) }
}

/// A plugin as the command line names one.
pub fn load(name: &str, loader: &mut Loader) -> Result<(Plugin, Option<Origin>), Diagnostic> {
    let reference = match name.split_once(':') {
        Some(("builtin", builtin)) => PluginRef::Builtin(builtin.into()),
        Some(("oci", _)) => PluginRef::Remote(name.into()),
        _ if Path::new(name).is_dir() => PluginRef::File(Path::new(name).join(PLUGIN)),
        _ if !Path::new(name).exists() && builtin_manifests().into_iter().any(|(builtin, _)| builtin == name) => {
            return Err(Diagnostic::new(name, "is no file", format!("for the built-in plugin, write builtin:{name}")));
        }
        _ => PluginRef::File(PathBuf::from(name)),
    };
    let mut manifest = Manifest::implied("", reference, name.into());
    Ok((loader.plugin(&mut manifest, Path::new(""), &mut Bundle::default())?, manifest.origin))
}

pub fn inspect(args: &Inspect, config: &Config) -> anyhow::Result<Exit> {
    let (plugin, origin) = load(&args.plugin, &mut crate::loading::loader(config)?)?;
    let about = plugin.description();
    let all = json!({
        "name": about.name, "version": about.version, "summary": about.summary, "match": about.matches, "verbs": about.verbs,
        "settings": about.settings, "imports": plugin.imports(), "digest": plugin.digest(), "size": plugin.size,
        "reference": origin.as_ref().map(|it| &it.reference), "signer": origin.as_ref().map(|it| &it.signer),
    });
    match args.format.output {
        Output::Json => print_json(&all)?,
        Output::Text => print_text(|out| {
            let facts = [("size", size(plugin.size)), ("digest", plugin.digest().into())];
            unwedge_report::plugin::write(
                &about.name,
                &unwedge_report::plugin::about(&plugin),
                &[&facts[..], &unwedge_report::plugin::origin(origin.as_ref())].concat(),
                out,
            )?;
            writeln!(out, "\n{STRONG}Imports{STRONG:#}")?;
            for name in plugin.imports() {
                let note = match name.split('/').next() {
                    Some("wasi:sockets") => " (an error if it is used: a policy gets no network)",
                    _ if name.starts_with("wasi:") => " (inert)",
                    _ => "",
                };
                writeln!(out, "  {}{FAINT}{note}{FAINT:#}", inert(&name))?;
            }
            Ok(())
        })?,
    }
    Ok(Exit::Clean)
}
