//! The arguments of the commands that share policies.

use std::path::PathBuf;

use jiff::Timestamp;

use super::{Format, time};

#[derive(clap::Args)]
pub struct Folder {
    /// The folder of manifests, as `run --policies` takes it
    #[arg(id = "policies", long = "policies", value_name = "DIR", default_value = "policies")]
    pub path: PathBuf,
}

#[derive(clap::Args)]
pub struct Keys {
    /// Trust this public key, in place of the config's `trust`
    #[arg(long = "key", value_name = "FILE")]
    pub files: Vec<PathBuf>,
}

#[derive(clap::Args)]
pub struct Search {
    /// Words that its name, summary, match or verbs must all have [default: list all]
    pub words: Vec<String>,

    #[command(flatten)]
    pub format: Format,
}

#[derive(clap::Args)]
pub struct Add {
    /// [INDEX/]NAME[@VERSION] as `search` shows it, or a reference such as oci://ghcr.io/team/policy:1.0.0
    #[arg(value_name = "NAME")]
    pub wanted: String,

    /// Give the policy another name
    #[arg(long = "as", value_name = "NAME")]
    pub name: Option<String>,

    /// Give a setting a value, in YAML
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,

    /// Show what it asks for, and write no manifest
    #[arg(long)]
    pub dry_run: bool,

    #[command(flatten)]
    pub folder: Folder,
}

#[derive(clap::Args)]
pub struct List {
    #[command(flatten)]
    pub folder: Folder,

    #[command(flatten)]
    pub format: Format,
}

#[derive(clap::Args)]
pub struct Update {
    /// A policy [default: all that come from a registry]
    pub name: Option<String>,

    /// Take this version or tag, even if it is older or has moved
    #[arg(long, value_name = "VERSION", requires = "name")]
    pub to: Option<String>,

    /// Show the changes, and make none
    #[arg(long)]
    pub dry_run: bool,

    /// As --dry-run, and compare old and new on this recording. Exit 1 if they differ
    #[arg(long, value_name = "FILE")]
    pub replay: Option<PathBuf>,

    /// Run the recording's clock to this time [default: that of the last event]
    #[arg(long, value_name = "TIME", value_parser = time, requires = "replay")]
    pub until: Option<Timestamp>,

    #[command(flatten)]
    pub folder: Folder,
}

#[derive(clap::Args)]
pub struct Named {
    /// A policy, as `list` shows it
    pub name: String,

    #[command(flatten)]
    pub folder: Folder,
}

#[derive(clap::Args)]
pub struct Push {
    /// A .wasm, or a folder with a plugin.wasm
    pub file: PathBuf,

    /// Where to, as in ghcr.io/team/policy:1.0.0. With no tag, the plugin's version is the tag
    #[arg(value_name = "REF")]
    pub reference: String,

    /// Sign with this cosign key, or with the one in a variable as env://NAME. Its password is in COSIGN_PASSWORD
    #[arg(long, value_name = "FILE")]
    pub key: Option<PathBuf>,

    /// Set a version's tag although it is on other content, or is not the plugin's own version
    #[arg(long)]
    pub force: bool,

    #[command(flatten)]
    pub format: Format,
}

#[derive(clap::Args)]
pub struct Pull {
    /// What to fetch, as in ghcr.io/team/policy:1.0.0
    #[arg(value_name = "REF")]
    pub reference: String,

    /// Where to write the component [default: only into the cache]
    pub file: Option<PathBuf>,

    /// Also add the plugin and its signatures to this folder, for a site with no network
    #[arg(long, value_name = "DIR")]
    pub export: Option<PathBuf>,

    /// Read such a folder, and ask no registry
    #[arg(long, value_name = "DIR")]
    pub from: Option<PathBuf>,

    #[command(flatten)]
    pub keys: Keys,

    #[command(flatten)]
    pub format: Format,
}

#[derive(clap::Subcommand)]
pub enum IndexCommand {
    /// Verify a list of references, and write index.json and a page to browse
    Build(IndexBuild),
}

#[derive(clap::Args)]
pub struct IndexBuild {
    /// A file with a reference on each line, or - for standard input. One with no tag stands for all its versions, and
    /// `REF withdrawn REASON` withdraws one
    pub list: PathBuf,

    /// The folder to write
    #[arg(long, value_name = "DIR", default_value = "site")]
    pub out: PathBuf,

    /// The page's heading
    #[arg(long, value_name = "TEXT", default_value = "Policies for unwedge")]
    pub title: String,

    #[command(flatten)]
    pub keys: Keys,
}
