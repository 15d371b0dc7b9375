//! Judges a shortfall by its clock, and words the result.

use std::fmt::Write;

use diagnosis::{Diagnosis, explains, is_routine};
use unwedge_sdk::{
    Basis, Cause, ChildState, Counts, Delivery, Fault, Finding, Kind, Moment, Shortfall, Subject, Time, Trouble,
    Verdict, in_force,
};

use crate::context::{Rollout, align_version, health_check};
use crate::remedy;
use crate::settings::{Deadlines, Wedge};

/// A message stays readable however many regions deliver.
const REGIONS_NAMED: usize = 5;

#[derive(PartialEq)]
struct Stage {
    name: &'static str,
    code: &'static str,
}

const GRANTED: Stage = Stage { name: "granted", code: "not-acknowledged" };
const LAUNCHED: Stage = Stage { name: "launched", code: "not-launched" };
const REGISTERED: Stage = Stage { name: "registered", code: "not-registered" };
const READY: Stage = Stage { name: "ready", code: "not-ready" };
const TOPOLOGY: Stage = Stage { name: "topology", code: "topology-not-applied" };
const PLAN: Stage = Stage { name: "plan", code: "plan-not-applied" };
const CONTROL_PLANE: Stage = Stage { name: "control-plane", code: "control-plane-unfinished" };

/// When a cause began. A controller may date each new try afresh, so the earliest fault of its kind counts.
pub fn began(subject: &Subject, cause: &Cause) -> Option<Time> {
    let end = cause.path.last().unwrap_or(subject);
    let Some(fault) = cause.fault() else { return end.wanted_since().map(|since| since.at) };
    let entry = |fault: &Fault| fault.known.as_ref().map(|known| known.entry.clone());
    let alike = end.faults().into_iter().filter(|other| fault.known.is_some() && entry(other) == entry(fault));
    alike.filter_map(|other| other.at).chain(fault.at).min()
}

/// How a shortfall stands against its deadlines.
struct Timing {
    verdict: Verdict,
    recheck: Option<Time>,
    /// The end of the sentence about its stage.
    words: String,
    /// Whether the full deadline has passed, with no cause that a new machine would meet again.
    is_overdue: bool,
}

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
    fn time(
        &self,
        subject: &Subject,
        shortfall: Shortfall,
        cause: &Cause,
        region: Option<&str>,
        now: Time,
    ) -> Option<Timing> {
        let Deadlines { warn, wedged } = self.deadlines(region);
        in_force("warnAfter", warn);
        in_force("wedgedAfter", wedged);
        // Without a date, its age is the most that it can have waited: enough to warn, never to call it wedged.
        let dated = shortfall.progressed.max(shortfall.since.map(|since| since.at));
        let start = dated.or_else(|| subject.created())?;
        // A timeout that begins anew with each attempt would excuse a loop for ever. One for slow hardware gets a retry.
        let applies = |by: Time| match &subject.attempts()[..] {
            [] => true,
            [only] => by - only.ended >= wedged,
            _ => false,
        };
        let is_certain = matches!(cause.trouble, Trouble::Missing) || cause.fault().is_some_and(Fault::is_certain);
        let certain_at = if is_certain { dated.max(began(subject, cause)).map(|at| at + self.grace) } else { None };
        let excused =
            if now - start >= warn { subject.expected_by().filter(|by| now < *by && applies(*by)) } else { None };
        // A terminal error is told twice, and only the second has the class of what it means.
        let is_scarce = cause.fault().is_some_and(|own| {
            let tells = |fault: &Fault| {
                fault.current && fault.message.ends_with(&own.message) && remedy::NOT_NOW.contains(&&*fault.class)
            };
            tells(own) || (own.class == "terminal" && subject.faults().iter().any(tells))
        });
        let waited = now - start;
        let mut recheck = None;
        let (verdict, words) = if certain_at.is_some_and(|at| now >= at) {
            (Verdict::Wedged, ", and waiting will not cure it.".into())
        } else if excused.is_some() {
            recheck = excused;
            (Verdict::Waiting, ", within its own controller's timeout.".into())
        } else if waited < warn && is_certain {
            recheck = Some(start + warn);
            (Verdict::Waiting, format!(", within the {} that a change may take to apply.", self.grace))
        } else if waited < warn {
            recheck = Some(start + warn);
            (Verdict::Waiting, format!(", within the {warn} that are normal."))
        } else if dated.is_none() {
            (Verdict::Warn, ". One snapshot cannot tell for how long.".into())
        } else if waited < wedged || is_scarce {
            if !is_scarce {
                recheck = Some(start + wedged);
            }
            (Verdict::Warn, format!(", with no progress within {warn}."))
        } else {
            (Verdict::Wedged, format!(", with no progress within {wedged}."))
        };
        let recheck = recheck.into_iter().chain(certain_at.filter(|at| now < *at)).min();
        Some(Timing {
            verdict,
            recheck,
            words,
            is_overdue: verdict == Verdict::Wedged && !is_certain && !matches!(cause.trouble, Trouble::Held(_)),
        })
    }

    pub fn stalled(&self, subject: &Subject, kind: Kind, counts: Counts, shortfall: Shortfall, now: Time) -> Finding {
        let region = subject.region();
        let cause = subject.walk().unwrap_or(Cause::own(Trouble::Pending(None)));
        let Some(Timing { verdict, recheck, words, is_overdue }) =
            self.time(subject, shortfall, &cause, region.as_deref(), now)
        else {
            let message = "It lacks nodes, but has no creation time to count from. Supply the whole object.";
            return Finding::unknown("not-observed", message);
        };
        let owed = counts.owed().unwrap_or(1).max(1);
        let lacks = if kind == Kind::Cluster { subject.attribute("lacks") } else { None };
        let named = [TOPOLOGY, PLAN, CONTROL_PLANE].into_iter().find(|stage| lacks.as_deref() == Some(stage.name));
        let (stage, reached) = named.map_or_else(|| stage(counts, owed), |stage| (stage, None));
        let reached = reached.filter(|_| kind == Kind::Pool);
        let mut standing = standing(subject, verdict, &stage, region.as_deref(), reached, owed) + &words;
        if shortfall.progressed.is_none() && matches!(shortfall.since, Some(Moment { basis: Basis::Assumed, .. })) {
            standing += " The start is assumed from its creation time.";
        }
        let faults = subject.faults();
        if verdict == Verdict::Waiting {
            return waiting(subject, &stage, standing, &faults, cause)
                .since(shortfall.since)
                .recheck(recheck)
                .symptom();
        }
        if let Some(unlinked) = faults.iter().find(|fault| fault.current && fault.class == "node-not-linked") {
            let message = format!(
                "{} {standing} A replacement would fail alike, and that Node may be running pods.",
                unlinked.message
            );
            let finding = Finding::new(verdict, "node-not-linked", message).evidence("counts", tally(counts));
            return finding.since(shortfall.since).recheck(recheck).cause().propose("notify");
        }

        let diagnosis = Diagnosis::of(subject, &cause);
        let is_explained = explains(&cause);
        let rollout = Rollout::of(subject, kind, &cause);
        let about_rollout = rollout.as_ref().map(|rollout| rollout.sentence(verdict == Verdict::Wedged));
        let is_alone = !is_explained && kind == Kind::Machine && remedy::is_an_outlier(subject, counts);
        let why = Some(diagnosis.text.clone());
        let check = health_check(subject, &cause);
        let sentences = match about_rollout {
            _ if is_explained => [why, about_rollout, check, Some(standing)],
            Some(_) => [about_rollout, why, check, Some(standing)],
            None if check.is_some() => [why, check, Some(standing), None],
            None if stage == GRANTED => {
                [Some(standing), Some("The provider reports no grant at all.".into()), None, None]
            }
            None if is_alone => [Some(standing), why, Some("Others of its template have joined.".into()), None],
            None => [Some(standing), why, None, None],
        };
        let mut message = sentences.into_iter().flatten().collect::<Vec<_>>().join(" ");
        let lapses = self.name_delivering(&mut message, subject, now);
        let recheck = recheck.into_iter().chain(lapses).min();
        let mut finding = Finding::new(verdict, stage.code, message).since(shortfall.since).recheck(recheck);
        finding = with_history(finding, subject, counts, shortfall);
        finding = with_claims(finding, subject, &faults);
        // A name is taken because an earlier attempt failed, and that failure is the cause.
        let is_cause = is_explained && cause.fault().is_none_or(|fault| fault.class != "duplicate-name");
        finding = if is_cause { finding.cause() } else { finding.symptom() }.propose("notify");
        if stage == GRANTED && !is_explained {
            finding = finding.first_move("Ask the provider whether it has seen the request.");
        }
        let links = cause.path.last().unwrap_or(subject).linked("needs");
        if let Some(gap) = cause.path.last().into_iter().chain(&links).find_map(|link| link.gap("exists")) {
            finding = finding.evidence("not seen", gap);
        }
        finding = match rollout {
            _ if kind == Kind::Pool && cause.fault().is_some_and(|fault| fault.class == "version-skew") => {
                align_version(finding, subject)
            }
            Some(rollout) => rollout.advise(finding, subject, is_explained),
            None => finding,
        };
        finding = diagnosis.attach(finding, cause);
        match shortfall.since.filter(|_| is_overdue) {
            Some(since) => remedy::propose(finding, subject, kind, counts, since.at),
            None => finding,
        }
    }

    /// Names the other regions that deliver, and gives the time at which the first of them would no longer count.
    fn name_delivering(&self, message: &mut String, subject: &Subject, now: Time) -> Option<Time> {
        let deliveries = subject.deliveries();
        let delivering =
            deliveries.iter().filter_map(|Delivery { region: name, last_joined, stalled_since, .. }| {
                let dormant = *last_joined + self.delivered_within;
                let lapses =
                    stalled_since.map_or(dormant, |since| dormant.min(since + self.deadlines(Some(name)).warn));
                (now < lapses).then_some((name, lapses))
            });
        let mut first_lapse = None;
        for (name, lapses) in delivering.take(REGIONS_NAMED) {
            message.extend([if first_lapse.is_none() { " Delivering now: " } else { ", " }, name]);
            first_lapse = first_lapse.into_iter().chain([lapses]).min();
        }
        if first_lapse.is_some() {
            message.push('.');
        }
        first_lapse
    }
}

/// The start of the sentence that says where it stands.
fn standing(
    subject: &Subject,
    verdict: Verdict,
    stage: &Stage,
    region: Option<&str>,
    reached: Option<u32>,
    owed: u32,
) -> String {
    if *stage == PLAN {
        return "Rancher has not brought all its machines to their plan".into();
    }
    if *stage == TOPOLOGY {
        return "Changes to its topology do not reach its pools".into();
    }
    if *stage == CONTROL_PLANE {
        return "Its control plane has not reached its wanted size or spec".into();
    }
    let mut text = String::with_capacity(128);
    text += match verdict {
        Verdict::Waiting => "Waiting at stage ",
        Verdict::Warn => "Slow at stage ",
        _ => "Stuck at stage ",
    };
    text += stage.name;
    if let Some(region) = region {
        text += " in ";
        text += region;
    }
    let _ = match reached {
        Some(reached) if reached >= owed && subject.has_child(Kind::Machine, ChildState::Short) => {
            write!(text, ": {owed} ready, but a new machine is not")
        }
        Some(reached) if reached >= owed => write!(text, ": {owed} ready, but its rollout has not gone on"),
        Some(reached) => write!(text, ": {reached} of {owed} {}", stage.name),
        None => Ok(()),
    };
    text
}

/// A shortfall that is still in time. An error leads all the same, unless every machine has it as it starts.
fn waiting(subject: &Subject, stage: &Stage, standing: String, faults: &[Fault], cause: Cause) -> Finding {
    if let Some(failed) = faults.iter().find(|fault| fault.current && fault.class == "terminal") {
        let message = format!("Its controller calls a machine failed: {}", failed.summary);
        return Diagnosis::of(subject, &cause)
            .attach(Finding::warn("machine-failed", message).propose("notify"), cause);
    }
    match cause.fault() {
        // A control plane's components restart a few times while a new machine joins.
        Some(fault)
            if is_routine(fault)
                || !explains(&cause)
                || (fault.class == "control-plane-unhealthy" && !fault.is_certain()) =>
        {
            Finding::waiting(stage.code, standing).evidence("status", &fault.summary)
        }
        _ if !explains(&cause) => Finding::waiting(stage.code, standing),
        _ => {
            let diagnosis = Diagnosis::of(subject, &cause);
            let mut finding = Finding::waiting(stage.code, format!("{} {standing}", diagnosis.text));
            if let Some(fault) = cause.fault() {
                finding = finding.evidence("error", &fault.message);
            }
            diagnosis.attach(finding, cause)
        }
    }
}

fn with_history(mut finding: Finding, subject: &Subject, counts: Counts, shortfall: Shortfall) -> Finding {
    if counts.desired.is_some() {
        finding = finding.evidence("counts", tally(counts));
    }
    if let Some(progressed) = shortfall.progressed {
        finding = finding.evidence("last progress", progressed.to_string());
    }
    if let attempts @ [first, ..] = &subject.attempts()[..] {
        finding = finding.evidence("earlier attempts", format!("{}, the first at {}", attempts.len(), first.began));
    }
    finding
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
    if let Some(first) = faults.iter().find(|fault| fault.is_error()) {
        finding = finding.evidence("first error", &first.message);
    } else if let Some(latest) = faults.iter().rfind(|fault| fault.current) {
        finding = finding.evidence("status", &latest.message);
    }
    finding
}
