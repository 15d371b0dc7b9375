//! When a snapshot was taken. It is judged at that time, or a wait of five minutes would be stuck by next week.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use unwedge_input::files;
use unwedge_providers::Times;
use unwedge_report::TimeOrigin;

use crate::must_gather::gathered_at;
use crate::snapshot::Check;

/// The time to judge at. Call it after reading, because a pipe may have been slow.
pub fn time_of(check: &Check, times: Times) -> (Timestamp, TimeOrigin) {
    if let Some(now) = check.now {
        return (now, TimeOrigin::Flag);
    }
    let is_stored = |path: &PathBuf| path != Path::new("-") && (path.is_file() || path.is_dir());
    if check.paths.is_empty() || !check.paths.iter().all(is_stored) {
        return (Timestamp::now(), TimeOrigin::Clock);
    }
    let modified = || {
        let each = check.paths.iter().flat_map(|path| files(path)).flatten();
        each.filter_map(|file| Timestamp::try_from(file.metadata().ok()?.modified().ok()?).ok()).max()
    };
    let gathered = check.paths.iter().filter_map(|path| gathered_at(path)).max();
    let (taken, origin) = (gathered.map(|at| (at, TimeOrigin::MustGather)))
        .or(times.heartbeat.map(|at| (at, TimeOrigin::Heartbeat)))
        .or_else(|| Some((modified()?, TimeOrigin::Modified)))
        .unwrap_or_else(|| (Timestamp::now(), TimeOrigin::Clock));
    match times.newest {
        Some(newest) if newest > taken => (newest, TimeOrigin::Newest),
        _ => (taken, origin),
    }
}
