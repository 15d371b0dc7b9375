//! What the guard decides over hours, on a virtual clock. Times are minutes after [`NOW`].

use jiff::Timestamp;
use serde_json::{Value, json};

use super::granted;
use crate::fixtures::*;
use crate::support::command::{Check, Outcome, check};

fn event(minute: i64, object: &Value) -> String {
    let kind = if object["items"].is_array() { "LISTED" } else { "MODIFIED" };
    format!("{}\n", json!({"at": ago(-minute), "type": kind, "object": object}))
}

fn replay(events: &[(i64, Value)], policy: &str, config: &str, until: i64) -> Outcome {
    let recording: String = events.iter().map(|(minute, object)| event(*minute, object)).collect();
    let args = ["replay", "r.jsonl", "--policies", "p.yaml", "--until", &ago(-until)];
    Check::command(args).file("r.jsonl", recording).file("p.yaml", policy).config(config).json()
}

fn wedge(allow: &str) -> String {
    granted("builtin:wedge", "", "enforce", allow)
}

/// The minutes of the lines that have all these words.
fn minutes(outcome: &Outcome, words: &[&str]) -> Vec<i64> {
    let lines = outcome.report()["ledger"].take();
    let fitting =
        lines.as_array().unwrap().iter().filter(|line| words.iter().all(|word| line.to_string().contains(word)));
    let minute =
        |line: &Value| line["at"].as_str().unwrap().parse::<Timestamp>().unwrap().duration_since(NOW.parse().unwrap());
    fitting.map(|line| minute(line).as_mins()).collect()
}

const STARTED: &[&str] = &["\"event\":\"started\""];

/// Each in a cloudspace of its own, so that only the region joins them.
fn fifty() -> Vec<(i64, Value)> {
    let own = |at| {
        [cloudspace(&format!("cs{at:02}"), "east"), spot_pool(&format!("p{at:02}"), &format!("cs{at:02}"), 1, 1, 0)]
    };
    (0..50).flat_map(own).chain([no_nodes()]).map(|object| (0, object)).collect()
}

#[test]
fn fifty_pools_in_one_region_get_one_probe_one_notice_and_no_burst() {
    let outcome = replay(&fifty(), &wedge("notify, recycle"), "", 400);
    // Each probe takes 2 minutes at zero and 45 of waiting, and is followed by 30 of cooldown.
    assert_eq!(minutes(&outcome, STARTED), [45, 122, 199, 276, 353]);
    assert_eq!(
        (minutes(&outcome, &["notified", "WEDGED"]), minutes(&outcome, &["WEDGED: 50 pools"])),
        (vec![45], vec![45])
    );
    assert_eq!(minutes(&outcome, &["notified", "Needs a person"]).len(), 4);
}

#[test]
fn after_a_probe_that_helps_the_others_follow_gradually_and_within_the_budget() {
    let mut events = fifty();
    events.extend((0..20).map(|at| (50 + at, spot_node(&format!("n{at}"), &format!("p{at:02}"), -50 - at))));
    let started = minutes(&replay(&events, &wedge("recycle"), "", 112), STARTED);
    assert_eq!(started[..4], [45, 50, 50, 52]);
    assert!(started.windows(11).all(|eleven| eleven[10] - eleven[0] >= 60) && started.len() >= 10, "{started:?}");
    assert!(started.windows(4).all(|four| four[0] < four[3]), "{started:?}");
}

#[test]
fn an_assumed_time_justifies_no_change_until_the_watched_time_passes_the_threshold() {
    let events: Vec<_> = empty_pool(600).into_iter().map(|object| (0, object)).collect();
    let outcome = replay(&events, &wedge("recycle"), "", 60);
    assert_eq!((minutes(&outcome, &["time-assumed"]), minutes(&outcome, STARTED)), (vec![0], vec![45]));

    // Without its MachineSet, a stale secret is dated from the deployment's creation.
    let stale = [deployment(0, json!({})), secret("bootstrap", "3"), secret("provisioning", "4")].map(|it| (0, it));
    let outcome = replay(&stale, &granted("builtin:stale-secret", "", "enforce", "regenerate"), "", 6);
    assert_eq!((minutes(&outcome, &["time-assumed"]), minutes(&outcome, STARTED)), (vec![0], vec![5]));
}

#[test]
fn a_built_in_policy_tries_once_and_the_guard_stops_one_that_insists() {
    let pool = spot_pool("p", "cs", 1, 1, 0).with(json!({"metadata": {"labels": {"say": "wedged x recycle"}}}));
    let events = [cloudspace("cs", "east"), pool, no_nodes()].map(|object| (0, object));
    assert_eq!(minutes(&replay(&events, &wedge("recycle"), "", 2000), STARTED), [45]);

    let folder = tempfile::tempdir().unwrap();
    let plugin = folder.path().join("x.wasm");
    std::fs::write(&plugin, unwedge_dev::test_plugin("proposes")).unwrap();
    let outcome = replay(&events, &granted(plugin.to_str().unwrap(), "label: say", "enforce", "recycle"), "", 2000);
    assert_eq!((minutes(&outcome, STARTED), minutes(&outcome, &["futile"])), (vec![0, 77], vec![124]));
    assert_eq!(minutes(&outcome, &["Needs a person"]), [47, 124], "the second failure and the refusal go out together");
}

fn machines(slow: Value) -> Vec<(i64, Value)> {
    let all = [deployment(2, json!({})), set("4", 99), joined("m1", "4", 99), node("m1", 98), slow];
    all.into_iter().map(|object| (0, object)).collect()
}

#[test]
fn a_machine_is_replaced_only_if_it_is_the_odd_one_out_and_its_controller_has_had_its_time() {
    let slow = machine("m2", "4", 0).with(json!({"spec": {"providerID": "x://1"}}));
    let started = |events: &[(i64, Value)], config| minutes(&replay(events, &wedge("replace"), config, 70), STARTED);
    assert_eq!(started(&machines(slow.clone()), ""), [45]);
    assert_eq!(started(&machines(slow.clone()), "providers: {kubermatic: {joinTimeout: 1h}}"), [60]);
    assert_eq!(started(&machines(slow.clone()), "ceiling: {scope: {namespaces: [other]}}"), [0; 0]);
    for change in [
        node("m1", 98).with(ready("False", 1)),
        machine("m2", "4", 0),
        slow.clone().with(json!({"metadata": {"labels": {"node-role.kubernetes.io/control-plane": ""}}})),
        slow.clone().with(annotated("unwedge.dev/opt-out", "")),
        deployment(2, json!({})).with(annotated("unwedge.dev/opt-out", "yes")),
        deployment(2, json!({})).with(annotated("machinedeployment.clusters.k8s.io/revision", "5")),
        json!({"apiVersion": "v1", "kind": "EventList", "metadata": {"continue": "more"}, "items": []}),
    ] {
        assert_eq!(started(&[machines(slow.clone()), vec![(30, change.clone())]].concat(), ""), [0; 0], "{change}");
    }
}

#[test]
fn the_shipped_manifests_change_nothing() {
    let recording = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/recordings");
    for file in std::fs::read_dir(recording)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|it| it.extension().unwrap() == "jsonl")
    {
        let outcome = Check::command(["replay", file.to_str().unwrap(), "--until", "2027-01-01T00:00:00Z"]).json();
        assert!(minutes(&outcome, STARTED).is_empty() && !minutes(&outcome, &["notified"]).is_empty(), "{file:?}");
    }
}

#[test]
fn a_suggestion_comes_as_a_patch() {
    let pool = cce_pool(1, 0, 1).with(json!({"spec": {"nodeTemplate": cce_spec("eu-ch2a", "SAS", "SATA")}}));
    let wanted = json!([{"op": "add", "path": "/spec/nodeTemplate/dataVolumes/1/volumetype", "value": "SAS"}]);
    let actions = check(&[pool]).finding("disk-type", "p")["actions"].take();
    assert!(actions.as_array().unwrap().iter().any(|action| action["patch"] == wanted), "{actions}");

    let pool = spot_pool("p", "cs", 3, 3, 0).with(json!({"metadata": {"labels": {"say": "warn x suggest"}}}));
    let check =
        Check::of(&[pool]).file("x.wasm", unwedge_dev::test_plugin("proposes")).policy("p", "x.wasm", "label: say");
    let wanted = r#"kubectl -n org patch spotnodepools.ngpc.rxt.io/p --type json -p '[{"op":"add","path":"/spec/desired","value":2}]'"#;
    assert_eq!(check.json().finding("p", "p")["next"][0]["command"], wanted);
}

#[test]
fn neither_a_blind_spot_nor_a_plan_at_work_is_told_as_a_recovery() {
    let down = [deployment(1, json!({})), set("4", 99), joined("m1", "4", 99), node("m1", 98).with(ready("False", 60))];
    let lost = json!({"apiVersion": "v1", "kind": "NodeList", "metadata": {"continue": "more"}, "items": []});
    let mut recording: String = down.iter().map(|object| event(0, object)).collect();
    recording += &event(5, &lost).replace("LISTED", "STALE");
    let check = Check::command(["replay", "r.jsonl", "--until", &ago(-30)]).file("r.jsonl", recording).json();
    assert_eq!((minutes(&check, &["WEDGED"]), minutes(&check, &["No longer"])), (vec![0], vec![]));

    // The recording shows the pool at zero before its notice has gone out.
    let mut events: Vec<_> = empty_pool(0).into_iter().map(|object| (0, object)).collect();
    events.push((46, spot_pool("p", "cs", 0, 0, 0)));
    let outcome = replay(&events, &wedge("notify, recycle"), "notices: {groupWait: 2m}", 60);
    assert_eq!((minutes(&outcome, &["WEDGED"]), minutes(&outcome, &["No longer"])), (vec![47], vec![]));
}

#[test]
fn osm_is_not_restarted_while_it_cannot_be_seen_whether_the_nudge_has_helped() {
    let stale = [deployment(0, json!({})), set("4", 99), secret("bootstrap", "3"), secret("provisioning", "4")];
    let mut recording: String = stale.iter().map(|object| event(0, object)).collect();
    recording += &event(1, &json!({"apiVersion": "v1", "kind": "SecretList", "items": []})).replace("LISTED", "STALE");
    let args = ["replay", "r.jsonl", "--policies", "p.yaml", "--until", &ago(-30)];
    let policy = granted("builtin:stale-secret", "", "enforce", "regenerate, restart");
    let outcome = Check::command(args).file("r.jsonl", recording).file("p.yaml", policy).json();
    assert_eq!(
        (minutes(&outcome, &["step-begun", "rollout"]), minutes(&outcome, &["could not be seen"])),
        (vec![], vec![17])
    );
}
