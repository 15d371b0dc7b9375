//! Tries what the standard library offers on WASI, and reports what it got.

use std::hash::{BuildHasher, RandomState};
use std::time::{Duration, SystemTime};

use schemars::JsonSchema;
use serde::Deserialize;
use unwedge_sdk::{About, Finding, Policy, Subject, Time};

unwedge_sdk::export!(UsesWasi);

#[derive(Deserialize, JsonSchema)]
struct UsesWasi {
    /// An address on loopback, where the test itself listens.
    connect: Option<String>,
    /// A file that the test has made.
    read: Option<String>,
    #[serde(default)]
    flood: bool,
}

impl Policy for UsesWasi {
    const ABOUT: About = About::new("Uses WASI");

    fn evaluate(&self, _: &Subject, _now: Time) -> Option<Finding> {
        for _ in 0..if self.flood { u64::MAX } else { 1 } {
            println!("printed by the plugin");
        }
        std::thread::sleep(Duration::from_secs(3600));
        let connected = self.connect.as_ref().map(|address| std::net::TcpStream::connect(address).is_ok());
        let clock = SystemTime::UNIX_EPOCH.elapsed().ok()?.as_secs();
        let finding = Finding::ok("tried", format!("{connected:?}"))
            .evidence("clock", clock.to_string())
            .evidence("environment", std::env::vars().count().to_string())
            .evidence("file", self.read.as_ref().is_some_and(|path| std::fs::read(path).is_ok()).to_string())
            .evidence("stdin", std::io::read_to_string(std::io::stdin()).ok()?)
            .evidence("random", RandomState::new().hash_one(0).to_string());
        Some(finding)
    }
}
