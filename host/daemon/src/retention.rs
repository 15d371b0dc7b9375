//! Deletes what has expired from the store, in steps that are too small to hold anything up.

use std::time::Duration;

use jiff::Timestamp;
use tokio::time::{Instant, sleep};

use super::clock;
use super::core::Handle;

const USUALLY_EVERY: Duration = Duration::from_mins(10);
/// While the store cannot be written, since it may only be full.
const WHEN_FULL_EVERY: Duration = Duration::from_secs(10);

/// Ends only with the daemon.
pub async fn run(core: Handle) -> anyhow::Result<()> {
    let mut last = None::<Instant>;
    loop {
        let waited = last.map(|at| at.elapsed());
        let search = core.ask(move |core| {
            let is_full = core.errors.get("store").is_some_and(|errors| !errors.is_empty());
            let interval = if is_full { WHEN_FULL_EVERY } else { USUALLY_EVERY }.min(core.retention[0]);
            waited.is_none_or(|waited| waited >= interval).then(|| {
                let [horizon, ledger] =
                    core.retention.map(|length| clock::now().checked_sub(length).unwrap_or(Timestamp::MIN));
                core.pipeline.engine.history().forget_before(horizon);
                core.store.expire(horizon, ledger)
            })
        });
        if let Some(search) = search.await? {
            last = Some(Instant::now());
            let mut expired = tokio::task::spawn_blocking(|| search.run()).await?;
            while expired.as_ref().is_ok_and(|rows| !rows.is_empty()) {
                expired = core
                    .ask(|core| expired.and_then(|mut rows| core.store.delete_some(&mut rows).map(|()| rows)))
                    .await?;
            }
            if let Err(error) = expired {
                tracing::warn!("the store cannot be pruned: {error}");
            }
        }
        sleep(Duration::from_secs(1)).await;
    }
}
