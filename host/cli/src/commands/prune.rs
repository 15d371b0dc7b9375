//! `unwedge prune`: deletes plugins and packages from the cache.

use std::path::PathBuf;
use std::time::Duration;

use unwedge_daemon::Config;
use unwedge_input::Diagnostic;
use unwedge_registry::{Lock, Unused};
use unwedge_report::{Exit, print_text};

use crate::commands::inspect::size;
use crate::flags::{duration, named_or_added};

#[derive(clap::Args)]
pub struct Prune {
    /// Delete those that no command and no daemon has loaded for this long
    #[arg(long, value_name = "DURATION", value_parser = duration, default_value = "30d")]
    pub unused_for: Duration,

    /// Keep what this folder's lock file pins, however old [default: policies]
    #[arg(long, value_name = "DIR")]
    pub policies: Vec<PathBuf>,

    /// Say how much would go, and delete nothing
    #[arg(long)]
    pub dry_run: bool,
}

pub fn run(args: &Prune, config: &Config) -> anyhow::Result<Exit> {
    let cache = crate::loading::registry_client(config).cache;
    let mut unused = cache.map(|cache| cache.unused_for(args.unused_for)).unwrap_or_default();
    for folder in named_or_added(&args.policies) {
        let path = Lock::path(&folder);
        if !path.exists() {
            return Err(Diagnostic::new(path.display(), "does not exist", "name a folder that `add` wrote").into());
        }
        let lock = Lock::read(&folder)?;
        unused.retain(|entry| !lock.has(&entry.digest));
    }
    for Unused { path, .. } in unused.iter().filter(|_| !args.dry_run) {
        std::fs::remove_file(path).map_err(|error| Diagnostic::unwritable(path.display(), error))?;
    }
    let freed = size(unused.iter().map(|entry| entry.size as usize).sum());
    let done = if args.dry_run { "Would delete" } else { "Deleted" };
    print_text(|out| writeln!(out, "{done} {} of the cache's plugins and packages, {freed}.", unused.len()))?;
    Ok(Exit::Clean)
}
