//! One daemon for several clusters, whose teams each have a sink.

use std::process::Command;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::actions::granted;
use crate::actions::notices::{Inbox, receive, received};
use crate::fixtures::*;
use crate::kubernetes::server::Server;
use crate::support::command::Outcome;
use crate::support::daemon::Daemon;

const ARGS: &str = "--config config.yaml --policies p.yaml";

fn pool(name: &str, cluster: &str) -> Value {
    let labels = json!({"home": cluster, "unchosen": "x"});
    karpenter::pool().with(json!({"metadata": {"name": name, "labels": labels}}))
}

fn always_wedged() -> String {
    let rule = "{code: stuck, when: 'true', verdict: wedged, message: Stuck., propose: [notify]}";
    granted("builtin:cel", &format!("rules: [{rule}]"), "observe", "notify") + "  match: {kinds: [pool]}\n"
}

fn titles(inbox: &Inbox, path: &str, count: usize) -> Vec<String> {
    received(inbox, path, count).iter().map(|notice| notice["title"].as_str().unwrap().to_owned()).collect()
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn namesakes_in_two_clusters_stay_apart_in_lines_commands_sinks_and_silences() {
    let (mut eu, us, inbox, mut daemon) = (Server::new(), Server::new(), Inbox::new(receive), Daemon::new());
    let address = inbox.serve(None);
    let mut sources = Vec::new();
    let mut sinks = Vec::new();
    for (name, server) in [("eu", &eu), ("us", &us)] {
        server.define(&karpenter::pool());
        server.apply(pool("general", name));
        daemon.write(name, server.kubeconfig());
        let cluster = json!({"kubeconfig": name, "context": "admin"});
        sources.push(json!({"name": name, "labels": {"team": name}, "interval": "1s", "kubernetes": cluster}));
        let webhook = json!({"url": format!("http://{address}/{name}"), "secret": {"file": "secret"}});
        sinks.push(json!({"name": name, "match": {"labels": {"team": name}}, "webhook": webhook}));
    }
    let notices = "{groupWait: 100ms, groupInterval: 100ms, sourceGrace: 5s, labels: [team, home]}";
    daemon.write(
        "config.yaml",
        config(&format!("sources: {}\nsinks: {}\nnotices: {notices}", json!(sources), json!(sinks))),
    );
    daemon.write("secret", CANARY).write("p.yaml", always_wedged());
    daemon.start(ARGS);

    for name in ["eu", "us"] {
        let notice = received(&inbox, &format!("/{name}"), 1).remove(0);
        assert_eq!(notice["title"], format!("WEDGED: pool general (karpenter, source {name}; p)"));
        assert_eq!(notice["items"][0]["labels"], json!({"team": name, "home": name}));
        let command = notice["items"][0]["next"][0]["command"].as_str().unwrap();
        let shell = Command::new("sh").args(["-c", command]).env("HOME", daemon.path("")).output();
        Outcome::from(shell.unwrap()).exits(0).prints(&[&format!("home={name}")]);
        assert_eq!(daemon.metric(&format!(r#"unwedge_findings{{policy="p",verdict="wedged",source="{name}"}}"#)), 1);
    }
    daemon.ask(["status"]).exits(1).prints(&["pool general (source eu, ", "pool general (source us, "]);
    for filter in [["--source", "us"], ["--cluster", "us"], ["-l", "team=us"]] {
        let only = daemon.ask(["status", filter[0], filter[1]]);
        assert!(!only.exits(1).prints(&["(source us, ", "Subjects: 1 wedged."]).stdout.contains("(source eu"));
    }
    daemon.ask(["status", "--source", "su"]).complains("there is no source su");

    // The silence is set before its subject exists, and outlasts a restart.
    daemon.ask(["silence", "--source", "ue", "--for", "1h", "--reason", "upgrade"]).complains("did you mean `eu`");
    daemon.ask(["silence", "--source", "eu", "--for", "1h", "--reason", "upgrade"]).prints(&["with source eu"]);
    daemon.end(Signal::TERM);
    daemon.start(ARGS);
    eu.apply(pool("new", "eu"));
    let silence = daemon.reaches("p", "new", "wedged stuck")["silence"]["id"].take();
    us.apply(pool("new", "us"));
    assert_eq!(titles(&inbox, "/us", 2)[1], "WEDGED: pool new (karpenter, source us; p)");
    assert_eq!(titles(&inbox, "/eu", 1).len(), 1);
    assert!(
        daemon.ledger().iter().any(|line| line["event"] == "silenced" && line["on"] == "everything with source eu")
    );
    daemon.ask(["unsilence", silence.as_str().unwrap()]).exits(0);
    assert_eq!(titles(&inbox, "/eu", 2)[1], "WEDGED: pool new (karpenter, source eu; p)");

    eu.kill();
    assert_eq!(titles(&inbox, "/eu", 3)[2], "LOST: source eu");
    eu.start();
    assert_eq!(titles(&inbox, "/eu", 4)[3], "Back: source eu");
    assert_eq!(titles(&inbox, "/us", 2).len(), 2);
}

#[test]
fn a_sink_that_is_added_or_narrowed_is_told_what_holds_for_it_and_a_short_loss_is_told_to_none() {
    let (inbox, mut daemon) = (Inbox::new(receive), Daemon::new());
    let address = inbox.serve(None);
    let configure = |daemon: &Daemon, matches: &[(&str, Value)]| {
        let sinks = matches.iter().map(|(name, matches)| {
            let webhook = json!({"url": format!("http://{address}/{name}"), "secret": {"file": "secret"}});
            json!({"name": name, "match": matches, "webhook": webhook})
        });
        let notices = "{groupWait: 100ms, groupInterval: 100ms, sourceGrace: 1h}";
        daemon.write("config.yaml", config(&format!("sinks: {}\nnotices: {notices}", Value::from_iter(sinks))));
    };
    let of_team = |team: &str| json!({"annotations": {"example.com/team": team}});
    configure(&daemon, &[("all", json!({}))]);
    let owned = pool("general", "a").with(annotated("example.com/team", "video"));
    daemon.write("in/p.json", owned.to_string()).write("secret", CANARY);
    daemon.write("p.yaml", always_wedged());
    daemon.start(&format!("--files in {ARGS}"));
    received(&inbox, "/all", 1);

    std::fs::rename(daemon.path("in"), daemon.path("away")).unwrap();
    daemon.reaches("p", "general", "unknown source-stale");
    std::fs::rename(daemon.path("away"), daemon.path("in")).unwrap();
    daemon.reaches("p", "general", "wedged stuck");
    let but_video = json!({"except": [of_team("video")]});
    configure(&daemon, &[("all", but_video), ("video", of_team("video")), ("audio", of_team("audio"))]);
    assert_eq!(titles(&inbox, "/video", 1), ["WEDGED: pool general (karpenter; p)"]);
    assert_eq!(titles(&inbox, "/all", 2)[1], "No longer sent here: pool general (karpenter; p)");
    assert!(inbox.asked("/audio").is_empty());
    assert_eq!(daemon.reaches("p", "general", "wedged stuck")["sinks"], json!(["video"]));
}

#[test]
fn a_loss_is_told_to_each_sink_that_takes_one_of_the_sources_subjects() {
    let (inbox, mut daemon) = (Inbox::new(receive), Daemon::new());
    let address = inbox.serve(None);
    let sinks = ["karpenter", "cluster-api"].map(|name| {
        let webhook = json!({"url": format!("http://{address}/{name}"), "secret": {"file": "secret"}});
        json!({"name": name, "match": {"providers": [name]}, "webhook": webhook})
    });
    daemon.write("config.yaml", config(&format!("sinks: {}\nnotices: {{sourceGrace: 100ms}}", json!(sinks))));
    daemon.write("in/p.json", karpenter::pool().to_string()).write("secret", CANARY);
    daemon.start("--files in --config config.yaml");
    std::fs::rename(daemon.path("in"), daemon.path("away")).unwrap();
    assert_eq!(titles(&inbox, "/karpenter", 1), ["LOST: source files"]);
    assert!(inbox.asked("/cluster-api").is_empty());
}
