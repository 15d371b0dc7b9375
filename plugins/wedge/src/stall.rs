//! Judges a shortfall by its clock, and words the result.

use std::fmt::Write;

use unwedge_sdk::{Basis, Counts, Fault, Finding, Kind, Moment, Shortfall, Subject, Time, Verdict, in_force};

use crate::remedy;
use crate::settings::{Deadlines, Wedge};

/// A message stays readable however many regions deliver.
const REGIONS_NAMED: usize = 5;

struct Stage {
    name: &'static str,
    code: &'static str,
    advice: &'static str,
}

const GRANTED: Stage = Stage {
    name: "granted",
    code: "not-acknowledged",
    advice: " The provider reports no grant at all: ask it whether it has seen the request.",
};
const LAUNCHED: Stage = Stage {
    name: "launched",
    code: "not-launched",
    advice: " Servers are not being created: look for the cause in the controller's events and log.",
};
const REGISTERED: Stage = Stage {
    name: "registered",
    code: "not-registered",
    advice: " Nodes are not joining: keep the objects as evidence and ask the provider. Recreating them only \
             restarts the clock.",
};
const READY: Stage = Stage {
    name: "ready",
    code: "not-ready",
    advice: " Read the conditions of the nodes that are not ready, or of the cluster if it has none.",
};

/// The first stage that is known to lack members, with its count.
fn stage(counts: Counts, owed: u32) -> (Stage, Option<u32>) {
    let nothing_came = [counts.launched, counts.registered, counts.ready].iter().flatten().all(|&count| count == 0);
    if counts.desired.is_some() && counts.granted.is_none() && nothing_came {
        return (GRANTED, None);
    }
    let stages = [(LAUNCHED, counts.launched), (REGISTERED, counts.registered)];
    stages.into_iter().find(|(_, count)| count.is_some_and(|count| count < owed)).unwrap_or((READY, counts.ready))
}

impl Wedge {
    pub fn stalled(&self, subject: &Subject, kind: Kind, counts: Counts, shortfall: Shortfall, now: Time) -> Finding {
        let region = subject.region();
        let Deadlines { warn, wedged } = self.deadlines(region.as_deref());
        in_force("warnAfter", warn);
        in_force("wedgedAfter", wedged);
        let owed = counts.owed().unwrap_or(1).max(1);
        let (stage, reached) = stage(counts, owed);

        // Without a date, its age is the most that it can have waited: enough to warn, never to call it wedged.
        let dated = shortfall.progressed.max(shortfall.since.map(|since| since.at));
        let Some(start) = dated.or_else(|| subject.created()) else {
            let message = "It lacks nodes, but has no creation time to count from. Supply the whole object.";
            return Finding::unknown("not-observed", message);
        };
        // A timeout that begins anew with each attempt would excuse a loop for ever. One for slow hardware gets a retry.
        let applies = |by: Time| match &subject.attempts()[..] {
            [] => true,
            [only] => by - only.ended >= wedged,
            _ => false,
        };
        let excused =
            (now - start >= warn).then(|| subject.expected_by()).flatten().filter(|by| now < *by && applies(*by));
        let faults = subject.faults();
        let is_scarce = faults.iter().any(|fault| fault.current && remedy::NOT_NOW.contains(&&*fault.class));
        let (verdict, recheck) = match now - start {
            _ if excused.is_some() => (Verdict::Waiting, excused),
            waited if waited < warn => (Verdict::Waiting, Some(start + warn)),
            _ if dated.is_none() || is_scarce => (Verdict::Warn, None),
            waited if waited < wedged => (Verdict::Warn, Some(start + wedged)),
            _ => (Verdict::Wedged, None),
        };

        let mut message = String::with_capacity(512);
        message += match verdict {
            Verdict::Waiting => "Waiting at stage ",
            Verdict::Warn => "Slow at stage ",
            _ => "Stuck at stage ",
        };
        message += stage.name;
        if let Some(region) = &region {
            message.extend([" in ", region]);
        }
        let _ = match reached.filter(|_| kind == Kind::Pool) {
            Some(reached) if reached >= owed => write!(message, ": {owed} ready, but a new machine is not"),
            Some(reached) => write!(message, ": {reached} of {owed} {}", stage.name),
            None => Ok(()),
        };
        let _ = match verdict {
            Verdict::Waiting if excused.is_some() => write!(message, ", within its own controller's timeout."),
            Verdict::Waiting => write!(message, ", within the {warn} that are normal."),
            Verdict::Warn if dated.is_none() => write!(message, ". One snapshot cannot tell for how long."),
            Verdict::Warn => write!(message, ", with no progress within {warn}."),
            _ => write!(message, ", with no progress within {wedged}."),
        };
        if shortfall.progressed.is_none() && matches!(shortfall.since, Some(Moment { basis: Basis::Assumed, .. })) {
            message += " The start is assumed from its creation time.";
        }
        let current = |class| faults.iter().find(|fault| fault.current && fault.class == class);
        if verdict == Verdict::Waiting {
            let finding = match current("terminal")
                .or(faults.iter().filter(|fault| fault.current).max_by_key(|fault| fault.class != "pending"))
            {
                Some(fault) if fault.class == "terminal" => {
                    let message = format!("Its controller calls a machine failed: {}", fault.message);
                    Finding::warn("machine-failed", message).propose("notify")
                }
                Some(fault) => Finding::waiting(stage.code, message)
                    .evidence(if fault.class == "pending" { "status" } else { "error" }, &fault.message),
                None => Finding::waiting(stage.code, message),
            };
            return finding.since(shortfall.since).recheck(recheck).symptom();
        }
        if let Some(unlinked) = current("node-not-linked") {
            message.extend([
                " ",
                &unlinked.message,
                " A replacement would fail alike, and that Node may be running pods.",
            ]);
            let finding = Finding::new(verdict, "node-not-linked", message).evidence("counts", tally(counts));
            return finding.since(shortfall.since).recheck(recheck).cause().propose("notify");
        }
        let is_alone = kind == Kind::Machine && remedy::is_an_outlier(subject, counts);
        message +=
            if is_alone { " Others of its template have joined: read this one's boot log." } else { stage.advice };
        let lapses = self.name_delivering(&mut message, subject, region.as_deref(), now);
        let recheck = recheck.into_iter().chain(lapses).min();
        let mut finding = Finding::new(verdict, stage.code, message).since(shortfall.since).recheck(recheck);
        finding = finding.evidence("counts", tally(counts));
        if let Some(progressed) = shortfall.progressed {
            finding = finding.evidence("last progress", progressed.to_string());
        }
        if let attempts @ [first, ..] = &subject.attempts()[..] {
            finding = finding.evidence("earlier attempts", format!("{}, the first at {}", attempts.len(), first.began));
        }
        finding = with_claims(finding, subject, &faults).symptom().propose("notify");
        match shortfall.since.filter(|_| verdict == Verdict::Wedged) {
            Some(since) => remedy::propose(finding, subject, kind, counts, since.at),
            None => finding,
        }
    }

    /// Names the other regions that deliver, and gives the time at which the first of them would no longer count.
    fn name_delivering(&self, message: &mut String, subject: &Subject, own: Option<&str>, now: Time) -> Option<Time> {
        let regions = subject.regions();
        let delivering = regions.iter().filter(|(name, _)| Some(name.as_str()) != own).filter_map(|(name, totals)| {
            let dormant = totals.last_joined? + self.delivered_within;
            let lapses =
                totals.stalled_since.map_or(dormant, |since| dormant.min(since + self.deadlines(Some(name)).warn));
            (now < lapses).then_some((name, lapses))
        });
        let mut first_lapse = None;
        for (name, lapses) in delivering.take(REGIONS_NAMED) {
            message.extend([if first_lapse.is_none() { " Delivering now: " } else { ", " }, name]);
            first_lapse = first_lapse.into_iter().chain([lapses]).min();
        }
        message.extend(first_lapse.map(|_| '.'));
        first_lapse
    }
}

fn tally(counts: Counts) -> String {
    let Counts { desired, granted, launched, registered, ready } = counts;
    let stages = [
        ("desired", desired),
        ("granted", granted),
        ("launched", launched),
        ("registered", registered),
        ("ready", ready),
    ];
    let mut text = String::with_capacity(64);
    for (name, count) in stages {
        if let Some(count) = count {
            text.extend([if text.is_empty() { "" } else { ", " }, name]);
            let _ = write!(text, " {count}");
        }
    }
    text
}

/// Adds what the provider says, which decides nothing.
pub fn with_claims(mut finding: Finding, subject: &Subject, faults: &[Fault]) -> Finding {
    if let Some(phase) = subject.phase() {
        finding = finding.evidence("provider says", phase);
    }
    match faults.iter().find(|it| it.class != "pending") {
        Some(fault) => finding.evidence("first error", &fault.message),
        None => faults
            .iter()
            .rfind(|it| it.current)
            .into_iter()
            .fold(finding, |finding, it| finding.evidence("status", &it.message)),
    }
}
