//! Proposing an action: the mild step once, and then a person. The manifest and the guard decide whether it runs.

use schemars::JsonSchema;
use serde::Deserialize;
use unwedge_sdk::{About, Duration, Finding, Kind, Policy, Subject, Time};

unwedge_sdk::export!(NudgeEmptyPool);

#[derive(Deserialize, JsonSchema)]
struct NudgeEmptyPool {
    /// How long a pool may go without a ready node.
    after: Duration,
}

impl Policy for NudgeEmptyPool {
    // A verb that is not declared here is refused.
    const ABOUT: About =
        About::new("Wakes the controller of an empty pool").kinds(&[Kind::Pool]).verbs(&["notify", "nudge"]);

    fn evaluate(&self, pool: &Subject, now: Time) -> Option<Finding> {
        let since = pool.shortfall().filter(|_| pool.counts().ready == Some(0))?.since?;
        if now < since.at + self.after {
            return Some(
                Finding::waiting("empty", "It has no ready node yet.").since(since).recheck(since.at + self.after),
            );
        }
        let finding = if pool.verbs().contains(&"nudge".into()) && !pool.tried_in_vain("nudge", since.at) {
            Finding::warn("asleep", "Its controller may have missed it. Wake it.").propose("nudge")
        } else {
            Finding::wedged("empty", "It stays empty. Read its controller's log.").propose("notify")
        };
        Some(finding.since(since))
    }
}
