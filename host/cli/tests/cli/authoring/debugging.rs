//! `explain`, `replay --against`, `inspect` and `validate`.

use serde_json::json;
use unwedge_dev::root;

use super::Workdir;
use crate::fixtures::*;
use crate::support::daemon::{Daemon, made};

const BY_REGION: &str = "regions: {us-east-*: {wedgedAfter: 30m}}";

#[test]
fn explain_shows_the_subject_the_settings_the_reads_and_the_guard() {
    let workdir = Workdir::new();
    workdir.write("objects.json", stream(&[empty_pool(35), vec![rancher(json!({}))]].concat()));
    workdir.write("p/wedge.yaml", manifest("wedge", "builtin:wedge", BY_REGION));
    workdir.write("p/disks.yaml", manifest("disks", "builtin:disk-type", "") + "  match: {regions: [eu-*]}\n");
    let explain = |rest: &str| workdir.run(&format!("explain {rest} objects.json --policies p --now {NOW}"));
    explain("p").exits(0).prints(&[
        "  counts: desired 3, granted 3,",
        "Policy disks does not match: its manifest wants the region eu-*, and the subject has us-east-iad-1",
        "wedgedAfter 45m",
        "in force here: warnAfter 25m, wedgedAfter 30m",
        "read region: us-east-iad-1",
        "WEDGED (not-registered)",
        "guard, recycle p: refused; the policy's mode is observe",
    ]);
    assert!(explain("p -o json --no-builtins").report()["policies"][1]["fuel"].as_u64().unwrap() > 1000);
    assert!(!explain("c-ab12c -o json").exits(0).stdout.contains(CANARY));
    explain("c-ab12").complains("is no subject. Fix: did you mean `c-ab12c`?");
}

#[test]
fn a_daemon_explains_the_finding_that_it_holds() {
    let mut daemon = Daemon::new();
    daemon.write(
        "objects/all.json",
        stream(&empty_pool(0).into_iter().take(2).map(|it| it.with(made(90))).chain([no_nodes()]).collect::<Vec<_>>()),
    );
    daemon.write("config.yaml", config("sources: [{name: lab, files: {path: objects}}]"));
    daemon.write("wedge.yaml", manifest("wedge", "builtin:wedge", BY_REGION));
    daemon.start("--config config.yaml --policies wedge.yaml");
    let finding = daemon.reaches("wedge", "p", "wedged not-registered");
    let explained = daemon.ask(["explain", "p", "-o", "json"]).exits(0).report();
    let own = explained["policies"].as_array().unwrap().iter().find(|it| it["name"] == "wedge");
    assert_eq!(own.unwrap()["finding"], finding);
    daemon.ask(["explain", "p"]).prints(&["wedgedAfter 30m", "guard, recycle p: refused"]);
    daemon.ask(["explain", "nothing"]).complains("no subject has this name");
}

#[test]
fn against_tells_when_a_candidate_would_have_spoken_and_acted() {
    let (workdir, recording) = (Workdir::new(), root().join("examples/recordings/spot-nodes-never-join.jsonl"));
    workdir.write("old.yaml", manifest("wedge", "builtin:wedge", ""));
    let against = |settings: &str, flags: &str| {
        workdir.write("new.yaml", manifest("wedge", "builtin:wedge", settings));
        workdir
            .run(&format!("replay {} --until {NOW} --policies old.yaml --against new.yaml{flags}", recording.display()))
    };
    assert_eq!(against("warnAfter: 25m", " -o json").exits(0).report()["verdicts"], json!([]));
    let report = against("wedgedAfter: 30m", " -o json").exits(1).report();
    let first = &report["verdicts"][0];
    let seen = [&first["from"], &first["to"], &first["baseline"]["verdict"], &first["candidate"]["verdict"]];
    assert_eq!(seen, ["2026-08-22T00:39:00Z", "2026-08-22T00:54:00Z", "warn", "wedged"]);
    let mut recycles = report["ledger"].as_array().unwrap().iter().filter(|it| it.to_string().contains("recycle"));
    assert_eq!(recycles.next().map(|it| [&it["only"], &it["at"]]).unwrap(), ["candidate", "2026-08-22T00:39:00Z"]);
    against("wedgedAfter: 30m", "").exits(1).prints(&["00:39:00", "In all:"]);
    assert_eq!(against("wedgedAftr: 30m", "").complains("new.yaml:6").stdout, "");
}

#[test]
fn inspect_and_validate_say_what_a_plugin_takes_and_what_is_wrong() {
    let workdir = Workdir::new();
    let parts = [
        "may propose: notify, suggest, replace, recycle",
        "warnAfter (duration, 25m by default)",
        "unwedge:policy/host@1.1.0",
    ];
    workdir.run("inspect builtin:wedge").exits(0).prints(&parts);
    workdir.write("all/a.yaml", manifest("a", "builtin:wedge", "")).write("all/config.yaml", config("budgets: {}"));
    workdir.run("validate all").exits(0).prints(&["Valid: policies 1, configs 1."]);
    workdir
        .write("all/a.yaml", manifest("a", "builtin:wedge", "warnAfter: soon"))
        .write("all/config.yaml", config("budget: {}"));
    workdir.run("validate all").complains("a.yaml:6: spec.settings.warnAfter").complains("config.yaml:3: budget");
    workdir.run("completions bash").exits(0).prints(&["--against"]);
}
