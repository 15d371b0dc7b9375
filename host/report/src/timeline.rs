//! The changes of a replay or of the daemon's stream.

use std::io::{self, Write};

use jiff::Timestamp;
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use unwedge_engine::{TimelineEntry, TimelineEvent};
use unwedge_guard::{LedgerEvent, LedgerLine, PlanManager};
use unwedge_model::{SubjectGraph, SubjectRef, Verdict};

use super::json;
use super::plans::{self, Overview};
use super::terminal::{FAINT, inert, style};

#[derive(Serialize)]
pub struct Gone {
    at: Timestamp,
    subject: SubjectRef,
}

struct Line {
    at: Timestamp,
    text: String,
}

#[derive(Default)]
pub struct Timeline {
    /// Each change of verdict is turned into JSON at once, since its hints depend on the subjects as they are then.
    pub findings: Vec<Box<RawValue>>,
    pub gone: Vec<Gone>,
    pub ledger: Vec<LedgerLine>,
    /// As they stand at the end.
    pub plans: Option<Overview>,
    pub note: Option<String>,
    /// Each change of verdict or of code, and each end of a subject, for comparing two replays.
    pub verdicts: Vec<TimelineEntry>,
    lines: Vec<Line>,
    /// The subjects that have been anything but fine.
    troubled: std::collections::HashSet<unwedge_model::Id>,
}

impl Timeline {
    pub fn add(&mut self, graph: &SubjectGraph, entries: &[TimelineEntry]) {
        for entry in entries {
            let TimelineEntry { at, subject, what } = entry;
            let title = || inert(&format!("{} {}", subject.kind, subject.name)).into_owned();
            match what {
                TimelineEvent::Verdict { policy, finding } => {
                    self.verdicts.push(entry.clone());
                    let Some(index) = graph.find(&subject.id) else { continue };
                    let change = json::Finding { at: Some(*at), ..json::finding(graph, index, policy, finding) };
                    self.findings.extend(to_raw_value(&change));
                    if finding.verdict != Verdict::Ok {
                        self.troubled.insert(subject.id.clone());
                    }
                    if self.troubled.contains(&subject.id) {
                        let colour = style(finding.verdict);
                        let verdict = finding.verdict.name().to_uppercase();
                        let cause = inert(&format!("{policy}: {}", finding.code)).into_owned();
                        let text = format!("{colour}{verdict:7}{colour:#}  {} {FAINT}({cause}){FAINT:#}", title());
                        self.lines.push(Line { at: *at, text });
                    }
                }
                TimelineEvent::Gone => {
                    self.verdicts.push(entry.clone());
                    self.gone.push(Gone { at: *at, subject: subject.clone() });
                    if self.troubled.remove(&subject.id) {
                        self.lines.push(Line { at: *at, text: format!("GONE     {}", title()) });
                    }
                }
                _ => {}
            }
        }
    }

    /// Adds all that the guard has decided.
    pub fn close(&mut self, manager: &mut PlanManager) {
        self.ledger = std::mem::take(&mut manager.unsaved().records);
        self.plans = Some(Overview::of(manager, |_| true, usize::MAX));
        for record in &self.ledger {
            if matches!(record.event, LedgerEvent::StepBegun { .. } | LedgerEvent::StepDone { .. }) {
                continue;
            }
            let plan = record.about.as_ref().map(|about| format!("{}, ", plans::title(about))).unwrap_or_default();
            let text = format!("{FAINT}guard{FAINT:#}    {}", inert(&(plan + &plans::describe_event(&record.event))));
            self.lines.push(Line { at: record.at, text });
        }
        self.lines.sort_by_key(|line| line.at);
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        for Line { at, text } in &self.lines {
            writeln!(out, "{at:.0}  {text}")?;
        }
        if self.ledger.iter().any(|record| matches!(record.event, LedgerEvent::Started { .. })) {
            writeln!(out, "\nA replayed plan has no effect, so it helps only where the recording recovers anyway.")?;
        }
        if let Some(note) = &self.note {
            writeln!(out, "\n{note}")?;
        }
        if self.lines.is_empty() { Ok(()) } else { writeln!(out, "\nAt the end:\n") }
    }
}
