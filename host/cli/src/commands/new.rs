//! `unwedge new`: makes a project from a template.

use std::path::PathBuf;

use anyhow::ensure;
use unwedge_report::terminal::inert;
use unwedge_report::{Exit, print_text};

use crate::authoring::kit::{Language, Template, write, write_schemas, write_sdk};

#[derive(clap::Args)]
pub struct New {
    /// The folder to make. Its last part is the policy's name
    #[arg(value_name = "NAME")]
    pub folder: PathBuf,

    /// The language to write it in
    #[arg(long, value_enum, ignore_case = true, default_value = "rust")]
    pub lang: Template,
}

/// The name in the templates.
const PLACEHOLDER: &str = "my-policy";

pub fn run(args: &New) -> anyhow::Result<Exit> {
    let folder = &args.folder;
    let name = folder.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    let is_plain =
        |letter: char| letter.is_ascii_lowercase() || letter.is_ascii_digit() || letter == '-' || letter == '_';
    ensure!(
        name.starts_with(|first: char| first.is_ascii_lowercase()) && name.chars().all(is_plain) && name.len() <= 63,
        "{}: is no name for a policy. Fix: use lower-case letters, digits and `-`, as in slow-pools",
        folder.display()
    );
    // Cargo would confuse the first ones with a dependency. A folder of the others is passed over in a search.
    let taken = [
        "serde",
        "serde_json",
        "schemars",
        "humantime",
        "unwedge-sdk",
        "wit-bindgen",
        "std",
        "core",
        "tests",
        "target",
        "venv",
    ];
    ensure!(!taken.contains(&name), "{name}: is a name that the tools use. Fix: choose another");
    ensure!(
        !folder.exists() || folder.read_dir().is_ok_and(|mut entries| entries.next().is_none()),
        "{}: exists already. Fix: choose another name, or remove it",
        folder.display()
    );
    let language = args.lang.language();
    let source = language.map_or("policy.yaml", Language::source);
    for (path, text) in &args.lang.kit().project {
        write(&folder.join(path), &text.replace(PLACEHOLDER, name).replace("SOURCE_FILE", source))?;
    }
    match language {
        Some(language) => write_sdk(folder, language)?,
        None => write_schemas(folder)?,
    }
    let shown = inert(&folder.display().to_string()).into_owned();
    print_text(|out| {
        writeln!(out, "Made {shown}. Its rule is in {shown}/{source}. Next:\n")?;
        if language.is_some() {
            writeln!(out, "  unwedge build {shown}")?;
        }
        writeln!(out, "  unwedge test {shown}")
    })?;
    Ok(Exit::Clean)
}
