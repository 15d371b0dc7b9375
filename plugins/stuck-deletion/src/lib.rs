//! Finds deletions that do not end, and names what blocks them.

use schemars::JsonSchema;
use serde::Deserialize;
use unwedge_sdk::{About, Duration, Finding, Hold, Kind, Policy, Subject, Time};

unwedge_sdk::export!(StuckDeletion);

const BLOCKERS_NAMED: usize = 10;

/// By kind of blocker, the most telling first.
const ADVICE: [(&str, &str, &str); 5] = [
    (
        "disruption-budget",
        "A disruption budget forbids an eviction",
        "Make room for the pod elsewhere, or loosen that budget.",
    ),
    ("pod", "A pod has not left its Node", "See why it does not stop, or may not be evicted."),
    ("volume", "A volume is still attached", "Look at its VolumeAttachment and its CSI driver."),
    ("hook", "A deletion hook is still set", "Ask the controller that set it."),
    (
        "finalizer",
        "A finalizer is still set",
        "Read its controller's log. Removing it by hand can leave a server running.",
    ),
];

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
        let Some(since) = subject.deletion()?.since else {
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
            return Some(
                Finding::warn("deletion-paused", "Its deletion cannot go on while it is paused.")
                    .since(since)
                    .propose("notify"),
            );
        }
        let mut blockers = Vec::new();
        gather(subject, "", &mut blockers);
        let rank = |kind: &str| ADVICE.iter().position(|it| it.0 == kind).map_or(2 * ADVICE.len() - 3, |at| 2 * at);
        blockers.sort_by_key(|(kind, _)| rank(kind));
        let cause = match blockers.first().map(|(kind, about)| (ADVICE.iter().find(|it| it.0 == kind), about)) {
            Some((Some((_, what, fix)), about)) => format!("{what}: {about}. {fix}"),
            Some((None, about)) => format!("Its controller says: {about}."),
            None => "Nothing says what blocks it: ask its provider.".into(),
        };
        let finding =
            Finding::wedged("stuck-deletion", format!("Its deletion has not ended within {}. {cause}", self.deadline));
        let finding = blockers
            .into_iter()
            .take(BLOCKERS_NAMED)
            .fold(finding, |finding, (kind, about)| finding.evidence(kind, about));
        Some(finding.since(since).cause().propose("notify"))
    }
}

/// The blockers of what it waits for and then its own, since a cluster goes only after its machines.
fn gather(subject: &Subject, place: &str, blockers: &mut Vec<(String, String)>) {
    let below = [Kind::Pool, Kind::Machine, Kind::Node]
        .into_iter()
        .skip_while(|it| *it != subject.kind() && subject.kind() != Kind::Cluster);
    for kind in below.filter(|kind| *kind != subject.kind()) {
        for child in subject.children(kind).iter().filter(|it| it.deletion().is_some()).take(BLOCKERS_NAMED) {
            gather(child, &format!(" (on {} {})", kind.name(), child.name()), blockers);
        }
    }
    let own = subject.deletion().into_iter().flat_map(|deletion| deletion.blockers);
    blockers.extend(own.map(|it| (it.kind, format!("{}{place}", it.about.trim_end_matches('.')))));
}
