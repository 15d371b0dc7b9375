//! `unwedge list`: shows the policies in a folder.

use serde_json::json;
use unwedge_daemon::Config;
use unwedge_engine::PluginRef;
use unwedge_loader::Bundle;
use unwedge_registry::{Reference, version_of};
use unwedge_report::facts::line;
use unwedge_report::plugin::signed;
use unwedge_report::terminal::{ALARM, FAINT, STRONG, inert};
use unwedge_report::{Exit, Output, print_data, print_problems, print_text};

use crate::flags::Format;
use crate::market::indexes::IndexCache;
use crate::market::installed::{Folder, all, folder_of};

#[derive(clap::Args)]
pub struct List {
    #[command(flatten)]
    pub folder: Folder,

    #[command(flatten)]
    pub format: Format,
}

pub fn run(args: &List, config: &Config) -> anyhow::Result<Exit> {
    let mut loader = crate::loading::loader(config)?;
    let (manifests, mut problems) = all(&args.folder, &mut loader)?;
    let mut index_cache = IndexCache::default();
    let mut rows = Vec::new();
    for mut manifest in manifests {
        let folder = folder_of(&manifest).to_owned();
        let plugin = match loader.plugin(&mut manifest, &folder, &mut Bundle::default()) {
            Ok(plugin) => Some(plugin),
            Err(problem) => {
                problems.push(problem);
                None
            }
        };
        let about = plugin.as_ref().map(|plugin| plugin.description());
        let origin = manifest.origin.as_ref();
        let written = match &manifest.plugin {
            PluginRef::Builtin(name) => format!("builtin:{name}"),
            PluginRef::File(path) => path.display().to_string(),
            PluginRef::Remote(reference) => reference.clone(),
        };
        let pinned = origin.map_or(&written, |origin| &origin.reference).parse::<Reference>().ok();
        let advised = pinned.as_ref().map(|plugin| (plugin, index_cache.of(&manifest, config)));
        if let Some((_, indexes)) = advised {
            let unread: Vec<_> =
                indexes.problems.iter().filter(|problem| !problems.contains(problem)).cloned().collect();
            problems.extend(unread);
        }
        let version = about.and_then(|about| about.version.parse().ok());
        let follows = advised.filter(|(plugin, _)| plugin.tag().is_none_or(|tag| version_of(tag).is_some()));
        let newer = follows
            .zip(version)
            .and_then(|((plugin, indexes), own)| indexes.newest(indexes.versions_beside(plugin), Some(&own)));
        let withdrawn = advised.and_then(|(plugin, indexes)| indexes.check_not_withdrawn(plugin).err());
        rows.push(json!({
            "name": manifest.name, "file": manifest.file, "plugin": written, "version": about.map(|about| &about.version),
            "reference": origin.map(|origin| &origin.reference), "signer": origin.map(|origin| &origin.signer),
            "manifestMode": manifest.mode, "allow": manifest.allow, "verbs": about.map(|about| &about.verbs),
            "newer": newer.map(|newer| newer.version.to_string()), "withdrawn": withdrawn.map(|problem| problem.message),
        }));
    }
    match args.format.output {
        Output::Json | Output::Yaml => print_data(args.format.output, &json!({"policies": rows, "errors": problems}))?,
        Output::Text if rows.is_empty() => {
            print_text(|out| writeln!(out, "There are no policies yet. `unwedge search` finds some."))?
        }
        Output::Text => print_text(|out| {
            for row in &rows {
                let shown = |key: &str| inert(&line(&row[key])).into_owned();
                let name = shown("name");
                let plugin = shown("plugin");
                let has = |key: &str| !row[key].is_null();
                let signed = signed(row);
                let version = if has("version") { shown("version") } else { "(does not load)".into() };
                writeln!(out, "{STRONG}{name}{STRONG:#} {version}\n  {FAINT}{plugin}{signed}{FAINT:#}")?;
                writeln!(out, "  {}; asks for {}; granted {}", shown("manifestMode"), shown("verbs"), shown("allow"))?;
                if has("withdrawn") {
                    writeln!(out, "  {ALARM}This version {}.{ALARM:#}", shown("withdrawn"))?;
                }
                if has("newer") {
                    writeln!(out, "  {} is out: `unwedge update {name}`", shown("newer"))?;
                }
            }
            Ok(())
        })?,
    }
    print_problems(&problems);
    if !problems.is_empty() {
        return Ok(Exit::Failed);
    }
    Ok(if rows.iter().any(|row| !row["withdrawn"].is_null()) { Exit::Stuck } else { Exit::Clean })
}
