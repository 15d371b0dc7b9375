//! `unwedge list`: shows the policies in a folder.

use serde_json::json;
use unwedge_daemon::Config;
use unwedge_engine::PluginRef;
use unwedge_loader::Bundle;
use unwedge_registry::{Reference, version_of};
use unwedge_report::facts::line;
use unwedge_report::plugin::signed;
use unwedge_report::terminal::{ALARM, FAINT, STRONG, inert};
use unwedge_report::{Exit, Output, complain_of, print_json, print_text};

use crate::flags::Format;
use crate::market::indexes::Advisers;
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
    let (mut advisers, mut rows) = (Advisers::default(), Vec::new());
    for mut manifest in manifests {
        let folder = folder_of(&manifest).to_owned();
        let plugin = loader.plugin(&mut manifest, &folder, &mut Bundle::default()).map_err(|no| problems.push(no)).ok();
        let (about, origin) = (plugin.as_ref().map(|it| it.description()), manifest.origin.as_ref());
        let written = match &manifest.plugin {
            PluginRef::Builtin(name) => format!("builtin:{name}"),
            PluginRef::File(path) => path.display().to_string(),
            PluginRef::Remote(reference) => reference.clone(),
        };
        let pinned = origin.map_or(&written, |it| &it.reference).parse::<Reference>().ok();
        let advised = pinned.as_ref().map(|plugin| (plugin, advisers.of(&manifest, config)));
        let unread = advised.iter().flat_map(|(_, indexes)| &indexes.problems).filter(|it| !problems.contains(it));
        problems.extend(Vec::from_iter(unread.cloned()));
        let version = about.and_then(|it| it.version.parse().ok());
        let follows = advised.filter(|(plugin, _)| plugin.tag().is_none_or(|tag| version_of(tag).is_some()));
        let newer = follows
            .zip(version)
            .and_then(|((it, indexes), own)| indexes.newest(indexes.versions_beside(it), Some(&own)));
        rows.push(json!({
            "name": manifest.name, "file": manifest.file, "plugin": written, "version": about.map(|it| &it.version),
            "reference": origin.map(|it| &it.reference), "signer": origin.map(|it| &it.signer),
            "manifestMode": manifest.mode, "allow": manifest.allow, "verbs": about.map(|it| &it.verbs),
            "newer": newer.map(|it| it.0.to_string()), "withdrawn": advised.and_then(|(it, indexes)| indexes.stands(it).err()).map(|it| it.message),
        }));
    }
    match args.format.output {
        Output::Json => print_json(&json!({"policies": rows, "errors": problems}))?,
        Output::Text if rows.is_empty() => {
            print_text(|out| writeln!(out, "There are no policies yet. `unwedge search` finds some."))?
        }
        Output::Text => print_text(|out| {
            for row in &rows {
                let [name, version, plugin, mode, allow, verbs, newer, withdrawn] =
                    ["name", "version", "plugin", "manifestMode", "allow", "verbs", "newer", "withdrawn"]
                        .map(|key| inert(&line(&row[key])).into_owned());
                let has = |key: &str| !row[key].is_null();
                let signed = signed(row);
                writeln!(
                    out,
                    "{STRONG}{name}{STRONG:#} {}\n  {FAINT}{plugin}{signed}{FAINT:#}",
                    if has("version") { &version } else { "(does not load)" }
                )?;
                writeln!(out, "  {mode}; asks for {verbs}; granted {allow}")?;
                if has("withdrawn") {
                    writeln!(out, "  {ALARM}This version {withdrawn}.{ALARM:#}")?;
                }
                if has("newer") {
                    writeln!(out, "  {newer} is out: `unwedge update {name}`")?;
                }
            }
            Ok(())
        })?,
    }
    complain_of(&problems);
    Ok(match rows.iter().any(|row| !row["withdrawn"].is_null()) {
        _ if !problems.is_empty() => Exit::Failed,
        true => Exit::Stuck,
        false => Exit::Clean,
    })
}
