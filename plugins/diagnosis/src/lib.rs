//! Words the cause that a walk has found. The built-in policies share it, so that one cause reads the same in each.

mod outside;

pub use outside::outside;
use unwedge_sdk::{Blocker, Cause, Duration, Fault, Finding, Kind, Subject, Time, Trouble};

/// Controllers repeat a warning every few minutes while it holds.
const EVENTS_HOLD: Duration = Duration::minutes(10);
const LONGEST_NOTE: usize = 90;

/// The words for one kind of blocker.
struct BlockerWords {
    kind: &'static str,
    meaning: &'static str,
    first_move: &'static str,
}

const BLOCKERS: [BlockerWords; 4] = [
    BlockerWords {
        kind: "disruption-budget",
        meaning: "A disruption budget forbids an eviction",
        first_move: "Make room for the pod elsewhere, or loosen that budget.",
    },
    BlockerWords {
        kind: "pod",
        meaning: "A pod has not left its Node",
        first_move: "See why the pods that are left do not stop, or may not be evicted.",
    },
    BlockerWords {
        kind: "volume",
        meaning: "A volume is still attached",
        first_move: "Look at its VolumeAttachment and the log of its CSI driver.",
    },
    BlockerWords {
        kind: "hook",
        meaning: "A deletion hook is still set",
        first_move: "Read the log of the controller or the extension that owns that hook.",
    },
];

/// A cause in words.
pub struct Diagnosis {
    /// One or two sentences.
    pub text: String,
    /// What to do first.
    pub first_move: String,
    key: String,
    note: String,
}

/// A subject as `kubectl` would call it, where it has an object of its own.
pub fn title(subject: &Subject) -> String {
    let kind = subject.object_kind().unwrap_or_else(|| {
        let (first, rest) = subject.kind().name().split_at(1);
        first.to_uppercase() + rest
    });
    if (matches!(&*kind, "Pod" | "PodDisruptionBudget") || subject.kind() == Kind::Workload)
        && let Some(namespace) = subject.namespace()
    {
        return format!("{kind} {namespace}/{}", subject.name());
    }
    format!("{kind} {}", subject.name())
}

/// When a transient error that only an Event tells of counts as over, unless it is given again.
pub fn lapses(fault: &Fault) -> Option<Time> {
    fault.repeated.filter(|_| !fault.is_certain()).map(|at| at + EVENTS_HOLD)
}

/// Whether every machine reports this for a moment as it starts.
pub fn is_routine(fault: &Fault) -> bool {
    !fault.is_error() || (fault.class == "node-not-ready" && !fault.is_certain())
}

/// Whether it is an autoscaler's group that lacks nothing and that no Pod waits for. If it has failed to grow, another
/// group has taken the Pods.
pub fn is_spare(pool: &Subject) -> bool {
    pool.attribute("pods-listed").is_some() && pool.shortfall().is_none() && pool.children(Kind::Workload).is_empty()
}

/// Whether it says why, and not only where things have stopped.
pub fn explains(cause: &Cause) -> bool {
    !matches!(&cause.trouble, Trouble::Pending(fault) if fault.as_ref().is_none_or(|fault| fault.known.is_none()))
}

fn sentence(text: &str) -> String {
    format!("{}.", text.trim_end_matches(['.', ' ']))
}

fn clip(text: &str) -> String {
    match text.char_indices().rev().nth(LONGEST_NOTE) {
        Some((at, _)) => format!("…{}", text[at..].split_once(' ').map_or(&text[at..], |(_, rest)| rest)),
        None => text.into(),
    }
}

/// The text without what differs from one machine to the next: names, ids and numbers.
fn gist(text: &str, name: &str) -> String {
    let words = text.split(|character: char| !character.is_alphanumeric() && character != '-');
    let words = words.filter(|word| {
        !word.is_empty() && *word != name && !word.contains(|character: char| character.is_ascii_digit())
    });
    words.collect::<Vec<_>>().join(" ")
}

impl Diagnosis {
    /// A cause that no fault words. Findings with the same `key` are shown as one.
    pub fn new(key: &str, note: &str, text: String, first_move: &str) -> Self {
        Self { text, first_move: first_move.into(), key: key.into(), note: note.into() }
    }

    /// Words what a walk from `start` has found.
    pub fn of(start: &Subject, cause: &Cause) -> Self {
        let end = cause.path.last().unwrap_or(start);
        match &cause.trouble {
            Trouble::Missing => Self::missing(end, cause.path.iter().rev().nth(1).unwrap_or(start)),
            Trouble::Held(blocker) => Self::held(end, blocker),
            Trouble::Failing(fault) => Self::of_fault(end, fault),
            Trouble::Pending(Some(fault)) if fault.known.is_some() => Self::of_fault(end, fault),
            _ => outside(start, cause),
        }
    }

    fn missing(link: &Subject, owner: &Subject) -> Self {
        let what = title(link);
        let who = title(owner);
        let field = link.attribute("field").unwrap_or("its spec".into());
        let place = link.namespace().map(|namespace| format!(" in the namespace {namespace}")).unwrap_or_default();
        let first_move = match owner.kind() {
            Kind::Machine if owner.attribute("revision").is_some() => {
                format!("Find out what deleted {what}. Then delete {who}, and its set makes both anew.")
            }
            Kind::Prerequisite => format!("Create {what}{place}, or correct its name in the template of {who}."),
            _ => format!("Create {what}{place}, or correct {field} of {who}."),
        };
        let text = format!("{what} does not exist. {who} names it in {field}.");
        Self { text, first_move, key: format!("missing {what}{place}"), note: "does not exist".into() }
    }

    fn held(end: &Subject, Blocker { kind, about }: &Blocker) -> Self {
        let who = title(end);
        let about = about.trim_end_matches('.');
        let (text, first_move) = match BLOCKERS.iter().find(|words| words.kind == kind) {
            Some(_) if about.contains("kcp-cleanup") => (
                format!(
                    "Its KubeadmControlPlane has not removed the etcd member of {who}, and holds the deletion until it has."
                ),
                "Read the KubeadmControlPlane's conditions and its controller's log, and see that etcd is healthy."
                    .into(),
            ),
            // The host's own words, for a step of which the controller says no more.
            Some(words) if about.starts_with("its ") => (format!("{who} waits: {about}."), words.first_move.into()),
            Some(words) => (format!("{}: {about} (on {who}).", words.meaning), words.first_move.into()),
            None if kind == "paused" => (
                format!("{who} is paused, so its controller leaves it alone."),
                format!("Remove the annotation cluster.x-k8s.io/paused from {who}, once you know who set it."),
            ),
            None if kind == "finalizer" => {
                let blockers = end.deletion().map(|deletion| deletion.blockers).unwrap_or_default();
                let finalizers = blockers.into_iter().filter(|blocker| blocker.kind == "finalizer");
                let names = finalizers.map(|finalizer| finalizer.about).collect::<Vec<_>>().join(" and ");
                (
                    format!("The finalizer {names} is still set on {who}, which reports no error."),
                    format!(
                        "See that the controller that owns {names} is running, and read its log. Removing a finalizer by \
                         hand can leave a server or a network behind."
                    ),
                )
            }
            None => (format!("{who} reports \"{about}\"."), format!("Read the log of the controller of {who}.")),
        };
        let note = clip(format!("{kind} {about}").trim().trim_start_matches("other "));
        Self { text, first_move, key: format!("{kind} {}", gist(about, &end.name())), note }
    }

    /// Words a fault that `end` reports.
    pub fn of_fault(end: &Subject, fault: &Fault) -> Self {
        let who = title(end);
        let known = fault.known.as_ref();
        let phrase = known.and_then(|known| known.phrase.as_deref());
        // The reason is worth its room only where the message alone was not understood.
        let code = fault
            .code
            .as_deref()
            .filter(|code| !fault.summary.contains(code) && !["NotReady", "NotAvailable"].contains(code));
        let lead =
            code.filter(|_| phrase.is_none_or(|phrase| !fault.summary.to_lowercase().contains(&phrase.to_lowercase())));
        let report = match fault.summary.strip_prefix("It ") {
            // The host's own observations are worded so.
            Some(rest) => sentence(&format!("{who} {rest}")),
            None => {
                let lead = lead.map(|code| format!("{code}: ")).unwrap_or_default();
                format!("{who} reports \"{lead}{}\".", fault.summary.trim_end_matches('.'))
            }
        };
        let Some(known) = known else {
            return Self {
                text: report,
                first_move: format!(
                    "Correct what that error names. If it names nothing, read the log of the controller that reconciles {who}."
                ),
                key: gist(&fault.summary, &end.name()),
                note: clip(&fault.summary),
            };
        };
        let runbook = known.runbook.as_ref().map(|link| format!(" See {link}")).unwrap_or_default();
        // Each budget has its own owner, while a quota or a credential is one for all.
        let own = if fault.class == "in-use" || (fault.is_certain() && fault.class != "denied") {
            gist(&fault.summary, &end.name())
        } else {
            String::new()
        };
        let holder = if fault.class == "in-use" { &*who } else { "" };
        let is_telling =
            |phrase: &&str| phrase.len() >= 15 || (!phrase.contains(' ') && phrase.contains(char::is_uppercase));
        Self {
            text: format!("{} {report}", known.cause),
            first_move: format!("{}{runbook}", known.first_move),
            key: format!("{} {holder} {own}", known.entry).trim().into(),
            note: phrase
                .filter(is_telling)
                .map_or_else(|| clip(fault.summary.trim_start_matches("It ").trim_end_matches('.')), Into::into),
        }
    }

    /// Gives a finding the path and the first move. It keeps a first move that it has.
    pub fn attach(self, mut finding: Finding, cause: Cause) -> Finding {
        finding.first_move.get_or_insert(self.first_move);
        finding.caused_by(cause.path, self.key, self.note)
    }
}
