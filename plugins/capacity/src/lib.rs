//! Tells what can never be had from what cannot be had now, and says what would change it.

use diagnosis::{Diagnosis, lapses};
use schemars::JsonSchema;
use serde::Deserialize;
use unwedge_sdk::{
    About, Cause, Counts, Duration, Fault, Finding, Hold, Kind, Moment, Policy, Subject, Time, Trouble, Verdict,
};

unwedge_sdk::export!(Capacity);

/// A class of fault, its verdict, what it means, and the first move where no catalog has a better one.
type Meaning = (&'static str, Verdict, &'static str, &'static str);

/// The most lasting first.
const MEANINGS: [Meaning; 8] = [
    (
        "not-offered",
        Verdict::Reject,
        "This will never come: it is not offered there.",
        "Choose another type, zone or region.",
    ),
    ("invalid", Verdict::Reject, "This will never come: its spec is refused.", "Correct what the error names."),
    (
        PREREQUISITE,
        Verdict::Warn,
        "No machine can be launched until its prerequisite is ready.",
        "Correct what the error names.",
    ),
    (
        "denied",
        Verdict::Warn,
        "No machine can be launched: its credentials are refused, or lack a right.",
        "Renew the credentials, or grant the right that the error names.",
    ),
    ("quota", Verdict::Warn, "Not now: a quota is used up.", "Free some of it, or ask the provider to raise it."),
    ("outbid", Verdict::Waiting, "Not now: it is outbid.", "Raise the bid, or wait for the price to fall."),
    ("sold-out", Verdict::Waiting, "Not now: it is sold out.", "Allow other types or zones, or wait for stock."),
    ("at-limit", Verdict::Waiting, "Not now: it is at its own limit.", "Raise that limit if it should grow."),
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
        let mut faults = subject.faults();
        // With nothing lacking, a warning that is no longer repeated has passed.
        faults.retain(|it| it.current && (is_short || is_capped || lapses(it).is_none_or(|at| now < at)));
        let known =
            MEANINGS.iter().find_map(|meaning| Some((meaning, faults.iter().find(|it| it.class == meaning.0)?)));
        let finding = match known {
            Some((meaning, fault)) => self.explained(subject, *meaning, fault, is_short, now),
            None if is_capped => capped(subject),
            None => return None,
        };
        Some(if finding.verdict > Verdict::Waiting { finding.propose("notify") } else { finding }.cause())
    }
}

impl Capacity {
    fn explained(&self, subject: &Subject, meaning: Meaning, fault: &Fault, is_short: bool, now: Time) -> Finding {
        let (class, verdict, conclusion, first_move) = meaning;
        let may_pass = fault.known.as_ref().is_some_and(|known| known.transient);
        let due = fault.at.map(|at| at + self.grace).filter(|due| class == PREREQUISITE && now < *due);
        let (verdict, conclusion) = match verdict {
            _ if due.is_some() => (Verdict::Waiting, conclusion),
            _ if class == PREREQUISITE && is_short && !may_pass => (Verdict::Wedged, conclusion),
            Verdict::Reject if may_pass => (Verdict::Warn, "No machine can be launched while that lasts."),
            // Karpenter says this both of a passing shortage and of requirements that no type can meet.
            _ if fault.code.as_deref() == Some("NoCompatibleInstanceTypes") => {
                (Verdict::Warn, "No machine can be launched while that lasts.")
            }
            _ => (verdict, conclusion),
        };
        // The subject has a copy of the fault. The walk finds whose it is.
        let is_source = |it: &Cause| match it.fault() {
            Some(source) => fault.message.ends_with(&source.message),
            None => matches!(it.trouble, Trouble::Missing) && class == PREREQUISITE,
        };
        let cause = subject.walk().filter(is_source).unwrap_or_else(|| Cause::own(Trouble::Failing(fault.clone())));
        let diagnosis = Diagnosis::of(subject, &cause);
        let has_own_words = fault.known.is_some() || cause.fault().is_none();
        let message = match has_own_words {
            true if verdict == Verdict::Reject => format!("{} This will never come.", diagnosis.text),
            true if conclusion.starts_with("Not now") => {
                format!("{} Not now: machines can come once that changes.", diagnosis.text)
            }
            true => format!("{} No machine can be launched while that lasts.", diagnosis.text),
            false => format!("{conclusion} {}", diagnosis.text),
        };
        let mut finding = Finding::new(verdict, class, message)
            .since(fault.at.map(Moment::reported))
            .evidence("error", &fault.message);
        finding.first_move = (!has_own_words).then(|| first_move.into());
        diagnosis.attach(finding.recheck(due.or(lapses(fault).filter(|_| !is_short))), cause)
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
