//! What only a stream can tell, through `replay`. Times are minutes from `NOW`.

use serde_json::{Value, json};
use unwedge_dev::root;

use crate::fixtures::*;
use crate::support::command::{Check, Outcome};

type Step = (i64, &'static str, Value);

fn recording(steps: &[Step]) -> String {
    let line = |(minute, happening, object): &Step| {
        json!({"at": ago(-minute), "type": happening, "object": object}).to_string() + "\n"
    };
    steps.iter().map(line).collect()
}

pub fn replay(until: i64, steps: &[Step]) -> Outcome {
    Check::command(["replay", "r.jsonl", "--until", &ago(-until)]).file("r.jsonl", recording(steps)).json()
}

impl Outcome {
    fn changes(&self, policy: &str, name: &str) -> Vec<Value> {
        let all = self.report()["findings"].as_array().unwrap().clone();
        all.into_iter().filter(|it| it["policy"] == policy && it["subject"]["name"] == name).collect()
    }

    /// Asserts each change of verdict, as in `0 waiting, 25 warn`, and gives the last.
    #[track_caller]
    pub fn goes(&self, policy: &str, name: &str, wanted: &str) -> Value {
        let changes = self.changes(policy, name);
        let time = |text: &str| text.parse::<jiff::Timestamp>().unwrap();
        let step = |it: &Value| {
            format!(
                "{} {}",
                time(it["at"].as_str().unwrap()).duration_since(time(NOW)).as_mins(),
                it["verdict"].as_str().unwrap()
            )
        };
        assert_eq!(changes.iter().map(step).collect::<Vec<_>>().join(", "), wanted, "{}", self.stderr);
        changes.last().unwrap().clone()
    }
}

fn spot(steps: &[Step]) -> Vec<Step> {
    [&[(0, "LISTED", no_nodes()), (0, "ADDED", cloudspace("cs", "r"))], steps].concat()
}

fn pool(desired: u32, won: u32) -> Value {
    spot_pool("p", "cs", desired, won, MONTH)
}

#[test]
fn a_deadline_needs_no_event_and_a_pool_seen_from_its_start_is_not_assumed() {
    let outcome = replay(60, &spot(&[(0, "ADDED", spot_pool("p", "cs", 1, 1, 0))]));
    assert_eq!(outcome.exits(1).goes("wedge", "p", "0 waiting, 25 warn, 45 wedged")["sinceBasis"], "observed");
    outcome.goes("wedge", "cs", "0 waiting, 25 warn, 45 wedged");
}

#[test]
fn a_pool_first_seen_short_keeps_its_assumed_start_and_an_undated_one_starts_now() {
    assert_eq!(replay(9, &spot(&[(0, "ADDED", pool(1, 1))])).goes("wedge", "p", "0 wedged")["sinceBasis"], "assumed");
    replay(60, &spot(&[(0, "ADDED", pool(2, 2)), (0, "ADDED", spot_node("n", "p", 99))])).goes(
        "wedge",
        "p",
        "0 waiting, 25 warn, 45 wedged",
    );
}

#[test]
fn time_outbid_unacknowledged_or_paused_does_not_count() {
    let outbid = spot(&[(0, "ADDED", pool(2, 0)), (300, "MODIFIED", pool(2, 2))]);
    replay(400, &outbid).goes("wedge", "p", "0 waiting, 300 waiting, 325 warn, 345 wedged");
    let new = spot_pool("p", "cs", 1, 1, 0);
    let silent = spot(&[(0, "ADDED", new.clone().with(json!({"status": null}))), (20, "MODIFIED", new)]);
    replay(99, &silent).goes("wedge", "p", "0 waiting, 20 waiting, 45 warn, 65 wedged");
    let md = |paused| deployment(1, json!({"replicas": 0})).with(json!({"spec": {"paused": paused}}));
    let resumed = [(0, "ADDED", md(true)), (100, "MODIFIED", md(false))];
    replay(130, &resumed).goes("wedge", "md", "0 waiting, 100 waiting, 125 warn");
}

#[test]
fn only_a_new_high_water_mark_is_progress() {
    let (first, again) = (spot_node("a", "p", -20), spot_node("b", "p", -40));
    let steps = [
        (0, "ADDED", spot_pool("p", "cs", 3, 3, 0)),
        (20, "ADDED", first.clone()),
        (30, "DELETED", first),
        (40, "ADDED", again),
        (42, "MODIFIED", spot_pool("p", "cs", 5, 5, 0)),
    ];
    assert_eq!(replay(99, &spot(&steps)).goes("wedge", "p", "0 waiting, 45 warn, 65 wedged")["since"], NOW);
}

#[test]
fn replacing_a_stuck_machine_does_not_reset_its_pools_clock_but_a_rollout_that_moves_does() {
    let (first, second) = (machine("a", "4", 0), machine("b", "4", -30));
    let churn = [
        (0, "ADDED", deployment(1, json!({}))),
        (0, "ADDED", first.clone()),
        (30, "DELETED", first),
        (30, "ADDED", second),
    ];
    replay(50, &churn).goes("wedge", "md", "0 waiting, 25 warn, 45 wedged");

    let mut rollout = vec![
        (0, "ADDED", deployment(9, json!({"replicas": 2, "updatedReplicas": 1}))),
        (0, "ADDED", machine("next", "4", 0)),
    ];
    for round in 0..6 {
        let (minute, name) = (round * 20, |round| format!("m{round}"));
        rollout.extend([
            (minute, "ADDED", joined(&name(round), "4", -minute)),
            (minute, "ADDED", node(&name(round), -minute)),
        ]);
        rollout.push((minute, "DELETED", machine(&name(round - 1), "4", 0)));
    }
    replay(120, &rollout).goes("wedge", "md", "0 waiting");
}

#[test]
fn a_successor_inherits_attempts_and_not_the_clock_until_one_succeeds() {
    let made = |name, minute: i64| (minute, "ADDED", spot_pool(name, "cs", 1, 1, -minute));
    let deleted = |name, minute| {
        (
            minute,
            "DELETED",
            json!({"apiVersion": "ngpc.rxt.io/v1", "kind": "SpotNodePool", "metadata": {"name": name, "namespace": "org"}}),
        )
    };
    let outcome = replay(
        400,
        &spot(&[
            made("a", 0),
            made("alongside", 10),
            deleted("a", 50),
            made("b", 50),
            deleted("b", 60),
            made("c", 70),
            (200, "ADDED", spot_node("n", "c", -200)),
            deleted("c", 210),
            (210, "DELETED", spot_node("n", "c", -200)),
            made("d", 220),
        ]),
    );
    let attempts = |name| {
        outcome.changes("wedge", name).iter().rfind(|it| it["verdict"] == "wedged").unwrap()["evidence"].to_string()
    };
    outcome.exits(1).goes("wedge", "c", "70 waiting, 95 warn, 115 wedged, 200 ok");
    assert!(attempts("c").contains(&format!("2, the first at {NOW}")), "{}", attempts("c"));
    assert!(!attempts("alongside").contains("attempts") && !attempts("d").contains("attempts"));
    let gone: Vec<_> =
        outcome.report()["gone"].as_array().unwrap().iter().map(|it| it["subject"]["name"].clone()).collect();
    assert_eq!(gone, ["a", "b", "c"]);
}

#[test]
fn a_name_that_comes_back_with_another_uid_is_a_successor() {
    let again = spot_pool("p", "cs", 1, 1, -40).with(json!({"metadata": {"uid": "second"}}));
    let last = replay(70, &spot(&[(0, "ADDED", spot_pool("p", "cs", 1, 1, 0)), (40, "MODIFIED", again)])).goes(
        "wedge",
        "p",
        "0 waiting, 25 warn, 40 waiting, 65 warn",
    );
    assert!(last["evidence"].to_string().contains("earlier attempts"));
}

#[test]
fn the_first_fault_is_kept_and_one_that_has_passed_decides_nothing() {
    let cluster = || rancher(json!({}));
    let steps = [
        (0, "ADDED", cluster()),
        (1, "MODIFIED", cluster().with(failing("400 CCE.01400021 no such flavor"))),
        (2, "MODIFIED", cluster().with(failing(CONFLICT))),
        (5, "MODIFIED", cluster()),
    ];
    let outcome = replay(20, &steps);
    outcome.goes("disk-type", "c-ab12c", "0 ok, 2 wedged, 5 ok");
    for evidence in [
        &outcome.changes("disk-type", "c-ab12c")[1],
        &outcome.goes("wedge", "c-ab12c", "0 waiting, 1 wedged, 5 waiting, 15 warn"),
    ]
    .map(|it| it["evidence"].to_string())
    {
        assert!(evidence.contains(r#""first error","value":"400 CCE.01400021"#), "{evidence}");
    }
}

#[test]
fn a_lost_source_is_unknown_and_neither_wedges_nor_forgets() {
    let new = (0, "ADDED", spot_pool("p", "cs", 1, 1, 0));
    for stale in [json!(null), no_nodes()] {
        let lost = [new.clone(), (10, "STALE", stale)];
        replay(99, &spot(&lost)).exits(3).goes("wedge", "p", "0 waiting, 10 unknown");
        let back = replay(99, &spot(&[&lost[..], &[(80, "LISTED", no_nodes())]].concat()));
        assert_eq!(back.goes("wedge", "p", "0 waiting, 10 unknown, 80 wedged")["since"], NOW);
        let served = no_nodes().with(json!({"items": [spot_node("n", "p", -12)]}));
        replay(99, &spot(&[&lost[..], &[(80, "LISTED", served)]].concat())).goes(
            "wedge",
            "p",
            "0 waiting, 10 unknown, 80 ok",
        );
    }
}

#[test]
fn a_listing_replaces_only_its_own_cluster() {
    let listed = |minute: i64, cluster, nodes: Value| json!({"at": ago(-minute), "type": "LISTED", "cluster": cluster, "object": no_nodes().with(json!({"items": nodes}))});
    let pools = recording(&[(0, "ADDED", pool(1, 1)), (0, "ADDED", spot_pool("q", "other", 1, 1, MONTH))]);
    let lines = [
        listed(0, "cs", json!([spot_node("n", "p", 99)])),
        listed(5, "other", json!([node("stray", 1)])),
        listed(9, "cs", json!([])),
    ];
    let text = pools + &lines.map(|line| line.to_string()).join("\r\n");
    let outcome = Check::command(["replay", "r.jsonl"]).file("r.jsonl", text).json();
    outcome.goes("wedge", "p", "0 ok, 9 waiting");
    outcome.goes("wedge", "q", "0 unknown");
}

#[test]
fn a_secrets_grace_counts_from_when_the_mismatch_was_seen() {
    let current = [
        deployment(1, json!({})),
        set("4", MONTH),
        joined("m", "4", MONTH),
        secret("bootstrap", "4"),
        secret("provisioning", "4"),
    ];
    let mut steps: Vec<_> = current.into_iter().map(|object| (0, "ADDED", object)).collect();
    steps.extend([(10, "DELETED", secret("bootstrap", "4")), (20, "ADDED", secret("bootstrap", "4"))]);
    replay(30, &steps).goes("stale-secret", "md", "0 ok, 10 waiting, 15 warn, 20 ok");
}

#[test]
fn a_wrong_recording_is_placed_and_judged_only_as_far_as_it_is_sound() {
    let good = recording(&spot(&[(0, "ADDED", spot_pool("p", "cs", 1, 1, 0))]));
    for (bad, wanted) in [
        (format!("{{\"at\": \"{CANARY}"), "r.jsonl:4: is not an event in JSON"),
        (recording(&[(1, "ADDDED", json!({}))]), "r.jsonl:4: type: is not a known value. Fix: did you mean `ADDED`?"),
        (recording(&[(-1, "ADDED", json!({}))]), "r.jsonl:4: at: is before"),
        (recording(&[(1, "ADDED", json!(null))]), "r.jsonl:4: object: is missing"),
        (recording(&[(1, "LISTED", json!({"kind": "List", "items": []}))]), "r.jsonl:4: object: must be a typed list"),
        (
            recording(&[(1, "MODIFIED", pool(1, 1).with(json!({"spec": {"desired": "x"}})))]),
            "r.jsonl:4: spec.desired: must be",
        ),
        ("{\"version\": 2}".into(), "r.jsonl:4: version: is newer"),
    ] {
        let outcome =
            Check::command(["replay", "r.jsonl", "--until", &ago(-99)]).file("r.jsonl", good.clone() + &bad).json();
        assert!(!outcome.complains(wanted).stderr.contains(CANARY));
        outcome.goes("wedge", "p", "0 waiting");
    }
    Check::command(["replay", "r.jsonl"]).file("r.jsonl", "").text().complains("holds no object");
    Check::command(["replay", "r.jsonl"])
        .file("r.jsonl", stream(&[pool(1, 1)]))
        .text()
        .complains("r.jsonl:1: is not an event");
}

#[test]
fn the_recorded_incidents_tell_their_stories() {
    for name in ["spot-nodes-never-join", "otc-disk-behind-409", "osm-stale-secret"] {
        let path = root().join(format!("examples/recordings/{name}.jsonl"));
        insta::assert_snapshot!(
            name,
            Check::command(["replay", path.to_str().unwrap(), "--until", NOW]).text().exits(1).stdout
        );
    }
}
