//! Judges the wait of one workload, and gives the finding to the pool that should serve it.

use diagnosis::{Diagnosis, explains, is_routine, title};
use unwedge_sdk::{
    Basis, Cause, ChildState, Fault, Finding, Hold, Kind, Moment, Shortfall, Subject, Time, Trouble, Verdict,
};

use crate::Demand;

/// A pool's finding is that of the worst of so many of its workloads.
const MOST_WORKLOADS: usize = 100;

/// Faults that pass when others make room, or when somebody buys more.
const SCARCE: [&str; 4] = ["quota", "outbid", "sold-out", "at-limit"];

/// How far a cause allows a wait to be judged.
#[derive(Clone, Copy, PartialEq)]
enum Outlook {
    /// Waiting cannot cure it.
    Certain,
    /// Something reports an error.
    Failing,
    /// The error is a shortage.
    Scarce,
    /// A Node is owed, and nothing says why it has not come.
    Slow,
    /// The Pod queues for room that nothing is meant to add.
    Queued,
}

/// Why a workload waits. The path of its cause begins below the workload.
struct Reason {
    code: &'static str,
    outlook: Outlook,
    diagnosis: Diagnosis,
    cause: Cause,
    /// The time until which a controller's own timeout runs.
    excused_until: Option<Time>,
}

struct Judged {
    verdict: Verdict,
    reason: Reason,
    since: Option<Moment>,
    recheck: Option<Time>,
}

fn is_certain(cause: &Cause) -> bool {
    matches!(cause.trouble, Trouble::Missing) || cause.fault().is_some_and(Fault::is_certain)
}

fn outlook_of(cause: &Cause) -> Outlook {
    match cause.fault() {
        _ if is_certain(cause) => Outlook::Certain,
        Some(fault) if SCARCE.contains(&&*fault.class) => Outlook::Scarce,
        Some(fault) if is_routine(fault) => Outlook::Slow,
        None if matches!(cause.trouble, Trouble::Pending(_)) => Outlook::Slow,
        _ => Outlook::Failing,
    }
}

/// "3 Pods of Deployment shop/web wait", or "Pod shop/web waits".
fn who_waits(workload: &Subject) -> String {
    match (workload.counts().desired.unwrap_or(1), workload.object_kind().as_deref()) {
        (_, Some("Pod")) => format!("{} waits", title(workload)),
        (1, _) => format!("1 Pod of {} waits", title(workload)),
        (count, _) => format!("{count} Pods of {} wait", title(workload)),
    }
}

impl Demand {
    pub fn of_workload(&self, workload: &Subject, now: Time) -> Option<Finding> {
        if let Some(node) = workload.attribute("node") {
            return Some(Finding::ok("placed", format!("It has the Node {node}.")));
        }
        let Some(shortfall) = workload.shortfall() else { return self.excused(workload, now) };
        let judged = self.judge(workload, shortfall, now);
        let has_pool = workload.parent().is_some();
        let finding = judged.into_finding(workload, &format!("{} for a Node", who_waits(workload)), 0);
        // Its pool has the same finding, and one notice is enough.
        Some(if has_pool || finding.verdict == Verdict::Waiting {
            finding.symptom()
        } else {
            finding.propose("notify")
        })
    }

    pub fn of_pool(&self, pool: &Subject, now: Time) -> Option<Finding> {
        let workloads = pool.children(Kind::Workload);
        let judge = |workload| Some((self.judge(workload, workload.shortfall()?, now), workload));
        let judged: Vec<_> = workloads.iter().take(MOST_WORKLOADS).filter_map(judge).collect();
        let recheck = judged.iter().filter_map(|(own, _)| own.recheck).min();
        let oldest_first = |own: &Judged| std::cmp::Reverse(own.since.map(|since| since.at));
        let (worst, workload) = judged.into_iter().max_by_key(|(own, _)| (own.verdict, oldest_first(own)))?;
        let others = match workloads.len() {
            1 => String::new(),
            2 => ", as does 1 other workload".into(),
            count => format!(", as do {} other workloads", count - 1),
        };
        let finding =
            worst.into_finding(workload, &format!("{} for this pool{others}", who_waits(workload)), 1).recheck(recheck);
        Some(if finding.verdict == Verdict::Waiting { finding.symptom() } else { finding.propose("notify") })
    }

    /// The finding of Pods that a new Node would not help.
    fn excused(&self, workload: &Subject, now: Time) -> Option<Finding> {
        let excuse = workload.attribute("excuse")?;
        let who = who_waits(workload);
        let why = match &*excuse {
            "storage" => "for a volume, and a new Node would not help. Look at its PersistentVolumeClaims.",
            "gated" => "at a scheduling gate, until the gate's controller lifts it.",
            "preempting" => "for other Pods to make room on the Node that it was given.",
            "daemon-set" => "for room on the one Node that it is meant for, and a new Node would not help.",
            "expendable" => "with a priority so low that no Node is added for it.",
            "other-scheduler" => "for a scheduler of its own.",
            _ => {
                let created = workload.created()?;
                let message = format!("{who}, and no scheduler has placed or refused it.");
                // Every Pod is like this for a moment.
                if now - created < self.warn_after {
                    return Some(Finding::waiting("not-scheduled", message).recheck(created + self.warn_after));
                }
                let finding = Finding::warn("not-scheduled", message);
                let finding = finding.since(Moment::reported(created)).propose("notify");
                return Some(finding.first_move("See that kube-scheduler is running, and read its log."));
            }
        };
        let mut finding = Finding::waiting(excuse, format!("{who} {why}"));
        if let Some(scheduled) = workload.conditions().pop().filter(|condition| !condition.message.is_empty()) {
            finding = finding.evidence("scheduler says", scheduled.message);
        }
        Some(finding)
    }

    fn judge(&self, workload: &Subject, shortfall: Shortfall, now: Time) -> Judged {
        let reason = self.reason(workload, now);
        let start = shortfall.since.map(|since| since.at).or(shortfall.watched).unwrap_or(now);
        // A Pod that has been at a gate may have been let through a moment ago.
        let is_assumed = shortfall.since.is_none_or(|since| since.basis == Basis::Assumed);
        let proven = if is_assumed { shortfall.watched } else { Some(start) };
        let (warn_at, wedged_at) = match reason.outlook {
            Outlook::Certain => (start + self.grace, proven.map(|start| start + self.grace)),
            Outlook::Failing => (start + self.grace, proven.map(|start| start + self.wedged_after)),
            Outlook::Scarce if reason.code != "at-limit" => (start + self.grace, None),
            Outlook::Scarce | Outlook::Queued => (start + self.warn_after, None),
            Outlook::Slow => {
                let after =
                    |start: Time, wait| reason.excused_until.map_or(start + wait, |until| until.max(start + wait));
                (after(start, self.warn_after), proven.map(|start| after(start, self.wedged_after)))
            }
        };
        let (verdict, recheck) = match wedged_at {
            Some(at) if now >= at => (Verdict::Wedged, None),
            _ if now >= warn_at => (Verdict::Warn, wedged_at),
            _ => (Verdict::Waiting, wedged_at.into_iter().chain([warn_at]).min()),
        };
        Judged { verdict, reason, since: shortfall.since, recheck }
    }

    fn reason(&self, workload: &Subject, now: Time) -> Reason {
        let (scheduler, own): (Vec<_>, Vec<_>) = (workload.faults().into_iter())
            .filter(|fault| fault.current)
            .partition(|fault| fault.code.as_deref() == Some("Unschedulable"));
        let own = own.into_iter().next();
        let is_decisive = |fault: &&Fault| fault.is_certain() || fault.class == "at-limit";
        if let Some(fault) = own.as_ref().filter(is_decisive) {
            return own_reason(workload, fault);
        }
        let pooled = self.pools_reason(workload, now);
        match (pooled, own) {
            (Some(pooled), None) => pooled,
            (Some(pooled), Some(own)) if pooled.is_better_than(&own) => pooled,
            (_, Some(own)) => own_reason(workload, &own),
            (None, None) => scheduler_reason(workload, scheduler.into_iter().next()),
        }
    }

    /// What is wrong with the pools that could serve it. It is certain only if none of them can come right by itself.
    fn pools_reason(&self, workload: &Subject, now: Time) -> Option<Reason> {
        let pools = workload.linked("needs");
        let count = pools.len();
        let mut reasons: Vec<_> = pools.into_iter().filter_map(|pool| self.pool_reason(pool, now)).collect();
        let is_certain = reasons.len() == count && reasons.iter().all(|reason| reason.outlook == Outlook::Certain);
        reasons.sort_by_key(|reason| (!explains(&reason.cause), reason.outlook != Outlook::Certain));
        let mut reason = reasons.into_iter().next()?;
        if reason.outlook == Outlook::Certain && !is_certain {
            reason.outlook = Outlook::Failing;
        }
        Some(reason)
    }

    fn pool_reason(&self, pool: Subject, now: Time) -> Option<Reason> {
        let autoscaler = pool.linked("scaled-by").pop();
        if let Some((outage, autoscaler)) = autoscaler.and_then(|own| Some((self.outage(&own, now)?, own))) {
            let mut cause = Cause::own(Trouble::Pending(None));
            cause.path = vec![pool, autoscaler];
            let (code, diagnosis) = (outage.code, outage.diagnosis);
            return Some(Reason { code, outlook: Outlook::Failing, diagnosis, cause, excused_until: None });
        }
        // A pool that nothing scales owes a Pod only the Nodes that it lacks.
        if pool.shortfall().is_none() && pool.attribute("autoscaled").is_none() || pool.holds().contains(&Hold::Paused)
        {
            return None;
        }
        let mut cause = pool.walk().filter(|cause| cause.fault().is_none_or(|fault| fault.class != "at-limit"))?;
        let outlook = match outlook_of(&cause) {
            // A queue that its pool keeps adding Nodes for is long, and not stuck.
            Outlook::Slow if self.is_delivering(&pool, now) => Outlook::Queued,
            outlook => outlook,
        };
        let diagnosis = Diagnosis::of(&pool, &cause);
        let excused_until = pool.expected_by().filter(|_| pool.attempts().is_empty());
        cause.path.insert(0, pool);
        let code = if outlook == Outlook::Slow || outlook == Outlook::Queued { "pool-slow" } else { "pool-failing" };
        Some(Reason { code, outlook, diagnosis, cause, excused_until })
    }

    fn is_delivering(&self, pool: &Subject, now: Time) -> bool {
        let member = [Kind::Machine, Kind::Node]
            .into_iter()
            .find_map(|kind| pool.first_children(kind, ChildState::Any, 1).pop());
        let joined = member.and_then(|member| member.siblings()?.last_joined);
        joined.is_some_and(|joined| now - joined < self.warn_after)
    }
}

impl Reason {
    /// An autoscaler's word on a Pod is at second hand, unless the pool has no known error to show.
    fn is_better_than(&self, word: &Fault) -> bool {
        let is_general = |fault: &Fault| fault.class == "other";
        self.outlook != Outlook::Slow
            && self.outlook != Outlook::Queued
            && (is_general(word) || !self.cause.fault().is_some_and(is_general))
    }
}

fn own_reason(workload: &Subject, fault: &Fault) -> Reason {
    let cause = Cause::own(Trouble::Failing(fault.clone()));
    let is_ruled_out = !workload.linked("nearest").is_empty();
    let outlook = match outlook_of(&cause) {
        // A pool that has no Node just now, or that is out of sight, may fit after all.
        Outlook::Certain if is_ruled_out && workload.attribute("unseen-pools").is_some() => Outlook::Slow,
        // Nodes that are full fit it, so the autoscaler's refusal leaves it in a queue.
        Outlook::Failing if fault.known.as_ref().is_some_and(|known| known.entry == "autoscaler-no-group-fits") => {
            Outlook::Queued
        }
        outlook => outlook,
    };
    let code = match &*fault.class {
        "at-limit" => "at-limit",
        _ if is_ruled_out || outlook == Outlook::Certain => "no-pool-fits",
        _ => "not-scaled-up",
    };
    Reason { code, outlook, diagnosis: Diagnosis::of(workload, &cause), cause, excused_until: None }
}

/// With no error anywhere, the scheduler's own count of reasons is all there is.
fn scheduler_reason(workload: &Subject, fault: Option<Fault>) -> Reason {
    let is_autoscaled = workload.attribute("autoscaled").is_some();
    let cause = Cause::own(Trouble::Pending(fault));
    let mut diagnosis = match cause.fault() {
        Some(fault) => Diagnosis::of_fault(workload, fault),
        None => Diagnosis::new(
            "unschedulable",
            "gives no reason",
            "The scheduler has refused it.".into(),
            "Read the Pod's Events.",
        ),
    };
    if is_autoscaled {
        diagnosis.text += " A pool that scales fits it, but no Node is on its way.";
        diagnosis.first_move =
            "Read the autoscaler's log for this Pod's name, and see that the autoscaler is running.".into();
    }
    let (code, outlook) = if is_autoscaled { ("not-scaled-up", Outlook::Slow) } else { ("no-room", Outlook::Queued) };
    Reason { code, outlook, diagnosis, cause, excused_until: None }
}

impl Judged {
    /// `skip` is how many steps of the path lead only to the finding's own subject.
    fn into_finding(self, workload: &Subject, waits: &str, skip: usize) -> Finding {
        let Self { verdict, reason: Reason { code, outlook, diagnosis, mut cause, .. }, since, recheck } = self;
        let is_in_time = verdict == Verdict::Waiting && matches!(outlook, Outlook::Slow | Outlook::Queued);
        let message = match verdict {
            _ if is_in_time => format!("{waits}, for no longer than is normal."),
            Verdict::Wedged if outlook == Outlook::Certain => {
                format!("{} {waits}, and waiting will not cure it.", diagnosis.text)
            }
            _ => format!("{} {waits}.", diagnosis.text),
        };
        let mut finding = Finding::new(verdict, code, message).since(since).recheck(recheck).cause();
        let scheduler =
            workload.faults().into_iter().find(|fault| fault.current && fault.code.as_deref() == Some("Unschedulable"));
        let facts = [
            ("requests", workload.attribute("requests")),
            ("scheduler says", scheduler.map(|fault| fault.message)),
            ("not seen", workload.gap("nodes").filter(|_| cause.path.is_empty() && outlook == Outlook::Queued)),
        ];
        for (name, value) in facts {
            if let Some(value) = value {
                finding = finding.evidence(name, value);
            }
        }
        cause.path.drain(..skip.min(cause.path.len()));
        if is_in_time { finding } else { diagnosis.attach(finding, cause) }
    }
}
