//! A webhook and Slack as stand-ins, and a real Alertmanager.

use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use base64::prelude::*;
use hmac::{Hmac, Mac};
use rustix::process::Signal;
use serde_json::{Value, json};

use super::granted;
use crate::fixtures::*;
use crate::kubernetes::server::{free_port, spawn};
use crate::support::command::Check;
use crate::support::daemon::{Daemon, client, made, send, until};
use crate::support::stand_in::{StandIn, header};

const ARGS: &str = "--files in --config config.yaml --policies p.yaml";
const MARKUP: &str = "<!channel> @here <https://evil.example|click> [a](b) `x` \u{202e}";

pub type Inbox = StandIn<Vec<(String, Value)>>;

/// Keeps each body by its path, and checks the signature of a webhook's.
pub fn receive(inbox: &mut Vec<(String, Value)>, request: &Parts, body: &str) -> Response {
    if request.uri.path() == "/hook" {
        let [id, time, signature] =
            ["id", "timestamp", "signature"].map(|it| header(&request.headers, &format!("webhook-{it}")));
        let mac = Hmac::<sha2::Sha256>::new_from_slice(CANARY.as_bytes())
            .unwrap()
            .chain_update(format!("{id}.{time}.{body}"));
        let wanted = format!("v1,{}", BASE64_STANDARD.encode(mac.finalize().into_bytes()));
        assert!(signature.split(' ').any(|one| one == wanted), "{signature}");
        assert!(body.contains(id));
    }
    inbox.push((request.uri.path().into(), serde_json::from_str(body).unwrap()));
    "ok".into_response()
}

pub fn received(inbox: &Inbox, path: &str, count: usize) -> Vec<Value> {
    until(path, || {
        let all: Vec<_> =
            inbox.script().state.iter().filter(|it| it.0.starts_with(path)).map(|it| it.1.clone()).collect();
        if all.len() == count { Ok(all) } else { Err(json!(all).to_string()) }
    })
}

fn daemon(sinks: &str, policy: &str) -> Daemon {
    let daemon = Daemon::new();
    daemon.write(
        "config.yaml",
        config(&format!("sinks: [{sinks}]\nnotices: {{groupWait: 100ms, groupInterval: 100ms}}")),
    );
    daemon
        .write("secret", format!("whsec_{CANARY_BASE64}"))
        .write("p.yaml", policy)
        .write("x.wasm", unwedge_dev::test_plugin("proposes"));
    daemon
}

fn say(daemon: &Daemon, script: &str) {
    let pool = spot_pool("p", "cs", 1, 1, 0).with(json!({"metadata": {"labels": {"say": script}}}));
    daemon.write("in/p.json", stream(&[cloudspace("cs", "east"), pool]));
}

fn sayer() -> String {
    granted("x.wasm", &format!("label: say, message: '{MARKUP}'"), "observe", "notify")
}

#[test]
fn fifty_pools_are_one_notice_and_a_dead_sink_holds_up_nothing_and_loses_nothing() {
    let (alive, dead) = (Inbox::new(receive), Inbox::new(receive));
    dead.script().outage = Some(("/hook", (503, "", "")));
    let hook = |name, inbox: &Inbox| {
        format!("{{name: {name}, webhook: {{url: 'http://{}/hook', secret: {{file: secret}}}}}}", inbox.serve(None))
    };
    let mut daemon = daemon(
        &format!("{}, {}", hook("dead", &dead), hook("alive", &alive)),
        &granted("builtin:wedge", "", "observe", "notify"),
    );
    let pools: Vec<_> = (0..50).map(|at| spot_pool(&format!("p{at}"), "cs", 1, 1, 0).with(made(90))).collect();
    daemon.write("in/all.json", stream(&[&[cloudspace("cs", "east"), no_nodes()][..], &pools].concat()));
    daemon.start(ARGS);
    let alarm = received(&alive, "/hook", 1).remove(0);
    assert_eq!(
        (&alarm["title"], alarm["items"].as_array().unwrap().len()),
        (&json!("WEDGED: 50 pools (rackspace-spot, east, cluster cs, namespace org; p)"), 50)
    );
    daemon.expect("/v1/status", |it| it["errors"][0]["file"] == "sink dead");

    // A restart repeats nothing, and a lost source is no recovery.
    until("the delivery", || (daemon.metric("unwedge_outbox{sink=\"alive\"}") == 0).then_some(()).ok_or("none".into()));
    daemon.ask(["resume"]).exits(0);
    daemon.end(Signal::KILL);
    daemon.start(ARGS);
    std::fs::rename(daemon.path("in"), daemon.path("away")).unwrap();
    daemon.reaches("p", "p0", "unknown source-stale");
    std::fs::rename(daemon.path("away"), daemon.path("in")).unwrap();
    daemon.reaches("p", "p0", "wedged not-registered");
    daemon.write("in/n.json", spot_node("n", "p7", 0).to_string());
    let all = received(&alive, "/hook", 2);
    assert_eq!(
        (&all[1]["type"], &all[1]["title"]),
        (&json!("recovery"), &json!("No longer wedged: pool p7 (rackspace-spot, east, cluster cs, namespace org; p)"))
    );

    dead.script().outage = None;
    assert_eq!(received(&dead, "/hook", 2), all);
    daemon.expect("/v1/status", |it| it["errors"] == json!([]));
    daemon.hides(&[CANARY, CANARY_BASE64]);
}

#[test]
fn a_notice_that_a_sink_rejects_is_not_sent_again_with_each_later_one() {
    let inbox = Inbox::new(receive);
    inbox.script().outage = Some(("/hook", (400, "", "")));
    let sink = format!("{{name: s, webhook: {{url: 'http://{}/hook', secret: {{file: secret}}}}}}", inbox.serve(None));
    let mut daemon = daemon(&sink, &sayer());
    say(&daemon, "ok fine");
    daemon.start(ARGS);
    for count in 1..=20 {
        say(&daemon, ["ok fine", "wedged stuck notify"][count % 2]);
        until("a notice", || {
            (daemon.metric("unwedge_outbox{sink=\"s\"}") == count as u64).then_some(()).ok_or("none".into())
        });
    }
    // Sending all of them each time would take 210 requests, and five tries of one take 40 seconds.
    assert!(inbox.asked("/hook").len() <= 100);
    daemon.expect("/v1/status", |it| it["errors"][0]["file"] == "sink s");
}

#[test]
fn a_sink_that_always_answers_400_is_given_up_on_where_a_person_sees_it() {
    let inbox = Inbox::new(receive);
    inbox.script().outage = Some(("/hook", (400, "", "")));
    let hook = format!("{{url: 'http://{}/hook', secret: {{file: secret}}}}", inbox.serve(None));
    let mut daemon = daemon(&format!("{{name: s, giveUpAfter: 1s, webhook: {hook}}}"), &sayer());
    // Without its prefix, the libraries still read a secret as base64.
    say(daemon.write("secret", CANARY_BASE64), "wedged stuck notify");
    daemon.start(ARGS);
    daemon.expect("/v1/status", |status| status["errors"][0].to_string().contains("is given up"));
    assert_eq!(daemon.metric("unwedge_notices_given_up_total{sink=\"s\"}"), 1);
    assert!(daemon.ledger().iter().any(|line| line["event"] == "given-up" && line["sink"] == "s"));

    inbox.script().outage = None;
    say(&daemon, "ok fine");
    assert_eq!(received(&inbox, "/hook", 1)[0]["type"], "recovery");
    daemon.expect("/v1/status", |status| status["errors"] == json!([]));
}

#[test]
fn a_pager_gets_only_its_verdicts_and_every_incident_is_resolved_under_its_key() {
    let inbox = Inbox::new(receive);
    let pager = format!("{{routingKey: {{file: key}}, url: 'http://{}/v2/enqueue'}}", inbox.serve(None));
    let mut daemon = daemon(&format!("{{name: pager, verdicts: [wedged], pagerDuty: {pager}}}"), &sayer());
    say(daemon.write("key", CANARY), "warn slow notify");
    daemon.start(ARGS).expect("/v1/status", |status| status["unrouted"] == 1);
    daemon.ask(["status"]).prints(&["sent to no sink", "No sink takes 1 alert."]);
    for (count, script) in (1..).zip(["wedged stuck notify", "warn slow notify", "wedged stuck notify"]) {
        say(&daemon, script);
        received(&inbox, "/v2/enqueue", count);
    }
    // PagerDuty forgets nothing by itself, so it is told of an end even during a silence.
    daemon.ask(["silence", "p", "--for", "1h", "--reason", "on it"]).exits(0);
    say(&daemon, "ok fine");
    let events = received(&inbox, "/v2/enqueue", 4);
    let actions = Vec::from_iter(events.iter().map(|event| &event["event_action"]));
    assert_eq!(actions, ["trigger", "resolve", "trigger", "resolve"]);
    assert!(events.iter().all(|event| event["dedup_key"] == events[0]["dedup_key"] && event["routing_key"] == CANARY));
    let payload = &events[0]["payload"];
    assert_eq!([&payload["severity"], &payload["source"]], ["critical", "files"]);
    assert!(payload["summary"].as_str().unwrap().starts_with("pool p (cluster cs, namespace org): "), "{payload}");
    assert!(!payload.to_string().contains(['<', '@', '`', '\u{202e}']), "{payload}");
    daemon.hides(&[CANARY]);
}

#[test]
fn an_end_never_overtakes_a_rejected_alarm_and_a_narrowed_sink_is_told_the_end() {
    let inbox = Inbox::new(receive);
    inbox.script().outage = Some(("/enqueue", (400, "", "")));
    let pager = format!("{{routingKey: {{file: secret}}, url: 'http://{}/enqueue'}}", inbox.serve(None));
    let mut daemon = daemon(&format!("{{name: s, verdicts: [warn], pagerDuty: {pager}}}"), &sayer());
    say(&daemon, "warn slow notify");
    daemon.start(ARGS);
    daemon.expect("/v1/status", |status| status["errors"][0]["file"] == "sink s");
    daemon.write("config.yaml", daemon.read("config.yaml").replace("verdicts: [warn]", "verdicts: [wedged]"));
    until("both", || (daemon.metric("unwedge_outbox{sink=\"s\"}") == 2).then_some(()).ok_or("one".into()));
    inbox.script().outage = None;
    let events = received(&inbox, "/enqueue", 2);
    assert_eq!([&events[0]["event_action"], &events[1]["event_action"]], ["trigger", "resolve"]);

    // What cannot be seen has not recovered.
    for (count, script) in (3..).zip(["wedged stuck notify", "unknown blind notify"]) {
        say(&daemon, script);
        assert_eq!(received(&inbox, "/enqueue", count)[count - 1]["event_action"], "trigger");
    }
}

#[test]
fn a_heartbeat_goes_on_without_any_finding_and_counts_as_no_sink() {
    let inbox = Inbox::new(receive);
    let sink = format!("{{name: alive, heartbeat: {{url: 'http://{}/ping', interval: 100ms}}}}", inbox.serve(None));
    let mut daemon = daemon(&sink, &sayer());
    say(&daemon, "wedged stuck notify");
    daemon.start(ARGS).reaches("p", "p", "wedged stuck");
    inbox.polled_again("/ping");
    assert!(inbox.script().state.iter().all(|(_, body)| body["type"] == "heartbeat"));
    assert_eq!(daemon.metric("unwedge_unrouted_alerts"), 0);
}

#[test]
fn a_plugin_cannot_ping_or_mark_up_slack_and_a_silence_stops_its_notices() {
    let slack = Inbox::new(receive);
    let mut daemon = daemon("{name: chat, slack: {url: {file: url}}}", &sayer());
    say(daemon.write("url", format!("http://{}/services/{CANARY}", slack.serve(None))), "warn <!here> notify");
    daemon.start(ARGS);
    let message = received(&slack, "/services", 1)[0].to_string();
    assert!(
        message.contains("channel")
            && !message.contains(['<', '>', '@', '`', '\u{202e}'])
            && !message.contains("\"type\":\"mrkdwn"),
        "{message}"
    );

    daemon.ask(["silence", "cs", "--for", "1h", "--reason", "known"]).exits(0);
    say(&daemon, "wedged quiet notify");
    daemon.plan("notify", "silenced");
    say(&daemon, "wedged loud notify");
    daemon.reaches("p", "p", "wedged loud");
    daemon.ask(["silence", "cs", "--for", "200ms", "--reason", "nearly done"]).exits(0);
    assert!(received(&slack, "/services", 2)[1]["text"].as_str().unwrap().starts_with("WEDGED"));
    let ledger = daemon.ledger();
    let last = |event: &str| ledger.iter().rposition(|line| line["event"] == event);
    assert!(last("silenced") < last("notified"));
    daemon.hides(&[CANARY]);
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn two_alertmanagers_both_hold_an_alert_hear_it_again_and_see_it_end() {
    let folders = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let addresses = [(); 2].map(|()| format!("127.0.0.1:{}", free_port()));
    // They do not gossip, so each knows only what it is sent.
    let start = |at: usize| {
        let config = "route: {receiver: nobody}\nreceivers: [{name: nobody}]";
        std::fs::write(folders[at].path().join("config.yml"), config).unwrap();
        let listen = format!("--cluster.listen-address= --web.listen-address={}", addresses[at]);
        spawn(
            "prometheus-alertmanager",
            &format!("--config.file=config.yml --storage.path=data {listen}"),
            &folders[at],
        )
    };
    let holds = |at: usize, wanted: &[&str]| {
        until("the alerts", || {
            let answer = send(client(None).get(format!("http://{}/api/v2/alerts", addresses[at])))?.1;
            let alerts: Vec<Value> = serde_json::from_str(&answer).unwrap();
            let verdicts: Vec<_> = alerts.iter().map(|alert| alert["labels"]["verdict"].clone()).collect();
            if verdicts == wanted { Ok(alerts) } else { Err(answer) }
        })
    };
    let both_hold = |wanted: &[&str]| [0, 1].map(|at| holds(at, wanted));
    let [_first, second] = [0, 1].map(start);
    both_hold(&[]);
    let [one, other] = &addresses;
    let sink = format!("{{name: am, alertmanager: {{url: ['http://{one}', 'http://{other}'], repeat: 1h}}}}");
    let mut daemon = daemon(&sink, &sayer());
    say(&daemon, "warn slow notify");
    daemon.start(ARGS);
    let alert = &both_hold(&["warn"])[1][0];
    let labels = ["name", "region", "severity", "source", "namespace"].map(|key| &alert["labels"][key]);
    assert_eq!(labels, ["p", "east", "warning", "files", "org"]);
    assert!(!alert["annotations"].to_string().contains(['<', '@', '`', '\u{202e}']), "{alert}");
    say(&daemon, "wedged stuck notify");
    both_hold(&["wedged"]);
    say(&daemon, "ok fine");
    both_hold(&[]);

    // A dead replica holds up no other. It keeps alerts in memory alone, so only a reminder can bring one back.
    drop(second);
    say(daemon.write("config.yaml", daemon.read("config.yaml").replace("1h", "1s")), "wedged stuck notify");
    holds(0, &["wedged"]);
    daemon.expect("/v1/status", |status| status["errors"][0].to_string().contains("1 of 2 replicas"));
    let _second = start(1);
    both_hold(&["wedged"]);
    daemon.expect("/v1/status", |status| status["errors"] == json!([]));
}

#[test]
fn a_resolution_is_repeated_for_a_replica_that_has_missed_it() {
    let inbox = Inbox::new(receive);
    let sink = format!("{{name: am, alertmanager: {{url: 'http://{}', repeat: 200ms}}}}", inbox.serve(None));
    let mut daemon = daemon(&sink, &sayer());
    say(&daemon, "wedged stuck notify");
    daemon.start(ARGS);
    inbox.polled_again("/alerts");
    say(&daemon, "ok fine");
    until("the same end three times", || {
        let ends: Vec<_> =
            inbox.script().state.iter().rev().take(3).map(|(_, body)| body[0]["endsAt"].clone()).collect();
        ends.iter().all(|end| *end == ends[0]).then_some(()).ok_or(json!(ends).to_string())
    });
}

#[test]
fn a_wrong_sink_budget_or_ceiling_is_refused_with_its_fix() {
    for (text, wanted) in [
        (
            format!("sinks: [{{name: s, slack: {{url: 'https://hooks.example/{CANARY}'}}}}]"),
            "slack.url: must say where the value is kept",
        ),
        ("sinks: [{name: s, webhook: {url: 'https://a.example'}}]".into(), "lacks `secret`"),
        (
            format!("sinks: [{{name: s, alertmanager: {{url: 'https://u:{CANARY}@a.example'}}}}]"),
            "must be a URL with no password",
        ),
        (
            "sinks: [{name: s, alertmanager: {url: 'http://a.example', token: {env: T}}}]".into(),
            "would carry the token in the clear",
        ),
        (
            "sinks: [{name: s, match: {kind: pool}, heartbeat: {url: 'https://a.example'}}]".into(),
            "did you mean `kinds`?",
        ),
        ("ceiling: {scope: {except: [{namespaces: []}]}}".into(), "ceiling.scope.except[0].namespaces: is empty"),
        ("ceiling: {scope: {annotations: {a: b}}}".into(), "cannot go by annotations"),
        ("budgets: {perCluster: 0%}".into(), "budgets.perCluster: must be a count or a percentage"),
        ("budgets: {cooldown: 0s}".into(), "budgets.cooldown: must be from 50ms"),
        ("budgets: {overal: 1}".into(), "did you mean `overall`?"),
        ("ceiling: {scope: {clusters: []}}".into(), "ceiling.scope.clusters: is empty"),
        ("ceiling: {allow: [regenrate]}".into(), "did you mean `regenerate`?"),
    ] {
        assert!(!Check::of(&empty_pool(1)).config(&text).text().complains(wanted).stderr.contains(CANARY));
    }
}
