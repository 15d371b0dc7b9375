use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::Path;

use anyhow::{Context, Result};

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
    let metadata: serde_json::Value = serde_json::from_str(&metadata)?;
    let mut text = String::from(
        "The components in this folder are built from unwedge's own source (Apache-2.0), the Rust standard library\n\
         (MIT OR Apache-2.0, The Rust Project Contributors) and the crates below.\n",
    );
    for name in bundled(packages)? {
        let is_named = |package: &&serde_json::Value| {
            name.split_once(" v")
                .is_some_and(|(name, version)| package["name"] == name && package["version"] == version)
        };
        let package =
            metadata["packages"].as_array().and_then(|all| all.iter().find(is_named)).context("no metadata")?;
        let folder =
            package["manifest_path"].as_str().and_then(|path| Path::new(path).parent()).context("no folder")?;
        let names = ["LICENSE-MIT", "LICENSE", "LICENSE.md", "LICENSE.txt"];
        let licence = names.iter().find_map(|file| std::fs::read_to_string(folder.join(file)).ok());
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
