//! The Python and JavaScript SDKs, each through a probe that does the same.

use serde_json::{Value, json};
use unwedge_dev::root;

use super::Workdir;
use crate::fixtures::*;

/// Without what is unknown or empty, which each language writes in its own way.
fn known(value: Value) -> Value {
    let is_blank = |it: &Value| it.is_null() || *it == json!([]) || *it == json!({});
    match value {
        Value::Object(map) => map.into_iter().map(|(key, it)| (key, known(it))).filter(|it| !is_blank(&it.1)).collect(),
        Value::Array(items) => items.into_iter().map(known).collect(),
        // The contract has milliseconds.
        Value::String(text) => text.parse::<jiff::Timestamp>().map_or(text.into(), |it| it.as_millisecond().into()),
        value => value,
    }
}

/// The host leaves out a summary that is the whole message, and a plugin always gets one.
fn with_summaries(mut subject: Value) -> Value {
    for fault in subject["faults"].as_array_mut().unwrap().iter_mut().filter(|it| it["summary"].is_null()) {
        fault["summary"] = fault["message"].clone();
    }
    subject
}

fn probe(language: &str, file: &str, source: &str, error: &str) {
    let workdir = Workdir::new();
    workdir.run(&format!("new probe --lang {language}")).exits(0);
    workdir.write(&format!("probe/{file}"), source).write("probe/policy.yaml", manifest("probe", "plugin.wasm", ""));
    workdir.run("build probe").exits(0);
    let with = |settings: &str, command: &str| {
        workdir.write("probe/policy.yaml", manifest("probe", "plugin.wasm", settings));
        workdir.run(&format!("{command} --policies probe --no-builtins --now {NOW} -o json"))
    };

    let incidents = root().join("examples/incidents").display().to_string();
    let findings = with("", &format!("check {incidents}")).exits(0).report()["findings"].take();
    let mut kinds = std::collections::BTreeSet::new();
    for subject in findings.as_array().unwrap().iter().map(|finding| &finding["subject"]) {
        if !kinds.insert(format!("{} {}", subject["provider"], subject["kind"])) {
            continue;
        }
        let explained = with(
            "byRegion: {eu: {after: 1h 30min}}",
            &format!("explain {} {incidents}", subject["id"].as_str().unwrap()),
        )
        .report();
        let (policy, name) = (&explained["policies"][0], subject["name"].as_str().unwrap());
        let read = serde_json::from_str(policy["finding"]["evidence"][0]["value"].as_str().unwrap()).unwrap();
        assert_eq!(known(read), known(with_summaries(explained["subject"].clone())));
        assert_eq!([&policy["finding"]["since"], &policy["finding"]["recheckAt"]], [NOW, &ago(-90)]);
        assert_eq!(policy["finding"]["role"], "cause");
        assert_eq!(policy["log"][0]["text"].as_str().unwrap().trim(), format!("probing {name}"));
        assert!(policy["inForce"].to_string().contains("read"), "{policy}");
    }
    assert!(kinds.len() >= 7, "{kinds:?}");

    // Its walk is the Rust SDK's.
    workdir.write("walks.wasm", unwedge_dev::test_plugin("walks"));
    let real =
        root().join("examples/real-controllers").read_dir().unwrap().map(|it| it.unwrap().path().display().to_string());
    let inputs = real.filter(|it| {
        it.ends_with(".yaml") && !it.contains("in-time") && !it.contains("idle") && !it.contains("plugin")
    });
    let check = format!("check {}", inputs.chain([incidents]).collect::<Vec<_>>().join(" "));
    let walked = |mut report: Value| {
        let all = report["findings"].take().as_array().unwrap().clone().into_iter();
        all.map(|it| ["code", "message", "cause", "next"].map(|key| it[key].clone())).collect::<Vec<_>>()
    };
    let wanted =
        walked(workdir.run(&format!("{check} --policies walks.wasm --no-builtins --now {NOW} -o json")).report());
    assert!(["missing", "failing", "held", "pending"].iter().all(|code| wanted.iter().any(|it| it[0] == *code)));
    assert_eq!(walked(with("how: walk", &check).report()), wanted);

    workdir.write("pool.json", stream(&empty_pool(90)));
    assert_eq!(with("", "check pool.json").proposals("probe", "p"), ["nudge cs", "suggest spec.on true"]);
    let line = source.lines().position(|line| line.contains("FAILS HERE")).unwrap() + 1;
    with("how: fail", "check pool.json").says("probe", "p", "error trap", &[&format!("{error} at {file}:{line}: ")]);
    with("how: loop", "check pool.json").says("probe", "p", "error fuel-limit", &[]);
    with("how: give-up", "check pool.json").says("probe", "p", "error rule-failed", &["It cannot be judged."]);
    with("how: forbidden", "check pool.json").complains("spec.settings.how: asks for spec.userData");
    workdir.write("probe/policy.yaml", manifest("probe", "plugin.wasm", ""));
    workdir.run("lint pool.json --policies probe --no-builtins").exits(0).prints(&["probe/linted"]);
    with("how: refuse", "check pool.json").complains("spec.settings.how: is refused. Fix: choose another");
    with("hwo: read", "check pool.json")
        .complains("spec.settings.hwo: is not a known setting. Fix: did you mean `how`?");
    with("byRegion: {eu: {after: 5}}", "check pool.json")
        .complains("spec.settings.byRegion.eu.after: must be a duration");

    // The default limits hold while one warm instance takes 90,000 handles.
    let pools: Vec<_> = (0..300).map(|at| spot_pool(&format!("p{at}"), "cs", 1, 1, 5)).collect();
    workdir.write("pools.json", stream(&pools));
    with("how: query", "check pools.json").exits(0).says("probe", "p99", "ok counted", &["300"]);

    workdir.write(&format!("probe/{file}"), "a b c").run("build probe").complains("does not build").complains(file);
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn python_reads_every_fact_and_reports_its_errors() {
    probe("python", "policy.py", include_str!("probe.py"), "ZeroDivisionError");
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn javascript_reads_every_fact_and_reports_its_errors() {
    probe("js", "policy.js", include_str!("probe.js"), "TypeError");
}
