//! `unwedge run`: starts the daemon.

use std::net::SocketAddr;
use std::path::PathBuf;

use anyhow::Context;
use unwedge_daemon::{Config, Options, Recording, Rotation, parse_bytes};
use unwedge_providers::Listed;
use unwedge_report::Exit;
use unwedge_sources::SourceConfig;

use crate::clusters::Clusters;
use crate::flags::{Policies, named_or_added, state_folder};

#[derive(clap::Args)]
pub struct Run {
    /// Watch this folder of YAML and JSON files
    #[arg(long, value_name = "DIR")]
    pub files: Option<PathBuf>,

    /// That folder holds every object of this kind
    #[arg(long, value_name = "KIND[@CLUSTER]", value_delimiter = ',', requires = "files")]
    pub listed: Vec<Listed>,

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

    /// Start a new file of the recording at this size. With 0, never do
    #[arg(long, value_name = "SIZE", default_value = "256Mi", value_parser = size, requires = "record")]
    pub record_size: u64,

    /// Keep this many older files of the recording, and delete the rest
    #[arg(long, value_name = "N", default_value = "8", requires = "record")]
    pub record_files: usize,

    #[command(flatten)]
    pub clusters: Clusters,
}

fn ordinal(text: &str) -> Result<u32, std::num::ParseIntError> {
    text.rsplit('-').next().unwrap_or(text).parse()
}

fn size(text: &str) -> Result<u64, &'static str> {
    parse_bytes(text).map(|bytes| bytes as u64).ok_or("write a size as in 64Mi or 1Gi")
}

pub async fn run(args: Run, config_path: Option<PathBuf>, config: Config) -> anyhow::Result<Exit> {
    let folder = args.files.map(|path| SourceConfig::folder(path, args.listed));
    // A config can grant actions, so with one the daemon takes no cluster that was not named.
    let clusters = args.clusters.sources(folder.is_none() && config_path.is_none())?;
    let rotation = (args.record_size > 0).then_some(Rotation { size: args.record_size, files: args.record_files });
    let options = Options {
        config: config_path,
        sources: folder.into_iter().chain(clusters).collect(),
        policies: named_or_added(&args.policies.paths),
        has_builtins: !args.policies.no_builtins,
        state: state_folder(args.state.as_ref()).context("there is no home folder. Fix: name a folder with --state")?,
        listen: args.listen,
        shard: args.shard,
        record: args.record.map(|path| Recording { path, rotation }),
    };
    unwedge_daemon::run(options, config).await?;
    Ok(Exit::Clean)
}
