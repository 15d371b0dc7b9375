//! What `unwedge new` and `build` write for each language, packed into one file for the binary.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use serde_json::json;
use walkdir::WalkDir;

use crate::root;

type Files = BTreeMap<String, String>;

fn read(path: &str) -> Result<String> {
    std::fs::read_to_string(root().join(path)).with_context(|| format!("cannot read {path}"))
}

/// The sources under a folder, by their paths under `to`. What a build or a linter has left there is not among them.
fn tree(folder: &str, to: &str) -> Result<Files> {
    let top = root().join(folder);
    let mut files = Files::new();
    let is_left = |name: &str| {
        name != ".gitignore" && (name.starts_with(['.', '_']) && !name.ends_with(".py") || name.ends_with(".wasm"))
    };
    for entry in WalkDir::new(&top).into_iter().filter_entry(|entry| !is_left(&entry.file_name().to_string_lossy())) {
        let path = entry?.into_path();
        if path.is_file() {
            files.insert(format!("{to}{}", path.strip_prefix(&top)?.display()), std::fs::read_to_string(path)?);
        }
    }
    Ok(files)
}

/// A member's Cargo.toml as it would be outside the workspace, with each dependency pinned to the locked version.
fn standalone(member: &str) -> Result<String> {
    let workspace = read("Cargo.toml")?;
    let lock = read("Cargo.lock")?;
    let mut lines = Vec::new();
    for line in read(member)?.split("\n[lints]").next().unwrap_or_default().lines() {
        let Some(key) = line.strip_suffix(".workspace = true") else {
            lines.push(line.to_owned());
            continue;
        };
        let own = workspace
            .lines()
            .find(|line| line.starts_with(&format!("{key} = ")))
            .context("it is not in the workspace")?;
        let asked = own.split('"').nth(1).unwrap_or_default();
        let track = asked.rsplit_once('.').map_or(asked, |(track, _)| track);
        let locked = lock
            .split(&format!("name = \"{key}\"\nversion = \""))
            .skip(1)
            .filter_map(|rest| rest.split('"').next())
            .find(|version| version.starts_with(track));
        lines.push(match (key, locked) {
            ("unwedge-sdk", _) => "unwedge-sdk = { path = \".unwedge/sdk\" }".into(),
            (_, Some(version)) => own.replacen(asked, &format!("={version}"), 1),
            _ => own.into(),
        });
    }
    Ok(lines.join("\n") + "\n")
}

pub(crate) fn text() -> Result<String> {
    let wit = read("wit/policy.wit")?;
    let project = |language: &str| -> Result<Files> {
        Ok(tree("plugins/templates/common", "")?
            .into_iter()
            .chain(tree(&format!("plugins/templates/{language}"), "")?)
            .collect())
    };
    let sdk = |folder: &str| -> Result<Files> {
        let mut files = tree(folder, "sdk/")?;
        files.insert("policy.wit".into(), wit.clone());
        files.insert("sdk/LICENSE".into(), read("LICENSE")?);
        Ok(files)
    };

    let mut rust_project = project("rust")?;
    let mut rust_sdk = sdk("plugins/sdk")?;
    let manifest = standalone("plugins/templates/rust/Cargo.toml")?;
    let own = manifest.lines().filter(|line| !line.starts_with("license") && !line.starts_with("description"));
    let tail = "\n[profile.release]\nopt-level = \"s\"\nstrip = true\n\n# It stands alone, whatever folder it is in.\n[workspace]\n";
    rust_project.insert("Cargo.toml".into(), own.map(|line| format!("{line}\n")).collect::<String>() + tail);
    rust_sdk.insert("sdk/Cargo.toml".into(), standalone("plugins/sdk/Cargo.toml")?);
    rust_sdk.insert("sdk/assets/policy.wit".into(), wit.clone());

    let mut js_sdk = sdk("plugins/js/sdk")?;
    let app = "import policy from \"../policy.js\";\nimport { exported } from \"./sdk/plugin.js\";\n\nexport const plugin = exported(policy);\n";
    js_sdk.insert("app.js".into(), app.into());
    let js_tools = json!({"package.json": read("plugins/js/package.json")?, "package-lock.json": read("plugins/js/package-lock.json")?});
    let python_tools = json!({"requirements.txt": read("plugins/python/requirements.txt")?});

    // In the order of the binary's `Template`.
    let kits = json!([
        {"project": rust_project, "sdk": rust_sdk, "tools": {}},
        {"project": project("python")?, "sdk": sdk("plugins/python/sdk")?, "tools": python_tools},
        {"project": project("js")?, "sdk": js_sdk, "tools": js_tools},
        {"project": tree("plugins/templates/cel", "")?, "sdk": {}, "tools": {}},
    ]);
    Ok(format!("{kits:#}\n"))
}
