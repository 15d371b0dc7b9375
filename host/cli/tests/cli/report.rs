use serde_json::json;
use unwedge_dev::root;

use crate::fixtures::*;
use crate::own_plugins::MISBEHAVES;
use crate::support::command::{Check, check};

fn incidents() -> Check {
    Check::new().args([root().join("examples/incidents").to_str().unwrap()])
}

#[test]
fn the_incidents_read_worst_first_with_cause_evidence_and_next_step() {
    insta::assert_snapshot!("incidents", incidents().text().exits(1).stdout);
}

#[test]
fn the_json_keeps_its_shape() {
    let objects = [
        rancher(json!({"rootVolumeType": "SATA"})),
        deployment(1, json!({})),
        set("4", 20),
        machine("m", "4", 20),
        secret("provisioning", "4"),
    ];
    insta::assert_snapshot!("json", check(&objects).stdout);
}

#[test]
fn what_is_fine_takes_one_line() {
    let outcome =
        Check::of(&[spot_pool("p", "cs", 1, 1, 9), spot_node("n", "p", 5), object("v1", "Service", "a", "b", 1)])
            .text();
    let lines = Vec::from_iter(
        outcome.exits(0).stdout.lines().filter(|it| !it.starts_with("Time: ") && !it.starts_with("Policies: ")),
    );
    assert_eq!(lines, ["Fine: 1 pool. Read 2 objects; ignored 1 Service."]);
}

#[test]
fn findings_that_say_the_same_are_shown_once() {
    let machines = (0..5).map(|n| machine(&format!("m{n}"), "4", 50));
    let objects: Vec<_> = empty_pool(90).into_iter().chain(machines).chain([deployment(5, json!({}))]).collect();
    let text = Check::of(&objects).builtin("wedge", "").text().stdout;
    assert_eq!(text.matches("WEDGED").count(), 2, "{text}");
    assert!(text.contains("also: cluster cs") && text.contains("also: 5 machines (such as m0, m1, m2)"), "{text}");
}

#[test]
fn a_warning_does_not_hide_an_unknown_from_the_exit_status() {
    check(&[spot_pool("p", "cs", 2, 2, 90), spot_node("n", "p", 80), spot_pool("q", "other", 1, 1, 90)]).exits(3);
}

#[test]
fn colour_is_for_those_who_want_it() {
    let coloured = |check: Check| check.text().stdout.contains('\x1b');
    assert!(!coloured(incidents()));
    assert!(coloured(incidents().env("CLICOLOR_FORCE", "1")));
    assert!(!coloured(incidents().env("CLICOLOR_FORCE", "1").env("NO_COLOR", "1")));
}

#[test]
fn text_from_objects_and_plugins_cannot_drive_the_terminal() {
    let objects =
        [spot_pool("p\x1b[2J\nREJECT forged", "cs", 1, 1, 90), no_nodes(), object("v1", "Po\x07d", "a", "b", 1)];
    let run = || {
        Check::of(&objects).file("bad.wasm", &*MISBEHAVES).policy("bad", "bad.wasm", "how: markup").builtin("wedge", "")
    };
    let (text, json) = (run().args(["-vvv"]).env("CLICOLOR_FORCE", "1").text(), run().json());
    let all = [&*text.stdout, &text.stderr, &json.stdout].concat();
    for active in ["\x1b[2J", "\x1b]", "\x07", "\r", "\u{9b}", "\u{202e}", "\nREJECT"] {
        assert!(!all.contains(active), "{active:?} in {all:?}");
    }
    assert!(all.contains(r"\u{1b}]0;title") && all.contains("logged"), "{all}");
    assert_eq!(json.report()["findings"][1]["evidence"][0]["value"], "\u{9b}2J");
}

#[test]
fn a_name_stays_one_word_in_a_command() {
    let name = "a'; echo $(id) \"b";
    let outcome = check(&[spot_pool(name, "cs", 1, 1, 90), no_nodes()]);
    let command = outcome.finding("wedge", name)["next"][0]["command"].as_str().unwrap().to_owned();
    let script = format!("kubectl() {{ printf '%s\\n' \"$@\"; }}; {command}");
    let words =
        String::from_utf8(std::process::Command::new("sh").args(["-c", &script]).output().unwrap().stdout).unwrap();
    assert_eq!(words, format!("-n\norg\nget\nspotnodepools.ngpc.rxt.io/{name}\n-o\nyaml\n"));
}

#[test]
fn a_closed_pipe_is_no_error() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut check = incidents();
    let output = check.command.stdout(writer).output().unwrap();
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(1), &b""[..]));
}
