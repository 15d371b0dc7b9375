use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use notify::{EventKind, RecommendedWatcher, RecursiveMode, Watcher as _};
use tokio::sync::Notify;
use tokio::time::timeout;

/// An editor's save is several operations. Waiting for a pause keeps the states between them from being read.
const QUIET: Duration = Duration::from_millis(100);
/// Files that keep changing are read after this long anyway.
const LONGEST_WAIT: Duration = Duration::from_millis(600);

/// Tells when files or folders may have changed, however they were replaced.
#[derive(Default)]
pub struct Watcher {
    signal: Arc<Notify>,
    inner: Option<RecommendedWatcher>,
}

impl Watcher {
    /// Watches these from now on. Call it again after each change, since a path may now lead somewhere else.
    pub fn watch(&mut self, paths: &[PathBuf]) {
        let resolved = |path: &PathBuf| [entry_path(path), path.canonicalize().ok()];
        let targets: BTreeSet<_> = paths.iter().flat_map(resolved).flatten().collect();
        let signal = self.signal.clone();
        let known = targets.clone();
        let handler = move |event: notify::Result<notify::Event>| {
            let matters = |event: &notify::Event| {
                let is_change = !matches!(event.kind, EventKind::Access(_));
                event.need_rescan() || (is_change && event.paths.iter().any(|path| affects(path, &known)))
            };
            if event.as_ref().map_or(true, matters) {
                signal.notify_one();
            }
        };
        let inner = notify::recommended_watcher(handler).map(|mut inner| {
            // The folder above shows a save by rename, a swapped link, and a path that does not exist yet.
            let above = targets.iter().filter_map(|path| path.ancestors().skip(1).find(|folder| folder.is_dir()));
            let above = above.filter(|folder| !targets.iter().any(|target| folder.starts_with(target)));
            let within =
                targets.iter().filter(|path| path.is_dir()).map(|path| (path.as_path(), RecursiveMode::Recursive));
            for (folder, mode) in above.map(|folder| (folder, RecursiveMode::NonRecursive)).chain(within) {
                if let Err(error) = inner.watch(folder, mode) {
                    tracing::warn!(?folder, "cannot watch for changes: {error}");
                }
            }
            inner
        });
        // The old one ends only now, so that no change falls between the two.
        self.inner = inner.inspect_err(|error| tracing::warn!("cannot watch files for changes: {error}")).ok();
    }

    /// Waits for a change, and for the pause after it.
    pub async fn changed(&self) {
        self.signal.notified().await;
        let pause = async { while timeout(QUIET, self.signal.notified()).await.is_ok() {} };
        let _ = timeout(LONGEST_WAIT, pause).await;
    }
}

/// Where a path's own entry is, or would be, as change events will name it.
fn entry_path(path: &Path) -> Option<PathBuf> {
    let path = std::path::absolute(path).ok()?;
    path.ancestors().skip(1).find_map(|above| Some(above.canonicalize().ok()?.join(path.strip_prefix(above).ok()?)))
}

fn affects(changed: &Path, targets: &BTreeSet<PathBuf>) -> bool {
    let name = changed.file_name().unwrap_or_default().to_string_lossy();
    // The kubelet swaps a ConfigMap or Secret by renaming a link over `..data`.
    let is_swap = name == "..data";
    let is_noise = name.starts_with(['.', '#'])
        || [".swp", ".log", ".jsonl", "~", ".db", "-wal", "-shm"].iter().any(|end| name.ends_with(end));
    is_swap || targets.iter().any(|target| target.starts_with(changed) || (changed.starts_with(target) && !is_noise))
}
