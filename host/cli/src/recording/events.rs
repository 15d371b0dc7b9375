//! Reads the files of a recording as one run of events, without what a rotation has repeated.

use std::collections::BTreeSet;
use std::slice::IterMut;

use jiff::Timestamp;
use unwedge_input::{Diagnostic, Lines};
use unwedge_providers::{Event, Header};

use super::files::{Part, Recording};

pub(super) struct Events<'a> {
    parts: IterMut<'a, Part>,
    lines: Option<Lines>,
    /// Whether the present file holds excerpts, and not whole objects.
    pub has_excerpts: bool,
    /// The size of all files, if it is known.
    pub size: Option<u64>,
    bytes_before: u64,
    clock: Option<Timestamp>,
    /// Set while the events are those that the previous file has given already.
    is_repeating: bool,
    /// The steps that files continue from and that have not been read.
    awaited_steps: BTreeSet<Timestamp>,
}

impl<'a> Events<'a> {
    pub fn of(Recording { parts, .. }: &'a mut Recording) -> Self {
        Self {
            size: parts.iter().map(|part| part.size).sum(),
            awaited_steps: parts.iter().filter_map(|part| part.head.continues).collect(),
            parts: parts.iter_mut(),
            lines: None,
            has_excerpts: false,
            bytes_before: 0,
            clock: None,
            is_repeating: false,
        }
    }

    pub fn bytes_read(&self) -> u64 {
        self.bytes_before + self.lines.as_ref().map_or(0, Lines::bytes_read)
    }

    /// Gives a problem the file and line of the last event.
    pub fn locate(&self, problem: Diagnostic) -> Diagnostic {
        match &self.lines {
            Some(lines) => lines.locate(problem),
            None => problem,
        }
    }

    /// Nothing after a problem can be trusted: the line that is lost may be the one that ends a fault.
    pub fn read(&mut self) -> Result<Option<(Timestamp, Event)>, Diagnostic> {
        loop {
            let Some(line) = self.lines.as_mut().map(Lines::next_line).transpose()?.flatten() else {
                let Some(part) = self.parts.next() else { return Ok(None) };
                self.bytes_before = self.bytes_read();
                self.lines = Some(part.lines()?);
                self.has_excerpts = part.head.has_version;
                self.begin_file(part.head.continues).map_err(|gap| Diagnostic { file: part.name.clone(), ..gap })?;
                continue;
            };
            let (at, event) = match Event::from_line(line) {
                Ok(Some(read)) => read,
                Ok(None) => {
                    // Files may have been joined into one.
                    if let Some(header) = Header::read(line) {
                        self.begin_file(header.continues).map_err(|gap| self.locate(gap))?;
                    }
                    continue;
                }
                Err(problem) => return Err(self.locate(problem)),
            };
            self.awaited_steps.remove(&at);
            self.is_repeating &= Some(at) <= self.clock;
            if self.is_repeating {
                continue;
            }
            if Some(at) < self.clock {
                let fix = "sort the lines by time, and replay each daemon's recording by itself";
                let problem = Diagnostic::new("", "is before the time of the event above it", fix);
                return Err(self.locate(Diagnostic { field: Some("at".into()), ..problem }));
            }
            self.clock = Some(at);
            return Ok(Some((at, event)));
        }
    }

    fn begin_file(&mut self, continues: Option<Timestamp>) -> Result<(), Diagnostic> {
        self.is_repeating = continues.is_some();
        match (continues, self.clock) {
            (Some(step), None) => {
                tracing::warn!(
                    "the recording was rotated at {step:.0}, and this replay starts there. If you still have its \
                     older files, name them too"
                );
            }
            (Some(step), Some(clock)) if clock < step || self.awaited_steps.contains(&step) => {
                let message = format!("continues a file that was rotated at {step:.0} and is not among those named");
                return Err(Diagnostic::new("", message, "add that file, or leave out the files from before it"));
            }
            _ => {}
        }
        Ok(())
    }
}
