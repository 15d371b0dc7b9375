//! Finds provisioning that fails again and again, so that no object ever grows old.

use schemars::JsonSchema;
use serde::Deserialize;
use unwedge_sdk::{About, Attempt, Duration, Fault, Finding, Hold, Kind, Moment, Policy, Subject, Time};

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
        let [shortest, quiet_after, forget_after] = [2, 60, 24 * 60].map(Duration::minutes);
        Self { attempts: 3, shortest, quiet_after, forget_after }
    }
}

impl Policy for RetryLoop {
    const ABOUT: About = About::new("Finds provisioning that fails again and again, so that no object ever grows old")
        .kinds(&[Kind::Cluster, Kind::Pool, Kind::Machine])
        .verbs(&["notify"]);

    fn evaluate(&self, subject: &Subject, now: Time) -> Option<Finding> {
        let (attempts, faults) = (self.counted(subject.attempts()), subject.faults());
        let told = faults.iter().find(|it| it.current && ["duplicate-name", "launches-failing"].contains(&&*it.class));
        if (attempts.len() < self.attempts && told.is_none()) || subject.holds().iter().any(|it| *it != Hold::Rollout) {
            return None;
        }
        let is_trying = subject.shortfall().is_some();
        let counted = attempts.last().filter(|_| attempts.len() >= self.attempts).and_then(|last| {
            let over = last.ended + if is_trying { self.forget_after } else { self.quiet_after };
            (now < over).then(|| looping(&attempts).recheck(over))
        });
        // An old machine that has broken is no new try. And where its attempts were counted, the count decides.
        let is_retrying = || {
            let machines = subject.children(Kind::Machine);
            is_trying && attempts.is_empty() && (machines.is_empty() || machines.iter().any(|it| !it.has_served()))
        };
        let finding = counted.or_else(|| Some(reported(told?, is_retrying())))?;
        // With no error, what the first was waiting for is the best there is.
        let first = attempts.iter().filter_map(|it| it.fault.as_ref()).chain(&faults).min_by_key(|it| !is_error(it));
        Some(
            first
                .into_iter()
                .fold(finding, |finding, it| finding.evidence("first error", &it.message))
                .pattern()
                .propose("notify"),
        )
    }
}

impl RetryLoop {
    fn counted(&self, all: Vec<Attempt>) -> Vec<Attempt> {
        let mut counted: Vec<Attempt> = Vec::new();
        for attempt in
            all.into_iter().filter(|it| it.fault.as_ref().is_some_and(is_error) || it.ended - it.began >= self.shortest)
        {
            match counted.last_mut() {
                Some(last)
                    if attempt.began - last.began < TOGETHER
                        && (attempt.began < last.ended || attempt.began == last.began) =>
                {
                    last.ended = last.ended.max(attempt.ended);
                    last.fault = last.fault.take().into_iter().chain(attempt.fault).min_by_key(|it| !is_error(it));
                }
                Some(last) if attempt.began - last.ended >= self.forget_after => counted = vec![attempt],
                _ => counted.push(attempt),
            }
        }
        counted
    }
}

fn is_error(fault: &Fault) -> bool {
    fault.class != "pending"
}

fn looping(attempts: &[Attempt]) -> Finding {
    let cause = if attempts.iter().any(|it| it.fault.as_ref().is_some_and(is_error)) {
        "Start from the first error"
    } else {
        "None left an error: read the boot log of the next machine before it is deleted"
    };
    let message =
        format!("Attempt after attempt has ended with no ready node, and another of the same spec will too. {cause}.");
    let finding = Finding::wedged("retry-loop", message).since(attempts.first().map(|it| Moment::observed(it.began)));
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
    finding.since(fault.at.map(Moment::reported))
}
