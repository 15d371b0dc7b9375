//! What to try on a wedged subject. A warning has already told a person, and nothing is tried twice.

use unwedge_sdk::{Counts, Finding, Hold, Kind, Subject, Time};

/// Faults that are a matter of bid, quota, stock or its own limit.
pub const NOT_NOW: [&str; 4] = ["quota", "outbid", "sold-out", "at-limit"];

pub fn propose(mut finding: Finding, subject: &Subject, kind: Kind, counts: Counts, since: Time) -> Finding {
    let (verb, doing) = match kind {
        _ if counts.ready != Some(0) || subject.holds().contains(&Hold::PoolPaused) => return finding,
        Kind::Pool if counts.granted > Some(0) => ("recycle", "Scaling it to zero and back"),
        Kind::Machine if is_an_outlier(subject, counts) && !is_futile(subject) && !is_anothers(subject) => {
            ("replace", "Replacing its predecessor")
        }
        _ => return finding,
    };
    if !subject.verbs().iter().any(|known| known == verb) {
        return finding;
    }
    // A remedy restarts the clock, so the trouble is as old as the first attempt.
    if subject.tried_in_vain(verb, subject.attempts().first().map_or(since, |first| first.began.min(since))) {
        finding.message.to_mut().extend([" ", doing, " did not help, so it is left to a person."]);
        return finding;
    }
    finding.propose(verb)
}

/// A machine that never worked although its like do. One that is not even launched waits on something that they share.
pub fn is_an_outlier(machine: &Subject, counts: Counts) -> bool {
    let is_given_up = || machine.faults().iter().any(|fault| fault.current && fault.class == "terminal");
    let Some(pool) = machine.parent().filter(|_| !machine.has_served()) else { return false };
    let revision = machine.attribute("revision");
    let has_joined = |sibling: &Subject| sibling.counts().ready == Some(1) && sibling.attribute("revision") == revision;
    let others_have_joined = || match pool.attribute("revision-has-joined") {
        Some(has_joined) => has_joined == "true",
        // Without the adapter's word, each machine of a pool would walk it all.
        None => pool.children(Kind::Machine).iter().any(has_joined),
    };
    (counts.launched == Some(1) || is_given_up()) && pool.attribute("revision") == revision && others_have_joined()
}

/// A successor would be refused as it was, or others have already failed since the last one joined.
fn is_futile(machine: &Subject) -> bool {
    let is_refusal = |class: &str| NOT_NOW.contains(&class) || ["not-offered", "invalid", "denied"].contains(&class);
    machine.faults().iter().any(|fault| fault.current && is_refusal(&fault.class))
        || machine.parent().is_some_and(|pool| pool.attempts().len() > 1 || lacks_token(&pool))
}

fn lacks_token(pool: &Subject) -> bool {
    let is_gone = |prerequisite: &Subject| {
        prerequisite.role().as_deref() == Some("bootstrap-token") && prerequisite.exists() == Some(false)
    };
    pool.children(Kind::Prerequisite).iter().any(is_gone)
}

/// A control plane replaces its own machines, and so does a health check, unless it has decided not to.
fn is_anothers(machine: &Subject) -> bool {
    machine.attribute("control-plane").is_some() || machine.holds().contains(&Hold::HealthCheck)
}
