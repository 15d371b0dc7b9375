//! `unwedge inspect`: describes a plugin.

use serde_json::json;
use unwedge_daemon::Config;
use unwedge_report::terminal::{FAINT, STRONG, inert};
use unwedge_report::{Exit, Output, print_data, print_text};

use crate::flags::Format;

#[derive(clap::Args)]
pub struct Inspect {
    /// A .wasm, a folder with a plugin.wasm, builtin:NAME or oci://…
    pub plugin: String,

    #[command(flatten)]
    pub format: Format,
}

pub fn size(bytes: usize) -> String {
    if bytes < 1_000_000 { format!("{} kB", bytes.div_ceil(1000)) } else { format!("{:.1} MB", bytes as f64 / 1e6) }
}

pub fn run(args: &Inspect, config: &Config) -> anyhow::Result<Exit> {
    let (plugin, origin) = crate::loading::load_plugin(&args.plugin, &mut crate::loading::loader(config)?)?;
    let about = plugin.description();
    let all = json!({
        "name": about.name, "version": about.version, "summary": about.summary, "match": about.matches, "verbs": about.verbs,
        "settings": about.settings, "imports": plugin.imports(), "digest": plugin.digest(), "size": plugin.size,
        "reference": origin.as_ref().map(|origin| &origin.reference), "signer": origin.as_ref().map(|origin| &origin.signer),
    });
    match args.format.output {
        Output::Json | Output::Yaml => print_data(args.format.output, &all)?,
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
