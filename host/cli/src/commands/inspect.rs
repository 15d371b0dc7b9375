//! `unwedge inspect`: describes a plugin or a package.

use serde_json::json;
use unwedge_daemon::Config;
use unwedge_report::terminal::{FAINT, STRONG, inert};
use unwedge_report::{Exit, Output, print_data, print_text};
use unwedge_sandbox::Plugin;

use crate::flags::Format;
use crate::market::describe;

#[derive(clap::Args)]
pub struct Inspect {
    /// A .wasm, a folder, builtin:NAME or oci://…
    pub plugin: String,

    #[command(flatten)]
    pub format: Format,
}

pub fn size(bytes: usize) -> String {
    if bytes < 1_000_000 { format!("{} kB", bytes.div_ceil(1000)) } else { format!("{:.1} MB", bytes as f64 / 1e6) }
}

pub fn run(args: &Inspect, config: &Config) -> anyhow::Result<Exit> {
    let (resolved, origin) = crate::loading::load_plugin(&args.plugin, &mut crate::loading::loader(config)?)?;
    let (name, about) = (describe::name(&resolved), describe::about(&resolved)?);
    // A package that has only rules runs in a built-in plugin, which is of no interest here.
    let plugin = resolved.plugin().filter(|plugin| plugin.description().name.eq_ignore_ascii_case(name));
    let all = json!({
        "name": name, "version": about.version, "summary": about.summary, "match": about.matches, "verbs": about.verbs,
        "settings": about.settings, "paths": about.paths, "watches": about.watches, "catalogs": about.catalogs,
        "imports": plugin.map(Plugin::imports), "digest": plugin.map(Plugin::digest), "size": plugin.map(|plugin| plugin.size),
        "reference": origin.as_ref().map(|origin| &origin.reference), "signer": origin.as_ref().map(|origin| &origin.signer),
    });
    match args.format.output {
        Output::Json | Output::Yaml => print_data(args.format.output, &all)?,
        Output::Text => print_text(|out| {
            let facts =
                plugin.into_iter().flat_map(|plugin| [("size", size(plugin.size)), ("digest", plugin.digest().into())]);
            let facts: Vec<_> = facts.chain(unwedge_report::plugin::origin(origin.as_ref())).collect();
            unwedge_report::plugin::write(name, &about, &facts, out)?;
            let Some(plugin) = plugin else { return Ok(()) };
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
