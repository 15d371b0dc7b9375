//! The page and the demo, in a real Chromium. The steps are in `page/tests`.

use std::fs;
use std::process::Command;

use crate::support::command::Outcome;

const STEPS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../daemon/page/tests");

/// Runs the one test of a file whose title begins so.
fn passes(file: &str, title: &str) {
    let mut node = Command::new("node");
    node.args(["--test", "--test-reporter=tap", &format!("--test-name-pattern=^{title}")]);
    node.arg(format!("tests/{file}.test.js"));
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
    passes("demo", "the demo's incidents");
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn an_approval_never_erases_a_dismissal() {
    passes("plans", "an approval never");
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn text_stays_text_and_a_read_only_token_has_no_controls() {
    passes("access", "a finding comes");
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn a_bad_token_is_refused_and_a_named_one_signs() {
    passes("access", "a link's bad token");
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn a_dialog_says_whether_its_change_may_have_been_made() {
    passes("access", "a dialog says");
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn what_is_out_of_date_never_looks_current() {
    passes("freshness", "what is out of date");
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn one_silence_covers_one_source_of_the_fleet() {
    passes("fleet", "the fleet is shown");
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn the_region_that_delivers_looks_best() {
    passes("fleet", "the region that delivers");
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn a_search_finds_any_subject_and_every_filter_is_shown() {
    passes("findings", "a search finds");
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn a_redraw_and_back_keep_the_readers_place() {
    passes("findings", "a redraw keeps");
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn the_cause_and_its_command_come_first() {
    passes("subject", "a subject's cause");
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn a_broken_policy_says_whether_an_earlier_version_runs() {
    passes("policies", "a broken policy");
}

#[test]
fn every_test_of_the_page_is_run() {
    let count = |text: &str, start: &str| text.lines().filter(|line| line.trim().starts_with(start)).count();
    let files = fs::read_dir(STEPS).unwrap().map(|entry| fs::read_to_string(entry.unwrap().path()).unwrap());
    let written: usize = files.map(|text| count(&text, "test(")).sum();
    assert_eq!(written, count(include_str!("page.rs"), "passes("));
}
