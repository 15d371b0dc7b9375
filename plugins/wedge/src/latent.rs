//! Errors of a subject that lacks nothing yet.

use diagnosis::{Diagnosis, is_routine, is_spare, lapses};
use unwedge_sdk::{Finding, Moment, Subject, Time, Trouble, Verdict};

use crate::remedy::NOT_NOW;
use crate::settings::Wedge;
use crate::stall::began;

impl Wedge {
    /// A finding about such an error, or else `ok`.
    pub fn latent(&self, subject: &Subject, now: Time, ok: Finding) -> Finding {
        let Some(cause) = subject.walk() else { return ok };
        let lapses = cause.fault().and_then(lapses);
        let matters = match &cause.trouble {
            Trouble::Missing => true,
            // A pool's own shortage is for the policy on capacity to weigh.
            Trouble::Failing(fault) if NOT_NOW.contains(&&*fault.class) || fault.class == "throttled" => {
                !cause.path.is_empty()
            }
            Trouble::Failing(fault) => !is_routine(fault),
            _ => false,
        };
        if !matters || lapses.is_some_and(|at| now >= at) {
            return ok;
        }
        if is_spare(subject) {
            return ok.evidence("last error", cause.fault().map(|fault| fault.summary.clone()).unwrap_or_default());
        }
        let since = began(subject, &cause);
        let diagnosis = Diagnosis::of(subject, &cause);
        let due = since.map(|at| at + self.grace).filter(|due| now < *due);
        let message = format!("{} Nothing is lacking yet, but the next change may not go through.", diagnosis.text);
        let finding =
            Finding::new(if due.is_some() { Verdict::Waiting } else { Verdict::Warn }, "error-reported", message);
        let finding = finding.since(since.map(Moment::reported)).recheck(due.into_iter().chain(lapses).min());
        diagnosis.attach(if due.is_some() { finding } else { finding.propose("notify") }.cause(), cause)
    }
}
