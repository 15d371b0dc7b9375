//! What the crates embed. `cargo package` takes only files inside a crate, and `cargo install` has no wasm target,
//! so these are generated and committed.

use std::collections::BTreeMap;
use std::process::Command;

use anyhow::Result;
use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use crate::component::output;
use crate::{Target, build, facts, kits, licences, root, watched};

/// Files by their path from the root.
pub type Files = BTreeMap<String, Vec<u8>>;

const FOLDER: &str = "host/loader/assets";

/// Every generated file, as the sources would give it now.
pub fn all() -> Result<Files> {
    let mut files = copies()?;
    // The SDK is about to be compiled from its copy of the WIT.
    for (path, bytes) in &files {
        if std::fs::read(root().join(path)).ok().as_ref() != Some(bytes) {
            std::fs::write(root().join(path), bytes)?;
        }
    }
    files.extend(components()?);
    files.extend(chart_library()?);
    files.extend(from_adapters()?);
    files.insert(format!("{FOLDER}/LICENSES.txt"), licences::text(&packages()?)?.into());
    files.insert(format!("{FOLDER}/SOURCES"), format!("{}\n{}", sources_hash()?, compiler()?).into());
    Ok(files)
}

/// The plugins that the binary holds.
fn builtins() -> Result<Vec<String>> {
    Ok([defaults()?, vec!["cel".into()]].concat())
}

/// The interpreter's crate has the name `cel`, so the plugin's package cannot.
fn package(plugin: &str) -> &str {
    if plugin == "cel" { "cel-rules" } else { plugin }
}

fn packages() -> Result<Vec<String>> {
    Ok(builtins()?.iter().map(|name| package(name).into()).collect())
}

/// Each manifest in `policies/` binds the plugin of the same name.
fn defaults() -> Result<Vec<String>> {
    let files = root().join("policies").read_dir()?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
    let mut names: Vec<_> = files
        .collect::<Result<Vec<String>>>()?
        .iter()
        .filter_map(|file| file.strip_suffix(".yaml"))
        .map(String::from)
        .collect();
    names.sort();
    Ok(names)
}

fn copies() -> Result<Files> {
    let read = |path: &str| std::fs::read(root().join(path));
    let mut files = Files::new();
    for package in ["host/sandbox", "plugins/sdk"] {
        files.insert(format!("{package}/assets/policy.wit"), read("wit/policy.wit")?);
    }
    for name in defaults()? {
        files.insert(format!("{FOLDER}/{name}.yaml"), read(&format!("policies/{name}.yaml"))?);
    }
    for name in ["crossplane", "gardener"] {
        files.insert(format!("host/providers/assets/{name}.yaml"), read(&format!("mappings/{name}.yaml"))?);
    }
    files.insert(format!("{FOLDER}/library.json"), library()?);
    files.insert("host/cli/assets/kits.json".into(), kits::text()?.into());
    Ok(files)
}

/// The rules and the Mappings that `search` lists, each under the name of its file.
fn library() -> Result<Vec<u8>> {
    let mut texts = BTreeMap::new();
    for entry in root().join("rules").read_dir()?.chain(root().join("mappings").read_dir()?) {
        let path = entry?.path();
        if let Some(name) = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".yaml")) {
            texts.insert(name.to_owned(), std::fs::read_to_string(&path)?);
        }
    }
    Ok((serde_json::to_string_pretty(&texts)? + "\n").into())
}

/// The page's chart library, each file under its licence.
fn chart_library() -> Result<Files> {
    let read = |name: &str| {
        std::fs::read_to_string(crate::page_tools()?.join("node_modules/uplot").join(name)).map_err(anyhow::Error::from)
    };
    let bundled = |(from, to)| {
        Ok((format!("host/daemon/assets/{to}"), format!("/*\n{}\n*/\n{}", read("LICENSE")?.trim(), read(from)?).into()))
    };
    [("dist/uPlot.iife.min.js", "uplot.js"), ("dist/uPlot.min.css", "uplot.css")].into_iter().map(bundled).collect()
}

/// The chart's read rights, and the manual's table of watched kinds and its page of facts.
fn from_adapters() -> Result<Files> {
    let page = watched::with_table(&std::fs::read_to_string(root().join("docs/sources.md"))?)?;
    Ok(Files::from([
        ("deploy/unwedge/files/watched.yaml".into(), watched::rights().into()),
        ("docs/facts.md".into(), facts::page()?.into()),
        ("docs/sources.md".into(), page.into()),
    ]))
}

fn components() -> Result<Files> {
    builtins()?.iter().map(|name| Ok((format!("{FOLDER}/{name}.wasm"), build(package(name), Target::Bare)?))).collect()
}

fn compiler() -> Result<String> {
    let version = output(Command::new("rustc").arg("-vV"))?;
    // Macros and build scripts run on the host, whose name enters the symbols' hashes.
    let wanted = version.lines().filter(|line| line.starts_with("rustc ") || line.starts_with("host: "));
    Ok(wanted.collect::<Vec<_>>().join(", ") + "\n")
}

/// A hash of all that the components are built from, but for the compiler.
fn sources_hash() -> Result<String> {
    let builtins = builtins()?;
    let mut hash = Sha256::new();
    hash.update(std::fs::read(root().join(".cargo/config.toml"))?);
    for folder in builtins.iter().map(String::as_str).chain(["diagnosis", "sdk"]) {
        for entry in WalkDir::new(root().join("plugins").join(folder)).sort_by_file_name() {
            let path = entry?.into_path();
            if path.extension().is_some_and(|ending| ["rs", "toml", "wit"].iter().any(|known| ending == *known)) {
                hash.update(Sha256::digest(std::fs::read(path)?));
            }
        }
    }
    for name in licences::bundled(&packages()?)? {
        hash.update(name);
    }
    Ok(format!("{:x}", hash.finalize()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn committed(path: &str) -> Vec<u8> {
        std::fs::read(root().join(path)).unwrap()
    }

    #[test]
    fn the_committed_assets_are_those_of_the_sources() {
        let recorded = String::from_utf8(committed(&format!("{FOLDER}/SOURCES"))).unwrap();
        let (hash, recorded_compiler) = recorded.split_once('\n').unwrap();
        assert_eq!(hash, sources_hash().unwrap(), "the plugins' sources have changed: run `cargo assets`");
        let mut files = copies().unwrap();
        files.extend(chart_library().unwrap());
        files.extend(from_adapters().unwrap());
        if recorded_compiler == compiler().unwrap() {
            files.extend(components().unwrap());
        } else {
            // Another compiler gives other bytes. This is written past the harness, which hides what a test prints.
            let note =
                format!("note: the built-in components are not compared, since they were built by {recorded_compiler}");
            std::io::Write::write_all(&mut std::io::stderr(), note.as_bytes()).unwrap();
            assert!(std::env::var_os("UNWEDGE_SAME_COMPILER").is_none(), "{note}");
        }
        for (path, bytes) in files {
            assert!(committed(&path) == bytes, "{path} is out of date: run `cargo assets`");
        }
    }

    #[test]
    fn no_component_names_a_local_path() {
        let home = std::env::home_dir().unwrap();
        for name in builtins().unwrap() {
            let text = String::from_utf8_lossy(&committed(&format!("{FOLDER}/{name}.wasm"))).into_owned();
            assert!(text.contains("crates/serde_json-"), "{name} should name its sources by their remapped path");
            for local in [&format!("{}/", root().display()), &format!("{}/.", home.display()), "registry/src"] {
                assert!(!text.contains(local), "{name} holds {local}");
            }
        }
    }
}
