//! Writes the events of each step to the file of `--record`.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use unwedge_input::Diagnostic;
use unwedge_providers::{Event, VERSION_LINE};

pub struct Recorder {
    path: PathBuf,
    file: File,
}

impl Recorder {
    /// Appends to an earlier recording, and to nothing else.
    pub fn open(path: &Path) -> Result<Self, Diagnostic> {
        let failed = |error| unwritable(path, &error);
        let mut file = File::options().read(true).append(true).create(true).open(path).map_err(failed)?;
        let mut start = Vec::new();
        (&file).take(VERSION_LINE.len() as u64).read_to_end(&mut start).map_err(failed)?;
        if start.is_empty() {
            writeln!(file, "{VERSION_LINE}").map_err(failed)?;
        } else if start != VERSION_LINE.as_bytes() {
            return Err(Diagnostic::new(
                path.display(),
                "is not a recording of this version",
                "name a new file for --record",
            ));
        }
        drop_torn_line(&mut file).map_err(failed)?;
        Ok(Self { path: path.to_owned(), file })
    }

    /// After a failure the recording ends at its last whole step, since one with a gap would replay wrongly.
    pub fn write(&mut self, at: Timestamp, events: &[Event]) -> Result<(), Diagnostic> {
        let lines: String = events.iter().map(|event| event.to_line(at) + "\n").collect();
        let length = self.file.metadata().map_err(|error| unwritable(&self.path, &error))?.len();
        self.file.write_all(lines.as_bytes()).map_err(|error| {
            // If this fails too, the next start mends it.
            let _ = self.file.set_len(length);
            unwritable(&self.path, &error)
        })
    }
}

fn unwritable(path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::new(
        path.display(),
        format_args!("cannot be recorded to: {error}"),
        "free space or name another file, and restart",
    )
}

/// A daemon that was killed may have left half a line.
fn drop_torn_line(file: &mut File) -> io::Result<()> {
    let mut end = file.metadata()?.len();
    let mut block = [0; 8192];
    while end > 0 {
        let start = end.saturating_sub(block.len() as u64);
        let block = &mut block[..(end - start) as usize];
        file.seek(SeekFrom::Start(start))?;
        file.read_exact(block)?;
        if let Some(last) = block.iter().rposition(|byte| *byte == b'\n') {
            return file.set_len(start + last as u64 + 1);
        }
        end = start;
    }
    writeln!(file)
}
