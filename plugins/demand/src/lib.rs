//! Says why Pods get no Node: from the workload, through the pool and the machine, to the cloud's error.

mod autoscaler;
mod workload;

use schemars::JsonSchema;
use serde::Deserialize;
use unwedge_sdk::{About, Duration, Finding, Kind, Policy, Refusal, Subject, Time};

unwedge_sdk::export!(Demand);

/// How long a Pod may wait for a Node.
#[derive(Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
struct Demand {
    /// After this long, a cause that waiting cannot cure is `wedged`, and any other error is `warn`.
    grace: Duration,
    /// After this long, a wait with no error is `warn`.
    warn_after: Duration,
    /// After this long it is `wedged`, unless the Pod only waits for room, stock or quota.
    wedged_after: Duration,
    /// An autoscaler that has not written its status for this long has stopped.
    silent_after: Duration,
}

impl Default for Demand {
    fn default() -> Self {
        let [grace, warn_after, wedged_after, silent_after] = [5, 15, 45, 5].map(Duration::minutes);
        Self { grace, warn_after, wedged_after, silent_after }
    }
}

impl Policy for Demand {
    const ABOUT: About = About::new("Says why Pods get no Node")
        .kinds(&[Kind::Workload, Kind::Pool, Kind::Prerequisite])
        .verbs(&["notify"]);

    fn validate(&self) -> Result<(), Refusal> {
        if self.warn_after > self.wedged_after {
            let message = format!("warnAfter ({}) is above wedgedAfter ({})", self.warn_after, self.wedged_after);
            return Err(Refusal::new(&["warnAfter"], message, "lower warnAfter or raise wedgedAfter"));
        }
        Ok(())
    }

    fn evaluate(&self, subject: &Subject, now: Time) -> Option<Finding> {
        match subject.kind() {
            Kind::Workload => self.of_workload(subject, now),
            Kind::Pool => self.of_pool(subject, now).or_else(|| self.of_group(subject, now)),
            _ if subject.role()? == "autoscaler" => Some(self.of_autoscaler(subject, now)),
            _ => None,
        }
    }
}
