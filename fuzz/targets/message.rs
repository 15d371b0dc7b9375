//! Any text as a controller's error that quotes a password, and as a time.
#![no_main]

use serde_json::json;
use unwedge_input::{InputText, parse_time};
use unwedge_providers::{Options, Snapshot};

const PASSWORD: &str = "canary-5d1e77b0";

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Some(time) = parse_time(text) {
        assert_eq!(parse_time(&time.to_string()), Some(time));
    }
    let failing = json!({"type": "Provisioned", "status": "False", "message": format!("{text} {PASSWORD} {text}")});
    let cluster = json!({"apiVersion": "management.cattle.io/v3", "kind": "Cluster", "metadata": {"name": "c"},
        "spec": {"genericEngineConfig": {"password": PASSWORD}}, "status": {"conditions": [failing]}});
    let mut snapshot = Snapshot::new(Options::default(), Vec::new());
    snapshot.add(&InputText::new("in", cluster.to_string()));
    assert!(!format!("{:?}", snapshot.finish()).contains(PASSWORD));
});
