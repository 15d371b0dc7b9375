//! The webhook under load, and while the daemon evaluates a large fleet.
//!
//! The daemon runs the built-in policies. Its own cluster is a stand-in, since a real API server would only add its own
//! time to every request.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use axum::routing::post;
use axum::{Json, Router};
use axum_server::accept::NoDelayAcceptor;
use axum_server::tls_rustls::{RustlsAcceptor, RustlsConfig};
use serde_json::{Value, json};

use crate::api_server;
use crate::measure::{Table, Target};
use crate::running::{Server, listen, manifest};

const REQUESTS: usize = 8000;
const SUBJECTS: usize = 100_000;
/// Only an answer from the policies has this in it.
const SATA_WARNING: &str = "cannot work";

fn cluster(name: &str, disk: &str) -> Value {
    let config = json!({"driverName": "opentelekomcloudcontainerengine", "region": "eu-ch2", "nodeCount": 3, "rootVolumeType": "SAS", "dataVolumeType": disk});
    let metadata = json!({"name": name, "creationTimestamp": jiff::Timestamp::now()});
    json!({"apiVersion": "management.cattle.io/v3", "kind": "Cluster", "metadata": metadata, "spec": {"genericEngineConfig": config}})
}

/// Writes a certificate and its key, and gives a client that trusts it.
fn client_with_certificate(folder: &Path) -> Result<reqwest::Client> {
    let own = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()])?;
    std::fs::write(folder.join("tls.crt"), own.cert.pem())?;
    std::fs::write(folder.join("tls.key"), own.signing_key.serialize_pem())?;
    let roots = reqwest::Certificate::from_pem_bundle(own.cert.pem().as_bytes())?;
    Ok(reqwest::Client::builder().no_proxy().tls_certs_only(roots).build()?)
}

/// A daemon with this many Spot subjects, and with the policies in `folder/policies`.
async fn start(folder: &Path, address: &str, subjects: usize) -> Result<Server> {
    let admission = json!({"listen": address, "tls": {"certFile": "tls.crt", "keyFile": "tls.key"}});
    let config = json!({"apiVersion": "unwedge.dev/v1", "kind": "Config",
        "sources": [{"name": "home", "kubernetes": {"kubeconfig": "kubeconfig"}}],
        "cluster": {"source": "home", "namespace": "unwedge", "admission": admission}});
    std::fs::write(folder.join("config.json"), config.to_string())?;
    std::fs::write(folder.join("kubeconfig"), api_server::serve(subjects)?.to_string())?;
    let policies = if folder.join("policies").exists() { " --policies policies" } else { "" };
    let daemon = Server::daemon(folder, &format!("--config config.json{policies}")).await?;
    ensure!(daemon.sum("unwedge_subjects").await? == subjects as u64, "some subjects are missing");
    Ok(daemon)
}

async fn ask(client: &reqwest::Client, address: &str, disk: &str) -> Result<(Duration, String)> {
    let review = json!({"request": {"uid": "1", "operation": "CREATE", "object": cluster("new", disk)}});
    let start = Instant::now();
    let answer = client.post(format!("https://{address}/admit")).json(&review).send().await?.text().await?;
    Ok((start.elapsed(), answer))
}

/// Requests a second, the median and the 99th percentile. Every answer has to have `wanted` in it.
async fn load(
    client: &reqwest::Client,
    address: &str,
    disk: &str,
    wanted: &str,
    clients: usize,
) -> Result<(f64, Duration, Duration)> {
    let one = async || {
        let mut times = Vec::new();
        for _ in 0..REQUESTS / clients {
            let (time, answer) = ask(client, address, disk).await?;
            ensure!(answer.contains(wanted), "{answer}");
            times.push(time);
        }
        Ok(times)
    };
    let start = Instant::now();
    let mut times = futures_util::future::try_join_all((0..clients).map(|_| one())).await?.concat();
    let rate = times.len() as f64 / start.elapsed().as_secs_f64();
    times.sort();
    Ok((rate, times[times.len() / 2], times[times.len() * 99 / 100]))
}

/// Beside a webhook that does nothing, on the same TLS server and with the same client.
pub async fn under_load() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let client = client_with_certificate(folder.path())?;

    let ((listener, idle), address) = (listen()?, listen()?.1);
    let allow = async |Json(review): Json<Value>| {
        Json(json!({"response": {"uid": review["request"]["uid"], "allowed": true, "warnings": []}}))
    };
    let tls = RustlsConfig::from_pem_file(folder.path().join("tls.crt"), folder.path().join("tls.key")).await?;
    let acceptor = RustlsAcceptor::new(tls).acceptor(NoDelayAcceptor);
    tokio::spawn(
        axum_server::from_tcp(listener)?
            .acceptor(acceptor)
            .serve(Router::new().route("/admit", post(allow)).into_make_service()),
    );
    let _daemon = start(folder.path(), &address, 10_000).await?;

    println!(
        "| Clients | Webhook | Requests a second | Median | 99th percentile | Median, over doing nothing |\n|---|---|---|---|---|---|"
    );
    for clients in [1, 16] {
        let mut floor = None;
        for (name, to, disk, wanted) in [
            ("does nothing", &idle, "SAS", r#""warnings":[]"#),
            ("unwedge, SAS", &address, "SAS", r#""warnings":[]"#),
            ("unwedge, SATA", &address, "SATA", SATA_WARNING),
        ] {
            let (rate, median, slow) = load(&client, to, disk, wanted, clients).await?;
            let ratio = median.div_duration_f64(*floor.get_or_insert(median));
            println!("| {clients} | {name} | {rate:.0} | {median:.1?} | {slow:.1?} | {ratio:.1} |");
        }
    }
    Ok(())
}

/// Sends 200 requests a second whether or not they are answered, so that a stall delays as many as it would in use.
async fn steady_load(client: &reqwest::Client, address: &str, time: Duration) -> Result<Vec<(Duration, String)>> {
    let gap = Duration::from_millis(5);
    let requests = (0..time.div_duration_f64(gap) as u32).map(async |number| {
        tokio::time::sleep(gap * number).await;
        ask(client, address, "SATA").await
    });
    futures_util::future::try_join_all(requests).await
}

pub async fn during_a_pass(table: &mut Table) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let client = client_with_certificate(folder.path())?;
    let address = listen()?.1;
    std::fs::create_dir(folder.path().join("policies"))?;
    // It matches every subject, so each edit starts a full pass.
    let edit = |version: usize| {
        let when = format!("subject.name == 'reserved-{version}'");
        let rule = json!({"code": "reserved", "when": when, "verdict": "warn", "message": "Use another name."});
        let spec = json!({"plugin": "builtin:cel", "settings": {"rules": [rule]}});
        std::fs::write(folder.path().join("policies/names.json"), manifest("names", spec))
    };
    edit(0)?;
    let daemon = start(folder.path(), &address, SUBJECTS).await?;
    // The fleet's first notices are all made at once, after `groupWait`. That is no part of a pass.
    tokio::time::sleep(Duration::from_secs(32)).await;

    // A first pass shows how long one takes, since reading the metrics would disturb those that are measured.
    let before = daemon.evaluations_when_done().await?;
    let start = Instant::now();
    edit(1)?;
    while daemon.sum("unwedge_evaluations_total").await? < before + SUBJECTS as u64 {
        ensure!(start.elapsed() < Duration::from_mins(2), "the edit started no full pass");
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
    let pass = start.elapsed();

    let mut idle = Vec::new();
    let mut busy = Vec::new();
    let mut evaluations = daemon.evaluations_when_done().await?;
    for version in 2.. {
        idle.extend(steady_load(&client, &address, pass).await?);
        edit(version)?;
        busy.extend(steady_load(&client, &address, pass).await?);
        let before = std::mem::replace(&mut evaluations, daemon.evaluations_when_done().await?);
        ensure!(evaluations >= before + SUBJECTS as u64, "the edit started no full pass");
        if busy.len() >= 1500 {
            break;
        }
    }
    ensure!(idle.iter().all(|(_, answer)| answer.contains(SATA_WARNING)), "the idle webhook did not judge a request");
    let unjudged = busy.iter().filter(|(_, answer)| !answer.contains(SATA_WARNING)).count();
    let requests = busy.len();
    let slow = [busy, idle].map(|mut answers| {
        answers.sort();
        answers[answers.len() * 99 / 100].0
    });
    let work = format!("Admission's 99th percentile in a pass of {pass:.1?} over 100,000 subjects, against idle");
    table.times_as_long(&work, slow, 3.0);
    table.row("Requests that it left unjudged", format_args!("of {requests}"), unjudged as f64, Target::AtMost(0.0));
    Ok(())
}
