//! Servers that a benchmark starts.

use std::net::TcpListener;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::measure::unwedge;

pub struct Server {
    child: Child,
    pub client: reqwest::Client,
    pub url: String,
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
    }
}

pub fn listen() -> Result<(TcpListener, String)> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    listener.set_nonblocking(true)?;
    let address = listener.local_addr()?.to_string();
    Ok((listener, address))
}

pub fn manifest(name: &str, spec: Value) -> String {
    json!({"apiVersion": "unwedge.dev/v1", "kind": "Policy", "metadata": {"name": name}, "spec": spec}).to_string()
}

impl Server {
    /// `command` gets an address as its last argument, and is ready when `probe` answers there.
    pub async fn start(command: &mut Command, probe: &str) -> Result<Self> {
        let (address, start) = (listen()?.1, Instant::now());
        let child = command.arg(&address).stderr(Stdio::null()).spawn()?;
        let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).build()?;
        let server = Self { child, client, url: format!("http://{address}") };
        while server.get(probe).await.is_err() {
            ensure!(start.elapsed() < Duration::from_mins(5), "{command:?} did not become ready");
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
        Ok(server)
    }

    pub async fn daemon(folder: &Path, flags: &str) -> Result<Self> {
        let args = format!("run {flags} --state state --listen");
        Self::start(unwedge().args(args.split(' ')).current_dir(folder), "/readyz").await
    }

    pub async fn get(&self, path: &str) -> Result<String> {
        Ok(self.client.get(format!("{}{path}", self.url)).send().await?.error_for_status()?.text().await?)
    }

    /// The sum over a metric's series.
    pub async fn sum(&self, metric: &str) -> Result<u64> {
        let page = self.get("/metrics").await?;
        let series = page.lines().filter(|line| line.starts_with(metric));
        Ok(series.filter_map(|line| line.rsplit(' ').next()?.parse::<u64>().ok()).sum())
    }

    /// The number of evaluations, once it has stood still for a second.
    pub async fn evaluations_when_done(&self) -> Result<u64> {
        let mut last = None;
        for _ in 0..120 {
            let count = self.sum("unwedge_evaluations_total").await?;
            if last.replace(count) == Some(count) && self.sum("unwedge_policy_backlog").await? == 0 {
                return Ok(count);
            }
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
        anyhow::bail!("the daemon keeps evaluating")
    }

    /// `VmRSS` is what is resident, and `VmHWM` the most that has been.
    pub fn megabytes(&self, key: &str) -> Result<f64> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.child.id()))?;
        let line = status.lines().find(|line| line.starts_with(key)).context("no such line")?;
        Ok(line.split_whitespace().nth(1).context("no size")?.parse::<f64>()? * 1024.0 / 1e6)
    }
}
