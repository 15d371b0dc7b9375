//! `unwedge list`: shows the policies in a folder.

use semver::Version;
use serde_json::json;
use unwedge_daemon::Config;
use unwedge_engine::PluginRef;
use unwedge_input::Diagnostic;
use unwedge_loader::Bundle;
use unwedge_registry::{Reference, RegistryClient, version_of};
use unwedge_report::facts::{is_blank, line};
use unwedge_report::plugin::signed;
use unwedge_report::terminal::{ALARM, FAINT, STRONG, inert};
use unwedge_report::{Exit, Output, print_data, print_problems, print_text};

use crate::flags::Format;
use crate::market::describe::about;
use crate::market::indexes::{IndexCache, Indexes};
use crate::market::installed::{Folder, all, folder_of};
use crate::market::newer::{follows_versions, newer};

#[derive(clap::Args)]
pub struct List {
    #[command(flatten)]
    pub folder: Folder,

    #[command(flatten)]
    pub format: Format,
}

/// What `update` would find.
enum Offer {
    Newer(Version),
    /// The policy's tag is now on other content.
    Moved(String),
}

fn offer(
    pinned: &Reference,
    own: Option<Version>,
    indexes: &Indexes,
    registry: &RegistryClient,
) -> Result<Option<Offer>, Diagnostic> {
    if let Some(own) = own.or_else(|| version_of(pinned.tag()?)).filter(|_| follows_versions(pinned))
        && let Some(newer) = newer(pinned, &own, indexes, registry)?
    {
        return Ok(Some(Offer::Newer(newer.version)));
    }
    match pinned.tag().zip(pinned.digest()) {
        Some((tag, digest)) if registry.resolve(pinned)? != *digest => Ok(Some(Offer::Moved(tag.into()))),
        _ => Ok(None),
    }
}

pub fn run(args: &List, config: &Config) -> anyhow::Result<Exit> {
    let registry = crate::loading::registry_client(config);
    let mut loader = crate::loading::loader(config)?;
    let (manifests, mut problems) = all(&args.folder, &mut loader)?;
    let mut index_cache = IndexCache::default();
    let mut rows = Vec::new();
    for mut manifest in manifests {
        loader.inherit(&mut manifest);
        let folder = folder_of(&manifest).to_owned();
        let resolved = loader.plugins.resolve(&mut manifest, &folder, &mut Bundle::default());
        let about = resolved.and_then(|resolved| about(&resolved)).map_err(|problem| problems.push(problem)).ok();
        let about = about.as_ref();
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
        let is_remote = matches!(manifest.plugin, PluginRef::Remote(_));
        let offer = advised.filter(|_| is_remote).map(|(plugin, indexes)| offer(plugin, version, indexes, &registry));
        let (offer, unknown) = offer.transpose().map_or_else(|why| (None, Some(why)), |offer| (offer.flatten(), None));
        let withdrawn = advised.and_then(|(plugin, indexes)| indexes.check_not_withdrawn(plugin).err());
        rows.push(json!({
            "name": manifest.name, "file": manifest.file, "plugin": written, "version": about.map(|about| &about.version),
            "reference": origin.map(|origin| &origin.reference), "signer": origin.map(|origin| &origin.signer),
            "manifestMode": manifest.mode, "allow": manifest.allow, "verbs": about.map(|about| &about.verbs),
            "grant": manifest.grant, "watches": about.map(|about| &about.watches), "catalogs": about.map(|about| &about.catalogs),
            "hasNoPolicy": about.map(|about| about.has_no_policy), "newerUnknown": unknown.map(|why| format!("{} {}", why.file, why.message)),
            "newer": if let Some(Offer::Newer(version)) = &offer { Some(version.to_string()) } else { None },
            "moved": if let Some(Offer::Moved(tag)) = &offer { Some(tag) } else { None },
            "withdrawn": withdrawn.map(|problem| problem.message),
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
                if row["hasNoPolicy"] != true {
                    writeln!(
                        out,
                        "  {}; {}granted {}",
                        shown("manifestMode"),
                        if has("verbs") { format!("asks for {}; ", shown("verbs")) } else { String::new() },
                        shown("allow")
                    )?;
                }
                for (key, what, grant) in
                    [("watches", "maps", "mappings"), ("catalogs", "has the catalogs", "catalogs")]
                {
                    let is_granted = row["grant"].as_array().is_some_and(|all| all.contains(&json!(grant)));
                    if !is_blank(&row[key]) {
                        writeln!(
                            out,
                            "  {what} {}; {}",
                            shown(key),
                            if is_granted { "granted" } else { "not granted" }
                        )?;
                    }
                }
                if has("withdrawn") {
                    writeln!(out, "  {ALARM}This version {}.{ALARM:#}", shown("withdrawn"))?;
                }
                if has("newer") {
                    writeln!(out, "  {} is out: `unwedge update {name}`", shown("newer"))?;
                }
                if has("moved") {
                    writeln!(
                        out,
                        "  Its tag has moved since it was pinned: `unwedge update {name} --to {}`",
                        shown("moved")
                    )?;
                }
                if has("newerUnknown") {
                    writeln!(out, "  It is not known whether there is a newer version: {}.", shown("newerUnknown"))?;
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
