//! A whole `unwedge check`, with every built-in policy and a warm cache, beside a whole `opa eval` of one rule.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use unwedge_dev::fixtures::NOW;
use unwedge_dev::fleets::{Fleet, Format, Shape, write_objects};

use crate::measure::{Cost, Table, Target, costs, megabytes, opa, rego, unwedge};

/// A rule in Rego, and the findings of unwedge that it must agree with.
pub struct Rule {
    pub shape: Shape,
    pub file: &'static str,
    policy: &'static str,
    kind: &'static str,
}

pub const SPOT: Rule = Rule { shape: Shape::Spot, file: "spot.rego", policy: "wedge", kind: "pool" };

pub const RULES: [Rule; 4] = [
    SPOT,
    Rule { shape: Shape::ClusterApi, file: "machines.rego", policy: "wedge", kind: "machine" },
    Rule { shape: Shape::Karpenter, file: "machines.rego", policy: "wedge", kind: "machine" },
    Rule { shape: Shape::Pods, file: "pods.rego", policy: "demand", kind: "workload" },
];

impl Rule {
    /// The verdicts in unwedge's report, by the name of their subject.
    pub fn verdicts(&self, report: &Value) -> Result<Value> {
        let all = report["findings"].as_array().context("no findings")?.iter();
        let own = all.filter(|finding| finding["subject"]["kind"] == self.kind && finding["policy"] == self.policy);
        Ok(own.filter_map(|finding| Some((finding["subject"]["name"].as_str()?, finding["verdict"].clone()))).collect())
    }

    pub fn eval(&self, file: &Path) -> Command {
        let mut eval = opa();
        eval.args(["eval", "--format=raw", "data.fleet.verdicts", "-d"]).arg(rego(self.file)).arg("-i").arg(file);
        eval
    }

    fn agree(&self, report: &Value, theirs: &Value) -> Result<()> {
        let ours = self.verdicts(report)?;
        ensure!(ours == *theirs && ours.to_string().contains("wedged"), "the verdicts differ: {ours} and {theirs}");
        Ok(())
    }
}

pub fn check(file: &Path) -> Command {
    let mut check = unwedge();
    check.arg("check").arg(file).args(["--now", NOW, "--listed", "Node", "-o", "json"]);
    check
}

fn compare(table: &mut Table, work: &str, [ours, opa]: [Cost; 2]) {
    table.beside_opa(work, [ours.time, opa.time], 8.0);
    let measured = format_args!("{:.0} MB, OPA {:.0} MB", ours.megabytes, opa.megabytes);
    table.row("Its peak memory", measured, ours.megabytes / opa.megabytes, Target::AtMost(0.5));
}

pub fn run(table: &mut Table, shapes: &[Shape]) -> Result<()> {
    let example = unwedge_dev::root().join(crate::decision::EXAMPLE);
    let small = costs([&check(&example), &SPOT.eval(&example)], |[ours, theirs]| SPOT.agree(ours, theirs))?;
    table.beside_opa("`check` of the Spot example", small.map(|cost| cost.time), 1.0);

    let folder = tempfile::tempdir()?;
    let json = folder.path().join("fleet.json");
    let yaml = folder.path().join("fleet.yaml");
    for rule in RULES.iter().filter(|rule| shapes.contains(&rule.shape)) {
        let fleet = Fleet::with_objects(rule.shape, 10_000);
        write_objects(&json, fleet.objects(), Format::JsonList)?;
        write_objects(&yaml, fleet.objects(), Format::YamlList)?;
        let [our_json, opa_json, our_yaml, opa_yaml] =
            costs([&check(&json), &rule.eval(&json), &check(&yaml), &rule.eval(&yaml)], |outputs| {
                rule.agree(&outputs[0], &outputs[1])?;
                rule.agree(&outputs[2], &outputs[3])
            })?;
        let work = format!("{}: `check` of 10,000 objects", rule.shape.name());
        compare(table, &format!("{work} in JSON, {:.0} MB", megabytes(&json)?), [our_json, opa_json]);
        compare(table, &format!("{work} in YAML, {:.0} MB", megabytes(&yaml)?), [our_yaml, opa_yaml]);
        table.times_as_long(&format!("{work}, YAML against JSON"), [our_yaml.time, our_json.time], 2.0);
    }
    Ok(())
}
