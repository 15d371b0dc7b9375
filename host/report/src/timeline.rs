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

/// Changes of verdict as JSON, made while the world was still the one that they speak of.
#[derive(Default)]
pub struct Timeline {
    pub findings: Vec<Box<RawValue>>,
    pub gone: Vec<Gone>,
    pub ledger: Vec<LedgerLine>,
    /// As they stand at the end.
    pub plans: Option<Overview>,
    pub note: Option<String>,
    /// Each change of verdict or of code, and each end of a subject, for comparing two replays.
    pub verdicts: Vec<TimelineEntry>,
    lines: Vec<(Timestamp, String)>,
    /// The subjects that have been anything but fine.
    troubled: std::collections::HashSet<unwedge_model::Id>,
}

impl Timeline {
    pub fn add(&mut self, graph: &SubjectGraph, entries: &[TimelineEntry]) {
        self.verdicts.extend(
            entries.iter().filter(|it| matches!(it.what, TimelineEvent::Verdict { .. } | TimelineEvent::Gone)).cloned(),
        );
        for TimelineEntry { at, subject, what } in entries {
            let title = || inert(&format!("{} {}", subject.kind, subject.name)).into_owned();
            match what {
                TimelineEvent::Verdict { policy, finding } => {
                    let Some(index) = graph.find(&subject.id) else { continue };
                    self.findings.extend(to_raw_value(&json::finding(graph, index, policy, finding).at(*at)));
                    self.troubled.extend((finding.verdict != Verdict::Ok).then(|| subject.id.clone()));
                    if self.troubled.contains(&subject.id) {
                        let (colour, verdict) = (style(finding.verdict), finding.verdict.name().to_uppercase());
                        let cause = inert(&format!("{policy}: {}", finding.code)).into_owned();
                        let line = format!("{colour}{verdict:7}{colour:#}  {} {FAINT}({cause}){FAINT:#}", title());
                        self.lines.push((*at, line));
                    }
                }
                TimelineEvent::Gone => {
                    self.gone.push(Gone { at: *at, subject: subject.clone() });
                    self.lines
                        .extend(self.troubled.remove(&subject.id).then(|| (*at, format!("GONE     {}", title()))));
                }
                _ => {}
            }
        }
    }

    /// Adds all that the guard has decided.
    pub fn close(&mut self, manager: &mut PlanManager) {
        self.ledger = std::mem::take(&mut manager.unsaved().records);
        self.plans = Some(Overview::of(manager, |_| true, usize::MAX));
        for record in self
            .ledger
            .iter()
            .filter(|it| !matches!(it.event, LedgerEvent::StepBegun { .. } | LedgerEvent::StepDone { .. }))
        {
            let plan = record.about.as_ref().map(|about| format!("{}, ", plans::title(about))).unwrap_or_default();
            self.lines.push((
                record.at,
                format!("{FAINT}guard{FAINT:#}    {}", inert(&(plan + &plans::happening(&record.event)))),
            ));
        }
        self.lines.sort_by_key(|(at, _)| *at);
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        self.lines.iter().try_for_each(|(at, line)| writeln!(out, "{at:.0}  {line}"))?;
        if self.ledger.iter().any(|record| matches!(record.event, LedgerEvent::Started { .. })) {
            writeln!(out, "\nA replayed plan has no effect, so it helps only where the recording recovers anyway.")?;
        }
        self.note.iter().try_for_each(|note| writeln!(out, "\n{note}"))?;
        if self.lines.is_empty() { Ok(()) } else { writeln!(out, "\nAt the end:\n") }
    }
}
