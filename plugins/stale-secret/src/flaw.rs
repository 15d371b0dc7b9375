//! What can be wrong with one prerequisite.

use unwedge_sdk::{Moment, Revision, Subject, Time, Verdict};

use crate::StaleSecret;

/// Evidence stays readable however many machines wait.
const MACHINES_NAMED: usize = 3;

pub struct Flaw {
    pub prerequisite: Subject,
    pub verdict: Verdict,
    pub code: &'static str,
    pub text: String,
    pub since: Option<Moment>,
    pub verb: Option<&'static str>,
    pub evidence: Vec<Evidence>,
}

#[derive(PartialEq)]
pub struct Evidence {
    pub name: &'static str,
    pub value: String,
}

impl Flaw {
    fn new(prerequisite: Subject, verdict: Verdict, code: &'static str, text: String, since: Option<Moment>) -> Self {
        Self { prerequisite, verdict, code, text, since, verb: None, evidence: Vec::new() }
    }

    /// The mildest step that has not been tried in vain on this flaw. After the last comes a person.
    pub fn escalate(&mut self, pool: &Subject) {
        let Some(verb) = self.verb else { return };
        let Some(since) = self.since else { return };
        let (ladder, target) = match verb {
            "nudge" => (&["nudge", "restart"][..], pool),
            _ => (&["regenerate"][..], &self.prerequisite),
        };
        self.verb = ladder.iter().copied().find(|verb| !target.tried_in_vain(verb, since.at));
        self.text += match self.verb {
            None => {
                " Repairing it did not help, so it is left to a person: see that its controller runs, and read its log."
            }
            Some("restart") => " Waking its controller did not help.",
            Some(_) => "",
        };
    }

    /// Past its grace, a flaw is as bad as what it holds up.
    fn overdue(mut self, verb: &'static str, waiting: &[Subject]) -> Self {
        self.verb = Some(verb);
        self.verdict = if waiting.is_empty() { Verdict::Warn } else { Verdict::Wedged };
        self.text += &match (waiting.len(), self.prerequisite.gap("waiting")) {
            (0, Some(gap)) => format!(" A machine may be waiting on it. {gap}"),
            (0, None) => " It holds up no machine yet, but can hold up the next.".into(),
            (1, _) => " A machine waits on it.".into(),
            (count, _) => format!(" {count} machines wait on it."),
        };
        for machine in waiting.iter().take(MACHINES_NAMED) {
            self.evidence.push(Evidence { name: "waiting", value: machine.name() });
        }
        if let Some(fault) = waiting.iter().find_map(|machine| machine.faults().into_iter().next()) {
            self.evidence.push(Evidence { name: "first error", value: fault.message });
        }
        self
    }
}

fn mismatch(revision: &Revision) -> Option<String> {
    let aspect = &revision.aspect;
    let wanted = revision.wanted.as_ref()?;
    match &revision.actual {
        Some(actual) if actual == wanted => None,
        Some(actual) => Some(format!("{aspect} {actual} where {wanted} is wanted")),
        None => Some(format!("no {aspect} where {wanted} is wanted")),
    }
}

impl StaleSecret {
    pub fn secret(&self, secret: Subject, now: Time, wake: &mut impl FnMut(Time)) -> Option<Flaw> {
        let name = secret.name();
        let revisions = secret.revisions();
        let mismatches: Vec<_> = revisions.iter().filter_map(mismatch).collect();
        let (code, text) = match secret.exists() {
            None => {
                let text = format!("Its bootstrap secrets are unknown. {}", secret.gap("exists").unwrap_or_default());
                return Some(Flaw::new(secret, Verdict::Unknown, "not-observed", text, None));
            }
            Some(false) => ("secret-missing", format!("Secret {name} is missing.")),
            Some(true) if !mismatches.is_empty() => {
                ("secret-stale", format!("Secret {name} is stale: it has {}.", mismatches.join(", and ")))
            }
            Some(true) if revisions.iter().all(|revision| revision.wanted.is_none()) => {
                let text =
                    "The deployment has no revision to compare its secrets with. Supply it with its annotations.";
                return Some(Flaw::new(secret, Verdict::Unknown, "not-observed", text.into(), None));
            }
            Some(true) => return self.aged(secret, now, wake),
        };
        let Some(since) = secret.wanted_since() else {
            let text = format!("{text} Supply its current MachineSet, to tell that from a rollout's first moments.");
            return Some(Flaw::new(secret, Verdict::Unknown, "not-observed", text, None));
        };
        let mut waiting = secret.linked("waiting");
        // Only this keeps a machine from being created. With any other flaw it may still join, so it gets its own grace.
        let is_checked = secret.role().as_deref() == Some("bootstrap-secret");
        if !(is_checked && revisions.first().is_none_or(|revision| mismatch(revision).is_some())) {
            waiting.retain(|machine| {
                let Some(created) = machine.created() else { return true };
                let due = created + self.grace;
                wake(due);
                now >= due
            });
        }
        let flaw = Flaw::new(secret, Verdict::Waiting, code, text, Some(since));
        wake(since.at + self.grace);
        Some(if now - since.at < self.grace { flaw } else { flaw.overdue("regenerate", &waiting) })
    }

    fn aged(&self, secret: Subject, now: Time, wake: &mut impl FnMut(Time)) -> Option<Flaw> {
        let max_age = self.max_age?;
        let due = secret.created()? + max_age;
        wake(due);
        let text = format!("Secret {} is current, but older than the {max_age} allowed.", secret.name());
        let flaw = Flaw::new(secret, Verdict::Warn, "secret-too-old", text, Some(Moment::reported(due)));
        (now >= due).then_some(Flaw { verb: Some("regenerate"), ..flaw })
    }

    /// Tokens lapse between rotations as a matter of course. Only one that a machine needs is a flaw.
    pub fn token(&self, token: Subject, now: Time, wake: &mut impl FnMut(Time)) -> Option<Flaw> {
        let waiting = token.linked("waiting");
        let needed = waiting.iter().filter_map(Subject::created).min();
        let (lapsed, text) = match token.expires() {
            _ if waiting.is_empty() => return None,
            Some(expires) => (expires, format!("Its bootstrap token {} expired at {expires}.", token.name())),
            None if token.exists() == Some(false) => {
                let gone = token.wanted_since().map(|since| since.at).max(needed)?;
                (gone, "Its bootstrap token is gone: Kubernetes deletes one as it expires.".into())
            }
            None => return None,
        };
        wake(lapsed);
        if now < lapsed {
            return None;
        }
        // A new machine makes the controller renew it, so the grace starts no earlier than the first of them.
        let since = needed.map_or(lapsed, |needed| needed.max(lapsed));
        wake(since + self.grace);
        let flaw = Flaw::new(token, Verdict::Waiting, "token-expired", text, Some(Moment::reported(since)));
        Some(if now - since < self.grace { flaw } else { flaw.overdue("nudge", &waiting) })
    }
}
