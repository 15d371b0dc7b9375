mod actions;
mod authoring;
mod market;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

pub use actions::{Actions, Answer, Approve, Ledger, Pause, Resume, Signer, Silence, Unsilence};
pub use authoring::{Build, Completions, Document, Explain, Inspect, Language, New, Schema, Test, Validate};
use clap::{ArgAction, Parser, Subcommand};
use etcetera::BaseStrategy;
use jiff::Timestamp;
pub use market::{Add, Folder, IndexBuild, IndexCommand, Keys, List, Named, Pull, Push, Search, Update};
use unwedge_input::{TIME_FORMAT, parse_time};
use unwedge_providers::Listed;
use unwedge_report::Output;
use unwedge_sources::SourceConfig;

/// Tells you that Kubernetes provisioning is stuck, why, and what to do.
#[derive(Parser)]
#[command(version)]
pub struct Args {
    #[command(subcommand)]
    pub command: Command,

    /// The operator's sources, sinks, budgets, ceiling and trusted keys
    #[arg(long, global = true, env = "UNWEDGE_CONFIG", value_name = "FILE")]
    pub config: Option<PathBuf>,

    /// Log more to stderr; repeat for more still
    #[arg(short, long, global = true, action = ArgAction::Count)]
    pub verbose: u8,

    /// How to write the log
    #[arg(long, global = true, value_enum, ignore_case = true, default_value = "text", value_name = "FORMAT")]
    pub log_format: Output,
}

#[derive(Subcommand)]
pub enum Command {
    /// Play three incidents in a simulated world, and serve the page. It needs no cluster
    Demo(Demo),
    /// Judge a snapshot of provider objects, from files or from one live look
    #[command(after_help = VERDICT_STATUS)]
    Check(Check),
    /// Watch sources, remember, serve the findings, and act where allowed
    Run(Run),
    /// Judge a recording on a virtual clock
    #[command(after_help = VERDICT_STATUS)]
    Replay(Replay),
    /// Try each source, and name what is missing
    Doctor(Doctor),
    /// Show a daemon's findings, regions, sources and policies
    #[command(after_help = VERDICT_STATUS)]
    Status(Status),
    /// Block until a subject is ready (exit 0) or wedged (1), or the time is up (3)
    Wait(Wait),
    /// Print a subject's timeline as Markdown, for a support ticket
    Report(Report),
    /// List plans with their steps, refusals and outcomes
    Actions(Actions),
    /// Let one plan run
    Approve(Approve),
    /// Keep one plan from running, until its target changes
    Dismiss(Answer),
    /// Let no change start, until `resume`. Plans under way finish
    Pause(Pause),
    /// End your pause
    Resume(Resume),
    /// Stop a subject's notices and actions for a time. Its findings stay listed
    Silence(Silence),
    /// End a silence early
    Unsilence(Unsilence),
    /// Print the ledger as JSON Lines
    Ledger(Ledger),
    /// Make a folder with a working policy, its manifest and its tests
    New(New),
    /// Build a policy's folder into plugin.wasm
    Build(Build),
    /// Run the tests in a folder's tests/ (exit 0 if all pass, 1 if not, 2 for bad input)
    Test(Test),
    /// Show a subject as policies see it, and why each says what it does
    Explain(Explain),
    /// Show a plugin's description, settings, verbs and imports
    Inspect(Inspect),
    /// Check manifests, mappings, catalogs, tests and configs without running them
    Validate(Validate),
    /// Find policies among the built-in ones and in the indexes of --config
    Search(Search),
    /// Verify a policy, and write a manifest for it that observes and is granted nothing
    Add(Add),
    /// Show the policies in a folder, and which have a newer or a withdrawn version
    List(List),
    /// Move policies to their newest version. Settings and grants stay
    Update(Update),
    /// Put a policy back on the plugin that it had before
    Rollback(Named),
    /// Take a policy out of its folder
    Remove(Named),
    /// Publish a plugin to a registry
    Push(Push),
    /// Fetch a plugin and verify it
    Pull(Pull),
    /// Make an index of published policies
    #[command(subcommand)]
    Index(IndexCommand),
    /// Print a JSON Schema for an editor
    Schema(Schema),
    /// Print completions for a shell
    Completions(Completions),
}

const VERDICT_STATUS: &str = "\
Exit status:
  0  clean, or warnings only
  1  something is wedged or rejected
  2  bad input, or a policy failed
  3  none of those, but something is unknown";

fn time(text: &str) -> Result<Timestamp, &'static str> {
    parse_time(text).ok_or(TIME_FORMAT)
}

fn ordinal(text: &str) -> Result<u32, std::num::ParseIntError> {
    text.rsplit('-').next().unwrap_or(text).parse()
}

fn duration(text: &str) -> Result<Duration, &'static str> {
    humantime::parse_duration(&text.to_lowercase())
        .map_err(|_| "write a duration with its unit, such as 90s, 10m or 2h")
}

/// The folder that `--state` names, or the usual one.
pub fn state_folder(flag: Option<&PathBuf>) -> Option<PathBuf> {
    flag.cloned().or_else(|| Some(etcetera::choose_base_strategy().ok()?.state_dir()?.join("unwedge")))
}

#[derive(clap::Args)]
pub struct Demo {
    /// Where to serve the page
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:0")]
    pub listen: SocketAddr,

    /// How many times as fast as a real clock the story runs
    #[arg(long, value_name = "N", default_value_t = 60, value_parser = clap::value_parser!(u32).range(1..=600))]
    pub speed: u32,
}

#[derive(clap::Args)]
pub struct Check {
    /// YAML or JSON files, folders of them, or - for standard input [default: the sources of --config]
    #[arg(value_name = "PATH", conflicts_with = "kubeconfig")]
    pub paths: Vec<PathBuf>,

    #[command(flatten)]
    pub cluster: Cluster,

    /// Judge as at this time [default: when the files were taken; now for a pipe or a live look]
    #[arg(long, value_name = "TIME", value_parser = time)]
    pub now: Option<Timestamp>,

    /// The files hold every object of this kind, so one that is absent does not exist
    #[arg(long, value_name = "KIND[@CLUSTER]", value_delimiter = ',', requires = "paths")]
    pub listed: Vec<Listed>,

    #[command(flatten)]
    pub policies: Policies,

    #[command(flatten)]
    pub format: Format,
}

#[derive(clap::Args)]
pub struct Run {
    /// Watch this folder of YAML and JSON files
    #[arg(long, value_name = "DIR")]
    pub files: Option<PathBuf>,

    /// That folder holds every object of this kind
    #[arg(long, value_name = "KIND[@CLUSTER]", value_delimiter = ',', requires = "files")]
    pub listed: Vec<Listed>,

    #[command(flatten)]
    pub cluster: Cluster,

    #[command(flatten)]
    pub policies: Policies,

    /// Where to keep history and the ledger [default: ~/.local/state/unwedge]
    #[arg(long, env = "UNWEDGE_STATE", value_name = "DIR")]
    pub state: Option<PathBuf>,

    /// Where to serve the API. Beyond loopback it needs a token [default: 127.0.0.1:7433]
    #[arg(long, env = "UNWEDGE_LISTEN", value_name = "ADDR")]
    pub listen: Option<SocketAddr>,

    /// Which of the config's `cluster.shards` this is. A StatefulSet's pod name will do
    #[arg(long, env = "UNWEDGE_SHARD", value_name = "N", default_value = "0", value_parser = ordinal)]
    pub shard: u32,

    /// Append all that the sources say to this recording
    #[arg(long, value_name = "FILE")]
    pub record: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct Replay {
    /// A recording, or - for standard input
    pub file: PathBuf,

    /// Run the clock to this time [default: that of the last event]
    #[arg(long, value_name = "TIME", value_parser = time)]
    pub until: Option<Timestamp>,

    /// Show what these policies would change. Exit 0 if nothing, and 1 if something
    #[arg(long, value_name = "PATH")]
    pub against: Vec<PathBuf>,

    #[command(flatten)]
    pub policies: Policies,

    #[command(flatten)]
    pub format: Format,
}

#[derive(clap::Args)]
pub struct Doctor {
    /// Also try the kinds of the mappings here
    #[arg(long, value_name = "PATH")]
    pub policies: Vec<PathBuf>,

    #[command(flatten)]
    pub cluster: Cluster,

    #[command(flatten)]
    pub format: Format,
}

#[derive(clap::Args)]
pub struct Status {
    #[command(flatten)]
    pub server: Server,

    #[command(flatten)]
    pub format: Format,
}

#[derive(clap::Args)]
pub struct Wait {
    /// A subject's name or id. It need not exist yet
    pub subject: String,

    /// How long to wait, such as 45m [default: for ever]
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    pub timeout: Option<Duration>,

    #[command(flatten)]
    pub server: Server,
}

#[derive(clap::Args)]
pub struct Report {
    /// A subject's name or id. It may have been deleted
    pub subject: String,

    #[command(flatten)]
    pub server: Server,
}

#[derive(clap::Args)]
pub struct Cluster {
    /// Read the cluster that this kubeconfig names
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,

    /// Its context [default: the current one]
    #[arg(long, value_name = "NAME", requires = "kubeconfig")]
    context: Option<String>,
}

impl Cluster {
    pub fn is_named(&self) -> bool {
        self.kubeconfig.is_some()
    }

    pub fn source(&self) -> Option<SourceConfig> {
        self.kubeconfig.clone().map(|path| SourceConfig::kubeconfig(path, self.context.clone()))
    }
}

#[derive(clap::Args)]
pub struct Policies {
    /// Run these on top of the built-in policies: a manifest, a folder of them, or a .wasm. Mappings and catalogs go here too
    #[arg(id = "policies", long = "policies", value_name = "PATH")]
    pub paths: Vec<PathBuf>,

    /// Run no built-in policy, and let no manifest inherit from one
    #[arg(long)]
    pub no_builtins: bool,
}

#[derive(clap::Args)]
pub struct Server {
    /// The daemon. Its token is taken from UNWEDGE_TOKEN or --config [default: http://127.0.0.1:7433]
    #[arg(long = "server", env = "UNWEDGE_SERVER", value_name = "URL")]
    pub url: Option<reqwest::Url>,

    /// The CA that its certificate must come from
    #[arg(long, env = "UNWEDGE_CA_FILE", value_name = "FILE")]
    pub ca_file: Option<PathBuf>,

    /// Send the token to another machine without TLS, since something else encrypts the connection
    #[arg(long)]
    pub plain_http: bool,

    /// Ask this shard alone, and not the whole fleet
    #[arg(long)]
    pub local: bool,
}

#[derive(clap::Args)]
pub struct Format {
    /// How to print the result
    #[arg(short, long, value_enum, ignore_case = true, default_value = "text", value_name = "FORMAT")]
    pub output: Output,
}
