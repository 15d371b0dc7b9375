use std::sync::LazyLock;

use serde_json::json;
use unwedge_dev::{root, test_plugin};

use crate::fixtures::*;
use crate::support::command::Check;

pub static MISBEHAVES: LazyLock<Vec<u8>> = LazyLock::new(|| test_plugin("misbehaves"));

#[test]
fn what_cannot_be_a_policy_is_refused_with_its_fix() {
    // A type section with an empty instance type, and an import of it.
    let name = b"wasi:http/types@0.2.0";
    let head = [7, 3, 1, 0x42, 0, 10, name.len() as u8 + 5, 1, 0, name.len() as u8];
    for (wasm, wanted) in [
        (b"\0asm\x01\0\0\0".to_vec(), ["is a core module", "Fix: build it with `unwedge build`"]),
        (test_plugin("newer-contract"), ["of the plugin contract, and this host has 1.1.0", "Fix: upgrade unwedge"]),
        ([&b"\0asm\x0d\0\x01\0"[..], &head, name, &[5, 0]].concat(), ["imports `wasi:http", "Fix: remove the code"]),
    ] {
        for command in [Check::command(["inspect", "my.wasm"]), Check::of(&empty_pool(90)).policy("my", "my.wasm", "")]
        {
            command.file("my.wasm", &wasm).text().complains("error: my.").complains(wanted[0]).complains(wanted[1]);
        }
    }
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
        check.args(["--policies", root().join(format!("host/loader/assets/{name}.wasm")).to_str().unwrap()])
    });
    let findings = as_files.args(["--no-builtins"]).json().report()["findings"].take();
    assert_eq!(findings, serde_json::from_str::<serde_json::Value>(&built_in).unwrap()["findings"]);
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
