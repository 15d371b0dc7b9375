//! The changes of a replay or of the daemon's stream.

use std::io::{self, Write};

use jiff::Timestamp;
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use unwedge_engine::{Brief, Entry, What};
use unwedge_model::{Verdict, World};

use super::json;
use super::terminal::{FAINT, inert, style};

#[derive(Serialize)]
pub struct Gone {
    at: Timestamp,
    subject: Brief,
}

/// Changes of verdict as JSON, made while the world was still the one that they speak of.
#[derive(Default)]
pub struct Timeline {
    pub findings: Vec<Box<RawValue>>,
    pub gone: Vec<Gone>,
    lines: Vec<String>,
    /// The subjects that have been anything but fine.
    troubled: std::collections::HashSet<unwedge_model::Id>,
}

impl Timeline {
    pub fn add(&mut self, world: &World, entries: &[Entry]) {
        for Entry { at, subject, what } in entries {
            let title = || inert(&format!("{} {}", subject.kind, subject.name)).into_owned();
            match what {
                What::Verdict { policy, finding } => {
                    let Some(slot) = world.find(&subject.id) else { continue };
                    self.findings.extend(to_raw_value(&json::finding(world, slot, policy, finding).at(*at)));
                    self.troubled.extend((finding.verdict != Verdict::Ok).then(|| subject.id.clone()));
                    if self.troubled.contains(&subject.id) {
                        let (colour, verdict) = (style(finding.verdict), finding.verdict.name().to_uppercase());
                        let cause = inert(&format!("{policy}: {}", finding.code)).into_owned();
                        self.lines.push(format!(
                            "{at:.0}  {colour}{verdict:7}{colour:#}  {} {FAINT}({cause}){FAINT:#}",
                            title()
                        ));
                    }
                }
                What::Gone => {
                    self.gone.push(Gone { at: *at, subject: subject.clone() });
                    self.lines
                        .extend(self.troubled.remove(&subject.id).then(|| format!("{at:.0}  GONE     {}", title())));
                }
                _ => {}
            }
        }
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        self.lines.iter().try_for_each(|line| writeln!(out, "{line}"))?;
        if self.lines.is_empty() { Ok(()) } else { writeln!(out, "\nAt the end:\n") }
    }
}
