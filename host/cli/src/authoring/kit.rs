//! The files that a project starts from, and its SDK. `cargo assets` packs them from `plugins/`.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use anyhow::{Context, bail, ensure};
use serde::Deserialize;

use super::{OWN_FOLDER, schema};
use crate::args::{Document, Language, New};
use unwedge_report::terminal::inert;
use unwedge_report::{Exit, print_text};

/// The name in the templates.
const PLACEHOLDER: &str = "my-policy";

pub type Files = BTreeMap<String, String>;

#[derive(Default, Deserialize)]
pub struct Kit {
    project: Files,
    sdk: Files,
    /// What pins its component tools.
    pub tools: Files,
}

impl Language {
    pub fn kit(self) -> &'static Kit {
        static KITS: LazyLock<[Kit; 3]> =
            LazyLock::new(|| serde_json::from_str(include_str!("../../assets/kits.json")).unwrap_or_default());
        &KITS[self as usize]
    }

    /// The file with the rule.
    fn source(self) -> &'static str {
        ["src/lib.rs", "policy.py", "policy.js"][self as usize]
    }

    pub fn of(folder: &Path) -> anyhow::Result<Self> {
        let marks = [(Self::Rust, "Cargo.toml"), (Self::Python, "policy.py"), (Self::Js, "policy.js")];
        let found: Vec<_> = marks.into_iter().filter(|(_, mark)| folder.join(mark).is_file()).collect();
        match found[..] {
            [(language, _)] => Ok(language),
            [] => bail!(
                "{}: has no Cargo.toml, policy.py or policy.js. Fix: name a folder that `unwedge new` made",
                folder.display()
            ),
            _ => bail!(
                "{}: has both {} and {}. Fix: keep one language in a folder",
                folder.display(),
                found[0].1,
                found[1].1
            ),
        }
    }
}

/// A file that already says this is left alone, so that nothing is rebuilt or reloaded for it.
pub fn write(path: &Path, text: &str) -> anyhow::Result<()> {
    if std::fs::read(path).is_ok_and(|known| known == text.as_bytes()) {
        return Ok(());
    }
    let written = std::fs::create_dir_all(path.parent().unwrap_or(path)).and_then(|()| std::fs::write(path, text));
    written.with_context(|| format!("cannot write {}", path.display()))
}

/// Makes the SDK and the schemas in a project those of this binary.
pub fn furnish(folder: &Path, language: Language) -> anyhow::Result<()> {
    let own = folder.join(OWN_FOLDER);
    write(&own.join(".gitignore"), "*\n")?;
    language.kit().sdk.iter().try_for_each(|(path, text)| write(&own.join(path), text))?;
    if !own.join("policy.schema.json").exists() {
        write(&own.join("policy.schema.json"), &schema::text(Document::Policy, None))?;
    }
    write(&own.join("test.schema.json"), &schema::text(Document::Test, None))
}

pub fn new(args: &New) -> anyhow::Result<Exit> {
    let folder = &args.folder;
    let name = folder.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-' || c == '_';
    ensure!(
        name.starts_with(|c: char| c.is_ascii_lowercase()) && name.chars().all(is_plain) && name.len() <= 63,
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
    for (path, text) in &args.lang.kit().project {
        write(&folder.join(path), &text.replace(PLACEHOLDER, name).replace("SOURCE_FILE", args.lang.source()))?;
    }
    furnish(folder, args.lang)?;
    let shown = inert(&folder.display().to_string()).into_owned();
    print_text(|out| {
        writeln!(out, "Made {shown}. Its rule is in {shown}/{}. Next:\n", args.lang.source())?;
        ["build", "test"].iter().try_for_each(|command| writeln!(out, "  unwedge {command} {shown}"))
    })?;
    Ok(Exit::Clean)
}
