//! A whole `unwedge check`, with every built-in policy and a warm cache, beside a whole `opa eval` of one rule.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::fleet::{self, NOW, Shape};
use crate::measure::{Cost, Table, Target, costs, json, opa, rego, unwedge};

pub fn check(file: &Path) -> Command {
    let mut check = unwedge();
    check.arg("check").arg(file).args(["--now", NOW, "--listed", "Node", "-o", "json"]);
    check
}

/// What `wedge` says of each pool.
pub fn verdicts(report: &Value) -> Result<Value> {
    let all = report["findings"].as_array().context("no findings")?.iter();
    let pools = all.filter(|it| it["subject"]["kind"] == "pool" && it["policy"] == "wedge");
    Ok(pools.filter_map(|it| Some((it["subject"]["name"].as_str()?, it["verdict"].clone()))).collect())
}

fn both(file: &Path, rounds: usize) -> Result<[Cost; 2]> {
    let (mut check, mut eval) = (check(file), opa());
    eval.args(["eval", "--format=raw", "data.objects.verdicts", "-d"]).arg(rego("objects.rego")).arg("-i").arg(file);
    let (ours, theirs) = (verdicts(&json(&mut check)?)?, json(&mut eval)?);
    ensure!(ours == theirs && ours.to_string().contains("wedged"), "the verdicts differ: {ours} and {theirs}");
    costs([&check, &eval], rounds)
}

pub fn run(table: &mut Table) -> Result<()> {
    let small = both(&unwedge_dev::root().join(crate::decision::EXAMPLE), 31)?;
    table.beside_opa("`check` of the Spot example", small.map(|it| it.time), 1.0);

    let file = tempfile::Builder::new().suffix(".json").tempfile()?;
    fleet::write(file.path(), 10_000, Shape::Even)?;
    let [ours, opa] = both(file.path(), 31)?;
    let work = format!("`check` of 10,000 objects, {:.1} MB", file.as_file().metadata()?.len() as f64 / 1e6);
    table.beside_opa(&work, [ours.time, opa.time], 5.0);
    let (ours, opa) = (ours.megabytes, opa.megabytes);
    table.row("Its peak memory", format_args!("{ours:.0} MB, OPA {opa:.0} MB"), ours / opa, Target::AtMost(0.5));
    Ok(())
}
