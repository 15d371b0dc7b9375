use std::sync::LazyLock;

use serde_json::json;
use unwedge_dev::{Target, build, root, test_plugin};

use crate::fixtures::*;
use crate::run::Check;

pub static MISBEHAVES: LazyLock<Vec<u8>> = LazyLock::new(|| test_plugin("misbehaves"));

#[test]
fn the_example_plugin_runs_under_its_manifest_or_alone() {
    let wasm = build("bid-margin", Target::Wasi).unwrap();
    let manifest = std::fs::read(root().join("examples/plugins/bid-margin/policy.yaml")).unwrap();
    let class = object("ngpc.rxt.io/v1", "ServerClass", "", "big", 9)
        .with(json!({"status": {"spotPricing": {"marketPricePerHour": "0.07"}}}));
    let run = |path| {
        Check::of(&[empty_pool(90), vec![class.clone()]].concat())
            .file("target/wasm32-wasip2/release/bid_margin.wasm", &wasm)
            .file("examples/plugins/bid-margin/policy.yaml", &manifest)
            .args(["--policies", path])
            .json()
    };
    let bound = run("examples");
    bound.exits(0).says("bid-margin", "p", "warn thin-margin", &["50%"]).says("wedge", "p", "none none", &[]);
    assert_eq!(bound.proposals("bid-margin", "p"), ["suggest spec.bidPrice 0.105"]);
    run("target/wasm32-wasip2/release/bid_margin.wasm").says("bid-margin", "p", "ok safe", &[]);
}

#[test]
fn a_built_in_component_and_its_manifests_gain_nothing_by_being_built_in() {
    let objects = [empty_pool(90), vec![rancher(json!({"rootVolumeType": "SATA"})), deployment(1, json!({}))]].concat();
    let built_in = Check::of(&objects).json().stdout;
    assert_eq!(
        Check::of(&objects).args(["--policies", root().join("policies").to_str().unwrap()]).json().stdout,
        built_in
    );
    let as_files = ["wedge", "disk-type", "stale-secret"].iter().fold(Check::of(&objects), |check, name| {
        check.args(["--policies", root().join(format!("host/embed/assets/{name}.wasm")).to_str().unwrap()])
    });
    assert_eq!(as_files.json().stdout, built_in);
}

#[test]
fn a_plugin_that_misbehaves_is_an_error_for_its_policy_alone() {
    let misdeeds = [
        ("loop", "fuel-limit"),
        ("hoard", "memory-limit"),
        ("recurse", "stack-limit"),
        ("panic", "trap"),
        ("flood", "log-limit"),
        ("large-result", "result-limit"),
        ("huge-result", "trap"),
    ];
    let check =
        Check::of(&empty_pool(90)).file("bad.wasm", &*MISBEHAVES).builtin("wedge", "").config("limits: {timeout: 10m}");
    let outcome =
        misdeeds.iter().fold(check, |check, (how, _)| check.policy(how, "bad.wasm", &format!("how: {how}"))).json();
    for (how, code) in misdeeds {
        outcome.says(how, "p", &format!("error {code}"), &[]);
    }
    outcome.exits(2).says("wedge", "p", "wedged not-registered", &[]).says(
        "panic",
        "p",
        "error trap",
        &["the plugin's own words"],
    );
    assert_eq!(outcome.stderr, "");
}

#[test]
fn a_cache_that_others_can_write_is_refused_and_left_empty() {
    let shared = tempfile::tempdir().unwrap();
    std::fs::set_permissions(&shared, std::os::unix::fs::PermissionsExt::from_mode(0o777)).unwrap();
    let outcome = Check::of(&empty_pool(90))
        .builtin("wedge", "")
        .env("UNWEDGE_CACHE_DIR", shared.path().to_str().unwrap())
        .text();
    assert!(outcome.exits(1).stderr.contains("other users can write"), "{}", outcome.stderr);
    assert_eq!(shared.path().read_dir().unwrap().count(), 0);
}
