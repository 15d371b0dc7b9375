//! The files that a project starts from, and its SDK. `cargo assets` packs them from `plugins/`.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use anyhow::{Context, bail};
use clap::ValueEnum;
use serde::Deserialize;

use crate::authoring::project::OWN_FOLDER;
use crate::authoring::schema::{self, Document};

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Language {
    Rust,
    #[value(alias = "py")]
    Python,
    #[value(alias = "javascript")]
    Js,
}

pub type Files = BTreeMap<String, String>;

#[derive(Default, Deserialize)]
pub struct Kit {
    pub project: Files,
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
    pub fn source(self) -> &'static str {
        match self {
            Self::Rust => "src/lib.rs",
            Self::Python => "policy.py",
            Self::Js => "policy.js",
        }
    }

    /// The file that shows a folder to be a project in this language.
    fn mark(self) -> &'static str {
        match self {
            Self::Rust => "Cargo.toml",
            Self::Python | Self::Js => self.source(),
        }
    }

    pub fn of(folder: &Path) -> anyhow::Result<Self> {
        let found: Vec<_> =
            Self::value_variants().iter().filter(|language| folder.join(language.mark()).is_file()).collect();
        match found[..] {
            [language] => Ok(*language),
            [] => bail!(
                "{}: has no Cargo.toml, policy.py or policy.js. Fix: name a folder that `unwedge new` made",
                folder.display()
            ),
            [one, other, ..] => bail!(
                "{}: has both {} and {}. Fix: keep one language in a folder",
                folder.display(),
                one.mark(),
                other.mark()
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

/// Writes this binary's SDK and schemas into a project.
pub fn write_sdk(folder: &Path, language: Language) -> anyhow::Result<()> {
    let own = folder.join(OWN_FOLDER);
    write(&own.join(".gitignore"), "*\n")?;
    language.kit().sdk.iter().try_for_each(|(path, text)| write(&own.join(path), text))?;
    if !own.join("policy.schema.json").exists() {
        write(&own.join("policy.schema.json"), &schema::text(Document::Policy, None))?;
    }
    write(&own.join("test.schema.json"), &schema::text(Document::Test, None))
}
