//! History: the host remembers the pools that were deleted before they had a node, although each had a new name.

use schemars::JsonSchema;
use serde::Deserialize;
use unwedge_sdk::{About, Basis, Finding, Kind, Moment, Policy, Subject, Time};

unwedge_sdk::export!(RecreatedInVain);

#[derive(Deserialize, JsonSchema)]
struct RecreatedInVain {
    /// How many failed predecessors are too many.
    #[schemars(range(min = 1))]
    attempts: usize,
}

impl Policy for RecreatedInVain {
    const ABOUT: About = About::new("Tells people to stop recreating a pool").kinds(&[Kind::Pool]).verbs(&["notify"]);

    fn evaluate(&self, pool: &Subject, _now: Time) -> Option<Finding> {
        // A snapshot has no attempts, and the first ready node clears them.
        let attempts = pool.attempts();
        let first = attempts.first().filter(|_| attempts.len() >= self.attempts)?;
        let message = format!("{} pools before it never got a node. Keep this one as evidence.", attempts.len());
        let since = Moment { at: first.began, basis: Basis::Observed };
        Some(Finding::wedged("recreated", message).since(since).propose("notify"))
    }
}
