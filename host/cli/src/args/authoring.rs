//! The arguments of the commands for those who write policies.

use std::path::PathBuf;

use clap::ValueEnum;

use super::{Check, Format, Server};

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Language {
    Rust,
    #[value(alias = "py")]
    Python,
    #[value(alias = "javascript")]
    Js,
}

#[derive(clap::Args)]
pub struct New {
    /// The folder to make. Its last part is the policy's name
    #[arg(value_name = "NAME")]
    pub folder: PathBuf,

    /// The language to write it in
    #[arg(long, value_enum, ignore_case = true, default_value = "rust")]
    pub lang: Language,
}

#[derive(clap::Args)]
pub struct Build {
    /// A folder with a Cargo.toml, a policy.py or a policy.js
    #[arg(value_name = "DIR", default_value = ".")]
    pub folder: PathBuf,

    /// Build again whenever a source file changes
    #[arg(long)]
    pub watch: bool,
}

#[derive(clap::Args)]
pub struct Test {
    /// Folders that have a folder named tests somewhere in them, or test files
    #[arg(value_name = "DIR", default_value = ".")]
    pub paths: Vec<PathBuf>,

    /// Run only the tests whose name or file has this text
    #[arg(long, value_name = "TEXT")]
    pub only: Option<String>,

    /// Also write the results here, as JUnit XML
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,

    #[command(flatten)]
    pub format: Format,
}

#[derive(clap::Args)]
#[command(mut_arg("paths", |arg| arg.help("YAML or JSON files, folders of them, or - [default: ask the daemon]")))]
pub struct Explain {
    /// A subject's name or id
    pub subject: String,

    #[command(flatten)]
    pub check: Check,

    #[command(flatten)]
    pub server: Server,
}

#[derive(clap::Args)]
pub struct Inspect {
    /// A .wasm, a folder with a plugin.wasm, builtin:NAME or oci://…
    pub plugin: String,

    #[command(flatten)]
    pub format: Format,
}

#[derive(clap::Args)]
pub struct Validate {
    /// Files, or folders of them [default: only --config]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,

    #[command(flatten)]
    pub format: Format,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Document {
    Policy,
    Mapping,
    Catalog,
    Test,
    Config,
}

#[derive(clap::Args)]
pub struct Schema {
    /// The kind of document
    #[arg(value_enum, ignore_case = true)]
    pub kind: Document,

    /// For a policy, also describe this plugin's settings
    #[arg(long, value_name = "PLUGIN")]
    pub plugin: Option<String>,

    /// Print its CustomResourceDefinition instead
    #[arg(long, conflicts_with = "plugin")]
    pub crd: bool,
}

#[derive(clap::Args)]
pub struct Completions {
    /// The shell
    pub shell: clap_complete::Shell,
}
