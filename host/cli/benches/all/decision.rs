//! One decision of the wedge rule, for each verdict that a pool passes through.

use std::hint::black_box;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use unwedge_dev::fixtures::NOW;
use unwedge_engine::{Evaluator, Manifest, Policy};
use unwedge_input::InputText;
use unwedge_model::{Basis, Finding, Kind, Subject, SubjectGraph};
use unwedge_providers::{Options, Snapshot};
use unwedge_sandbox::{Limits, Sandbox};

use crate::measure::{self, ROUNDS, Table, mean, medians, opa, rego};

pub const EXAMPLE: &str = "examples/incidents/spot-nodes-never-join.yaml";
pub const WEDGE: &[u8] = include_bytes!("../../../loader/assets/wedge.wasm");

const MANIFEST: &str =
    "{apiVersion: unwedge.dev/v1, kind: Policy, metadata: {name: wedge}, spec: {plugin: builtin:wedge,
    settings: {warnAfter: 25m, wedgedAfter: 45m, regions: {us-central-ord-1: {warnAfter: 20m, wedgedAfter: 30m}}}}}";

pub fn run(table: &mut Table) -> Result<()> {
    let mut snapshot = Snapshot::new(Options::default(), Vec::new());
    snapshot.add(&InputText::open(&unwedge_dev::root().join(EXAMPLE))?);
    let graph = Arc::new(SubjectGraph::new(snapshot.finish().subjects));
    let plugin = Sandbox::new(None)?.load(WEDGE, Limits::default())?;
    let manifest = Manifest::read(&InputText::new("manifest", MANIFEST), &[]).pop().context("no manifest")??;
    let mut policy = Evaluator::new(&Policy::new(manifest, &plugin)?);

    for (verdict, is_short, minutes_earlier) in
        [("ok", false, 0), ("waiting", true, 95), ("warn", true, 60), ("wedged", true, 0)]
    {
        let is_it = |pool: &Subject| pool.kind == Kind::Pool && pool.shortfall.is_some() == is_short;
        let (index, pool) = graph.iter().find(|(_, subject)| is_it(subject)).context("no such pool")?;
        let now = NOW.parse::<Timestamp>()? - SignedDuration::from_mins(minutes_earlier);
        let file = tempfile::Builder::new().suffix(".json").tempfile()?;
        serde_json::to_writer(&file, &input(&graph, pool, now))?;
        let ask_opa = |how: &[&str]| {
            measure::json(
                opa()
                    .args(how)
                    .arg("data.decision.finding")
                    .arg("-d")
                    .arg(rego("decision.rego"))
                    .arg("-i")
                    .arg(file.path()),
            )
        };

        let ours = as_json(&policy.evaluate(&graph, index, now).0.context("no finding")?);
        let theirs = without_empty(ask_opa(&["eval", "--format=raw"])?);
        ensure!(ours == theirs && ours["verdict"] == verdict, "the findings differ:\n{ours}\n{theirs}");

        // They take turns, so that a busy moment falls on all.
        let round = |_| {
            // Its own metrics would slow OPA down.
            let bench = ask_opa(&["bench", "--format=json", "--metrics=false", "--benchmem=false"])?;
            let opa = bench["T"].as_f64().context("no T")? / bench["N"].as_f64().context("no N")? / 1e9;
            let warm = mean(1000, || drop(black_box(policy.evaluate(&graph, index, now))));
            // A policy that has been suspended meanwhile would be quick for the wrong reason.
            ensure!(policy.evaluate(&graph, index, now).0.is_some_and(|last| as_json(&last) == ours), "it has failed");
            let fresh = (verdict == "wedged").then(|| {
                mean(100, || {
                    policy.forget();
                    black_box(policy.evaluate(&graph, index, now));
                })
            });
            Ok([opa, warm.as_secs_f64(), fresh.unwrap_or_default().as_secs_f64()])
        };
        let [opa, warm, fresh] =
            medians(&(0..ROUNDS).map(round).collect::<Result<Vec<_>>>()?).map(Duration::from_secs_f64);
        table.beside_opa(&format!("Warm decision, `{verdict}`"), [warm, opa], 20.0);
        if verdict == "wedged" {
            table.beside_opa("The last, in a fresh instance", [fresh, opa], 1.0);
        }
    }
    Ok(())
}

/// OPA gets only the facts that the rule reads.
fn input(graph: &SubjectGraph, pool: &Subject, now: Timestamp) -> Value {
    let millis = |time: Option<Timestamp>| time.map(Timestamp::as_millisecond);
    let limit = |minutes: u32| json!({"text": format!("{minutes}m"), "millis": minutes * 60_000});
    let regions = graph.regions(&pool.provider).map(|(name, totals)| {
        (
            name,
            without_empty(
                json!({"lastJoined": millis(totals.last_joined), "stalledSince": millis(totals.stalled_since)}),
            ),
        )
    });
    let since = pool.shortfall.and_then(|shortfall| shortfall.since);
    let counts = pool.counts;
    let mut subject = without_empty(json!({
        "region": pool.region,
        "phase": pool.phase,
        "counts": without_empty(json!({"desired": counts.desired, "granted": counts.granted, "launched": counts.launched,
            "registered": counts.registered, "ready": counts.ready})),
        "shortfall": since.map(|since| json!({"since": since.at.as_millisecond(), "assumed": since.basis == Basis::Assumed})),
    }));
    subject["holds"] = pool.holds.iter().map(|hold| hold.name()).collect();
    (subject["verbs"], subject["pastActions"]) = (json!(pool.verbs), json!([]));
    json!({
        "now": now.as_millisecond(),
        "subject": subject,
        "regions": regions.collect::<Value>(),
        "settings": {"warn": limit(25), "wedged": limit(45), "deliveredWithin": 86_400_000,
            "regions": {"us-central-ord-1": {"warn": limit(20), "wedged": limit(30)}}},
    })
}

fn as_json(finding: &Finding) -> Value {
    without_empty(json!({
        "verdict": finding.verdict,
        "code": finding.code,
        "message": finding.message,
        "since": finding.since.map(|since| since.at.as_millisecond()),
        "recheck": finding.recheck.map(Timestamp::as_millisecond),
        "evidence": finding.evidence,
        "actions": finding.actions.iter().map(|action| &action.verb).collect::<Vec<_>>(),
    }))
}

fn without_empty(mut object: Value) -> Value {
    if let Some(map) = object.as_object_mut() {
        map.retain(|_, value| !value.is_null() && value.as_array().is_none_or(|items| !items.is_empty()));
    }
    object
}
