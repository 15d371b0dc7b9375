use std::net::SocketAddr;
use std::path::PathBuf;

use unwedge_sources::SourceConfig;

/// What the command line decides. None of it changes while the daemon runs.
pub struct Options {
    pub config: Option<PathBuf>,
    /// The sources that flags add to those of the config.
    pub sources: Vec<SourceConfig>,
    pub policies: Vec<PathBuf>,
    pub has_builtins: bool,
    pub state: PathBuf,
    pub listen: Option<SocketAddr>,
    pub shard: u32,
    pub record: Option<Recording>,
}

pub struct Recording {
    pub path: PathBuf,
    /// Without it the one file grows for ever.
    pub rotation: Option<Rotation>,
}

#[derive(Clone, Copy)]
pub struct Rotation {
    /// The bytes at which a file is full.
    pub size: u64,
    /// How many older files are kept.
    pub files: usize,
}
