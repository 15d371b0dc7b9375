//! Finds provisioning that fails again and again, so that no object ever grows old.

use diagnosis::{Diagnosis, explains, is_routine, is_spare, title};
use schemars::JsonSchema;
use serde::Deserialize;
use unwedge_sdk::{
    About, Attempt, Cause, ChildState, Duration, Fault, Finding, Hold, Kind, Moment, Policy, Subject, Time, Trouble,
};

unwedge_sdk::export!(RetryLoop);

/// Machines that were asked for within this of each other are one attempt.
const TOGETHER: Duration = Duration::minutes(1);

/// What counts as a loop.
#[derive(Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
struct RetryLoop {
    /// This many failed attempts with no success between them are `wedged`.
    #[schemars(range(min = 2, max = 50))]
    attempts: usize,
    /// An attempt that was ended sooner, and had no error, was a change of mind.
    shortest: Duration,
    /// A loop is over once nothing has been tried for this long.
    quiet_after: Duration,
    /// A gap this long between two attempts starts the count again.
    forget_after: Duration,
}

impl Default for RetryLoop {
    fn default() -> Self {
        Self {
            attempts: 3,
            shortest: Duration::minutes(2),
            quiet_after: Duration::hours(1),
            forget_after: Duration::hours(24),
        }
    }
}

impl Policy for RetryLoop {
    const ABOUT: About = About::new("Finds provisioning that fails again and again, so that no object ever grows old")
        .kinds(&[Kind::Cluster, Kind::Pool, Kind::Machine])
        .verbs(&["notify"]);

    fn evaluate(&self, subject: &Subject, now: Time) -> Option<Finding> {
        let attempts = self.counted(subject.attempts());
        let faults = subject.faults();
        let told = faults
            .iter()
            .find(|fault| fault.current && ["duplicate-name", "launches-failing"].contains(&&*fault.class));
        if (attempts.len() < self.attempts && told.is_none()) || subject.holds().iter().any(is_stopped) {
            return None;
        }
        if is_spare(subject) {
            return None;
        }
        let is_trying = subject.shortfall().is_some();
        let counted = attempts.last().filter(|_| attempts.len() >= self.attempts).and_then(|last| {
            let over = last.ended + if is_trying { self.forget_after } else { self.quiet_after };
            (now < over).then(|| looping(&attempts).recheck(over))
        });
        // An old machine that has broken is no new try. And where its attempts were counted, the count decides.
        let is_retrying = || {
            is_trying
                && attempts.is_empty()
                && (!subject.has_child(Kind::Machine, ChildState::Any)
                    || subject.has_child(Kind::Machine, ChildState::Unserved))
        };
        let mut finding = counted.or_else(|| Some(reported(told?, is_retrying())))?;
        // With no error, what the first was waiting for is the best there is.
        let all_faults = attempts.iter().filter_map(|attempt| attempt.fault.as_ref()).chain(&faults);
        if let Some(first) = all_faults.min_by_key(|fault| !is_error(fault)) {
            finding = finding.evidence("first error", &first.message);
        }
        Some(with_cause(finding, subject, &attempts, told).pattern().propose("notify"))
    }
}

fn is_stopped(hold: &Hold) -> bool {
    matches!(hold, Hold::Paused | Hold::Deleting | Hold::ControlPlaneDown)
}

/// A health check that replaces a machine which does not start in time.
struct HealthCheck {
    title: String,
    startup_timeout: String,
}

impl HealthCheck {
    fn of(check: &Subject) -> Option<Self> {
        Some(Self { title: title(check), startup_timeout: check.attribute("startup-timeout")? })
    }
}

/// Leads with why the attempts fail: by the one under way, or else by the first that left an error.
fn with_cause(mut finding: Finding, subject: &Subject, attempts: &[Attempt], told: Option<&Fault>) -> Finding {
    let past = attempts
        .iter()
        .filter_map(|attempt| attempt.fault.clone())
        .find(|fault| fault.is_error() && fault.class != "launches-failing");
    let cause = match subject.walk() {
        Some(cause) if explains(&cause) || past.is_none() => Some(cause),
        _ => past.map(|fault| Cause::own(Trouble::Failing(fault))),
    };
    let check = subject.linked("checked-by").iter().find_map(HealthCheck::of);
    if let Some(HealthCheck { title, startup_timeout }) = &check
        && !attempts.is_empty()
    {
        finding.message =
            format!("{title} replaces machine after machine, since none is healthy within its {startup_timeout}.")
                .into();
    }
    let Some(cause) = cause.filter(|_| told.is_none_or(|fault| fault.class != "duplicate-name")) else {
        return finding;
    };
    let diagnosis = Diagnosis::of(subject, &cause);
    if explains(&cause) {
        finding.message = format!("{} {}", diagnosis.text, finding.message).into();
    } else {
        finding.message = format!("{} {}", finding.message, diagnosis.text).into();
    }
    if let Some(HealthCheck { title, .. }) = check
        && !explains(&cause)
    {
        let first =
            format!("{} If servers only start slowly, raise the startup timeout of {title}.", diagnosis.first_move);
        finding = finding.first_move(first);
    }
    diagnosis.attach(finding, cause)
}

impl RetryLoop {
    fn counted(&self, all: Vec<Attempt>) -> Vec<Attempt> {
        let mut counted: Vec<Attempt> = Vec::new();
        for attempt in all {
            let has_error = attempt.fault.as_ref().is_some_and(is_error);
            if !has_error && attempt.ended - attempt.began < self.shortest {
                continue;
            }
            match counted.last_mut() {
                Some(last)
                    if attempt.began - last.began < TOGETHER
                        && (attempt.began < last.ended || attempt.began == last.began) =>
                {
                    last.ended = last.ended.max(attempt.ended);
                    last.fault =
                        last.fault.take().into_iter().chain(attempt.fault).min_by_key(|fault| !is_error(fault));
                }
                Some(last) if attempt.began - last.ended >= self.forget_after => counted = vec![attempt],
                _ => counted.push(attempt),
            }
        }
        counted
    }
}

fn is_error(fault: &Fault) -> bool {
    !is_routine(fault)
}

fn looping(attempts: &[Attempt]) -> Finding {
    let message = "Attempt after attempt has ended with no ready node, and another of the same spec will too.";
    let finding =
        Finding::wedged("retry-loop", message).since(attempts.first().map(|first| Moment::observed(first.began)));
    finding.evidence("failed attempts", attempts.len().to_string())
}

/// A loop that the provider tells of itself, which one snapshot can show.
fn reported(fault: &Fault, is_trying: bool) -> Finding {
    let finding = match (&*fault.class, is_trying) {
        ("duplicate-name", _) => Finding::wedged(
            "retry-loop",
            "Each retry collides with what an earlier attempt left behind. Correct what made that one fail, and delete the leftover.",
        ),
        (_, true) => Finding::wedged(
            "retry-loop",
            "Its controller reports that its machines keep failing, and it is trying another.",
        ),
        _ => Finding::warn(
            "launches-failing",
            "Its controller reports that its last machines failed. The next will too, unless that is mended.",
        ),
    };
    let finding =
        if fault.class == "duplicate-name" { finding } else { finding.evidence("its controller says", &fault.summary) };
    finding.since(fault.at.map(Moment::reported))
}
