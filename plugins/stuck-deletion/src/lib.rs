//! Finds deletions that do not end, and names what blocks them.

use diagnosis::Diagnosis;
use schemars::JsonSchema;
use serde::Deserialize;
use unwedge_sdk::{About, Duration, Finding, Hold, Kind, Policy, Subject, Time};

unwedge_sdk::export!(StuckDeletion);

const BLOCKERS_NAMED: usize = 10;
/// A controller that forces a drain still has the server to delete.
const AFTER_FORCING: Duration = Duration::minutes(10);

/// How long a deletion may take.
#[derive(Deserialize, JsonSchema)]
#[serde(default)]
struct StuckDeletion {
    /// A deletion that has taken this long is `wedged`.
    deadline: Duration,
}

impl Default for StuckDeletion {
    fn default() -> Self {
        Self { deadline: Duration::minutes(60) }
    }
}

impl Policy for StuckDeletion {
    const ABOUT: About = About::new("Finds deletions that do not end, and names what blocks them").verbs(&["notify"]);

    fn evaluate(&self, subject: &Subject, now: Time) -> Option<Finding> {
        let deletion = subject.deletion()?;
        // What goes with its owner is a part of that one's deletion, and a finding there leads to it.
        if subject.kind() == Kind::Prerequisite
            && subject.parent().is_some_and(|owner| owner.holds().contains(&Hold::Deleting))
        {
            return None;
        }
        let Some(since) = deletion.since else {
            return Some(Finding::waiting(
                "deleting",
                "It is being deleted, and one snapshot cannot tell for how long.",
            ));
        };
        let due = since.at + self.deadline;
        if now < due {
            let message = format!("It is being deleted, within the {} that are normal.", self.deadline);
            return Some(Finding::waiting("deleting", message).since(since).recheck(due));
        }
        if subject.holds().contains(&Hold::Paused) {
            let finding = Finding::warn("deletion-paused", "Its deletion cannot go on while it is paused.");
            return Some(finding.since(since).propose("notify"));
        }
        let cause = subject.walk();
        let diagnosis = cause.as_ref().map(|cause| Diagnosis::of(subject, cause));
        let why = diagnosis.as_ref().map_or("Nothing in the objects says what blocks it.", |diagnosis| &diagnosis.text);
        // A Node goes with its machine.
        let owner = subject.parent().filter(|parent| parent.kind() == Kind::Machine && parent.deletion().is_some());
        let on_the_way = cause.iter().flat_map(|cause| &cause.path).chain([subject]).chain(&owner);
        let forced = on_the_way.filter(|link| link.deletion().is_some()).filter_map(Subject::expected_by).max();
        let finding = match forced.filter(|at| now < *at + AFTER_FORCING) {
            Some(at) => {
                let message = format!(
                    "It is being deleted, and its controller waits until {at} before it goes on by force. {why}"
                );
                Finding::waiting("deleting", message).recheck(at + AFTER_FORCING)
            }
            None => {
                let message = format!("{why} Its deletion has not ended within {}.", self.deadline);
                let mut finding = Finding::wedged("stuck-deletion", message).cause().propose("notify");
                if let Some(gap) = subject.gap("pods") {
                    finding = finding.evidence("not seen", gap);
                }
                for blocker in deletion.blockers.into_iter().take(BLOCKERS_NAMED) {
                    finding = finding.evidence(blocker.kind, blocker.about);
                }
                finding
            }
        }
        .since(since);
        Some(match diagnosis.zip(cause) {
            Some((diagnosis, cause)) => diagnosis.attach(finding, cause),
            None => finding.first_move("Ask its provider what the deletion waits for."),
        })
    }
}
