//! The policies in a folder: `list` and `remove`.

use std::path::Path;

use serde_json::json;
use unwedge_engine::{Manifest, PluginRef};
use unwedge_input::{Diagnostic, InputText, did_you_mean, documents};
use unwedge_loader::{Bundle, Loader};
use unwedge_registry::{Lock, Reference, version_of};

use super::indexes::Advisers;
use crate::args::{Folder, List, Named};
use unwedge_daemon::Config;
use unwedge_report::facts::line;
use unwedge_report::plugin::signed;
use unwedge_report::terminal::{ALARM, FAINT, STRONG, inert};
use unwedge_report::{Exit, Output, complain_of, print_json, print_text};

pub fn folder_of(manifest: &Manifest) -> &Path {
    Path::new(&manifest.file).parent().unwrap_or(Path::new(""))
}

/// The manifests that can be read, and the problems of the others.
pub fn all(folder: &Folder, loader: &mut Loader) -> Result<(Vec<Manifest>, Vec<Diagnostic>), Diagnostic> {
    if !folder.path.exists() {
        return Err(Diagnostic::new(
            folder.path.display(),
            "does not exist",
            "name a folder with --policies, or begin one with `unwedge add`",
        ));
    }
    let mut problems = Vec::new();
    let read = loader
        .manifests_at(&folder.path)
        .into_iter()
        .filter_map(|it| it.map_err(|no| problems.push(no)).ok())
        .collect();
    Ok((read, problems))
}

pub fn one(name: &str, folder: &Folder, loader: &mut Loader) -> Result<Manifest, Diagnostic> {
    let (all, problems) = all(folder, loader)?;
    let own = name.rsplit('/').next().unwrap_or(name);
    let unknown = || {
        let fix = if all.is_empty() {
            "check --policies".into()
        } else {
            did_you_mean(own, &Vec::from_iter(all.iter().map(|it| &*it.name)))
        };
        Diagnostic::new(folder.path.display(), format_args!("has no policy named {own}"), fix)
    };
    // It may be in the file that is broken.
    all.iter().find(|it| *it.name == *own).cloned().ok_or_else(|| problems.into_iter().next().unwrap_or_else(unknown))
}

pub fn list(args: &List, config: &Config) -> anyhow::Result<Exit> {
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

pub fn remove(args: &Named, config: &Config) -> anyhow::Result<Exit> {
    let manifest = one(&args.name, &args.folder, &mut crate::loading::loader(config)?)?;
    let (path, folder) = (Path::new(&manifest.file), folder_of(&manifest));
    if documents(&InputText::open(path)?, |_| ())?.len() > 1 {
        return Err(Diagnostic::new(path.display(), "holds other documents too", "delete this policy's by hand").into());
    }
    Lock::read(folder)?;
    // Its settings are the user's work, so the file is only hidden.
    let hidden =
        |more: String| folder.join(format!(".{}.removed{more}", path.file_name().unwrap_or_default().display()));
    let mut names = [String::new()].into_iter().chain((2..).map(|count| format!(".{count}"))).map(hidden);
    let kept = names.find(|it| it.symlink_metadata().is_err()).unwrap_or_default();
    std::fs::rename(path, &kept).map_err(|error| {
        Diagnostic::new(path.display(), format_args!("cannot be removed: {error}"), "check its folder's permissions")
    })?;
    Lock::change(folder, |lock| lock.remove(&manifest.name))?;
    print_text(|out| {
        writeln!(out, "Removed {}. Its manifest is kept as {}.", manifest.name, inert(&kept.to_string_lossy()))
    })?;
    Ok(Exit::Clean)
}
