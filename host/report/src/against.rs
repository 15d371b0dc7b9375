//! What a candidate set of policies would have changed. Programs rely on the JSON: add to it, and change nothing.

use std::collections::BTreeMap;
use std::io::{self, Write};

use jiff::Timestamp;
use serde::Serialize;
use unwedge_engine::TimelineEvent;
use unwedge_guard::{LedgerEvent, LedgerLine};
use unwedge_input::Diagnostic;
use unwedge_model::{Id, SubjectRef, Verdict};

use super::terminal::{FAINT, STRONG, inert, style};
use super::{Timeline, complain_of, plans, print_json, print_text};
use crate::{Exit, Output};

#[derive(Clone, PartialEq, Serialize)]
struct Said {
    verdict: Verdict,
    code: String,
}

/// A stretch of time in which the two disagree in one way. `ok` and silence are both null.
#[derive(Serialize)]
struct Difference<'a> {
    from: Timestamp,
    /// Null if it lasts to the end.
    to: Option<Timestamp>,
    subject: &'a SubjectRef,
    policy: &'a str,
    baseline: Option<Said>,
    candidate: Option<Said>,
}

/// A decision of the guard that only one of the two has.
#[derive(Serialize)]
struct Decision<'a> {
    only: &'static str,
    #[serde(flatten)]
    record: &'a LedgerLine,
}

const SIDES: [&str; 2] = ["baseline", "candidate"];

fn differences<'a>(sides: [&'a Timeline; 2]) -> Vec<Difference<'a>> {
    let mut entries: Vec<_> =
        (0..2).flat_map(|side| sides[side].verdicts.iter().map(move |entry| (side, entry))).collect();
    entries.sort_by_key(|(_, entry)| entry.at);
    let mut says = BTreeMap::<(&Id, &str), ([Option<Said>; 2], Option<usize>)>::new();
    let mut all: Vec<Difference<'_>> = Vec::new();
    for together in entries.chunk_by(|a, b| a.1.at == b.1.at) {
        let mut touched = BTreeMap::new();
        for (side, entry) in together {
            let (id, mut said) = (&entry.subject.id, None);
            let policies: Vec<&str> = match &entry.what {
                TimelineEvent::Verdict { policy, finding } => {
                    said = (finding.verdict != Verdict::Ok)
                        .then(|| Said { verdict: finding.verdict, code: finding.code.clone() });
                    vec![policy]
                }
                _ => says.range((id, "")..).take_while(|(key, _)| key.0 == id).map(|(key, _)| key.1).collect(),
            };
            for policy in policies {
                says.entry((id, policy)).or_default().0[*side] = said.clone();
                touched.insert((id, policy), *entry);
            }
        }
        for (key, entry) in touched {
            let ([baseline, candidate], open) = says.entry(key).or_default();
            if open.is_some_and(|at| (&all[at].baseline, &all[at].candidate) == (baseline, candidate)) {
                continue;
            }
            open.take().into_iter().for_each(|at| all[at].to = Some(entry.at));
            if baseline != candidate {
                *open = Some(all.len());
                let (baseline, candidate) = (baseline.clone(), candidate.clone());
                all.push(Difference {
                    from: entry.at,
                    to: None,
                    subject: &entry.subject,
                    policy: key.1,
                    baseline,
                    candidate,
                });
            }
        }
    }
    all
}

fn words(record: &LedgerLine) -> String {
    let plan = record.about.as_ref().map(|about| format!("{}, ", plans::title(about))).unwrap_or_default();
    match &record.event {
        // A message may name a plan, whose id differs from run to run.
        LedgerEvent::Refused { refusals } => {
            format!("{plan}refused: {}", refusals.iter().map(|it| &*it.reason).collect::<Vec<_>>().join(", "))
        }
        event => plan + &plans::happening(event),
    }
}

fn decisions(sides: [&Timeline; 2]) -> Vec<Decision<'_>> {
    let mut all = BTreeMap::<_, [Vec<&LedgerLine>; 2]>::new();
    for (side, timeline) in sides.into_iter().enumerate() {
        for record in timeline
            .ledger
            .iter()
            .filter(|it| !matches!(it.event, LedgerEvent::StepBegun { .. } | LedgerEvent::StepDone { .. }))
        {
            all.entry((record.at, words(record), record.about.as_ref().map(|it| &it.target.id))).or_default()[side]
                .push(record);
        }
    }
    let lone = |both: [Vec<_>; 2]| {
        let side = usize::from(both[1].len() > both[0].len());
        both[side][both[1 - side].len()..]
            .iter()
            .map(|&record| Decision { only: SIDES[side], record })
            .collect::<Vec<_>>()
    };
    all.into_values().flat_map(lone).collect()
}

/// How often it raised each alarm, started a plan and sent a notice.
fn totals(timeline: &Timeline) -> BTreeMap<&'static str, usize> {
    let raised = |verdict| {
        timeline
            .verdicts
            .iter()
            .filter(|it| matches!(&it.what, TimelineEvent::Verdict { finding, .. } if finding.verdict == verdict))
            .count()
    };
    let count = |is: fn(&LedgerEvent) -> bool| timeline.ledger.iter().filter(|record| is(&record.event)).count();
    let alarms =
        Verdict::ALL.into_iter().filter(|it| *it > Verdict::Waiting).map(|verdict| (verdict.name(), raised(verdict)));
    alarms
        .chain([
            ("plans", count(|it| matches!(it, LedgerEvent::Started { .. }))),
            ("notices", count(|it| matches!(it, LedgerEvent::Notified { .. }))),
        ])
        .collect()
}

pub fn finish(
    baseline: &Timeline,
    candidate: &Timeline,
    now: Timestamp,
    problems: &[Diagnostic],
    output: Output,
) -> anyhow::Result<Exit> {
    let sides = [baseline, candidate];
    let (verdicts, actions, [before, after]) = (differences(sides), decisions(sides), sides.map(totals));
    match output {
        Output::Json => {
            let totals = serde_json::json!({"baseline": before, "candidate": after});
            print_json(
                &serde_json::json!({"now": now, "verdicts": verdicts, "ledger": actions, "totals": totals, "errors": problems}),
            )?;
        }
        // Half a comparison would mislead.
        Output::Text if !problems.is_empty() => {}
        Output::Text => print_text(|out| {
            write(&verdicts, &actions, out)?;
            let changed = before
                .iter()
                .filter(|(name, count)| **count + after[*name] > 0)
                .map(|(name, count)| format!("{name} {count} → {}", after[name]));
            writeln!(
                out,
                "{STRONG}In all:{STRONG:#} {}.",
                Some(changed.collect::<Vec<_>>().join(", ")).filter(|it| !it.is_empty()).unwrap_or("no alarms".into())
            )?;
            candidate.note.iter().try_for_each(|note| writeln!(out, "{note}"))
        })?,
    }
    complain_of(problems);
    Ok(match verdicts.is_empty() && actions.is_empty() {
        _ if !problems.is_empty() || before["error"] + after["error"] > 0 => Exit::Failed,
        true => Exit::Clean,
        false => Exit::Stuck,
    })
}

fn write(verdicts: &[Difference<'_>], actions: &[Decision<'_>], out: &mut dyn Write) -> io::Result<()> {
    if verdicts.is_empty() && actions.is_empty() {
        return writeln!(out, "The candidate changes no verdict and no action.");
    }
    let show = |said: &Option<Said>| match said {
        Some(Said { verdict, code }) => {
            format!("{0}{1}{0:#} {FAINT}({2}){FAINT:#}", style(*verdict), verdict.name(), inert(code))
        }
        None => "ok or silent".into(),
    };
    writeln!(out, "{STRONG}Verdicts{STRONG:#}, baseline → candidate")?;
    for Difference { from, to, subject, policy, baseline, candidate } in verdicts {
        let length = to.map(|to| {
            humantime::format_duration(std::time::Duration::from_secs(
                to.duration_since(*from).as_secs().unsigned_abs(),
            ))
        });
        let length = length.map_or("to the end".into(), |length| format!("for {length}"));
        let who = format!("{} {}, {policy}", subject.kind, subject.name);
        writeln!(out, "{from:.0}  {}: {} → {}, {length}", inert(&who), show(baseline), show(candidate))?;
    }
    if !actions.is_empty() {
        writeln!(out, "\n{STRONG}Actions{STRONG:#}, - baseline only, + candidate only")?;
    }
    for Decision { only, record } in actions {
        writeln!(out, "{:.0}  {} {}", record.at, if *only == SIDES[0] { '-' } else { '+' }, inert(&words(record)))?;
    }
    writeln!(out)
}
