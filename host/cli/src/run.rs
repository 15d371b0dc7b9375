//! `unwedge run`.

use std::path::PathBuf;

use anyhow::Context;
use unwedge_daemon::{Config, Options};
use unwedge_report::Exit;
use unwedge_sources::SourceConfig;

use crate::args::{Run, state_folder};

pub async fn run(args: Run, config_path: Option<PathBuf>, config: Config) -> anyhow::Result<Exit> {
    let folder = args.files.map(|path| SourceConfig::folder(path, args.listed));
    let options = Options {
        config: config_path,
        sources: folder.into_iter().chain(args.cluster.source()).collect(),
        policies: args.policies.paths,
        has_builtins: !args.policies.no_builtins,
        state: state_folder(args.state.as_ref()).context("there is no home folder. Fix: name a folder with --state")?,
        listen: args.listen,
        shard: args.shard,
        record: args.record,
    };
    unwedge_daemon::run(options, config).await?;
    Ok(Exit::Clean)
}
