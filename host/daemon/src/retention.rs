//! Deletes what has expired from the store, in steps that are too small to hold anything up.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use crate::state::{Command, DaemonState, Handle, Part};

const USUALLY_EVERY: Duration = Duration::from_mins(10);
/// A store that cannot be written may only be full, so it is pruned more often.
const WHEN_FULL_EVERY: Duration = Duration::from_secs(10);

fn interval(state: &DaemonState) -> Duration {
    let usual = if state.errors_of(Part::Store).is_empty() { USUALLY_EVERY } else { WHEN_FULL_EVERY };
    usual.min(state.retention.timelines)
}

/// It ends only with the daemon.
pub async fn run(state: Handle) -> anyhow::Result<()> {
    loop {
        let began = Instant::now();
        let search = state.call(Command::FindExpired).await?;
        let mut expired = tokio::task::spawn_blocking(|| search.run()).await?;
        loop {
            match expired {
                Ok(rows) if rows.is_empty() => break,
                Ok(rows) => expired = state.call(|reply| Command::DeleteExpired { rows, reply }).await?,
                Err(error) => break tracing::warn!("the store cannot be pruned: {error}"),
            }
        }
        loop {
            sleep(Duration::from_secs(1)).await;
            if began.elapsed() >= state.read(interval).await? {
                break;
            }
        }
    }
}
