//! Plans, from their proposal to their end.

pub mod cluster;
mod controls;
mod crashes;
pub mod notices;
mod on_a_cluster;
pub mod proxy;
mod replayed;

use serde_json::Value;

use crate::fixtures::manifest;
use crate::support::daemon::{Daemon, until};

/// A manifest named `p`.
pub fn granted(plugin: &str, settings: &str, mode: &str, allow: &str) -> String {
    format!("{}  mode: {mode}\n  allow: [{allow}]\n", manifest("p", plugin, settings))
}

pub fn reasons(plan: &Value) -> Vec<&str> {
    plan["refusals"].as_array().into_iter().flatten().map(|refusal| refusal["reason"].as_str().unwrap()).collect()
}

impl Daemon {
    /// Waits for a plan of a verb that is in a state or, if that names refusals, has exactly those.
    #[track_caller]
    pub fn plan(&self, verb: &str, state: &str) -> Value {
        let fits = |plan: &&Value| plan["verb"] == verb && (plan["state"] == state || reasons(plan).join(" ") == state);
        let find = |page: &Value| page["plans"].as_array().unwrap().iter().find(fits).cloned();
        find(&self.expect("/v1/actions", |page| find(page).is_some())).unwrap()
    }

    pub fn ledger(&self) -> Vec<Value> {
        self.ask(["ledger"]).exits(0).stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// Waits for the host's own notice, which its log has even with no sink.
    #[track_caller]
    pub fn tells_a_person(&self, words: &str) -> String {
        until(words, || {
            let log = self.read("log");
            let line = log.lines().find(|line| line.contains("needs a person") && line.contains(words));
            line.map(Into::into).ok_or_else(|| self.get("/v1/actions").1)
        })
    }
}
