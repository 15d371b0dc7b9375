//! Keeps the daemon's own objects up to date. Each is written only when it differs, and only so many at a time.
//!
//! Each writer returns two results. The outer one fails when the daemon is stopping, and ends this task. The inner one
//! is the cluster's failure, which is reported and tried again.

use std::time::Duration;

use super::cluster::Cluster;
use super::reports::ReportWriter;
use super::webhook_rules::RuleWriter;
use super::{events, status};
use crate::api::Daemon;
use crate::state::Part;

const INTERVAL: Duration = Duration::from_secs(1);
/// The webhook's configuration is read again after this many rounds, in case it was recreated.
const RECHECK_AFTER: u64 = 10;

pub async fn run(cluster: &Cluster, daemon: &Daemon) -> anyhow::Result<()> {
    let state = &daemon.state;
    let mut rules = RuleWriter::default();
    let mut reports = ReportWriter::default();
    for round in 0.. {
        tokio::time::sleep(INTERVAL).await;
        let outcome = if cluster.is_status_writer() && state.read(|state| state.reload_count > 0).await? {
            if round % RECHECK_AFTER == 0 {
                rules = RuleWriter::default();
            }
            let outcomes = [
                rules.write(cluster, state).await?,
                status::write(cluster, daemon).await?,
                events::write(cluster, state).await?,
                reports.write(cluster, state).await?,
            ];
            outcomes.into_iter().collect()
        } else {
            rules = RuleWriter::default();
            reports = ReportWriter::default();
            Ok(())
        };
        state.report(Part::Results, "statuses, Events and reports", outcome).await?;
    }
    Ok(())
}
