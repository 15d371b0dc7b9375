//! All that happens in a replay, kept in the form in which it will be printed.

use std::collections::HashSet;
use std::io::{self, Write};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use unwedge_engine::{TimelineEntry, TimelineEvent};
use unwedge_guard::{LedgerEvent, LedgerLine, PlanManager};
use unwedge_model::{Id, SubjectGraph, Verdict};

use crate::change::{ChangeList, Gone};
use crate::format::Output;
use crate::plans::{self, Overview};
use crate::spool::Spool;
use crate::terminal::{FAINT, inert, style};

/// Some subjects go without an entry. Once this many more are troubled, those are forgotten.
const TROUBLED_SLACK: usize = 10_000;

#[derive(Serialize, Deserialize)]
struct Line {
    at: Timestamp,
    text: String,
}

#[derive(Default)]
pub struct Timeline {
    is_text: bool,
    pub(crate) findings: Spool<Box<RawValue>>,
    pub(crate) gone: Spool<Gone>,
    pub(crate) ledger: Spool<LedgerLine>,
    /// As they stand at the end.
    pub(crate) plans: Option<Overview>,
    note: Option<String>,
    verdict_lines: Spool<Line>,
    guard_lines: Spool<Line>,
    has_started_a_plan: bool,
    /// The subjects that have been anything but fine.
    troubled: HashSet<Id>,
    most_troubled: usize,
}

impl Timeline {
    pub fn new(output: Output) -> Self {
        Self { is_text: output == Output::Text, ..Self::default() }
    }

    pub fn add(&mut self, graph: &SubjectGraph, entries: &[TimelineEntry]) -> io::Result<()> {
        for entry in entries {
            if !self.is_text {
                let mut changes = ChangeList::default();
                changes.add(graph, std::slice::from_ref(entry));
                changes.findings.iter().try_for_each(|finding| self.findings.push(finding))?;
                changes.gone.iter().try_for_each(|gone| self.gone.push(gone))?;
            } else if let Some(text) = self.words(graph, entry) {
                self.verdict_lines.push(&Line { at: entry.at, text })?;
            }
        }
        if self.troubled.len() > self.most_troubled + TROUBLED_SLACK {
            self.troubled.retain(|id| graph.find(id).is_some());
            self.most_troubled = self.troubled.len();
        }
        Ok(())
    }

    fn words(&mut self, graph: &SubjectGraph, TimelineEntry { subject, what, .. }: &TimelineEntry) -> Option<String> {
        let title = || inert(&format!("{} {}", subject.kind, subject.name)).into_owned();
        match what {
            TimelineEvent::Verdict { policy, finding } => {
                graph.find(&subject.id)?;
                if finding.verdict != Verdict::Ok {
                    self.troubled.insert(subject.id.clone());
                }
                self.troubled.contains(&subject.id).then(|| {
                    let colour = style(finding.verdict);
                    let verdict = finding.verdict.name().to_uppercase();
                    let cause = inert(&format!("{policy}: {}", finding.code)).into_owned();
                    format!("{colour}{verdict:7}{colour:#}  {} {FAINT}({cause}){FAINT:#}", title())
                })
            }
            TimelineEvent::Gone => self.troubled.remove(&subject.id).then(|| format!("GONE     {}", title())),
            _ => None,
        }
    }

    /// Adds what the guard has decided.
    pub fn add_ledger(&mut self, records: &[LedgerLine]) -> io::Result<()> {
        for record in records {
            self.has_started_a_plan |= matches!(record.event, LedgerEvent::Started { .. });
            if !self.is_text {
                self.ledger.push(record)?;
            } else if !matches!(record.event, LedgerEvent::StepBegun { .. } | LedgerEvent::StepDone { .. }) {
                let plan = record.about.as_ref().map(|about| format!("{}, ", plans::title(about))).unwrap_or_default();
                let words = plan + &plans::describe_event(&record.event);
                let text = format!("{FAINT}guard{FAINT:#}    {}", inert(&words));
                self.guard_lines.push(&Line { at: record.at, text })?;
            }
        }
        Ok(())
    }

    pub fn close(&mut self, manager: &PlanManager, note: Option<String>) {
        self.plans = Some(Overview::of(manager, |_| true, usize::MAX));
        self.note = note;
    }

    pub(crate) fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut write = |Line { at, text }| writeln!(out, "{at:.0}  {text}");
        // At one time, the verdicts come before what the guard made of them.
        let mut decisions = self.guard_lines.read()?.peekable();
        for line in self.verdict_lines.read()? {
            let line = line?;
            while let Some(earlier) = decisions.next_if(|next| !next.as_ref().is_ok_and(|next| next.at >= line.at)) {
                write(earlier?)?;
            }
            write(line)?;
        }
        decisions.try_for_each(|line| write(line?))?;
        if self.has_started_a_plan {
            writeln!(out, "\nA replayed plan has no effect, so it helps only where the recording recovers anyway.")?;
        }
        if let Some(note) = &self.note {
            writeln!(out, "\n{note}")?;
        }
        let is_empty = self.verdict_lines.is_empty() && self.guard_lines.is_empty();
        if is_empty { Ok(()) } else { writeln!(out, "\nAt the end:\n") }
    }
}
