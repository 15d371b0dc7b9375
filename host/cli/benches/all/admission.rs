//! The webhook under load, beside one that does nothing, on the same TLS server and with the same client.
//!
//! The daemon runs the built-in policies, and has 10,000 subjects from a folder. Its own cluster is a stand-in that serves
//! no kind, since a real API server would only add its own time to both.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use axum::routing::post;
use axum::{Json, Router};
use axum_server::accept::NoDelayAcceptor;
use axum_server::tls_rustls::{RustlsAcceptor, RustlsConfig};
use serde_json::{Value, json};

use crate::running::{Server, listen, stand_in};

const REQUESTS: usize = 8000;

fn cluster(name: &str, disk: &str) -> Value {
    let config = json!({"driverName": "opentelekomcloudcontainerengine", "region": "eu-ch2", "nodeCount": 3, "rootVolumeType": "SAS", "dataVolumeType": disk});
    let metadata = json!({"name": name, "creationTimestamp": jiff::Timestamp::now()});
    json!({"apiVersion": "management.cattle.io/v3", "kind": "Cluster", "metadata": metadata, "spec": {"genericEngineConfig": config}})
}

async fn start(folder: &Path, address: &str) -> Result<Server> {
    let admission = json!({"listen": address, "tls": {"certFile": "tls.crt", "keyFile": "tls.key"}});
    let sources = json!([{"name": "home", "kubernetes": {"kubeconfig": "kubeconfig"}}, {"name": "rest", "files": {"path": "in.json"}}]);
    let files = [
        ("in.json", (0..10_000).map(|at| cluster(&format!("c{at}"), "SAS")).collect()),
        ("kubeconfig", stand_in(Router::new())?),
        (
            "config.json",
            json!({"apiVersion": "unwedge.dev/v1", "kind": "Config", "sources": sources,
            "cluster": {"source": "home", "namespace": "unwedge", "admission": admission}}),
        ),
    ];
    files.iter().try_for_each(|(name, json)| std::fs::write(folder.join(name), json.to_string()))?;
    Server::daemon(folder, "--config config.json").await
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

pub async fn run() -> Result<()> {
    let (folder, own) = (tempfile::tempdir()?, rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()])?);
    let (certificate, key) = (own.cert.pem(), own.signing_key.serialize_pem());
    std::fs::write(folder.path().join("tls.crt"), &certificate)?;
    std::fs::write(folder.path().join("tls.key"), &key)?;
    let roots = reqwest::Certificate::from_pem_bundle(certificate.as_bytes())?;
    let client = reqwest::Client::builder().no_proxy().tls_certs_only(roots).build()?;

    let ((listener, idle), address) = (listen()?, listen()?.1);
    let allow = async |Json(review): Json<Value>| {
        Json(json!({"response": {"uid": review["request"]["uid"], "allowed": true, "warnings": []}}))
    };
    let acceptor =
        RustlsAcceptor::new(RustlsConfig::from_pem(certificate.into(), key.into()).await?).acceptor(NoDelayAcceptor);
    tokio::spawn(
        axum_server::from_tcp(listener)?
            .acceptor(acceptor)
            .serve(Router::new().route("/admit", post(allow)).into_make_service()),
    );
    let _daemon = start(folder.path(), &address).await?;

    println!(
        "| Clients | Webhook | Requests a second | Median | 99th percentile | Median, over doing nothing |\n|---|---|---|---|---|---|"
    );
    for clients in [1, 16] {
        let mut floor = None;
        for (name, to, disk, wanted) in [
            ("does nothing", &idle, "SAS", r#""warnings":[]"#),
            ("unwedge, SAS", &address, "SAS", r#""warnings":[]"#),
            ("unwedge, SATA", &address, "SATA", "cannot work"),
        ] {
            let (rate, median, slow) = load(&client, to, disk, wanted, clients).await?;
            let ratio = median.div_duration_f64(*floor.get_or_insert(median));
            println!("| {clients} | {name} | {rate:.0} | {median:.1?} | {slow:.1?} | {ratio:.1} |");
        }
    }
    Ok(())
}
