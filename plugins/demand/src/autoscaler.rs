//! Judges cluster-autoscaler itself, and those of its groups that no Pod is seen to wait for.

use diagnosis::{Diagnosis, is_spare};
use unwedge_sdk::{Cause, Finding, Moment, Subject, Time, Trouble, Verdict};

use crate::Demand;

/// Why an autoscaler scales nothing.
pub struct Outage {
    pub diagnosis: Diagnosis,
    pub code: &'static str,
    pub since: Option<Time>,
}

fn last_update(autoscaler: &Subject) -> Option<Time> {
    autoscaler.conditions().into_iter().find(|condition| condition.name == "Updated")?.since
}

impl Demand {
    pub fn outage(&self, autoscaler: &Subject, now: Time) -> Option<Outage> {
        if let Some(fault) = autoscaler.faults().into_iter().find(|fault| fault.current) {
            let since = fault.at.or(last_update(autoscaler));
            return Some(Outage { diagnosis: Diagnosis::of_fault(autoscaler, &fault), code: "autoscaler-idle", since });
        }
        let updated = last_update(autoscaler).filter(|updated| now - *updated >= self.silent_after)?;
        let text = format!("cluster-autoscaler has stopped, so no group grows. It last wrote its status at {updated}.");
        let first_move = "See that its Pod runs and holds the lease, and read its log. If the service runs it for you, ask the provider.";
        let diagnosis = Diagnosis::new("autoscaler stopped", "is no longer written", text, first_move);
        Some(Outage { diagnosis, code: "autoscaler-stopped", since: Some(updated) })
    }

    pub fn of_autoscaler(&self, autoscaler: &Subject, now: Time) -> Finding {
        let Some(Outage { diagnosis, code, since }) = self.outage(autoscaler, now) else {
            let due = last_update(autoscaler).map(|updated| updated + self.silent_after);
            return Finding::ok("autoscaler-running", "The autoscaler is running.").recheck(due);
        };
        let start = since.unwrap_or(now);
        let (verdict, due) = match now - start {
            waited if waited < self.silent_after => (Verdict::Waiting, Some(start + self.silent_after)),
            waited if waited < self.wedged_after => (Verdict::Warn, Some(start + self.wedged_after)),
            _ => (Verdict::Wedged, None),
        };
        let finding =
            Finding::new(verdict, code, diagnosis.text.clone()).since(since.map(Moment::reported)).recheck(due);
        let finding = if verdict == Verdict::Waiting { finding } else { finding.propose("notify") };
        diagnosis.attach(finding.cause(), Cause::own(Trouble::Pending(None)))
    }

    /// A failed scale-up is undone, so a group's counts can be whole while it cannot grow.
    pub fn of_group(&self, group: &Subject, now: Time) -> Option<Finding> {
        let autoscaler = group.linked("scaled-by").pop()?;
        let own = self.of_autoscaler(&autoscaler, now);
        if let Some(Outage { diagnosis, code, .. }) =
            self.outage(&autoscaler, now).filter(|_| own.verdict > Verdict::Waiting)
        {
            let finding = Finding::new(own.verdict, code, diagnosis.text.clone()).since(own.since).recheck(own.recheck);
            let mut cause = Cause::own(Trouble::Pending(None));
            cause.path.push(autoscaler);
            return Some(diagnosis.attach(finding.cause(), cause));
        }
        let is_backing_off = group.phase().is_some_and(|phase| phase == "Backoff") && !is_spare(group);
        let mut faults = group.faults().into_iter().filter(|fault| fault.current && fault.class != "at-limit");
        let never_registers = |code: Option<&str>| code == Some("LongUnregistered");
        let Some(fault) = faults.find(|fault| is_backing_off || never_registers(fault.code.as_deref())) else {
            // Only a finding can ask to be woken when the autoscaler falls silent.
            return Some(Finding::ok("no-demand", "No Pod is seen to be held up by it.").recheck(own.recheck));
        };
        let diagnosis = Diagnosis::of_fault(group, &fault);
        let code = if is_backing_off { "backoff" } else { "not-registered" };
        let finding =
            Finding::warn(code, diagnosis.text.clone()).since(fault.at.map(Moment::reported)).recheck(own.recheck);
        Some(diagnosis.attach(finding.cause().propose("notify"), Cause::own(Trouble::Failing(fault))))
    }
}
