//! Reads faults from what controllers write, and tells an error from a word that a step is under way.

use jiff::Timestamp;
use unwedge_model::{Condition, Fault, Kind, Subject};

use crate::catalog::TERMINAL;

const ERROR_WORDS: [&str; 20] = [
    "fail",
    "error",
    "denied",
    "unauthorized",
    "forbidden",
    "invalid",
    "cannot",
    "could not",
    "unable",
    "exceed",
    "exhaust",
    "timed out",
    "does not exist",
    "not found",
    "no available",
    "insufficient",
    "refused",
    "rejected",
    "crashloop",
    "unreachable",
];

/// The stems with which controllers tell of a step that is under way.
const PROGRESS: [&str; 17] = [
    "wait",
    "pending",
    "provisioning",
    "creat",
    "starting",
    "progress",
    "initializ",
    "cloning",
    "powering",
    "reconcil",
    "delet",
    "updating",
    "scaling",
    "booting",
    "bootstrapping",
    "not ready",
    "notready",
];

/// Conditions that are true when something is wrong.
const BAD_WHEN_TRUE: [&str; 5] = ["Failed", "Failure", "Error", "Degraded", "Stalled"];
/// Conditions that tell of an activity, and so of nothing wrong either way.
const ACTIVITIES: [&str; 6] = ["ing", "Paused", "RollingOut", "ScalingUp", "ScalingDown", "UpToDate"];
/// Conditions that only sum up the others.
const SUMMARIES: [&str; 2] = ["Ready", "Available"];

fn has_any(text: &str, words: &[&str]) -> bool {
    let text = text.to_lowercase();
    words.iter().any(|word| text.contains(word))
}

/// A controller's reason and message, of which either may be empty.
pub(crate) fn fault(reason: &str, message: &str, at: Option<Timestamp>) -> Fault {
    let code = (!reason.is_empty()).then(|| reason.into());
    Fault { code, at, ..Fault::new(Fault::OTHER, if message.is_empty() { reason } else { message }) }
}

/// As in `0 of 2 completed`.
fn is_step_counter(text: &str) -> bool {
    let words: Vec<_> = text.split(' ').take(5).collect();
    matches!(words[..], [done, "of", _, "completed"] if done.parse::<u32>().is_ok())
}

/// Whether it only says where to look next, as `VMProvisioned: WaitingForBootstrapData` does.
fn is_only_a_wait(line: &str) -> bool {
    let after_name = line.split_once(':').filter(|(name, _)| !name.contains(' ')).map_or(line, |(_, rest)| rest).trim();
    let is_waiting = after_name.get(..7).is_some_and(|start| start.eq_ignore_ascii_case("waiting"));
    after_name.is_empty() || is_step_counter(after_name) || (is_waiting && !after_name.contains(": "))
}

fn lines(message: &str) -> impl Iterator<Item = &str> {
    message.lines().map(|line| line.trim().trim_start_matches("* ")).filter(|line| !line.is_empty())
}

/// Reads a condition that is false both during normal progress and on an error. Only its words tell the two apart.
pub(crate) fn progress(condition: &Condition) -> Fault {
    let Condition { name, reason, message, since, .. } = condition;
    let informative: Vec<_> = lines(message).filter(|line| !is_only_a_wait(line)).collect();
    let is_wordless = message.is_empty() || is_step_counter(message);
    let text = match (is_wordless, informative.is_empty()) {
        (true, _) if reason.is_empty() => format!("{name} is not true"),
        (true, _) => format!("{name}: {reason}"),
        (false, true) => lines(message).collect::<Vec<_>>().join("; "),
        (false, false) => informative.join("; ").replace(":;", ":"),
    };
    // `InspectionFailed` with "Waiting for a Node" is how every machine starts.
    let is_error = ((is_wordless && condition.status.is_some()) || !informative.is_empty())
        && has_any(&format!("{reason} {}", informative.join(" ")), &ERROR_WORDS);
    Fault {
        class: if condition.is_error.unwrap_or(is_error) { Fault::OTHER } else { Fault::PENDING }.into(),
        ..fault(reason, &text, *since)
    }
}

/// Reads a condition which says that the controller's next step is blocked. That is an error unless all that it names is a wait.
pub(crate) fn blocked(condition: &Condition) -> Fault {
    let why = condition.message.split_once("blocked").unwrap_or_default().1.trim_start_matches(" because");
    let is_a_wait = lines(why.trim_start_matches(':')).all(is_only_a_wait);
    let text = lines(&condition.message).collect::<Vec<_>>().join("; ").replace(":;", ":");
    Fault { class: if is_a_wait { Fault::PENDING } else { Fault::OTHER }.into(), ..fault("", &text, condition.since) }
}

/// What the conditions of an object of any kind say is wrong or unfinished, errors first.
///
/// Nobody knows a new provider's words for an error. So until the object `is_done`, all words count as one unless they
/// tell of progress.
pub(crate) fn in_conditions(conditions: &[Condition], is_done: bool) -> Vec<Fault> {
    let is_named = |condition: &Condition, endings: &[&str]| endings.iter().any(|end| condition.name.ends_with(end));
    let is_open = |condition: &&Condition| {
        if is_named(condition, &BAD_WHEN_TRUE) {
            condition.status == Some(true)
        } else {
            condition.status != Some(true) && !is_named(condition, &ACTIVITIES)
        }
    };
    let open: Vec<_> = conditions.iter().filter(is_open).collect();
    let read = |condition: &Condition| {
        let has_words = lines(&condition.message).any(|line| !is_only_a_wait(line));
        let is_unrecognised = has_words
            && condition.status.is_some()
            && !has_any(&format!("{} {}", condition.reason, condition.message), &PROGRESS);
        let own = progress(condition);
        if condition.status == Some(true) || (is_unrecognised && !is_done && condition.is_error.is_none()) {
            Fault { class: Fault::OTHER.into(), ..own }
        } else {
            own
        }
    };
    let (summaries, details): (Vec<_>, Vec<_>) =
        open.iter().partition(|condition| SUMMARIES.contains(&&*condition.name));
    // A step that only waits for another open step adds nothing.
    let follows = |condition: &Condition| {
        open.iter().any(|other| other.name != condition.name && condition.reason.ends_with(&*other.name))
    };
    let mut faults: Vec<_> =
        details.into_iter().filter(|condition: &&Condition| !follows(condition)).map(read).collect();
    for summary in summaries {
        let own = read(summary);
        let is_repeated =
            |fault: &Fault| own.message.contains(&fault.message) || (fault.is_error() && fault.code == own.code);
        if faults.is_empty() || (own.is_error() && !faults.iter().any(is_repeated)) {
            faults.push(own);
        }
    }
    faults.sort_by_key(|fault| !fault.is_error());
    faults.retain(is_first());
    faults
}

/// What the conditions of a cluster, pool or machine say is wrong with it, where its counts and faults show nothing.
pub(crate) fn fault_in_own_conditions(subject: &Subject) -> Option<Fault> {
    let is_quiet =
        subject.shortfall.is_none() && subject.deletion.is_none() && !subject.faults.iter().any(Fault::is_error);
    if !is_quiet || matches!(subject.kind, Kind::Node | Kind::Prerequisite | Kind::Workload) {
        return None;
    }
    let unmet = || {
        subject
            .conditions
            .iter()
            .filter(|condition| condition.status == Some(false) && condition.is_error != Some(false))
    };
    // A cluster's summary repeats its workers' trouble, of which their pool tells.
    let is_for_workers = unmet().any(|condition| condition.name.starts_with("Worker"));
    let read = |condition: &Condition| {
        let own = progress(condition);
        let is_summary = SUMMARIES.contains(&&*condition.name);
        let cannot_be_routine =
            condition.name == "InfrastructureReady" || (condition.name == "Ready" && subject.kind == Kind::Machine);
        let counts =
            condition.is_error == Some(true) || cannot_be_routine || (is_summary && !is_for_workers && own.is_error());
        counts.then(|| (is_summary, Fault { class: Fault::OTHER.into(), ..own }))
    };
    unmet().filter_map(read).min_by_key(|(is_summary, _)| *is_summary).map(|(_, fault)| fault)
}

/// Keeps the first fault of each class and message.
pub(crate) fn drop_repeats(faults: &mut unwedge_model::ThinVec<Fault>) {
    faults.retain(is_first());
}

fn is_first() -> impl FnMut(&Fault) -> bool {
    let mut seen = std::collections::HashSet::new();
    move |fault| seen.insert((fault.class.clone(), fault.message.clone()))
}

/// The fault for an error that its controller says will not pass by itself.
pub(crate) fn terminal(reason: Option<String>, message: Option<String>) -> Vec<Fault> {
    let own = message.or(reason.clone()).map(|message| fault(&reason.unwrap_or_default(), &message, None));
    own.map(|own| Fault { class: TERMINAL.into(), ..own }).into_iter().collect()
}

/// A pool shows its machines' first errors, and no more however many fail alike.
pub(crate) const FAULTS_KEPT: usize = 10;

#[cfg(test)]
mod tests {
    use super::*;

    fn unmet(name: &str, reason: &str, message: &str) -> Condition {
        Condition {
            name: name.into(),
            status: Some(false),
            reason: reason.into(),
            message: message.into(),
            since: None,
            is_error: None,
        }
    }

    fn read(conditions: &[Condition], is_done: bool) -> Vec<String> {
        in_conditions(conditions, is_done).iter().map(|fault| format!("{} {}", fault.class, fault.message)).collect()
    }

    #[test]
    fn a_step_counter_or_a_wait_is_never_an_error_and_a_counter_is_never_quoted() {
        for (reason, message, wanted) in [
            ("InstanceProvisionFailed", "0 of 2 completed", "other Ready: InstanceProvisionFailed"),
            ("WaitingForBootstrapData", "1 of 2 completed", "pending Ready: WaitingForBootstrapData"),
            ("InspectionFailed", "Waiting for a Node to exist", "pending Waiting for a Node to exist"),
            ("NotReady", "* A: WaitingForB\n* C: unable to clone", "other C: unable to clone"),
            (
                "Blocked",
                "Waiting for checks to pass: cannot reach etcd",
                "other Waiting for checks to pass: cannot reach etcd",
            ),
        ] {
            assert_eq!(read(&[unmet("Ready", reason, message)], false), [wanted]);
        }
    }

    #[test]
    fn the_first_unfinished_step_stands_for_those_that_wait_on_it() {
        let conditions = [
            unmet("Ready", "NotReady", "* VMProvisioned: WaitingForPower\n* NodeProvisioned: WaitingForVMProvisioned"),
            unmet("NodeProvisioned", "WaitingForVMProvisioned", ""),
            unmet("VMProvisioned", "WaitingForPower", ""),
            unmet("Paused", "NotPaused", ""),
        ];
        assert_eq!(read(&conditions, false), ["pending VMProvisioned: WaitingForPower"]);
    }

    #[test]
    fn words_that_nobody_knows_are_an_error_only_until_the_object_is_done() {
        let conditions = [unmet("Racked", "RackFull", "rack 7 has 0 slots")];
        assert_eq!(read(&conditions, false), ["other rack 7 has 0 slots"]);
        assert_eq!(read(&conditions, true), ["pending rack 7 has 0 slots"]);
    }
}
