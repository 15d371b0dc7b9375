//! Tells what can never be had from what cannot be had now, and says what would change it.

use diagnosis::{Diagnosis, is_spare, lapses};
use schemars::JsonSchema;
use serde::Deserialize;
use unwedge_sdk::{
    About, Cause, Counts, Duration, Fault, Finding, Hold, Kind, Moment, Policy, Subject, Time, Trouble, Verdict,
};

unwedge_sdk::export!(Capacity);

/// What a class of fault means for the machines that are asked for.
struct Meaning {
    class: &'static str,
    verdict: Verdict,
    conclusion: &'static str,
    /// The first move where no catalog has a better one.
    first_move: &'static str,
}

/// The most lasting first.
const MEANINGS: [Meaning; 8] = [
    Meaning {
        class: "not-offered",
        verdict: Verdict::Reject,
        conclusion: "This will never come: it is not offered there.",
        first_move: "Choose another type, zone or region.",
    },
    Meaning {
        class: "invalid",
        verdict: Verdict::Reject,
        conclusion: "This will never come: its spec is refused.",
        first_move: "Correct what the error names.",
    },
    Meaning {
        class: PREREQUISITE,
        verdict: Verdict::Warn,
        conclusion: "No machine can be launched until its prerequisite is ready.",
        first_move: "Correct what the error names.",
    },
    Meaning {
        class: "denied",
        verdict: Verdict::Warn,
        conclusion: "No machine can be launched: its credentials are refused, or lack a right.",
        first_move: "Renew the credentials, or grant the right that the error names.",
    },
    Meaning {
        class: "quota",
        verdict: Verdict::Warn,
        conclusion: "Not now: a quota is used up.",
        first_move: "Free some of it, or ask the provider to raise it.",
    },
    Meaning {
        class: "outbid",
        verdict: Verdict::Waiting,
        conclusion: "Not now: it is outbid.",
        first_move: "Raise the bid, or wait for the price to fall.",
    },
    Meaning {
        class: "sold-out",
        verdict: Verdict::Waiting,
        conclusion: "Not now: it is sold out.",
        first_move: "Allow other types or zones, or wait for stock.",
    },
    Meaning {
        class: "at-limit",
        verdict: Verdict::Waiting,
        conclusion: "Not now: it is at its own limit.",
        first_move: "Raise that limit if it should grow.",
    },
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
        let counts = subject.counts();
        let is_short = subject.shortfall().is_some();
        let is_capped =
            matches!(counts, Counts { desired: Some(desired), granted: Some(granted), .. } if granted < desired);
        // A pool that grows on demand shows no shortfall for a machine that it cannot even ask for.
        let wants_more = is_short || is_capped || (subject.attribute("autoscaled").is_some() && !is_spare(subject));
        if !wants_more || subject.holds().iter().any(|hold| matches!(hold, Hold::Paused | Hold::Deleting)) {
            return None;
        }
        let mut faults = subject.faults();
        // With nothing lacking, a warning that is no longer repeated has passed.
        faults.retain(|fault| fault.current && (is_short || is_capped || lapses(fault).is_none_or(|at| now < at)));
        let known = MEANINGS
            .iter()
            .find_map(|meaning| Some((meaning, faults.iter().find(|fault| fault.class == meaning.class)?)));
        let finding = match known {
            Some((meaning, fault)) => self.explained(subject, meaning, fault, is_short, now),
            None if is_capped => capped(subject),
            None => return None,
        };
        Some(if finding.verdict > Verdict::Waiting { finding.propose("notify") } else { finding }.cause())
    }
}

impl Capacity {
    fn explained(&self, subject: &Subject, meaning: &Meaning, fault: &Fault, is_short: bool, now: Time) -> Finding {
        let Meaning { class, verdict, conclusion, first_move } = *meaning;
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
        let is_source = |cause: &Cause| match cause.fault() {
            Some(source) => fault.message.ends_with(&source.message),
            None => matches!(cause.trouble, Trouble::Missing) && class == PREREQUISITE,
        };
        let cause = subject.walk().filter(is_source).unwrap_or_else(|| Cause::own(Trouble::Failing(fault.clone())));
        let diagnosis = Diagnosis::of(subject, &cause);
        let has_own_words = fault.known.is_some() || cause.fault().is_none();
        let message = if !has_own_words {
            format!("{conclusion} {}", diagnosis.text)
        } else if verdict == Verdict::Reject {
            format!("{} This will never come.", diagnosis.text)
        } else if conclusion.starts_with("Not now") {
            format!("{} Not now: machines can come once that changes.", diagnosis.text)
        } else {
            format!("{} No machine can be launched while that lasts.", diagnosis.text)
        };
        let mut finding = Finding::new(verdict, class, message)
            .since(fault.at.map(Moment::reported))
            .evidence("error", &fault.message);
        if !has_own_words {
            finding = finding.first_move(first_move);
        }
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
