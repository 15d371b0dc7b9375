//! What a candidate set of policies would have changed. Programs rely on the JSON: add to it, and change nothing.

use std::collections::BTreeMap;
use std::io::{self, Write};

use jiff::Timestamp;
use serde::Serialize;
use unwedge_engine::TimelineEvent;
use unwedge_guard::{LedgerEvent, LedgerLine};
use unwedge_input::Diagnostic;
use unwedge_model::{Id, SubjectRef, Verdict};

use crate::exit::Exit;
use crate::format::Output;
use crate::plans;
use crate::print::{print_data, print_problems, print_text};
use crate::terminal::{FAINT, STRONG, inert, style};
use crate::timeline::Timeline;

#[derive(Clone, PartialEq, Serialize)]
struct Answer {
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
    baseline: Option<Answer>,
    candidate: Option<Answer>,
}

/// A decision of the guard that only one of the two has.
#[derive(Serialize)]
struct Decision<'a> {
    only: &'static str,
    #[serde(flatten)]
    record: &'a LedgerLine,
}

/// What each side currently says about one subject for one policy.
#[derive(Default)]
struct Current {
    sides: [Option<Answer>; 2],
    /// The index of the difference that has not ended yet.
    open: Option<usize>,
}

const SIDES: [&str; 2] = ["baseline", "candidate"];

fn differences<'a>(sides: [&'a Timeline; 2]) -> Vec<Difference<'a>> {
    let mut entries: Vec<_> =
        (0..2).flat_map(|side| sides[side].verdicts.iter().map(move |entry| (side, entry))).collect();
    entries.sort_by_key(|(_, entry)| entry.at);
    let mut current = BTreeMap::<(&Id, &str), Current>::new();
    let mut all: Vec<Difference<'_>> = Vec::new();
    for together in entries.chunk_by(|(_, one), (_, other)| one.at == other.at) {
        let mut touched = BTreeMap::new();
        for (side, entry) in together {
            let id = &entry.subject.id;
            let mut answer = None;
            let policies: Vec<&str> = match &entry.what {
                TimelineEvent::Verdict { policy, finding } => {
                    if finding.verdict != Verdict::Ok {
                        answer = Some(Answer { verdict: finding.verdict, code: finding.code.clone() });
                    }
                    vec![policy]
                }
                _ => current
                    .range((id, "")..)
                    .map(|(key, _)| *key)
                    .take_while(|(subject, _)| *subject == id)
                    .map(|(_, policy)| policy)
                    .collect(),
            };
            for policy in policies {
                current.entry((id, policy)).or_default().sides[*side] = answer.clone();
                touched.insert((id, policy), *entry);
            }
        }
        for ((id, policy), entry) in touched {
            let Current { sides: [baseline, candidate], open } = current.entry((id, policy)).or_default();
            if open.is_some_and(|at| (&all[at].baseline, &all[at].candidate) == (baseline, candidate)) {
                continue;
            }
            if let Some(at) = open.take() {
                all[at].to = Some(entry.at);
            }
            if baseline != candidate {
                *open = Some(all.len());
                let baseline = baseline.clone();
                let candidate = candidate.clone();
                all.push(Difference { from: entry.at, to: None, subject: &entry.subject, policy, baseline, candidate });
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
            format!("{plan}refused: {}", refusals.iter().map(|refusal| &*refusal.reason).collect::<Vec<_>>().join(", "))
        }
        event => plan + &plans::describe_event(event),
    }
}

fn decisions(sides: [&Timeline; 2]) -> Vec<Decision<'_>> {
    let mut all = BTreeMap::<_, [Vec<&LedgerLine>; 2]>::new();
    for (side, timeline) in sides.into_iter().enumerate() {
        for record in timeline
            .ledger
            .iter()
            .filter(|line| !matches!(line.event, LedgerEvent::StepBegun { .. } | LedgerEvent::StepDone { .. }))
        {
            all.entry((record.at, words(record), record.about.as_ref().map(|about| &about.target.id))).or_default()
                [side]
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
            .filter(|entry| matches!(&entry.what, TimelineEvent::Verdict { finding, .. } if finding.verdict == verdict))
            .count()
    };
    let count = |is: fn(&LedgerEvent) -> bool| timeline.ledger.iter().filter(|record| is(&record.event)).count();
    let alarms = Verdict::ALL
        .into_iter()
        .filter(|verdict| *verdict > Verdict::Waiting)
        .map(|verdict| (verdict.name(), raised(verdict)));
    alarms
        .chain([
            ("plans", count(|event| matches!(event, LedgerEvent::Started { .. }))),
            ("notices", count(|event| matches!(event, LedgerEvent::Notified { .. }))),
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
    let verdicts = differences(sides);
    let actions = decisions(sides);
    let [before, after] = sides.map(totals);
    match output {
        Output::Json | Output::Yaml => {
            let totals = serde_json::json!({"baseline": before, "candidate": after});
            print_data(
                output,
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
                Some(changed.collect::<Vec<_>>().join(", "))
                    .filter(|text| !text.is_empty())
                    .unwrap_or("no alarms".into())
            )?;
            if let Some(note) = &candidate.note {
                writeln!(out, "{note}")?;
            }
            Ok(())
        })?,
    }
    print_problems(problems);
    if !problems.is_empty() || before["error"] + after["error"] > 0 {
        return Ok(Exit::Failed);
    }
    Ok(if verdicts.is_empty() && actions.is_empty() { Exit::Clean } else { Exit::Stuck })
}

fn write(verdicts: &[Difference<'_>], actions: &[Decision<'_>], out: &mut dyn Write) -> io::Result<()> {
    if verdicts.is_empty() && actions.is_empty() {
        return writeln!(out, "The candidate changes no verdict and no action.");
    }
    let show = |answer: &Option<Answer>| match answer {
        Some(Answer { verdict, code }) => {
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
