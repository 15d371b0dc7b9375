use serde_json::json;

use crate::fixtures::*;
use crate::support::command::{Check, check};

const WEDGED: &str = "wedged not-registered";

#[test]
fn a_folder_is_read_to_any_depth_without_its_hidden_and_other_files() {
    let [cloudspace, pool, nodes] = &empty_pool(90)[..] else { unreachable!() };
    let outcome = Check::new()
        .file("dump/a.JSON", cloudspace.to_string())
        .file("dump/deep/b.yml", format!("---\n{pool}\n---\n{nodes}"))
        .file("dump/empty.yaml", "")
        .file("dump/.a.yaml", "{{")
        .file("dump/notes.txt", "{{")
        .args(["dump"]);
    outcome.json().exits(1).says("wedge", "p", WEDGED, &["us-east-iad-1"]);
}

#[test]
fn letter_case_quoting_offsets_and_unknown_fields_change_nothing() {
    let plain = check(&empty_pool(90));
    let pool = spot_pool("p", "cs", 3, 3, 90).with(json!({"kind": "spotnodepool", "addedLater": [{}],
        "metadata": {"creationTimestamp": "2026-08-22T06:30:00+05:30"}, "spec": {"desired": "3", "bidPrice": 0.1}, "status": {"wonCount": "3"}}));
    assert_eq!(check(&[no_nodes(), pool, cloudspace("cs", "US-East-IAD-1")]).stdout, plain.stdout);
}

#[test]
fn a_malformed_file_is_reported_and_the_others_are_judged() {
    let outcome =
        Check::of(&empty_pool(90)).file("bad.yaml", "kind: Node\n  name: [").args(["bad.yaml", "absent.yaml"]).json();
    outcome.complains("bad.yaml:2: is not valid YAML").complains("absent.yaml: cannot be read").says(
        "wedge",
        "p",
        WEDGED,
        &[],
    );
    assert_eq!(outcome.report()["errors"].as_array().unwrap().len(), 2);
}

#[test]
fn a_malformed_object_is_placed_and_the_rest_of_its_file_is_judged() {
    let wrong = spot_pool("q", "cs", 1, 1, 9).with(json!({"spec": {"desired": "three"}}));
    let objects = [empty_pool(90), vec![wrong]].concat();
    let line = stream(&objects).lines().position(|line| line.contains("three")).unwrap() + 1;
    check(&objects).complains(&format!("(stdin):{line}: spec.desired: must be a whole number")).says(
        "wedge",
        "p",
        WEDGED,
        &[],
    );
}

#[test]
fn a_node_that_could_not_be_read_is_never_counted_as_absent() {
    let node = spot_node("n", "p", 80);
    let undated = node.clone().with(json!({"metadata": {"creationTimestamp": "yesterday"}}));
    check(&[empty_pool(90), vec![undated]].concat()).complains("metadata.creationTimestamp").says(
        "wedge",
        "p",
        "unknown not-observed",
        &["mend"],
    );
    let cut_short =
        Check::of(&empty_pool(90)).file("nodes.json", format!("{{\"items\": [{node}, {{")).args(["nodes.json"]).json();
    cut_short.complains("cut short").says("wedge", "p", "unknown not-observed", &[]);
}

#[test]
fn unknown_kinds_are_counted_and_nothing_recognised_is_no_clean_bill() {
    let others = [
        object("v1", "Service", "a", "1", 1),
        object("v1", "Service", "a", "2", 1),
        object("machine.example.k8s.io/v1beta1", "Machine", "a", "3", 1),
    ];
    let mixed = check(&[&empty_pool(1)[..], &others].concat());
    assert_eq!(
        ["objects", "ignored"].map(|key| mixed.exits(0).report()["summary"][key].take()),
        [json!(2), json!({"Service": 2, "Machine.machine.example.k8s.io": 1})]
    );
    check(&others).complains("nothing that unwedge recognises, only 2 Service");
    check(&[]).complains("(stdin): holds no objects");
    check(&[json!({"apiVersion": "v1", "kind": "List", "items": []})]).complains("holds no objects");
    check(&[secret("bootstrap", "1")]).complains("no cluster, pool, Node or waiting Pod to judge, only 1 Secret");
}

#[test]
fn two_objects_with_one_name_are_not_silently_merged() {
    let twin = deployment(1, json!({})).with(json!({"metadata": {"uid": "of-another-cluster"}}));
    let outcome =
        Check::of(&[deployment(1, json!({}))]).file("other.json", twin.to_string()).args(["other.json"]).json();
    outcome.complains("other.json:1: metadata.uid: MachineDeployment md is also in (stdin)");
}

#[test]
fn wrong_settings_are_refused_and_the_other_policies_run() {
    for (settings, wanted) in [
        (
            "warnAftr: 5m",
            "wedge.yaml:6: spec.settings.warnAftr: is not a known setting. Fix: did you mean `warnAfter`?",
        ),
        (
            "regions: {eu: {wedgeAfter: 1h}}",
            "spec.settings.regions.eu.wedgeAfter: is not a known setting. Fix: did you mean `wedgedAfter`?",
        ),
        (
            "warnAfter: 50m",
            "wedge.yaml:6: spec.settings.warnAfter: warnAfter (50m) is above wedgedAfter (45m). Fix: lower",
        ),
        ("regions: {'eu-*': {wedgedAfter: 10m}}", "regions.eu-*.warnAfter: warnAfter (25m) is above wedgedAfter (10m)"),
        ("warnAfter: 25", "spec.settings.warnAfter: must be a duration. Fix: write it with a unit"),
        ("regions: {eu: {warnAfter: -5m}}", "spec.settings.regions.eu.warnAfter: must be a duration"),
    ] {
        let outcome = Check::of(&[rancher(json!({}))]).builtin("wedge", settings).builtin("disk-type", "").json();
        outcome.complains(wanted).says("disk-type", "c-ab12c", "ok offered", &[]);
    }
    Check::of(&empty_pool(90)).builtin("wedge", "regions: null").json().says("wedge", "p", WEDGED, &[]);
}

#[test]
fn wrong_flags_and_config_name_their_fix() {
    let run = || Check::of(&empty_pool(1));
    run().args(["--listed", "Nod"]).text().complains("did you mean `Node`?");
    run().args(["--listed", "Node@cz"]).text().complains("no cluster named cz. Fix: did you mean `cs`?");
    run()
        .builtin("wedg", "")
        .text()
        .complains("wedg.yaml:5: spec.plugin: is not a built-in plugin. Fix: did you mean `wedge`?");
    run().policy("p", "./absent.wasm", "").text().complains("p.yaml:5: spec.plugin: cannot read");
    run().file("none/readme.md", "").args(["--policies", "none"]).text().complains("none: holds no policy");
    run()
        .config("limits: {memory: 3Gi}")
        .text()
        .complains("config.yaml:3: limits.memory: must be a size of at most 2048Mi");
    Check::new()
        .file("day.jsonl", "{\"version\": 1}")
        .args(["day.jsonl"])
        .text()
        .complains("give it to `unwedge replay`");
    Check::new().text().complains("sources: there are none. Fix: name files");
    run().config("limit: {}").text().complains("did you mean `limits`?");
}
