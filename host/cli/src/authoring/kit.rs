//! The files that a project starts from, and its SDK. `cargo assets` packs them from `plugins/`.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use anyhow::{Context, bail};
use clap::ValueEnum;
use serde::Deserialize;
use unwedge_loader::manifest_files;

use crate::authoring::project::OWN_FOLDER;
use crate::authoring::schema::{self, Document};

/// What a new project can be written in.
#[derive(Clone, Copy, ValueEnum)]
pub enum Template {
    Rust,
    #[value(alias = "py")]
    Python,
    #[value(alias = "javascript")]
    Js,
    Cel,
}

/// A language that is compiled to a component.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    Rust,
    Python,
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

impl Template {
    pub fn kit(self) -> &'static Kit {
        static KITS: LazyLock<[Kit; 4]> =
            LazyLock::new(|| serde_json::from_str(include_str!("../../assets/kits.json")).unwrap_or_default());
        &KITS[self as usize]
    }

    /// CEL has none, because its rules are settings of a built-in plugin.
    pub fn language(self) -> Option<Language> {
        match self {
            Self::Rust => Some(Language::Rust),
            Self::Python => Some(Language::Python),
            Self::Js => Some(Language::Js),
            Self::Cel => None,
        }
    }
}

impl Language {
    const ALL: [Self; 3] = [Self::Rust, Self::Python, Self::Js];

    pub fn kit(self) -> &'static Kit {
        match self {
            Self::Rust => Template::Rust.kit(),
            Self::Python => Template::Python.kit(),
            Self::Js => Template::Js.kit(),
        }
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

    /// `None` is a folder of rules in CEL.
    pub fn of(folder: &Path) -> anyhow::Result<Option<Self>> {
        let found: Vec<_> = Self::ALL.into_iter().filter(|language| folder.join(language.mark()).is_file()).collect();
        match found[..] {
            [language] => Ok(Some(language)),
            [] if has_cel_rules(folder) => Ok(None),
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

/// Only the folder's own manifests count, so that the parent of several projects is not taken for one. The text is
/// searched and not parsed, because a manifest with a mistake has nothing to build either.
fn has_cel_rules(folder: &Path) -> bool {
    let mut own = manifest_files(folder).into_iter().flatten().filter(|file| file.parent() == Some(folder));
    own.any(|file| std::fs::read_to_string(file).is_ok_and(|text| text.contains("builtin:cel")))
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
    write_schemas(folder)?;
    language.kit().sdk.iter().try_for_each(|(path, text)| write(&folder.join(OWN_FOLDER).join(path), text))
}

/// Writes the schemas that editors check a project's manifest and tests against.
pub fn write_schemas(folder: &Path) -> anyhow::Result<()> {
    let own = folder.join(OWN_FOLDER);
    write(&own.join(".gitignore"), "*\n")?;
    if !own.join("policy.schema.json").exists() {
        write(&own.join("policy.schema.json"), &schema::text(Document::Policy, None))?;
    }
    write(&own.join("test.schema.json"), &schema::text(Document::Test, None))
}
