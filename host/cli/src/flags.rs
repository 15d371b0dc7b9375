//! The flags and value parsers that several commands share.

use std::path::PathBuf;
use std::time::Duration;

use etcetera::BaseStrategy;
use jiff::Timestamp;
use unwedge_input::{TIME_FORMAT, parse_time};
use unwedge_report::Output;

pub const VERDICT_STATUS: &str = "\
Exit status:
  0  clean, or warnings only
  1  something is wedged or rejected
  2  bad input, or a policy failed
  3  none of those, but something is unknown";

pub fn time(text: &str) -> Result<Timestamp, &'static str> {
    parse_time(text).ok_or(TIME_FORMAT)
}

pub fn duration(text: &str) -> Result<Duration, &'static str> {
    humantime::parse_duration(&text.to_lowercase())
        .map_err(|_| "write a duration with its unit, such as 90s, 10m or 2h")
}

/// The folder that `--state` names, or the usual one.
pub fn state_folder(flag: Option<&PathBuf>) -> Option<PathBuf> {
    flag.cloned().or_else(|| Some(etcetera::choose_base_strategy().ok()?.state_dir()?.join("unwedge")))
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
