//! `unwedge test` itself, and the tests that this repository ships.

use serde_json::Value;
use unwedge_dev::root;

use super::{Workdir, blocks};
use crate::fixtures::manifest;
use crate::own_plugins::MISBEHAVES;

fn test(name: &str, spec: &str) -> String {
    format!("apiVersion: unwedge.dev/v1\nkind: Test\nmetadata: {{name: '{name}'}}\nspec:\n  {spec}\n")
}

fn with_wedge(test: &str) -> Workdir {
    let workdir = Workdir::new();
    workdir.write("wedge.yaml", manifest("wedge", "builtin:wedge", "")).write("tests/a.yaml", test);
    workdir
}

const STUCK: &str = "subjects: [{name: p, created: now-1h, counts: {desired: 1, ready: 0}}]";

#[test]
fn every_shipped_policy_and_mapping_has_tests_that_pass() {
    for folder in ["policies", "mappings"].map(|name| root().join(name)) {
        let report = Workdir::new().run(&format!("test {} -o json", folder.display())).exits(0).report();
        let tested: Vec<_> = report["tests"].as_array().unwrap().iter().filter_map(|it| it["file"].as_str()).collect();
        for file in folder.read_dir().unwrap().map(Result::unwrap).filter(|it| it.path().is_file()) {
            assert!(tested.contains(&folder.join("tests").join(file.file_name()).to_str().unwrap()), "{file:?}");
        }
    }
    with_wedge(&blocks("testing.md")[1].1).run("test").exits(0).prints(&["1 passed"]);
}

#[test]
fn each_kind_of_expectation_can_fail_and_shows_its_diff() {
    for (expectation, diff) in [
        ("verdict: ok", ["-   verdict: ok", "+   verdict: wedged"]),
        ("code: ready", ["-   code: ready", "+   code: not-ready"]),
        ("message: all is well", ["-   message: all is well", "+   message: Stuck"]),
        ("since: now-2h", ["-   since: 2025-12-31T22:00:00Z", "+   since: 2025-12-31T23:00:00Z"]),
        ("evidence: {colour: red}", ["-   evidence.colour: red", "+   evidence.colour: none"]),
        ("actions: []", ["-   actions: []", "+   actions: [notify]"]),
        ("guard: {recycle: running}", ["-   guard.recycle: [running]", "+   guard.recycle: [none]"]),
        ("facts: {counts: {ready: 1}}", ["-   facts.counts.ready: 1", "+   facts.counts.ready: 0"]),
    ] {
        let workdir = with_wedge(&test("t", &format!("{STUCK}\n  expect: [{{subject: p, {expectation}}}]")));
        workdir
            .run("test")
            .exits(1)
            .prints(&["FAILED t", "tests/a.yaml:6: p, wedge", "0 passed, 1 failed"])
            .prints(&diff);
    }
}

#[test]
fn junit_counts_failures_and_errors_and_keeps_names_as_text() {
    let case = |name, verdict| test(name, &format!("{STUCK}\n  expect: [{{subject: p, verdict: {verdict}}}]"));
    let workdir =
        with_wedge(&[case("<a> & \"b\"", "wedged"), case("fails", "ok"), case("wrong", "stuck")].join("---\n"));
    workdir.run("test --junit out.xml").complains("verdict");
    let xml = workdir.read("out.xml");
    for part in
        ["tests=\"3\" failures=\"1\" errors=\"1\"", "name=\"&lt;a&gt; &amp; &quot;b&quot;\"", "+   verdict: wedged"]
    {
        assert!(xml.contains(part), "{xml}");
    }
}

#[test]
fn a_test_that_would_prove_nothing_does_not_pass() {
    let workdir = with_wedge("");
    assert!(workdir.run("test").exits(1).stderr.contains("has no tests"));
    for (spec, wanted) in [
        (STUCK.to_owned(), "expects nothing"),
        (format!("{STUCK}\n  expect: [{{subject: p}}]"), "checks nothing"),
        (format!("{STUCK}\n  expect: [{{subject: p, verdcit: ok}}]"), "did you mean `verdict`?"),
        (format!("{STUCK}\n  settings: {{warnAftr: 1m}}\n  expect: [{{subject: p, code: x}}]"), "spec.settings"),
        (
            "objects: [{apiVersion: v1, kind: Pool}]\n  expect: [{subject: p, verdict: none}]".into(),
            "no adapter or Mapping reads",
        ),
    ] {
        workdir.write("tests/a.yaml", test("t", &spec)).run("test").complains("tests/a.yaml").complains(wanted);
    }
    workdir.write("tests/a.yaml", test("t", &format!("{STUCK}\n  expect: [{{subject: q, verdict: none}}]")));
    workdir.run("test").exits(1).prints(&["q is no subject"]);
    assert_eq!(workdir.run("test --only other -o json").exits(1).report()["tests"], Value::Array(Vec::new()));
}

#[test]
fn a_policy_that_keeps_state_or_traps_fails_whatever_is_expected() {
    let workdir = Workdir::new();
    workdir.write("bad.wasm", &*MISBEHAVES);
    workdir.write(
        "tests/a.yaml",
        test("t", "subjects: [{name: p}, {name: q}]\n  expect: [{subject: p, facts: {name: p}}]"),
    );
    for (how, wanted) in [("count", "keeps state from call to call"), ("panic", "the plugin's own words")] {
        workdir
            .write("bad.yaml", manifest("bad", "bad.wasm", &format!("how: {how}")))
            .run("test")
            .exits(1)
            .prints(&[wanted]);
    }
}
