//! What a daemon takes for a large fleet, and for many policies.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::json;

use crate::api_server;
use crate::measure::{Table, Target};
use crate::running::{Server, manifest};

const SUBJECTS: usize = 100_000;
const SETTLE: Duration = Duration::from_secs(12);

async fn daemon(count: usize, policies: Option<usize>) -> Result<(Server, tempfile::TempDir)> {
    let folder = tempfile::tempdir()?;
    let path = |name: &str| folder.path().join(name);
    std::fs::write(path("kubeconfig"), api_server::serve(count)?.to_string())?;
    std::fs::create_dir(path("policies"))?;
    for at in 0..policies.unwrap_or_default() {
        // A custom section of its own makes each another plugin, so that no code is shared.
        let section = [0, 2, 1, at as u8];
        std::fs::write(path(&format!("policies/{at}.wasm")), [crate::decision::WEDGE, &section].concat())?;
        std::fs::write(
            path(&format!("policies/{at}.json")),
            manifest(&format!("p{at}"), json!({"plugin": format!("{at}.wasm")})),
        )?;
    }
    let flags = format!("--kubeconfig kubeconfig{}", policies.map_or("", |_| " --no-builtins --policies policies"));
    let daemon = Server::daemon(folder.path(), &flags).await?;
    ensure!(daemon.sum("unwedge_subjects").await? == count as u64, "some subjects are missing");
    ensure!(
        daemon.sum("unwedge_findings").await? >= (policies.unwrap_or(1) * count / 5) as u64,
        "some findings are missing"
    );
    tokio::time::sleep(SETTLE).await;
    Ok((daemon, folder))
}

pub async fn run(table: &mut Table) -> Result<()> {
    let (large, _folder) = daemon(SUBJECTS, None).await?;
    let (resident, peak) = (large.megabytes("VmRSS")?, large.megabytes("VmHWM")?);
    let measured = format_args!("{resident:.0} MB, and {peak:.0} MB at the peak of its start");
    table.row("The daemon with 100,000 subjects, in MB", measured, resident, Target::AtMost(300.0));
    let start = Instant::now();
    for path in ["/v1/status", "/v1/sources", "/v1/causes"] {
        large.get(path).await?;
    }
    let time = start.elapsed();
    table.row(
        "What the page's overview asks of it, in seconds",
        format_args!("{time:.0?}"),
        time.as_secs_f64(),
        Target::AtMost(0.5),
    );

    drop(large);
    let (one, hundred) =
        (daemon(100, Some(1)).await?.0.megabytes("VmRSS")?, daemon(100, Some(100)).await?.0.megabytes("VmRSS")?);
    let measured = format_args!("{one:.0} MB with one, {hundred:.0} MB with 100");
    table.row("Each further Rust policy, in MB", measured, (hundred - one) / 99.0, Target::AtMost(2.0));
    Ok(())
}
