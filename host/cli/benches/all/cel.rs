//! The same two rules in CEL and in Rego, and the time to load many of them.

use std::hint::black_box;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use unwedge_dev::fixtures::NOW;
use unwedge_engine::Evaluator;
use unwedge_input::InputText;
use unwedge_loader::Loader;
use unwedge_model::{Kind, SubjectGraph};
use unwedge_providers::{Options, Snapshot};
use unwedge_sandbox::Limits;

use crate::measure::{self, ROUNDS, Table, Target, costs, mean, medians, opa, rego, unwedge};

const FAMILY: &str = "object.spec.template.spec.requirements.exists(r, r.key == 'karpenter.k8s.aws/instance-family' \
                      && r.values.exists(v, !(v in ['m6i', 'm7i'])))";

fn manifest(name: &str) -> String {
    let rules = json!([
        {"code": "no-limits", "when": "!has(object.spec.limits)", "verdict": "reject", "message": "Set spec.limits."},
        {"code": "family", "when": FAMILY, "verdict": "reject", "message": "Use m6i or m7i."},
    ]);
    let spec = json!({"plugin": "builtin:cel", "match": {"kinds": ["pool"]}, "settings": {"rules": rules}});
    json!({"apiVersion": "unwedge.dev/v1", "kind": "Policy", "metadata": {"name": name}, "spec": spec}).to_string()
}

fn pool(family: &str) -> Value {
    let requirements = json!([
        {"key": "kubernetes.io/arch", "operator": "In", "values": ["amd64"]},
        {"key": "karpenter.sh/capacity-type", "operator": "In", "values": ["spot", "on-demand"]},
        {"key": "karpenter.k8s.aws/instance-family", "operator": "In", "values": ["m6i", family]},
    ]);
    let spec = json!({"limits": {"cpu": "100"}, "template": {"spec": {"requirements": requirements}}});
    json!({"apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": {"name": "general"}, "spec": spec})
}

pub fn run(table: &mut Table) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (own, input) = (folder.path().join("own.yaml"), folder.path().join("pool.json"));
    std::fs::write(&own, manifest("own"))?;
    let (manifests, problems) =
        Loader::new(Limits::default())?.load_only(std::slice::from_ref(&own), &Default::default());
    let mut policy = Evaluator::new(manifests.policies.iter().next().with_context(|| format!("{problems:?}"))?);
    let now = NOW.parse()?;

    for (verdict, family) in [("ok", "m7i"), ("reject", "p5")] {
        std::fs::write(&input, pool(family).to_string())?;
        let mut snapshot = Snapshot::new(manifests.options(&Options::default()), Vec::new());
        snapshot.add(&InputText::open(&input)?);
        let graph = Arc::new(SubjectGraph::new(snapshot.finish().subjects));
        let (index, _) = graph.iter().find(|(_, subject)| subject.kind == Kind::Pool).context("no pool")?;
        let ask_opa = |how: &[&str]| {
            measure::json(opa().args(how).args(["data.cel.finding", "-d"]).arg(rego("cel.rego")).arg("-i").arg(&input))
        };
        let finding = policy.evaluate(&graph, index, now).0.context("no finding")?;
        let (ours, theirs) =
            (json!({"verdict": finding.verdict, "code": finding.code}), ask_opa(&["eval", "--format=raw"])?);
        ensure!(ours == theirs && ours["verdict"] == verdict, "the findings differ:\n{ours}\n{theirs}");
        let round = |_| {
            let bench = ask_opa(&["bench", "--format=json", "--metrics=false", "--benchmem=false"])?;
            let opa = bench["T"].as_f64().context("no T")? / bench["N"].as_f64().context("no N")? / 1e9;
            Ok([mean(1000, || drop(black_box(policy.evaluate(&graph, index, now)))).as_secs_f64(), opa])
        };
        let times = medians(&(0..ROUNDS).map(round).collect::<Result<Vec<_>>>()?).map(Duration::from_secs_f64);
        table.beside_opa(&format!("A decision in CEL, `{verdict}`"), times, 3.0);
    }

    let hundred: Vec<_> = (0..100).map(|at| manifest(&format!("own-{at}"))).collect();
    std::fs::write(&own, hundred.join("\n---\n"))?;
    let mut check = unwedge();
    check.args(["check", "--no-builtins", "-o", "json"]).arg(&input).arg("--policies").arg(&own);
    // This fills the compile cache.
    check.output()?;
    let [cost] = costs([&check], |[report]| {
        ensure!(
            report["findings"].as_array().is_some_and(|findings| findings.len() == 100),
            "some findings are missing"
        );
        Ok(())
    })?;
    let seconds = cost.time.as_secs_f64();
    table.row("`check` with 100 CEL policies", format_args!("{:.0?}", cost.time), seconds, Target::AtMost(1.0));
    Ok(())
}
