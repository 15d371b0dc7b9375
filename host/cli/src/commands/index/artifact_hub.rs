//! An index as the tree of `artifacthub-pkg.yml` files that Artifact Hub reads from a git repository.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde_json::json;
use unwedge_input::{Diagnostic, InputText, documents, write_whole};
use unwedge_registry::{Index, Release};
use unwedge_report::to_yaml;

/// Each version that an index lists, with the name of its policy and the path of its file. Both parts of that path are
/// plain, since an index has only listed names and semantic versions.
fn files<'a>(index: &'a Index, out: &'a Path) -> impl Iterator<Item = (&'a str, &'a Release, PathBuf)> {
    index.policies.iter().flat_map(move |listing| {
        listing.versions.iter().map(move |release| {
            let folder = out.join("artifacthub").join(&listing.name).join(&release.about.version);
            (&*listing.name, release, folder.join("artifacthub-pkg.yml"))
        })
    })
}

/// An artifact has no time of its own, so a version dates from when it was first listed.
fn created(path: &Path) -> String {
    let written = InputText::open(path).and_then(|text| documents(&text, |file| file.get("createdAt").string()));
    written.ok().and_then(|mut all| all.pop()?.ok()?).unwrap_or_else(|| format!("{:.0}", Timestamp::now()))
}

/// Writes a file for each version, and deletes those of the versions that only the `earlier` index had.
pub fn write(index: &Index, earlier: &Index, readmes: &HashMap<String, String>, out: &Path) -> anyhow::Result<()> {
    for (name, release, path) in files(index, out) {
        let (Some(plugin), about) = (&release.plugin, &release.about) else { continue };
        let reference = plugin.to_string();
        let description = if about.summary.is_empty() { name } else { &about.summary };
        let keywords: Vec<_> =
            ["unwedge"].into_iter().chain(about.matches.providers.iter().map(String::as_str)).collect();
        let metadata = json!({
            "name": name, "displayName": name, "version": about.version, "createdAt": created(&path),
            "description": description, "digest": plugin.digest(), "keywords": keywords,
            "prerelease": release.version().is_some_and(|version| !version.pre.is_empty()),
            "deprecated": index.withdrawal(plugin).is_some(),
            "containersImages": [{"name": "policy", "image": reference.trim_start_matches("oci://")}],
            "install": format!("```sh\nunwedge add {reference}\n```\n"),
            "readme": readmes.get(&reference).map_or(description, String::as_str),
        });
        write_whole(&path, to_yaml(&metadata)?.as_bytes())?;
    }
    for (.., path) in files(earlier, out) {
        if path.exists() && files(index, out).all(|(.., listed)| listed != path) {
            std::fs::remove_file(&path).map_err(|error| Diagnostic::unwritable(path.display(), error))?;
        }
    }
    Ok(())
}
