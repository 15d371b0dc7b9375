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

type Inbox = StandIn<Vec<(String, Value)>>;

/// Keeps each body by its path, and checks the signature of a webhook's.
fn receive(inbox: &mut Vec<(String, Value)>, request: &Parts, body: &str) -> Response {
    if request.uri.path() == "/hook" {
        let [id, time, signature] =
            ["id", "timestamp", "signature"].map(|it| header(&request.headers, &format!("webhook-{it}")));
        let mac = Hmac::<sha2::Sha256>::new_from_slice(CANARY.as_bytes())
            .unwrap()
            .chain_update(format!("{id}.{time}.{body}"));
        mac.verify_slice(&BASE64_STANDARD.decode(signature.strip_prefix("v1,").unwrap()).unwrap()).unwrap();
        assert!(body.contains(id));
    }
    inbox.push((request.uri.path().into(), serde_json::from_str(body).unwrap()));
    "ok".into_response()
}

fn received(inbox: &Inbox, path: &str, count: usize) -> Vec<Value> {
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
        (&json!("WEDGED: 50 pools (rackspace-spot, east; p)"), 50)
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
        (&json!("recovery"), &json!("No longer wedged: pool p7 (rackspace-spot, east; p)"))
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
fn alertmanager_accepts_an_alert_hears_it_again_and_sees_it_end() {
    let (folder, address) = (tempfile::tempdir().unwrap(), format!("127.0.0.1:{}", free_port()));
    let start = || {
        std::fs::write(folder.path().join("config.yml"), "route: {receiver: nobody}\nreceivers: [{name: nobody}]")
            .unwrap();
        let args = format!(
            "--config.file=config.yml --storage.path=data --cluster.listen-address= --web.listen-address={address}"
        );
        spawn("prometheus-alertmanager", &args, &folder)
    };
    let alerts = |wanted: &[&str]| {
        until("the alerts", || {
            let alerts: Vec<Value> =
                serde_json::from_str(&send(client(None).get(format!("http://{address}/api/v2/alerts")))?.1).unwrap();
            let verdicts: Vec<_> = alerts.iter().map(|alert| alert["labels"]["verdict"].clone()).collect();
            if verdicts == wanted { Ok(alerts) } else { Err(json!(alerts).to_string()) }
        })
    };
    let alertmanager = start();
    let mut daemon = daemon(&format!("{{name: am, alertmanager: {{url: 'http://{address}', repeat: 1h}}}}"), &sayer());
    say(&daemon, "warn slow notify");
    daemon.start(ARGS);
    let alert = alerts(&["warn"]).remove(0);
    assert_eq!(
        [&alert["labels"]["name"], &alert["labels"]["region"], &alert["labels"]["severity"]],
        ["p", "east", "warning"]
    );
    assert!(!alert["annotations"].to_string().contains(['<', '@', '`', '\u{202e}']), "{alert}");
    say(&daemon, "wedged stuck notify");
    alerts(&["wedged"]);
    say(&daemon, "ok fine");
    alerts(&[]);

    // It keeps alerts in memory alone, so after its restart only a reminder can bring one back.
    say(daemon.write("config.yaml", daemon.read("config.yaml").replace("1h", "1s")), "wedged stuck notify");
    alerts(&["wedged"]);
    daemon.expect("/v1/status", |_| daemon.metric("unwedge_outbox{sink=\"am\"}") == 0);
    drop(alertmanager);
    let _alertmanager = start();
    alerts(&["wedged"]);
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
        ("budgets: {perCluster: 0%}".into(), "budgets.perCluster: must be a count or a percentage"),
        ("budgets: {cooldown: 0s}".into(), "budgets.cooldown: must be from 50ms"),
        ("budgets: {overal: 1}".into(), "did you mean `overall`?"),
        ("ceiling: {scope: {clusters: []}}".into(), "ceiling.scope.clusters: is empty"),
        ("ceiling: {allow: [regenrate]}".into(), "did you mean `regenerate`?"),
    ] {
        assert!(!Check::of(&empty_pool(1)).config(&text).text().complains(wanted).stderr.contains(CANARY));
    }
}
