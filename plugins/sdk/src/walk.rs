//! The walk from a subject down to the deepest link that is missing, failing or held.

use crate::{Blocker, ChildState, Fault, Hold, Kind, Subject};

/// Machines that are stuck together are mostly stuck alike, so a few stand for all.
const MOST_CHILDREN: u32 = 5;
const MOST_VISITS: usize = 100;

struct RankedBlocker {
    kind: &'static str,
    /// How much a blocker of this kind explains.
    weight: u8,
}

/// The kinds of blocker, the most telling first.
const BLOCKERS: [RankedBlocker; 6] = [
    RankedBlocker { kind: "disruption-budget", weight: 4 },
    RankedBlocker { kind: "pod", weight: 3 },
    RankedBlocker { kind: "volume", weight: 3 },
    RankedBlocker { kind: "hook", weight: 3 },
    RankedBlocker { kind: "other", weight: 2 },
    RankedBlocker { kind: "finalizer", weight: 2 },
];
/// The position of `other` in that list.
const OTHER_BLOCKER: usize = 4;

/// A blocker's position in [`BLOCKERS`]. A kind that is newer than this SDK counts as `other`.
fn position(blocker: &Blocker) -> usize {
    BLOCKERS.iter().position(|known| known.kind == blocker.kind).unwrap_or(OTHER_BLOCKER)
}

/// What is wrong with one link.
#[derive(Debug)]
#[non_exhaustive]
pub enum Trouble {
    /// It does not exist.
    Missing,
    /// It reports an error.
    Failing(Fault),
    /// Its deletion waits for something, or it is `paused`.
    Held(Blocker),
    /// It is not ready, and reports no error. This points to where things stopped, and is no cause.
    Pending(Option<Fault>),
}

/// Where a walk ended.
#[derive(Debug)]
#[non_exhaustive]
pub struct Cause {
    /// The subjects below the one that the walk began at. The trouble is with the last, or with that one if there is none.
    pub path: Vec<Subject>,
    /// What is wrong there.
    pub trouble: Trouble,
}

impl Cause {
    /// A trouble of the subject itself.
    pub fn own(trouble: Trouble) -> Self {
        Self { path: Vec::new(), trouble }
    }

    /// The fault at its end, if there is one.
    pub fn fault(&self) -> Option<&Fault> {
        match &self.trouble {
            Trouble::Failing(fault) | Trouble::Pending(Some(fault)) => Some(fault),
            _ => None,
        }
    }
}

/// Orders troubles by their weight first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    /// How much the trouble explains.
    weight: u8,
    /// Whether a catalog knows it.
    is_known: bool,
}

impl Trouble {
    fn rank(&self, is_deleting: bool) -> Rank {
        match self {
            Self::Missing => Rank { weight: 5, is_known: true },
            Self::Failing(fault) if fault.is_certain() || (is_deleting && fault.known.is_some()) => {
                Rank { weight: 4, is_known: true }
            }
            Self::Failing(fault) => Rank { weight: 3, is_known: fault.known.is_some() },
            Self::Held(blocker) => Rank { weight: BLOCKERS[position(blocker)].weight, is_known: false },
            Self::Pending(Some(fault)) => Rank { weight: 1, is_known: fault.known.is_some() },
            Self::Pending(None) => Rank { weight: 0, is_known: false },
        }
    }
}

impl Subject {
    /// Follows its links to the deepest one that is missing, failing or held. For a subject that is being deleted it
    /// follows what the deletion waits for. `None` says that nothing is amiss.
    pub fn walk(&self) -> Option<Cause> {
        let mut cause = Walk { is_deleting: self.deletion().is_some(), visited: Vec::new() }.visit(self, true)?;
        cause.path.reverse();
        Some(cause)
    }
}

struct Walk {
    is_deleting: bool,
    visited: Vec<String>,
}

impl Walk {
    fn visit(&mut self, subject: &Subject, is_start: bool) -> Option<Cause> {
        let kind = subject.kind();
        let is_deleting = self.is_deleting;
        let below = if is_deleting { awaited(subject, kind) } else { needed(subject, kind) };
        if is_start && !below.is_empty() {
            self.visited.push(subject.id());
        }
        let mut deepest: Option<Cause> = None;
        for link in below {
            let id = link.id();
            if self.visited.contains(&id) || self.visited.len() >= MOST_VISITS {
                continue;
            }
            self.visited.push(id);
            let Some(mut cause) = self.visit(&link, false) else { continue };
            if deepest.as_ref().is_none_or(|best| cause.trouble.rank(is_deleting) > best.trouble.rank(is_deleting)) {
                cause.path.push(link);
                deepest = Some(cause);
            }
        }
        // An owner repeats what its links say, so between equals the deeper one is the source.
        match (self.own(subject, kind), deepest) {
            (Some(own), Some(deeper)) if own.rank(is_deleting).weight <= deeper.trouble.rank(is_deleting).weight => {
                Some(deeper)
            }
            (own, deeper) => own.map(Cause::own).or(deeper),
        }
    }

    fn own(&self, subject: &Subject, kind: Kind) -> Option<Trouble> {
        let is_link = kind == Kind::Prerequisite;
        let mut all = Vec::new();
        if is_link && !self.is_deleting && subject.exists() == Some(false) {
            return Some(Trouble::Missing);
        }
        // Why a machine never worked has no bearing on why it does not go.
        if is_link || !self.is_deleting {
            for fault in subject.faults().into_iter().filter(|fault| fault.current) {
                // A controller's word that its machines keep failing does not say why they do.
                let is_cause = fault.is_error() && fault.class != "launches-failing";
                all.push(if is_cause { Trouble::Failing(fault) } else { Trouble::Pending(Some(fault)) });
            }
        }
        if (is_link || self.is_deleting)
            && let Some(deletion) = subject.deletion()
            && let Some(blocker) = deletion.blockers.into_iter().min_by_key(position)
        {
            all.push(Trouble::Held(blocker));
        }
        if is_link && subject.holds().contains(&Hold::Paused) {
            all.insert(0, Trouble::Held(Blocker { kind: "paused".into(), about: String::new() }));
        }
        if all.is_empty() && !is_link && !self.is_deleting && subject.shortfall().is_some() {
            all.push(Trouble::Pending(None));
        }
        all.into_iter().rev().max_by_key(|trouble| trouble.rank(self.is_deleting))
    }
}

fn children(subject: &Subject, kinds: &[Kind], state: ChildState) -> Vec<Subject> {
    kinds.iter().flat_map(|kind| subject.first_children(*kind, state, MOST_CHILDREN)).collect()
}

/// What it needs and, while it is short, its members that are. A cluster's workers are no cause of the cluster's trouble.
fn needed(subject: &Subject, kind: Kind) -> Vec<Subject> {
    let kinds: &[Kind] = match kind {
        Kind::Pool if subject.shortfall().is_some() => &[Kind::Machine, Kind::Node],
        Kind::Machine if subject.shortfall().is_some() => &[Kind::Node],
        _ => &[],
    };
    subject.linked("needs").into_iter().chain(children(subject, kinds, ChildState::Lacking)).collect()
}

/// What its deletion waits for.
fn awaited(subject: &Subject, kind: Kind) -> Vec<Subject> {
    let is_deleting = |link: &Subject| link.deletion().is_some();
    let kinds: &[Kind] = if kind == Kind::Prerequisite { &[] } else { &[Kind::Pool, Kind::Machine, Kind::Node] };
    let links = subject.linked("blocked-by").into_iter().chain(children(subject, kinds, ChildState::Deleting));
    links.chain(subject.linked("needs").into_iter().filter(is_deleting)).collect()
}
