//! A team's own catalog, and the shipped ones.

use serde_json::{Value, json};

use super::{RACK_FULL, acme_box, catalog, on_acme};
use crate::fixtures::cluster_api::Capi;
use crate::fixtures::{NOW, Patch, stream};
use crate::support::command::{Check, Outcome, check};
use crate::support::daemon::{Daemon, made};

fn failing(error: &str, age: i64) -> Vec<Value> {
    [Capi::Newer.fleet([on_acme(Capi::Newer, "a", age)]), vec![acme_box("a", error, age)]].concat()
}

fn with(entries: &str, objects: &[Value]) -> Outcome {
    Check::of(objects).file("team.yaml", catalog(entries)).args(["--policies", "team.yaml"]).json()
}

#[test]
fn an_entry_gives_cause_move_and_certainty_and_leaves_the_built_in_policies_running() {
    let objects = failing("rack 7 has NO FREE SLOT", 10);
    with(RACK_FULL, &objects).says("wedge", "md", "waiting not-launched", &["The rack is full. AcmeBox a reports"]);
    let pasted = failing("rack 7 has no\u{a0}free slot", 10);
    with(RACK_FULL, &pasted).says("wedge", "md", "waiting not-launched", &["The rack is full."]);
    let certain = RACK_FULL.replace("example:", "transient: false, runbook: 'https://wiki.example/racks', example:");
    let outcome = with(&certain, &objects);
    outcome.exits(1).says("wedge", "md", "wedged not-launched", &["The rack is full."]);
    let first = json!({"about": "Ask facilities for a rack. See https://wiki.example/racks", "command": ""});
    assert_eq!(outcome.finding("wedge", "md")["next"].as_array().unwrap().last(), Some(&first));
    assert_eq!(outcome.proposals("wedge", "a"), [""; 0]);
}

#[test]
fn every_key_of_an_entry_has_to_fit_and_a_teams_entry_comes_before_a_shipped_one() {
    let objects = failing("VcpuLimitExceeded in rack 7", 50);
    check(&objects).says("capacity", "md", "warn quota", &[]);
    for (keys, fits) in [
        ("phrases: rack 7", true),
        ("reasons: RackFull", true),
        ("pattern: '^vcpu.*rack \\d'", true),
        ("phrases: rack 7, infrastructure: 'Acme*', providers: cluster-api", true),
        ("phrases: rack 7, reasons: Other", false),
        ("phrases: rack 7, infrastructure: 'AWS*'", false),
        ("phrases: rack 7, providers: karpenter", false),
    ] {
        let outcome = with(
            &format!("{{name: own, {keys}, cause: Ours, move: Ask, example: VcpuLimitExceeded in rack 7}}"),
            &objects,
        );
        assert_eq!(outcome.finding("wedge", "md")["message"].as_str().unwrap().starts_with("Ours."), fits, "{keys}");
    }
}

#[test]
fn a_transient_error_is_never_rejected() {
    let entry =
        |transient| RACK_FULL.replace("example:", &format!("class: not-offered, transient: {transient}, example:"));
    let objects = failing("no free slot", 2);
    with(&entry(true), &objects).exits(0).says("capacity", "md", "warn not-offered", &["!never"]);
    with(&entry(false), &objects).says("capacity", "md", "reject not-offered", &["never"]);
}

#[test]
fn a_mistake_names_file_field_and_fix() {
    for (from, to, wanted) in [
        ("has no free slot}", "is empty}", "spec.errors[0].example: does not fit its own entry"),
        ("phrases: no free slot", "pattern: '(?<=x)'", "spec.errors[0].pattern: is not a regular expression"),
        ("phrases: no free slot, ", "", "spec.errors[0]: would fit every error"),
        ("phrases:", "phrase:", "did you mean `phrases`?"),
        ("example:", "class: qouta, example:", "did you mean `quota`?"),
        ("example:", "runbook: 'javascript:x', example:", "spec.errors[0].runbook: must be a link"),
        ("}", &format!("}}, {RACK_FULL}"), "spec.errors[1].name: is the name of an earlier entry"),
        ("}", &format!("}}, {}", RACK_FULL.replace("rack-full", "b")), "is taken by the earlier entry rack-full"),
    ] {
        let wrong = Check::command(["validate", "team.yaml"]).file("team.yaml", catalog(&RACK_FULL.replace(from, to)));
        wrong.text().complains("team.yaml").complains(wanted);
    }
    Check::command(["validate", "team.yaml"])
        .file("team.yaml", catalog(RACK_FULL))
        .text()
        .exits(0)
        .prints(&["Valid: catalogs 1."]);
}

#[test]
fn explain_says_which_entry_fits_or_that_none_does() {
    let explain = |error| {
        let files = Check::command(["explain", "a", "in.json", "--now", NOW, "--policies", "team.yaml"]);
        files.file("team.yaml", catalog(RACK_FULL)).file("in.json", stream(&failing(error, 50))).text()
    };
    explain("no free slot").prints(&[
        "catalog entry rack-full fits",
        "path: machine a → AcmeBox a",
        "first move: Ask facilities",
    ]);
    explain("the moon is full").prints(&["no catalog entry fits: AcmeBox a: the moon is full"]);
}

#[test]
fn a_long_error_keeps_its_point_in_the_headline() {
    let error = format!("{}rack 7 has no free slot", "failed to reconcile the box: ".repeat(200));
    let message = check(&failing(&error, 50)).finding("wedge", "md")["message"].take();
    assert!(message.as_str().is_some_and(|it| it.contains("rack 7 has no free slot") && it.len() < 500), "{message}");
}

#[test]
fn a_running_daemon_takes_an_entry_keeps_it_through_a_typo_and_drops_it() {
    let mut daemon = Daemon::new();
    let objects: Vec<_> = failing("no free slot", 0).into_iter().map(|it| it.with(made(50))).collect();
    daemon
        .write("in/objects.json", stream(&objects))
        .write("p/other.yaml", catalog(&RACK_FULL.replace("free", "spare")).replace("team", "other"));
    let opens_with = |daemon: &Daemon, wanted: &str| {
        daemon.expect("/v1/findings?policy=wedge&subject=md", |it| {
            it["findings"][0]["message"].as_str().is_some_and(|it| it.starts_with(wanted))
        });
    };
    opens_with(daemon.start("--files in --policies p"), "AcmeBox a reports");
    opens_with(daemon.write("p/team.yaml", catalog(RACK_FULL)), "The rack is full.");
    assert_eq!(daemon.json("/v1/policies")["catalogs"][1]["entries"], 1);
    daemon
        .write("p/team.yaml", catalog("{nam: x}"))
        .expect("/v1/status", |it| it["errors"].to_string().contains("team.yaml"));
    opens_with(&daemon, "The rack is full.");
    std::fs::remove_file(daemon.path("p/team.yaml")).unwrap();
    opens_with(&daemon, "AcmeBox a reports");
}
