//! The cost of many Pods of one Job that wait for a Node.

use anyhow::{Result, ensure};
use serde_json::json;
use unwedge_dev::fixtures::everyday::{pod, worker};
use unwedge_dev::fixtures::{NOW, Patch};

use crate::measure::{self, Table, Target, costs, unwedge};

pub fn run(table: &mut Table) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let owner = json!([{"apiVersion": "batch/v1", "kind": "Job", "name": "train", "uid": "j", "controller": true}]);
    let of_job = json!({"metadata": {"ownerReferences": owner}, "spec": {"nodeSelector": {"team": "absent"}}});
    let check = |count: usize| {
        let pods = (0..count).map(|at| pod(&format!("train-{at}"), 60).with(of_job.clone()));
        let items: Vec<_> = pods.chain([worker("a", "web")]).collect();
        let path = folder.path().join(format!("{count}.json"));
        std::fs::write(&path, json!({"kind": "List", "items": items}).to_string())?;
        let mut command = unwedge();
        command.args(["check", "--now", NOW, "-o", "json"]).arg(path);
        let report = measure::json(&mut command)?;
        let findings = report["findings"].as_array().into_iter().flatten();
        ensure!(findings.filter(|finding| finding["subject"]["kind"] == "workload").count() == 1, "{report}");
        Ok(command)
    };
    let [few, many] = costs([&check(2_000)?, &check(20_000)?], 7)?;
    let measured = format_args!("{:.0?} and {:.0} MB, against {:.0?}", many.time, many.megabytes, few.time);
    table.row(
        "20,000 waiting Pods, against 2,000",
        measured,
        many.time.div_duration_f64(few.time),
        Target::AtMost(12.0),
    );
    Ok(())
}
