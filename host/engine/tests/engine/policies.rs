//! Manifests, settings and suspension, with a real component.

use std::sync::{Arc, LazyLock};

use jiff::{SignedDuration, Timestamp};
use unwedge_engine::{Engine, Manifest, Policies, Policy};
use unwedge_guard::Mode;
use unwedge_input::{Diagnostic, InputText};
use unwedge_model::{Changes, Subject, SubjectGraph, Verb};
use unwedge_sandbox::{Limits, Plugin, Sandbox};

static MISBEHAVES: LazyLock<Plugin> = LazyLock::new(|| {
    let limits = Limits { fuel: 5_000_000, ..Limits::default() };
    Sandbox::new(None).unwrap().load(&unwedge_dev::test_plugin("misbehaves"), limits).unwrap()
});

fn policy(name: &str, spec: &str) -> Result<Policy, Diagnostic> {
    let text = format!(
        "apiVersion: unwedge.dev/v1\nkind: Policy\nmetadata: {{name: {name}}}\nspec:\n  plugin: x.wasm\n  {spec}"
    );
    Policy::new(Manifest::read(&InputText::new("p.yaml", text), &["kubermatic"]).remove(0)?, &MISBEHAVES)
}

fn pools(names: &[&str]) -> Arc<SubjectGraph> {
    Arc::new(SubjectGraph::new(
        names.iter().map(|&name| Subject { id: name.into(), name: name.into(), ..Subject::default() }).collect(),
    ))
}

#[test]
fn a_policy_that_keeps_burning_fuel_is_suspended_with_backoff_while_others_run() {
    let mut engine = Policies::default();
    engine.add(policy("bad", "settings: {how: loop}").unwrap()).unwrap();
    engine.add(policy("good", "settings: {how: count}").unwrap()).unwrap();
    let graph = pools(&["a", "b", "c", "d"]);
    let mut pass = |second| {
        let judgements = engine.judge(&graph, Timestamp::from_second(second).unwrap());
        let (bad, good): (Vec<_>, Vec<_>) = judgements.into_iter().partition(|judgement| &*judgement.policy == "bad");
        assert_eq!(good.iter().filter(|judgement| judgement.finding.code == "done").count(), 4);
        let burnt = bad.iter().filter(|judgement| judgement.finding.code == "fuel-limit").count();
        assert!(bad.len() == 4 && bad.iter().all(|judgement| judgement.finding.verdict.name() == "error"));
        (burnt, bad[3].finding.recheck.unwrap().as_second())
    };
    assert_eq!([0, 29, 30, 90].map(&mut pass), [(3, 30), (0, 30), (1, 90), (1, 210)]);
    let waits = (1..8).map(|day| pass(day * 86_400).1 - day * 86_400);
    assert_eq!(waits.collect::<Vec<_>>(), [240, 480, 900, 900, 900, 900, 900]);
}

#[test]
fn a_clean_pass_forgives() {
    let mut policies = Policies::default();
    policies.add(policy("p", "settings: {how: loop, only: a}").unwrap()).unwrap();
    for (minute, names) in (0..10).zip([["a", "b"], ["b", "c"]].iter().cycle()) {
        let graph = pools(names);
        let findings = policies.judge(&graph, Timestamp::UNIX_EPOCH + SignedDuration::from_mins(minute));
        assert_eq!(findings[1].finding.code, "spared");
    }
}

#[test]
fn a_manifest_may_use_any_letter_case_and_quote_or_unquote_a_value() {
    let spec =
        "settings: {how: COUNT, only: 7, early: 'False'}\n  mode: Approve\n  allow: Notify\n  match: {kinds: [Pool]}";
    let policy = policy("p", spec).unwrap();
    assert_eq!((policy.manifest().mode, &policy.manifest().allow[..]), (Mode::Approve, &[Verb::Notify][..]));
    let (graph, mut policies) = (pools(&["7", "8"]), Policies::default());
    policies.add(policy).unwrap();
    let findings = policies.judge(&graph, Timestamp::UNIX_EPOCH);
    assert_eq!([&findings[0].finding.code, &findings[1].finding.code], ["done", "spared"]);
}

#[test]
fn a_wrong_manifest_gets_its_file_line_field_and_fix() {
    for (spec, wanted) in [
        (
            "settings:\n    how: loop\n    onyl: a",
            "p.yaml:8: spec.settings.onyl: is not a known setting. Fix: did you mean `only`?",
        ),
        ("settings: {hwo: loop}", "p.yaml:6: spec.settings.hwo: is not a known setting. Fix: did you mean `how`?"),
        ("settings: {}", "p.yaml:6: spec.settings.how: is missing. Fix: add `how`"),
        (
            "settings: {how: loop, early: hunter2}",
            "p.yaml:6: spec.settings.early: the value is not of type \"boolean\"",
        ),
        ("settings: [how]", "p.yaml:6: spec.settings: must be a mapping"),
        ("setings: {}", "p.yaml:6: spec.setings: is not a known field. Fix: did you mean `settings`?"),
        ("mode: enforced", "p.yaml:6: spec.mode: is not a known value. Fix: did you mean `enforce`?"),
        ("allow:\n  - notify\n  - destroy", "p.yaml:8: spec.allow[1]: is not a known value. Fix: use one of: notify,"),
        (
            "match: {providers: [kubermatik]}",
            "p.yaml:6: spec.match.providers[0]: is not a known value. Fix: did you mean",
        ),
        ("settings: {how: loop, early: true}", "p.yaml:5: spec.plugin: failed to start: it used up its fuel"),
    ] {
        let problem = policy("p", spec).err().unwrap().to_string();
        assert!(problem.starts_with(wanted), "{problem}");
    }
}

#[test]
fn two_policies_cannot_share_a_name() {
    let mut engine = Policies::default();
    let mut add = || engine.add(policy("twin", "settings: {how: count}").unwrap());
    add().unwrap();
    assert_eq!(add().unwrap_err().field.as_deref(), Some("metadata.name"));
}

#[test]
fn a_new_policy_owes_an_answer_about_each_subject_that_its_sweep_has_not_reached() {
    let names = ["a", "b", "c"];
    let mut engine = Engine::default();
    let put = pools(&names).iter().map(|(_, subject)| subject.clone()).collect();
    engine.step(Changes { put, ..Changes::default() }, Timestamp::UNIX_EPOCH);
    let mut policies = Policies::default();
    policies.add(policy("new", "settings: {how: count}").unwrap()).unwrap();
    engine.sweep_in_steps_of(2);
    engine.replace_policies(policies);
    for owed in [[true, true, true], [false, false, true], [false, false, false]] {
        assert_eq!(names.map(|name| engine.policies().queues()[0].owes(&name.into())), owed);
        assert_eq!(engine.has_backlog(), owed[2]);
        engine.step(Changes::default(), Timestamp::UNIX_EPOCH);
    }
}
