//! `recycle` through a `rackspaceSpot` source.

use axum::Json;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use rustix::process::Signal;
use serde_json::{Value, json};

use super::spot::{Spot, set_up};
use crate::actions::granted;
use crate::fixtures::*;
use crate::support::daemon::{Daemon, until};
use crate::support::stand_in::{StandIn, header, status_of};

pub fn one_object(spot: &mut Spot, request: &Parts, name: &str, body: &str) -> Response {
    let object = spot.objects.iter_mut().find(|it| it["metadata"]["name"] == name).unwrap();
    let version = object["metadata"]["resourceVersion"].as_str().map_or(1, |text| text.parse().unwrap());
    object["metadata"]["resourceVersion"] = version.to_string().into();
    if request.method == "PATCH" {
        assert_eq!(header(&request.headers, "content-type"), "application/merge-patch+json");
        let patch: Value = serde_json::from_str(body).unwrap();
        assert!(["uid", "resourceVersion"].iter().all(|key| patch["metadata"][key] == object["metadata"][key]));
        let size = patch["spec"]["desired"].as_u64().unwrap();
        if spot.refuses == Some(size) {
            let message = format!("admission webhook denied the request of {CANARY}: not {size}");
            return (status_of(422), Json(json!({"kind": "Status", "message": message}))).into_response();
        }
        spot.scaled.push(size);
        *object = object.clone().with(patch).with(json!({"metadata": {"resourceVersion": (version + 1).to_string()}}));
    }
    Json(object).into_response()
}

/// Only `p` is wedged, as `change` leaves it.
pub fn start(at_zero: &str, refuses: Option<u64>, change: Value) -> (StandIn<Spot>, Daemon) {
    let (spot, mut daemon) = set_up("caFile: ca.pem");
    {
        let state = &mut spot.script().state;
        state.objects.retain(|it| it["metadata"]["name"] != "r");
        (state.objects[2], state.refuses) = (state.objects[2].clone().with(change), refuses);
    }
    let more = format!("actions: {{retry: 100ms, waits: {{atZero: {at_zero}}}}}\nnotices: {{groupWait: 50ms}}");
    daemon.write("config.yaml", format!("{}\n{more}", daemon.read("config.yaml")));
    daemon.write("p.yaml", granted("builtin:wedge", "warnAfter: 1s, wedgedAfter: 1s", "enforce", "recycle"));
    daemon.start("--config config.yaml --policies p.yaml");
    (spot, daemon)
}

pub fn scaled(spot: &StandIn<Spot>, wanted: &[u64]) {
    until("the sizes", || {
        let sizes = spot.script().state.scaled.clone();
        (sizes == wanted).then_some(()).ok_or(format!("{sizes:?}"))
    });
}

#[test]
fn the_evidence_is_saved_first_and_a_node_ends_the_plan_as_helped() {
    let (spot, daemon) = start("10m", None, json!({}));
    scaled(&spot, &[0]);
    spot.script().state.objects[2]["status"]["wonCount"] = 0.into();
    scaled(&spot, &[0, 1]);
    spot.script().state.objects.push(spot_node("late", "p", 0));
    daemon.plan("recycle", "helped");
    let ledger = daemon.ledger();
    let saved = ledger
        .iter()
        .position(|line| line["saved"][0]["status"]["wonCount"] == 1 && line["saved"][1]["kind"] == "CloudSpace");
    assert!(saved.unwrap() < ledger.iter().position(|line| line["about"] == "scale the pool to zero").unwrap());
    daemon.hides(&[CANARY, ".signed"]);
}

#[test]
fn a_refusal_of_zero_fails_the_plan_and_changes_nothing() {
    let (spot, daemon) = start("100ms", Some(0), json!({}));
    assert!(daemon.plan("recycle", "failed")["detail"].as_str().unwrap().contains("admission webhook denied"));
    daemon.tells_a_person("It failed");
    assert_eq!(spot.script().state.scaled, [0; 0]);
    daemon.hides(&[CANARY]);
}

#[test]
fn a_refused_restore_is_retried_through_a_pause_and_a_person_is_told() {
    let (spot, daemon) = start("100ms", Some(1), json!({}));
    assert!(daemon.tells_a_person("keeps trying").contains(r#"{\"spec\":{\"desired\":1}}"#));
    daemon.ask(["pause", "--reason", "looking"]).exits(0);
    spot.script().state.refuses = None;
    scaled(&spot, &[0, 1]);
}

#[test]
fn a_count_that_someone_sets_meanwhile_stands() {
    let (spot, mut daemon) = start("10m", None, json!({}));
    scaled(&spot, &[0]);
    spot.script().state.objects[2]["spec"]["desired"] = 7.into();
    assert_eq!(daemon.end(Signal::TERM), Some(0));
    // A notice that was still waiting for others goes out after the restart.
    if !daemon.read("log").contains("That stands") {
        daemon.start("--config config.yaml --policies p.yaml").tells_a_person("That stands");
    }
    let state = &spot.script().state;
    assert_eq!((&state.scaled[..], &state.objects[2]["spec"]["desired"]), (&[0][..], &json!(7)));
}

#[test]
fn a_daemon_that_is_told_to_stop_scales_back_first() {
    let (spot, mut daemon) = start("10m", None, json!({}));
    scaled(&spot, &[0]);
    assert_eq!((daemon.end(Signal::TERM), spot.script().state.scaled.clone()), (Some(0), vec![0, 1]));

    // Also when the next try was not due for hours.
    let (spot, mut daemon) = start("100ms", Some(1), json!({}));
    daemon.tells_a_person("keeps trying");
    daemon.end(Signal::KILL);
    daemon.write("config.yaml", daemon.read("config.yaml").replace("retry: 100ms", "retry: 9h"));
    let asked = spot.asked("/spotnodepools/p").len();
    daemon.start("--config config.yaml --policies p.yaml");
    until("another try", || (spot.asked("/spotnodepools/p").len() >= asked + 2).then_some(()).ok_or("none".into()));
    spot.script().state.refuses = None;
    assert_eq!((daemon.end(Signal::TERM), spot.script().state.scaled.clone()), (Some(0), vec![0, 1]));
}

#[test]
fn a_restore_outlasts_its_source_being_taken_out_and_put_back() {
    let (spot, daemon) = start("100ms", Some(1), json!({}));
    daemon.tells_a_person("keeps trying");
    let config = daemon.read("config.yaml");
    daemon.write("config.yaml", config.replace("name: spot", "name: other"));
    daemon.expect("/v1/actions?state=running", |it| it.to_string().contains("no longer in the config"));
    spot.script().state.refuses = Some(0);
    daemon.write("config.yaml", config);
    scaled(&spot, &[0, 1]);
}

#[test]
fn a_pool_that_is_autoscaled_or_owned_or_oddly_named_is_left_alone() {
    for (change, wanted) in [
        (json!({"spec": {"autoscaling": {"enabled": true}}}), "an autoscaler sets its size"),
        (json!({"metadata": {"labels": {"autopilotnodepool.ngpc.rxt.io/name": "pilot"}}}), "managed through pilot"),
        (json!({"metadata": {"ownerReferences": [{"kind": "Composite", "name": "xr"}]}}), "managed through xr"),
        (json!({"metadata": {"name": ".."}}), "not a valid Kubernetes name"),
    ] {
        let (spot, daemon) =
            start("100ms", None, change.with(json!({"metadata": {"labels": {"say": "wedged x recycle"}}})));
        daemon
            .write("x.wasm", unwedge_dev::test_plugin("proposes"))
            .write("p.yaml", granted("x.wasm", "label: say", "enforce", "recycle"));
        daemon.expect("/v1/actions?state=refused", |it| {
            it["plans"][0]["code"] == "x" && it["plans"][0]["refusals"].to_string().contains(wanted)
        });
        assert_eq!(spot.script().state.scaled, [0; 0]);
    }
}
