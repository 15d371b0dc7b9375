//! The page and the demo, in a real Chromium. The steps are in `page/tests`.

use std::process::Command;

use crate::run::Outcome;

#[test]
fn the_page_works_in_chromium() {
    let mut node = Command::new("node");
    node.args(["--test", "--test-reporter=tap", "tests/page.test.js"]).current_dir(unwedge_dev::page_tools().unwrap());
    node.env("UNWEDGE", env!("CARGO_BIN_EXE_unwedge"))
        .env("UNWEDGE_CACHE_DIR", concat!(env!("CARGO_TARGET_TMPDIR"), "/compiled"));
    Outcome::from(node.env_remove("RUST_LOG").output().unwrap()).exits(0).prints(&["# pass 2"]);
}
