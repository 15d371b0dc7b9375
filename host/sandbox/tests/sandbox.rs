//! Real components against every limit, against WASI, and through the cache.
#![cfg(test)]

use std::os::unix::fs::PermissionsExt;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use jiff::Timestamp;
use serde_json::json;
use unwedge_dev::test_plugin;
use unwedge_model::{Finding, Kind, Link, Match, Subject, SubjectGraph, lookup};
use unwedge_sandbox::{Binding, Cache, CacheError, Failure, Instance, Limits, LoadError, Plugin, Sandbox};

static SANDBOX: LazyLock<Sandbox> = LazyLock::new(|| Sandbox::new(None).unwrap());
static MISBEHAVES: LazyLock<Vec<u8>> = LazyLock::new(|| test_plugin("misbehaves"));
static USES_WASI: LazyLock<Plugin> = LazyLock::new(|| SANDBOX.load(&test_plugin("uses-wasi"), SMALL).unwrap());

const FROZEN: &[u8] = include_bytes!("frozen/reads-everything-1.0.0.wasm");
const NOW: Timestamp = Timestamp::constant(1_787_361_600, 0);
const SMALL: Limits =
    Limits { fuel: 50_000_000, timeout: Duration::from_secs(600), memory: 32 << 20, result: 64 << 10, log: 64 << 10 };

fn subject(kind: Kind, name: &str, parent: Option<&str>) -> Subject {
    Subject { id: name.into(), name: name.into(), kind, parent: parent.map(Into::into), ..Subject::default() }
}

fn judge(instance: &mut Instance, name: &str) -> Result<Finding, Failure> {
    let waiting = vec![Link { relation: "waiting".into(), to: "m2".into() }];
    let graph = Arc::new(SubjectGraph::new(vec![
        subject(Kind::Cluster, "c", None),
        Subject { region: Some("east".into()), links: waiting.into(), ..subject(Kind::Pool, "a", Some("c")) },
        Subject { region: Some("west".into()), ..subject(Kind::Pool, "b", Some("c")) },
        subject(Kind::Machine, "m2", Some("a")),
        subject(Kind::Machine, "m1", Some("a")),
    ]));
    instance.evaluate(&graph, graph.find(name).unwrap(), NOW).map(Option::unwrap)
}

fn start(plugin: &Plugin, settings: serde_json::Value) -> Instance {
    plugin.start(Binding::new("test", settings.to_string())).unwrap()
}

#[test]
fn each_misdeed_is_its_own_failure_and_the_next_subject_is_judged() {
    let plugin = SANDBOX.load(&MISBEHAVES, SMALL).unwrap();
    for (how, wanted) in [
        ("loop", "used up its fuel"),
        ("call-host", "used up its fuel"),
        ("hoard", "more memory than its limit"),
        ("recurse", "overflowed its stack"),
        ("fill-stack", "its stack overflows"),
        ("panic", "the plugin's own words"),
        ("flood", "logged more than its limit"),
        ("large-result", "result larger than its limit"),
        ("huge-result", "too much data"),
        ("many-actions", "result larger than its limit"),
        ("bad-time", "a time that no calendar has"),
    ] {
        let mut instance = start(&plugin, json!({"how": how, "only": "a"}));
        let failure = judge(&mut instance, "a").unwrap_err().to_string();
        assert!(failure.contains(wanted), "{how}: {failure}");
        assert_eq!(judge(&mut instance, "b").unwrap().code, "spared", "after {how}");
    }
}

#[test]
fn the_wall_clock_stops_what_fuel_would_allow() {
    let plugin =
        SANDBOX.load(&MISBEHAVES, Limits { fuel: u64::MAX, timeout: Duration::from_secs(1), ..SMALL }).unwrap();
    assert_eq!(judge(&mut start(&plugin, json!({"how": "loop"})), "a"), Err(Failure::Timeout));
}

#[test]
fn handles_cannot_be_hoarded_or_kept() {
    let plugin = SANDBOX.load(&MISBEHAVES, Limits { fuel: u64::MAX, ..SMALL }).unwrap();
    assert_eq!(judge(&mut start(&plugin, json!({"how": "hoard-handles"})), "a"), Err(Failure::Memory));
    let mut keeper = start(&plugin, json!({"how": "keep-handle"}));
    assert_eq!(judge(&mut keeper, "a").unwrap().message, "a");
    assert!(judge(&mut keeper, "a").unwrap_err().to_string().contains("kept from an earlier call"));
}

#[test]
fn limits_hold_while_a_plugin_is_configured() {
    let plugin = SANDBOX.load(&MISBEHAVES, SMALL).unwrap();
    let early = |how| plugin.start(Binding::new("test", json!({"how": how, "early": true}).to_string())).err().unwrap();
    assert!(matches!(early("loop"), LoadError::Failed(Failure::Fuel)));
    assert!(early("call-host").to_string().contains("outside `evaluate`"));
}

#[test]
fn an_instance_stays_warm_and_is_refuelled_until_it_is_told_to_forget() {
    let plugin = SANDBOX.load(&MISBEHAVES, Limits { fuel: 500_000, ..SMALL }).unwrap();
    let mut counter = start(&plugin, json!({"how": "count"}));
    for calls in 0..2000 {
        assert_eq!(judge(&mut counter, "a").unwrap().message, calls.to_string());
    }
    counter.forget();
    assert_eq!(judge(&mut counter, "a").unwrap().message, "0");
}

#[test]
fn a_warm_instance_of_the_rust_sdk_keeps_nothing_from_call_to_call() {
    let wedge = std::fs::read(unwedge_dev::root().join("host/loader/assets/wedge.wasm")).unwrap();
    let mut instance = start(&SANDBOX.load(&wedge, Limits { memory: 1280 << 10, ..SMALL }).unwrap(), json!({}));
    let graph = Arc::new(SubjectGraph::new(vec![subject(Kind::Pool, "a", None)]));
    for call in 0..20_000 {
        assert_eq!(instance.evaluate(&graph, graph.find("a").unwrap(), NOW).err(), None, "call {call}");
    }
}

#[test]
fn links_lead_to_further_handles_and_a_query_stays_within_the_match() {
    // The frozen builds too, so that no change to the host can break a plugin that is out there.
    for wasm in [&test_plugin("reads-everything"), FROZEN, include_bytes!("frozen/reads-everything-1.1.0.wasm")] {
        let plugin = SANDBOX.load(wasm, SMALL).unwrap();
        let east = Match { regions: vec!["east".into()], ..Match::default() };
        let mut instance = plugin.start(Binding { scope: vec![east], ..Binding::new("test", "{}") }).unwrap();
        let finding = judge(&mut instance, "a").unwrap();
        let fact = |name| lookup(&finding.evidence, name).unwrap();
        assert_eq!(
            ["parent", "children", "linked", "query", "region"].map(fact),
            ["c", "m1 m2", "m2", "a", "Some(\"east\")"]
        );
        assert!(fact("siblings").contains("subjects: 2") && fact("regions").contains("west"));
        let actions: Vec<_> = finding.actions.iter().map(|action| (&*action.verb, action.target.as_deref())).collect();
        assert_eq!(actions, [("notify", None), ("suggest", None), ("nudge", Some("c"))]);
        assert_eq!((finding.since.unwrap().at, finding.recheck), (NOW, Some(NOW)));
    }
}

#[test]
fn a_query_has_the_subjects_of_a_package_with_no_grant_only_for_that_package() {
    let pool =
        |name, package: Option<&str>| Subject { added_by: package.map(Into::into), ..subject(Kind::Pool, name, None) };
    let pools = vec![pool("a", None), pool("b", Some("racks")), pool("c", Some("shelves"))];
    let graph = Arc::new(SubjectGraph::new(pools));
    let plugin = SANDBOX.load(FROZEN, SMALL).unwrap();
    for (policy, judged, found) in [("ours", "a", "a"), ("racks", "a", "a b"), ("ours", "c", "a c")] {
        let mut instance = plugin.start(Binding::new(policy, "{}")).unwrap();
        let finding = instance.evaluate(&graph, graph.find(judged).unwrap(), NOW).unwrap().unwrap();
        assert_eq!(lookup(&finding.evidence, "query"), Some(found), "{policy} on {judged}");
    }
}

#[test]
fn wasi_is_empty_and_the_same_in_every_instance() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let run = || judge(&mut start(&USES_WASI, json!({"read": file.path()})), "a").unwrap();
    let finding = run();
    let facts = ["clock", "environment", "file", "stdin"].map(|name| lookup(&finding.evidence, name).unwrap());
    assert_eq!(facts, ["1787361600", "0", "false", ""]);
    assert_eq!(finding, run());
}

#[test]
fn wasi_reaches_no_socket_and_its_output_counts_as_log() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let failure = judge(&mut start(&USES_WASI, json!({"connect": listener.local_addr().unwrap()})), "a").unwrap_err();
    assert!(failure.to_string().contains("a policy gets no network"), "{failure}");
    assert!(listener.accept().is_err());
    assert_eq!(judge(&mut start(&USES_WASI, json!({"flood": true})), "a"), Err(Failure::LogVolume));
}

#[test]
fn what_is_no_policy_is_refused_for_its_own_reason() {
    let load = |wasm: &[u8]| SANDBOX.load(wasm, SMALL).err().unwrap();
    let empty_component = b"\0asm\x0d\0\x01\0";
    // A type section with an empty instance type, and an import of it.
    let name = b"wasi:http/types@0.2.0";
    let importer =
        [empty_component, &[7, 3, 1, 0x42, 0, 10, name.len() as u8 + 5, 1, 0, name.len() as u8][..], name, &[5, 0]];
    assert!(matches!(load(b"\0asm\x01\0\0\0"), LoadError::CoreModule));
    assert!(matches!(load(b"<html>"), LoadError::Invalid(_)));
    assert!(matches!(load(&FROZEN[..FROZEN.len() / 2]), LoadError::Invalid(_)));
    assert!(matches!(load(empty_component), LoadError::Mismatch(_)));
    assert!(matches!(load(&importer.concat()), LoadError::Import(name) if name == "wasi:http/types@0.2.0"));
}

#[test]
fn the_cache_is_reused_and_an_entry_that_is_damaged_or_open_to_others_is_not() {
    use std::os::unix::fs::MetadataExt;
    let folder = tempfile::tempdir().unwrap();
    let sandbox = Sandbox::new(Some(Cache::open(folder.path()).unwrap())).unwrap();
    let load = || {
        assert_eq!(judge(&mut start(&sandbox.load(FROZEN, SMALL).unwrap(), json!({})), "a").unwrap().message, "read a");
        let entry = folder.path().read_dir().unwrap().next().unwrap().unwrap();
        (entry.path(), entry.metadata().unwrap().ino())
    };
    let (path, first) = load();
    assert_eq!(load().1, first, "a whole entry is not written again");

    let mut damaged = std::fs::read(&path).unwrap();
    damaged[5000] ^= 1;
    std::fs::write(&path, damaged).unwrap();
    let second = load().1;
    assert_ne!(second, first);

    std::fs::set_permissions(&path, PermissionsExt::from_mode(0o666)).unwrap();
    assert_ne!(load().1, second);
    for mode in [0o770, 0o1777] {
        std::fs::set_permissions(folder.path(), PermissionsExt::from_mode(mode)).unwrap();
        assert!(matches!(Cache::open(folder.path()), Err(CacheError::Shared(_))));
    }
}
