use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::component::{cargo, output};

/// `name vVERSION` of each outside crate that is compiled into the packages.
pub(crate) fn bundled(packages: &[String]) -> Result<BTreeSet<String>> {
    let mut tree = cargo();
    tree.args(["tree", "--locked", "--target=wasm32-unknown-unknown", "--edges=normal,no-proc-macro"]);
    tree.args(["--prefix=none", "--no-dedupe"]).args(packages.iter().map(|name| format!("--package={name}")));
    // The workspace's own crates are followed by their path.
    Ok(output(&mut tree)?.lines().filter(|line| !line.is_empty() && !line.contains('(')).map(Into::into).collect())
}

/// The licences of those crates, in full.
pub(crate) fn text(packages: &[String]) -> Result<String> {
    let metadata = output(cargo().args([
        "metadata",
        "--locked",
        "--format-version=1",
        "--filter-platform=wasm32-unknown-unknown",
    ]))?;
    let metadata: Value = serde_json::from_str(&metadata)?;
    let mut text = String::from(
        "The components in this folder are built from unwedge's own source (Apache-2.0), the Rust standard library\n\
         (MIT OR Apache-2.0, The Rust Project Contributors) and the crates below.\n",
    );
    let all = metadata["packages"].as_array().context("no metadata")?;
    for name in bundled(packages)? {
        let is_named = |package: &&Value| {
            name.split_once(" v")
                .is_some_and(|(name, version)| package["name"] == name && package["version"] == version)
        };
        let package = all.iter().find(is_named).context("no metadata")?;
        let licence = licence_file(package).or_else(|| mit_of_authors(package, all));
        let licence = licence.with_context(|| format!("{name} has no licence file"))?.replace("\r\n", "\n");
        write!(
            text,
            "\n==== {name} ({}) ====\n\n{}\n",
            package["license"].as_str().unwrap_or_default(),
            licence.trim()
        )?;
    }
    Ok(text)
}

fn licence_file(package: &Value) -> Option<String> {
    let folder = Path::new(package["manifest_path"].as_str()?).parent()?;
    let names = ["LICENSE-MIT", "LICENSE", "LICENSE.md", "LICENSE.txt"];
    names.iter().find_map(|file| std::fs::read_to_string(folder.join(file)).ok())
}

/// For a crate that says MIT and was published without the file. serde's copy has the terms and no holder.
fn mit_of_authors(package: &Value, all: &[Value]) -> Option<String> {
    let authors: Vec<_> = package["authors"].as_array()?.iter().filter_map(Value::as_str).collect();
    let terms = licence_file(all.iter().find(|other| other["name"] == "serde")?)?;
    (package["license"] == "MIT").then(|| format!("Copyright {} and contributors\n\n{terms}", authors.join(", ")))
}
