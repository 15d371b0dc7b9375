//! `unwedge demo`: the real daemon on a fast clock, watching a simulated API server in the same process.

mod server;
mod story;

use std::net::{SocketAddr, TcpListener};
use std::time::Duration;

use anyhow::Context;
use serde_json::json;
use unwedge_daemon::{Config, clock};
use unwedge_input::write_whole;
use unwedge_loader::builtin_manifests;
use unwedge_report::terminal::{COMMAND, STRONG};
use unwedge_report::{Exit, print_text};

use crate::commands::run::Run;
use crate::flags::Policies;

#[derive(clap::Args)]
pub struct Demo {
    /// Where to serve the page
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:0")]
    pub listen: SocketAddr,

    /// How many times as fast as a real clock the story runs
    #[arg(long, value_name = "N", default_value_t = 60, value_parser = clap::value_parser!(u32).range(1..=600))]
    pub speed: u32,
}

/// All four incidents have come to a head by then. After it, charts keep their shape while the viewer looks around.
const FAST_FOR: Duration = Duration::from_mins(70);

pub async fn run(demo: &Demo) -> anyhow::Result<Exit> {
    let folder =
        tempfile::Builder::new().prefix("unwedge-demo-").tempdir().context("cannot make a temporary folder")?;
    let path = |name: &str| folder.path().join(name);
    let write = |name: &str, text: &str| write_whole(&folder.path().join(name), text.as_bytes());
    let busy = |error| anyhow::anyhow!("cannot listen on {}: {error}. Fix: name another with --listen", demo.listen);
    let address = TcpListener::bind(demo.listen).and_then(|listener| listener.local_addr()).map_err(busy)?;
    anyhow::ensure!(
        address.ip().is_loopback(),
        "--listen: the demo is for loopback alone. Fix: use 127.0.0.1, and forward the port"
    );

    let (cluster, url) = server::start()?;
    let contexts = json!([{"name": "demo", "context": {"cluster": "demo"}}]);
    write("kubeconfig", &json!({"current-context": "demo", "contexts": contexts, "clusters": [{"name": "demo", "cluster": {"server": url}}]}).to_string())?;
    let sources = json!([{"name": "simulation", "kubernetes": {"kubeconfig": "kubeconfig"}, "kubectlContext": "demo"}]);
    // At the fast pace, the usual wait for a new secret would be over in a moment.
    write("config.json", &json!({"apiVersion": "unwedge.dev/v1", "kind": "Config", "sources": sources, "actions": {"waits": {"nudge": "2h"}}}).to_string())?;
    for (name, manifest) in builtin_manifests() {
        let granted = manifest
            .replace("mode: observe", "mode: approve")
            .replace("allow: [notify]", "allow: [notify, regenerate]");
        write(&format!("policies/{name}.yaml"), if name == "stale-secret" { &granted } else { manifest })?;
    }
    let token = format!("{:016x}{:016x}", getrandom::u64()?, getrandom::u64()?);
    write(&format!("state/{}", unwedge_daemon::TOKEN_FILE), &token)?;

    let config = Config::load(Some(&path("config.json")))?;
    let run = Run {
        files: None,
        listed: Vec::new(),
        clusters: Default::default(),
        policies: Policies { paths: vec![path("policies")], no_builtins: false },
        state: Some(path("state")),
        listen: Some(address),
        shard: 0,
        record: None,
        record_size: 0,
        record_files: 0,
    };
    let invite = async {
        // The clock runs only once the daemon watches, so that the story is seen from its start.
        let client = unwedge_net::client_builder(unwedge_net::Roots::Only(Vec::new())).no_proxy().build()?;
        let ask = || client.get(format!("http://{address}/readyz")).send();
        while !ask().await.is_ok_and(|answer| answer.status().is_success()) {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        clock::set_speed(demo.speed, FAST_FOR);
        tokio::spawn(story::play(cluster));
        print_text(|out| {
            writeln!(
                out,
                "{STRONG}A simulated world, judged by the real engine.{STRONG:#} Its first hour takes {} seconds.\n",
                3600 / demo.speed
            )?;
            writeln!(out, "  Open  {COMMAND}http://{address}/#token={token}{COMMAND:#}\n")?;
            writeln!(
                out,
                "  - A Job's Pod gets no Node. It is traced through its pool and machine to an image that is gone."
            )?;
            writeln!(out, "  - A cluster with a SATA disk is rejected at once.")?;
            writeln!(out, "  - A bootstrap secret goes stale. Approve its repair under Actions.")?;
            writeln!(out, "  - Pools in two regions wedge after 45 minutes, while a third region delivers.\n")?;
            writeln!(
                out,
                "Then set wedgedAfter to 3h in {} and watch their verdict change.",
                path("policies/wedge.yaml").display()
            )?;
            writeln!(out, "Ctrl-C ends it, and deletes that folder.\n")?;
            writeln!(out, "For `unwedge status` or `unwedge approve` in another terminal:")?;
            writeln!(out, "  {COMMAND}export UNWEDGE_SERVER=http://{address} UNWEDGE_TOKEN={token}{COMMAND:#}")
        })?;
        std::future::pending().await
    };
    tokio::select! {
        ended = crate::commands::run::run(run, Some(path("config.json")), config) => ended,
        failed = invite => failed,
    }
}
