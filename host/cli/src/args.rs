use std::path::PathBuf;

use clap::{ArgAction, Parser, Subcommand, ValueEnum};
use jiff::Timestamp;
use unwedge_input::{TIME_FORMAT, parse_time};
use unwedge_providers::Listed;

/// Tells you that Kubernetes provisioning is stuck, why, and what to do.
#[derive(Parser)]
#[command(version)]
pub struct Args {
    #[command(subcommand)]
    pub command: Command,

    /// The operator's settings
    #[arg(long, global = true, value_name = "FILE")]
    pub config: Option<PathBuf>,

    /// Log more to stderr; repeat for more still
    #[arg(short, long, global = true, action = ArgAction::Count)]
    pub verbose: u8,
}

#[derive(Subcommand)]
pub enum Command {
    /// Judge a snapshot of provider objects
    #[command(after_help = CHECK_HELP)]
    Check(Check),
}

const CHECK_HELP: &str = "\
Example:
  kubectl get clusters.management.cattle.io -o yaml | unwedge check -

Exit status:
  0  clean, or warnings only
  1  something is wedged or rejected
  2  bad input, or a policy failed
  3  none of those, but something is unknown";

#[derive(clap::Args)]
pub struct Check {
    /// YAML or JSON files, folders of them, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,

    /// Judge as at this time, such as when the snapshot was taken [default: now]
    #[arg(long, value_name = "TIME", value_parser = |text: &str| parse_time(text).ok_or(TIME_FORMAT))]
    pub now: Option<Timestamp>,

    /// The input holds every object of this kind, so one that is absent does not exist
    #[arg(long, value_name = "KIND[@CLUSTER]", value_delimiter = ',')]
    pub listed: Vec<Listed>,

    /// Run these instead of the built-in policies: a manifest, a folder of them, or a .wasm
    #[arg(long, value_name = "PATH")]
    pub policies: Vec<PathBuf>,

    /// How to print the findings
    #[arg(short, long, value_enum, ignore_case = true, default_value = "text", value_name = "FORMAT")]
    pub output: Output,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Output {
    Text,
    Json,
}
