//! The page and the demo, in a real Chromium. The steps are in `page/tests`.

use std::process::Command;

use crate::support::command::Outcome;

const STEPS: &str = include_str!("../../../daemon/page/tests/page.test.js");

/// Runs the one test of the page whose title begins so.
fn passes(title: &str) {
    let mut node = Command::new("node");
    node.args(["--test", "--test-reporter=tap", &format!("--test-name-pattern=^{title}"), "tests/page.test.js"]);
    node.current_dir(unwedge_dev::page_tools().unwrap())
        .env("UNWEDGE", env!("CARGO_BIN_EXE_unwedge"))
        .env("UNWEDGE_CACHE_DIR", concat!(env!("CARGO_TARGET_TMPDIR"), "/compiled"));
    let outcome = Outcome::from(node.env_remove("RUST_LOG").output().unwrap());
    let has_passed = |line: &str| line.starts_with("ok ") && line.contains(title) && !line.contains("# SKIP");
    assert!(outcome.exits(0).stdout.lines().any(has_passed), "{}", outcome.stdout);
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn the_demos_incidents_are_found_explained_and_repaired() {
    passes("the demo's incidents");
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn an_approval_never_erases_a_dismissal() {
    passes("an approval never");
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn text_stays_text_and_a_read_only_token_has_no_controls() {
    passes("a finding comes");
}

#[test]
fn every_test_of_the_page_is_run() {
    let count = |text: &str, start: &str| text.lines().filter(|line| line.trim().starts_with(start)).count();
    assert_eq!(count(STEPS, "test("), count(include_str!("page.rs"), "passes("));
}
