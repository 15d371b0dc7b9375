//! Tells what can never be had from what cannot be had now, and says what would change it.

use schemars::JsonSchema;
use serde::Deserialize;
use unwedge_sdk::{About, Counts, Duration, Fault, Finding, Hold, Kind, Moment, Policy, Subject, Time, Verdict};

unwedge_sdk::export!(Capacity);

/// By class of fault, the most lasting first.
const MEANINGS: [(&str, Verdict, &str); 8] = [
    (
        "not-offered",
        Verdict::Reject,
        "This will never come: it is not offered there. Choose another type, zone or region.",
    ),
    ("invalid", Verdict::Reject, "This will never come: its spec is refused. Correct what the error names."),
    (
        PREREQUISITE,
        Verdict::Warn,
        "No machine can be launched until its prerequisite is ready. Correct what the error names.",
    ),
    ("denied", Verdict::Warn, "No machine can be launched: its credentials are refused, or lack a right."),
    ("quota", Verdict::Warn, "Not now: a quota is used up. Free some of it, or ask the provider to raise it."),
    ("outbid", Verdict::Waiting, "Not now: it is outbid. Raise the bid, or wait for the price to fall."),
    ("sold-out", Verdict::Waiting, "Not now: it is sold out. Allow other types or zones, or wait for stock."),
    ("at-limit", Verdict::Waiting, "Not now: it is at its own limit. Raise that if it should grow."),
];
const PREREQUISITE: &str = "prerequisite-not-ready";

/// How patient to be.
#[derive(Deserialize, JsonSchema)]
#[serde(default)]
struct Capacity {
    /// How long a prerequisite may be unready, as it is after each edit.
    grace: Duration,
}

impl Default for Capacity {
    fn default() -> Self {
        Self { grace: Duration::minutes(5) }
    }
}

impl Policy for Capacity {
    const ABOUT: About = About::new("Tells what can never be had from what cannot be had now")
        .kinds(&[Kind::Cluster, Kind::Pool, Kind::Machine])
        .verbs(&["notify"]);

    fn evaluate(&self, subject: &Subject, now: Time) -> Option<Finding> {
        let (counts, is_short) = (subject.counts(), subject.shortfall().is_some());
        let is_capped =
            matches!(counts, Counts { desired: Some(desired), granted: Some(granted), .. } if granted < desired);
        // A pool that grows on demand shows no shortfall for a machine that it cannot even ask for.
        let wants_more = is_short || is_capped || subject.attribute("autoscaled").is_some();
        if !wants_more || subject.holds().iter().any(|hold| matches!(hold, Hold::Paused | Hold::Deleting)) {
            return None;
        }
        let faults = subject.faults();
        let known = MEANINGS
            .iter()
            .find_map(|meaning| Some((meaning, faults.iter().find(|it| it.current && it.class == meaning.0)?)));
        let finding = match known {
            Some((meaning, fault)) => self.explained(*meaning, fault, is_short, now),
            None if is_capped => capped(subject),
            None => return None,
        };
        Some(if finding.verdict > Verdict::Waiting { finding.propose("notify") } else { finding }.cause())
    }
}

impl Capacity {
    fn explained(
        &self,
        (class, verdict, message): (&'static str, Verdict, &'static str),
        fault: &Fault,
        is_short: bool,
        now: Time,
    ) -> Finding {
        let due = fault.at.map(|at| at + self.grace).filter(|due| class == PREREQUISITE && now < *due);
        let verdict = match due {
            Some(_) => Verdict::Waiting,
            None if class == PREREQUISITE && is_short => Verdict::Wedged,
            None => verdict,
        };
        Finding::new(verdict, class, message)
            .since(fault.at.map(Moment::reported))
            .recheck(due)
            .evidence("error", &fault.message)
    }
}

/// It was granted less than it asks for, and no error says why.
fn capped(pool: &Subject) -> Finding {
    match (pool.bid_price(), pool.market_price()) {
        (Some(bid), Some(market)) if bid <= market => {
            let message = format!(
                "Not now: it is outbid. Raise its bid of {bid} above the market's {market}, or wait for the price to fall."
            );
            Finding::waiting("outbid", message)
        }
        (Some(bid), None) => Finding::waiting(
            "not-granted",
            format!("Not now: it has won less than it asks for. Compare its bid of {bid} with the market's price."),
        ),
        _ => Finding::waiting(
            "not-granted",
            "Not now: the provider grants less than it asks for. Check quota and stock, or choose another type.",
        ),
    }
}
