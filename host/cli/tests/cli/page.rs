//! The page and the demo, in a real Chromium. The steps are in `page/tests`.

use std::process::Command;

use crate::run::Outcome;

const STEPS: &str = include_str!("../../page/tests/page.test.js");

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

macro_rules! tests {
    ($($name:ident: $title:literal,)*) => {
        $(#[test]
        fn $name() {
            passes($title);
        })*

        #[test]
        fn every_test_of_the_page_is_run() {
            for title in STEPS.lines().filter_map(|line| line.strip_prefix("test(\"")) {
                assert!([$($title),*].iter().any(|start| title.starts_with(start)), "{title}");
            }
        }
    };
}

tests! {
    the_demos_incidents_are_found_explained_and_repaired: "the demo's incidents",
    an_approval_never_erases_a_dismissal: "an approval never",
    text_stays_text_and_a_read_only_token_has_no_controls: "a finding comes",
}
