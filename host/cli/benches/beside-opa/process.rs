//! A whole `unwedge check`, with every built-in policy and a warm cache, beside a whole `opa eval`.

use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::{EXAMPLE, Row, TAKEN_AT, json, mean, opa, rego};

pub fn row() -> Result<Row> {
    let (example, cache) = (unwedge_dev::root().join(EXAMPLE), tempfile::tempdir()?);
    let mut check = Command::new(env!("CARGO_BIN_EXE_unwedge"));
    check.arg("check").arg(&example).args(["--now", TAKEN_AT, "-o", "json"]).env("UNWEDGE_CACHE_DIR", cache.path());
    let mut eval = opa();
    eval.args(["eval", "--format=raw", "data.objects.verdicts", "-d"])
        .arg(rego("objects.rego"))
        .arg("-i")
        .arg(&example);

    let report = json(&mut check)?;
    let pools =
        report["findings"].as_array().context("no findings")?.iter().filter(|it| it["subject"]["kind"] == "pool");
    let ours: Value = pools.filter_map(|it| Some((it["subject"]["name"].as_str()?, it["verdict"].clone()))).collect();
    let theirs = json(&mut eval)?;
    ensure!(ours == theirs, "the verdicts differ: {ours} and {theirs}");

    let time = |command: &mut Command| mean(5, || drop(command.output()));
    Ok(Row {
        work: "`check` of the Spot example, whole process".into(),
        ours: time(&mut check),
        opa: time(&mut eval),
        target: Some(1.0),
    })
}
