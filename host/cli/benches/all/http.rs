//! `POST /v1/check` beside OPA's server. Each request has the ten objects of one cloudspace.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use axum::body::Bytes;
use serde_json::{Value, json};
use unwedge_dev::fixtures::NOW;
use unwedge_dev::fleets::{Fleet, Shape, map_times};

use crate::measure::{ROUNDS, Table, Target, medians, opa, rego};
use crate::process::SPOT;
use crate::running::{Server, manifest};

const BODIES: usize = 200;
const CLIENTS: usize = 16;
const ROUND: Duration = Duration::from_secs(2);

struct Side {
    server: Server,
    path: &'static str,
    token: String,
    bodies: Vec<Bytes>,
}

impl Side {
    async fn ask(&self, at: usize) -> Result<Bytes> {
        let request = self.server.client.post(format!("{}{}", self.server.url, self.path)).bearer_auth(&self.token);
        Ok(request.body(self.bodies[at % BODIES].clone()).send().await?.error_for_status()?.bytes().await?)
    }

    async fn rate(&self) -> Result<f64> {
        let start = Instant::now();
        let client = async |first: usize| {
            let mut count = 0;
            while start.elapsed() < ROUND {
                count += self.ask(first + count * CLIENTS).await.map(|_| 1)?;
            }
            anyhow::Ok(count)
        };
        let counts = futures_util::future::try_join_all((0..CLIENTS).map(client)).await?;
        Ok(counts.iter().sum::<usize>() as f64 / start.elapsed().as_secs_f64())
    }
}

/// The daemon's clock is the real one, so each object gets the same age by it.
fn as_of_today(mut list: Value) -> Result<Value> {
    let shift = jiff::Timestamp::now().duration_since(NOW.parse()?);
    map_times(&mut list, &|time| time + shift);
    Ok(list)
}

pub async fn run(table: &mut Table) -> Result<()> {
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("in.json"), r#"{"apiVersion": "v1", "kind": "NodeList", "items": []}"#)?;
    std::fs::write(folder.path().join("wedge.json"), manifest("wedge", json!({"plugin": "builtin:wedge"})))?;
    let objects: Vec<_> = Fleet::new(Shape::Spot, BODIES).objects().collect();
    let lists = || objects.chunks(10).map(|cloudspace| json!({"items": cloudspace}));
    let ours = Side {
        server: Server::daemon(folder.path(), "--files in.json --no-builtins --policies wedge.json").await?,
        path: "/v1/check",
        token: std::fs::read_to_string(folder.path().join("state/token"))?.trim().into(),
        bodies: lists().map(|it| Ok(as_of_today(it)?.to_string().into())).collect::<Result<_>>()?,
    };
    let flags = ["run", "--server", "--skip-version-check", "--log-level=error"];
    let theirs = Side {
        server: Server::start(opa().args(flags).arg(rego(SPOT.file)).arg("--addr"), "/health").await?,
        path: "/v1/data/fleet/verdicts",
        token: "none".into(),
        bodies: lists().map(|it| json!({"input": it}).to_string().into()).collect(),
    };
    for at in 0..BODIES {
        let [ours, theirs] =
            [ours.ask(at).await?, theirs.ask(at).await?].map(|it| serde_json::from_slice::<Value>(&it));
        let (ours, theirs) = (SPOT.verdicts(&ours?)?, theirs?["result"].take());
        ensure!(ours == theirs, "the verdicts differ: {ours} and {theirs}");
    }
    let mut rates = Vec::new();
    for _ in 0..ROUNDS {
        rates.push([ours.rate().await?, theirs.rate().await?]);
    }
    let [ours, theirs] = medians(&rates);
    table.row(
        "Requests a second over HTTP",
        format_args!("{ours:.0}, OPA {theirs:.0}"),
        ours / theirs,
        Target::AtLeast(5.0),
    );
    Ok(())
}
