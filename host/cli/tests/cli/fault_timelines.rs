//! For each way in which provisioning gets stuck, a timeline in which it is found, and one that only looks like it.

use serde_json::{Value, json};

use crate::fixtures::cluster_api::{Capi, node_of, paused};
use crate::fixtures::karpenter::{claim, class, event, pool};
use crate::fixtures::*;
use crate::support::command::Check;

const V: Capi = Capi::Newer;

/// A step, so many minutes after the start.
fn at(minutes: i64, objects: impl IntoIterator<Item = Value>, deleted: &[&str]) -> Value {
    json!({"at": format!("{minutes}m"), "objects": Vec::from_iter(objects), "delete": deleted})
}

/// Expects a verdict and a code, as in `wedge md wedged not-ready`.
fn says(minutes: i64, words: &str, more: Value) -> Value {
    let keys = ["policy", "subject", "verdict", "code"];
    let expected: Value = keys.into_iter().zip(words.split(' ')).collect();
    json!({"at": format!("{minutes}m"), "expect": [expected.with(more)]})
}

#[track_caller]
fn holds(spec: Value, steps: impl IntoIterator<Item = Value>) {
    let policies = concat!(env!("CARGO_MANIFEST_DIR"), "/../../policies");
    let spec = spec.with(json!({"policies": [policies], "now": NOW, "timeline": Vec::from_iter(steps)}));
    let test = json!({"apiVersion": "unwedge.dev/v1", "kind": "Test", "metadata": {"name": "t"}, "spec": spec});
    Check::command(["test", "t.json"]).file("t.json", format!("{test:#}")).text().exits(0);
}

/// No policy says anything worse than `waiting` at any time in these steps, or for some minutes after them.
#[track_caller]
fn is_calm(steps: &[Value], until: i64) {
    let (mut lines, mut living) = (String::new(), Vec::<Value>::new());
    for step in steps {
        let at = ago(-step["at"].as_str().unwrap().trim_end_matches('m').parse::<i64>().unwrap());
        let is_deleted = |it: &mut Value| step["delete"].as_array().unwrap().contains(&it["metadata"]["name"]);
        let gone: Vec<_> = living.extract_if(.., is_deleted).map(|it| ("DELETED", it)).collect();
        let objects = step["objects"].as_array().unwrap();
        living.extend(objects.iter().cloned());
        let given = objects.iter().map(|it| (if it["items"].is_array() { "LISTED" } else { "MODIFIED" }, it.clone()));
        lines.extend(
            gone.into_iter()
                .chain(given)
                .map(|(what, it)| format!("{}\n", json!({"at": at, "type": what, "object": it}))),
        );
    }
    let report =
        Check::command(["replay", "r.jsonl", "--until", &ago(-until)]).file("r.jsonl", lines).json().exits(0).report();
    let findings = report["findings"].as_array().unwrap();
    let alarm = findings.iter().find(|it| it["verdict"] != "ok" && it["verdict"] != "waiting");
    assert!(!findings.is_empty() && alarm.is_none(), "{alarm:#?}");
}

fn listing(like: &Value) -> Value {
    json!({"apiVersion": like["apiVersion"], "kind": format!("{}List", like["kind"].as_str().unwrap()), "items": []})
}

fn idle_pool() -> Value {
    at(0, [listing(&claim("", 0, 0)), pool()], &[])
}

fn no_change() -> Value {
    json!({"actions": ["notify"]})
}

#[test]
fn a_stall_at_one_stage() {
    let start = at(0, V.fleet([V.machine("a", 0), V.machine("b", 0)]), &[]);
    let launched = at(20, [V.launched("a", 0), V.launched("b", 0)], &[]);
    let (slow, stuck) = (says(45, "wedge md warn", json!({})), says(65, "wedge md wedged not-registered", no_change()));
    holds(json!({}), [start.clone(), launched.clone(), slow, stuck]);
    is_calm(
        &[
            start,
            at(9, [V.launched("a", 0), V.launched("b", 0)], &[]),
            at(24, [V.joined("a", 0), V.joined("b", 0)], &[]),
        ],
        600,
    );
}

/// Each claim lives for a quarter of an hour, and gets as far as it is told.
fn claims(steps: [usize; 4]) -> Vec<Value> {
    let life = |(n, steps): (i64, usize)| {
        let (name, born) = (format!("n{n}"), 1 + 16 * n);
        [
            at(born, [claim(&name, -born, 1)], &[]),
            at(born + 3, [claim(&name, -born, steps)], &[]),
            at(born + 15, [], &[&name]),
        ]
    };
    [idle_pool()].into_iter().chain((0..).zip(steps).flat_map(life)).collect()
}

#[test]
fn a_futile_retry() {
    let mut steps = claims([1; 4]);
    steps.insert(7, says(32, "retry-loop general none", json!({})));
    let first =
        json!({"since": ago(-1), "evidence": {"first error": "Registered: NodeNotFound", "failed attempts": "4"}})
            .with(no_change());
    steps.push(says(65, "retry-loop general wedged retry-loop", first));
    let corrected = json!({"spec": {"template": {"spec": {"nodeClassRef": {"name": "mended"}}}}});
    let mended = [at(66, [pool().with(corrected)], &[]), says(67, "retry-loop general none", json!({}))];
    holds(json!({}), steps.into_iter().chain(mended));
    [[3; 4], [1, 1, 3, 1]].into_iter().for_each(|lives| is_calm(&claims(lives), 600));
}

#[test]
fn a_pool_that_people_keep_recreating() {
    let life = |n: i64| {
        let name = format!("p{n}");
        [at(1 + 20 * n, [spot_pool(&name, "cs", 3, 3, -1 - 20 * n)], &[]), at(20 + 20 * n, [], &[&name])]
    };
    let steps = [at(0, [no_nodes(), cloudspace("cs", "iad")], &[])].into_iter().chain((0..4).flat_map(life).take(7));
    holds(
        json!({}),
        steps.chain([says(62, "retry-loop p3 wedged", no_change()), says(63, "wedge p3 waiting", json!({}))]),
    );
}

#[test]
fn a_request_that_cannot_be_met() {
    let told = |reason| at(5, [event("NodeClaim", "general-x7k2p", reason, "no instance was launched", -5)], &[]);
    holds(
        json!({}),
        [idle_pool(), told("InvalidParameterValue"), says(6, "capacity general reject invalid", no_change())],
    );
    is_calm(&[idle_pool(), told("InsufficientCapacityError")], 600);
}

#[test]
fn a_stale_prerequisite() {
    let broken = [idle_pool(), at(1, [class(true, 9)], &[]), at(10, [class(false, -10)], &[])];
    let (early, needed) = (says(15, "capacity general warn", json!({})), at(90, [claim("n", -90, 0)], &[]));
    holds(
        json!({}),
        broken.clone().into_iter().chain([early, needed, says(91, "capacity general wedged", no_change())]),
    );
    is_calm(&[&broken[..], &[at(12, [class(true, -12)], &[])]].concat(), 600);
}

#[test]
fn a_stuck_teardown() {
    let message =
        "Drain not completed yet:\n* Pod db/pg-0: cannot evict pod as it would violate the pod's disruption budget";
    let going = V.joined("old", 900).with(V.draining(-1, message));
    let start = [at(0, V.fleet([V.joined("a", 900)]), &[]), at(1, [going], &[])];
    let named = no_change().with(json!({"message": ["disruption budget", "db/pg-0"]}));
    let later = [says(60, "stuck-deletion old waiting", json!({})), says(61, "stuck-deletion old wedged", named)];
    holds(json!({}), start.clone().into_iter().chain(later).chain([says(62, "wedge md ok", json!({}))]));
    is_calm(&[&start[..], &[at(55, [], &["old"])]].concat(), 600);
}

#[test]
fn a_status_that_is_wrong() {
    let start = at(0, V.fleet([V.joined("a", 900), node_of("a", 897)]).into_iter().chain([V.deployment(1)]), &[]);
    let down = at(5, [node_of("a", 897).with(ready("Unknown", -5))], &[]);
    holds(json!({}), [start.clone(), down.clone(), says(50, "wedge a wedged", json!({"facts": {"phase": "Running"}}))]);
    is_calm(&[start.clone(), down, at(9, [node_of("a", 897)], &[])], 600);
    let labelled = at(5, [V.joined("a", 900).with(V.failed("UpdateError", "not found"))], &[]);
    holds(json!({}), [start, labelled, says(600, "wedge a warn failed-but-ready", no_change())]);
}

#[test]
fn what_only_looks_stuck() {
    let start = |other| at(0, V.fleet([V.launched("a", 0)]).into_iter().chain([other]), &[]);
    let (held, bare_metal) = (start(V.cluster(true, MONTH).with(paused())), start(V.health_check("md", 180)));
    is_calm(std::slice::from_ref(&held), 600);
    is_calm(&[bare_metal.clone(), at(170, [V.joined("a", 0)], &[])], 600);
    is_calm(
        &[at(
            0,
            [no_nodes(), cloudspace("cs", "iad"), spot_pool("outbid", "cs", 3, 0, 0), spot_pool("zero", "cs", 0, 0, 0)],
            &[],
        )],
        600,
    );
    let resumed = at(600, [V.cluster(true, MONTH)], &[]);
    holds(
        json!({}),
        [held, resumed, says(620, "wedge md waiting", json!({})), says(645, "wedge md wedged", json!({}))],
    );
    holds(json!({}), [bare_metal, says(179, "wedge md waiting", json!({})), says(180, "wedge md wedged", json!({}))]);
}

fn enforcing(budgets: Value) -> Value {
    json!({"policy": "wedge", "mode": "enforce", "allow": ["replace"], "config": {"budgets": budgets}})
}

fn guard(minutes: i64, subject: &str, answer: Value) -> Value {
    says(minutes, &format!("wedge {subject} wedged"), json!({"guard": {"replace": answer}}))
}

fn three_fail() -> Value {
    at(0, V.fleet([V.joined("a", 900), V.launched("b", 0), V.launched("c2", 0), V.launched("d", 0)]), &[])
}

#[test]
fn automation_that_would_do_harm() {
    holds(
        enforcing(json!({})),
        [three_fail(), guard(46, "b", json!("running")), guard(47, "d", json!(["probe-running"]))],
    );
    let lost = json!({"at": "30m", "source": "lost"});
    holds(enforcing(json!({})), [three_fail(), lost, says(600, "wedge b unknown", json!({"actions": []}))]);
    let alone = at(0, V.fleet([V.joined("a", 900), V.launched("b", 0)]), &[]);
    let cured = [at(47, [V.joined("b2", -47)], &["b"]), says(48, "wedge md ok", json!({}))];
    holds(enforcing(json!({})), [alone, guard(46, "b", json!("running"))].into_iter().chain(cured));
}

#[test]
fn a_brake_that_would_do_harm() {
    // A hundredth of four machines is still one, and a probe that helps lets two more follow.
    let cured = at(47, [V.joined("b2", -47)], &["b"]);
    holds(
        enforcing(json!({"perCluster": "1%"})),
        [three_fail(), guard(46, "b", json!("running")), cured.clone(), guard(48, "c2", json!(["budget"]))],
    );
    let (next, last) = (guard(48, "c2", json!("running")), guard(49, "d", json!("running")));
    holds(enforcing(json!({})), [three_fail(), cured, next, last]);
}

#[test]
fn a_node_that_goes_with_its_machine_was_no_success_and_a_wait_is_no_error() {
    let lives = |state: fn(i64) -> Value, length: i64| {
        let life = move |at_start: i64| {
            let (name, end) = (format!("m{at_start}"), at_start + length);
            let machine = V.launched(&name, -at_start).with(state(at_start));
            let going = machine
                .clone()
                .with(V.node_is("False", "NodeDeleted", -end))
                .with(json!({"metadata": {"deletionTimestamp": ago(-end)}}));
            [at(at_start, [machine], &[]), at(end, [going], &[]), at(end + 1, [], &[&name])]
        };
        [at(0, V.fleet([V.joined("a", 900)]), &[])].into_iter().chain([1, 40, 80].into_iter().flat_map(life))
    };
    let unready = |at: i64| json!({"status": {"nodeRef": {"name": "n"}}}).with(V.node_is("False", "NodeNotReady", -at));
    holds(json!({}), lives(unready, 30).chain([says(112, "retry-loop md wedged", json!({}))]));
    let waiting = |at: i64| json!({"status": {"conditions": [crate::fixtures::condition("InfrastructureReady", "False", "NotReady", "1 of 2 completed", -at)]}});
    is_calm(&Vec::from_iter(lives(waiting, 1)), 90);
}

#[test]
fn what_was_not_offered_says_nothing_of_a_corrected_spec() {
    use crate::fixtures::karpenter::{event, pool};
    let refusal = event("NodePool", "general", "NoCompatibleInstanceTypes", "none fits", 0);
    let corrected = pool().with(json!({"spec": {"template": {"spec": {"requirements": []}}}}));
    let steps =
        [at(0, [pool(), refusal.clone()], &[]), says(1, "capacity general warn", json!({})), at(5, [corrected], &[])];
    holds(json!({}), steps.into_iter().chain([says(6, "capacity general none", json!({}))]));
    let sold_out = event("NodeClaim", "general-x", "InsufficientCapacityError", "InsufficientInstanceCapacity", 0);
    holds(
        json!({}),
        [at(0, [pool(), refusal, sold_out], &[]), says(1, "capacity general waiting sold-out", json!({}))],
    );
}
