//! A manifest adds to the built-in policies, and changes one only as far as it says.

use serde_json::{Value, json};

use crate::fixtures::*;
use crate::support::command::Check;

fn two_regions() -> Vec<Value> {
    [empty_pool(90), vec![cloudspace("far", "west"), spot_pool("q", "far", 1, 1, 90)]].concat()
}

fn with(objects: &[Value], text: &str) -> Check {
    Check::of(objects).file("p.yaml", text).args(["--policies", "p.yaml"])
}

#[test]
fn a_policy_of_ones_own_runs_beside_the_built_in_ones_unless_they_are_switched_off() {
    let own = || {
        let objects = [empty_pool(90), vec![rancher(json!({}))]].concat();
        Check::of(&objects).file("m.wasm", unwedge_dev::test_plugin("misbehaves")).policy("own", "m.wasm", "how: count")
    };
    let outcome = own().json();
    outcome.exits(1).says("wedge", "p", "wedged not-registered", &[]).says("own", "p", "ok done", &[]);
    let all = ["capacity", "demand", "disk-type", "own", "retry-loop", "stale-secret", "stuck-deletion", "wedge"];
    assert_eq!(outcome.report()["summary"]["policies"], json!(all));
    assert_eq!(outcome.report()["summary"]["unjudged"], json!({}));

    let alone = || own().args(["--no-builtins"]);
    assert_eq!(alone().json().report()["summary"]["unjudged"], json!({"cluster": 2}));
    alone().text().exits(0).prints(&["Policies: own.", "No policy judged 2 clusters"]);
    Check::of(&empty_pool(90)).args(["--no-builtins"]).text().exits(3);
}

#[test]
fn a_manifest_takes_over_a_built_in_policy_only_for_the_subjects_that_it_matches() {
    for name in ["wedge", "patient"] {
        let text = manifest(name, "builtin:wedge", "wedgedAfter: 3h") + "  match: {regions: west}";
        let outcome = with(&two_regions(), &text).json();
        outcome.says("wedge", "p", "wedged not-registered", &[]).says(name, "q", "warn not-registered", &[]);
        let findings = outcome.report()["findings"].take();
        let stalls = findings.as_array().unwrap().iter().filter(|it| it["subject"]["name"] == "q");
        assert_eq!(stalls.filter(|it| it["code"] == "not-registered").count(), 1);
    }
}

#[test]
fn a_changed_threshold_keeps_the_notices_and_a_stated_grant_replaces_them() {
    let events = empty_pool(0).into_iter().map(|it| {
        let kind = if it["items"].is_array() { "LISTED" } else { "ADDED" };
        format!("{}\n", json!({"at": NOW, "type": kind, "object": it}))
    });
    let recording: String = events.collect();
    let is_notified = |more: &str| {
        let replay = Check::command(["replay", "r.jsonl", "--policies", "p.yaml", "--until", &ago(-90)]);
        let text = manifest("wedge", "builtin:wedge", "wedgedAfter: 1h") + more;
        replay.file("r.jsonl", &recording).file("p.yaml", text).json().report()["ledger"]
            .to_string()
            .contains("WEDGED:")
    };
    assert_eq!(["", "  allow: []"].map(is_notified), [true, false]);
}

#[test]
fn a_region_is_added_to_the_disk_table_or_taken_out_of_it_by_name() {
    let sata = |region: &str, table: &str| {
        let cluster = rancher(json!({"region": region, "rootVolumeType": "SATA"}));
        Check::of(&[cluster]).builtin("disk-type", &format!("regions: {{{table}}}")).json().exit
    };
    assert_eq!([sata("eu-ch2", "eu-nl: [SAS, SSD]"), sata("eu-nl", "eu-nl: [SAS, SSD]")], [1, 1]);
    assert_eq!([sata("eu-ch2", "eu-ch2: [SATA, SSD]"), sata("eu-ch2", "eu-ch2: null, eu-nl: [SSD]")], [0, 0]);
}

#[test]
fn two_manifests_of_one_name_are_refused_and_the_built_in_policies_still_run() {
    let text = manifest("mine", "builtin:capacity", "");
    let outcome = with(&empty_pool(90), &text).file("q.yaml", &text).args(["--policies", "q.yaml"]).json();
    outcome.complains("is also the name of a policy in p.yaml").says("wedge", "p", "wedged not-registered", &[]);
}
