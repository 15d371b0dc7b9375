//! Writes the events of each step to the file of `--record`.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use unwedge_input::Diagnostic;
use unwedge_providers::{Event, Normalizer, VERSION_LINE};

use super::rotation::{Rotator, header};
use super::steps::step_starts;
use crate::options::Recording;

/// Lines are gathered up to this size, so that most steps are one write, which a kill does not cut in two.
const WRITTEN_AT_ONCE: usize = 4 << 20;

pub struct Recorder {
    path: PathBuf,
    file: File,
    /// The time of the last step that this process wrote.
    last_step: Option<Timestamp>,
    rotator: Option<Rotator>,
}

impl Recorder {
    /// Appends to an earlier recording, and to nothing else.
    pub fn open(Recording { path, rotation }: &Recording) -> Result<Self, Diagnostic> {
        let failed = |error| unwritable(path, &error);
        let mut file = File::options().read(true).append(true).create(true).open(path).map_err(failed)?;
        // A device has no size, and must keep its name.
        let is_file = file.metadata().map_err(failed)?.is_file();
        let rotation = rotation.filter(|_| is_file);
        let mut start = Vec::new();
        (&file).take(VERSION_LINE.len() as u64).read_to_end(&mut start).map_err(failed)?;
        if start.is_empty() {
            let lines = if rotation.is_some() { header(None) } else { format!("{VERSION_LINE}\n") };
            file.write_all(lines.as_bytes()).map_err(failed)?;
        } else if start != VERSION_LINE.as_bytes() {
            return Err(Diagnostic::new(
                path.display(),
                "is not a recording of this version",
                "name a new file for --record",
            ));
        }
        drop_unfinished_step(&file).map_err(failed)?;
        let rotator = rotation.map(|rotation| Rotator::new(path, rotation)).transpose().map_err(failed)?;
        Ok(Self { path: path.clone(), file, last_step: None, rotator })
    }

    /// After a failure the recording ends at its last whole step, since one with a gap would replay wrongly.
    pub fn write(&mut self, at: Timestamp, events: &[Event]) -> Result<(), Diagnostic> {
        let length = self.file.metadata().map_err(|error| unwritable(&self.path, &error))?.len();
        self.last_step = Some(at);
        self.append(events.iter().flat_map(|event| event.to_lines(at))).map_err(|error| {
            // If this fails too, the next start mends it.
            let _ = self.file.set_len(length);
            unwritable(&self.path, &error)
        })
    }

    fn append(&mut self, lines: impl Iterator<Item = String>) -> io::Result<()> {
        let mut text = String::new();
        for line in lines {
            text.push_str(&line);
            // Only a step's last write ends a line, so that the next start can tell an unfinished step.
            if text.len() >= WRITTEN_AT_ONCE {
                self.file.write_all(std::mem::take(&mut text).as_bytes())?;
            }
            text.push('\n');
        }
        self.file.write_all(text.as_bytes())
    }

    /// Starts or ends a rotation, if one is due. The normalizer must have settled all that was written.
    ///
    /// Gives the outcome of one that has ended. After a failure the recording goes on in the same file.
    pub fn rotate(&mut self, normalizer: &Normalizer) -> Option<Result<(), Diagnostic>> {
        let outcome = self.rotator.as_mut()?.advance(&mut self.file, self.last_step?, normalizer)?;
        Some(outcome.map_err(|error| {
            let fix = "free space and let the daemon write to its folder, or turn rotation off with --record-size 0";
            Diagnostic::new(self.path.display(), format_args!("cannot be rotated, and goes on growing: {error}"), fix)
        }))
    }
}

fn unwritable(path: &Path, error: &io::Error) -> Diagnostic {
    let fix = match error.kind() {
        io::ErrorKind::NotFound => "create its folder, and restart",
        io::ErrorKind::IsADirectory => "name a file in that folder, and restart",
        io::ErrorKind::PermissionDenied => "let the daemon write to it, and restart",
        _ => "free space or name another file, and restart",
    };
    Diagnostic::new(path.display(), format_args!("cannot be recorded to: {error}"), fix)
}

/// A daemon that was killed may have left a part of a step, in which a listing would look complete and lack objects.
fn drop_unfinished_step(mut file: &File) -> io::Result<()> {
    let mut last = [b'\n'];
    file.read_at(&mut last, file.metadata()?.len().saturating_sub(1))?;
    if last == [b'\n'] || !file.metadata()?.is_file() {
        return Ok(());
    }
    match step_starts(file)?.last().transpose()? {
        Some(start @ 1..) => file.set_len(start),
        _ => writeln!(file),
    }
}
