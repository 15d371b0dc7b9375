//! Replaces a recording's full file with a new one that starts with the present state.
//!
//! A thread writes that state to a hidden file while steps are still appended to the full one. Those steps are then
//! copied too, and the two files are renamed. A crash before that leaves the full file as it was. A crash between the
//! renames leaves it under its new name, and the next start begins a new file.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::thread::JoinHandle;

use jiff::Timestamp;
use tempfile::NamedTempFile;
use unwedge_providers::{Header, Normalizer, VERSION_LINE};

use super::steps::step_starts;
use crate::options::Rotation;

/// The time in the name of an older file, and what it looks like with each digit as 0.
const STAMP: &str = "%Y%m%dT%H%M%S%3fZ";
const STAMP_SHAPE: &str = "00000000T000000000Z";

pub struct Rotator {
    /// With links followed, so that a link to the file stays right.
    path: PathBuf,
    folder: PathBuf,
    /// The file's name is these two, and an older file has its time between them.
    stem: String,
    ending: String,
    rotation: Rotation,
    /// The length at which the file is full.
    full_at: u64,
    /// Whether the file was begun under rotation. Whoever began it otherwise expects it to stay.
    may_be_deleted: bool,
    next: Option<NextFile>,
}

struct NextFile {
    file: NamedTempFile,
    /// The step whose state it starts with, and the length of the full file after that step.
    at: Timestamp,
    from: u64,
    /// Gives back its handle of the full file.
    writer: JoinHandle<io::Result<File>>,
}

/// The first lines of a file that is begun under rotation.
pub fn header(continues: Option<Timestamp>) -> String {
    let second = serde_json::to_string(&Header { version: 1, rotates: true, continues }).unwrap_or_default();
    format!("{VERSION_LINE}\n{second}\n")
}

/// A state that is larger than the limit must not fill each new file at once.
fn full_at(rotation: Rotation, opening: u64) -> u64 {
    rotation.size.max(opening * 2)
}

impl Rotator {
    pub fn new(path: &Path, rotation: Rotation) -> io::Result<Self> {
        let path = path.canonicalize()?;
        let second_line = BufReader::new(File::open(&path)?.take(256)).lines().nth(1).and_then(Result::ok);
        let header = second_line.and_then(|line| Header::read(&line));
        let mut opening = 0;
        if header.as_ref().is_some_and(|header| header.continues.is_some()) {
            // The state that it starts with follows the two lines of the header.
            let file = File::open(&path)?;
            opening = step_starts(&file)?.nth(3).unwrap_or_else(|| Ok(file.metadata()?.len()))?;
        }
        let rotator = Self {
            folder: path.parent().unwrap_or(&path).to_owned(),
            stem: path.file_stem().unwrap_or_default().display().to_string(),
            ending: path.extension().map(|ending| format!(".{}", ending.display())).unwrap_or_default(),
            rotation,
            full_at: full_at(rotation, opening),
            may_be_deleted: header.is_some_and(|header| header.rotates),
            next: None,
            path,
        };
        // There is one only after a crash. If it cannot be removed, the next rotation says so.
        let _ = fs::remove_file(rotator.folder.join(rotator.hidden_name()));
        Ok(rotator)
    }

    fn hidden_name(&self) -> String {
        format!(".{}{}.next", self.stem, self.ending)
    }

    /// Gives the outcome of a rotation that has ended. `file` is then the one to append to.
    pub fn advance(&mut self, file: &mut File, at: Timestamp, normalizer: &Normalizer) -> Option<io::Result<()>> {
        let length = file.metadata().ok()?.len();
        let outcome = match self.next.take_if(|next| next.writer.is_finished()) {
            Some(next) => self.switch(file, next),
            None if self.next.is_none() && length >= self.full_at => Err(self.begin(at, length, normalizer).err()?),
            None => return None,
        };
        if outcome.is_err() {
            self.full_at = length.saturating_add(self.rotation.size);
        }
        Some(outcome.and_then(|()| self.delete_oldest()))
    }

    fn begin(&mut self, at: Timestamp, from: u64, normalizer: &Normalizer) -> io::Result<()> {
        let full = File::open(&self.path)?;
        let name = self.hidden_name();
        let file = tempfile::Builder::new().prefix(&name).rand_bytes(0).append(true).tempfile_in(&self.folder)?;
        file.as_file().set_permissions(full.metadata()?.permissions())?;
        let mut out = BufWriter::new(file.as_file().try_clone()?);
        let opening = normalizer.opening();
        let writer = std::thread::Builder::new().name("rotation".into()).stack_size(8 << 20).spawn(move || {
            out.write_all(header(Some(at)).as_bytes())?;
            if let objects @ 1.. = opening.write(&full, from, at, &mut out)? {
                tracing::warn!(objects, "the recording lacks some objects, so its next file starts without them");
            }
            out.into_inner()?.sync_all()?;
            Ok(full)
        })?;
        self.next = Some(NextFile { file, at, from, writer });
        Ok(())
    }

    fn switch(&mut self, file: &mut File, NextFile { file: mut next, at, from, writer }: NextFile) -> io::Result<()> {
        let mut full = writer.join().map_err(|_| io::Error::other("an internal error"))??;
        if fs::metadata(&self.path)?.ino() != file.metadata()?.ino() {
            return Err(io::Error::other("another program has replaced it"));
        }
        let opening = next.as_file().metadata()?.len();
        full.seek(SeekFrom::Start(from))?;
        io::copy(&mut full, next.as_file_mut())?;
        let mark = if self.may_be_deleted { "" } else { ".kept" };
        let older = self.folder.join(format!("{}.{}{mark}{}", self.stem, at.strftime(STAMP), self.ending));
        fs::rename(&self.path, &older)?;
        *file = next.persist(&self.path).or_else(|failed| fs::rename(&older, &self.path).and(Err(failed.error)))?;
        tracing::info!(older = %older.display(), "the recording has been rotated");
        self.may_be_deleted = true;
        self.full_at = full_at(self.rotation, opening);
        Ok(())
    }

    fn delete_oldest(&self) -> io::Result<()> {
        let is_older_file = |name: &String| {
            let stamp =
                name.strip_prefix(&self.stem).and_then(|rest| rest.strip_prefix('.')?.strip_suffix(&self.ending));
            stamp.is_some_and(|stamp| stamp.replace(|c: char| c.is_ascii_digit(), "0") == STAMP_SHAPE)
        };
        let names = fs::read_dir(&self.folder)?.filter_map(|entry| entry.ok()?.file_name().into_string().ok());
        let mut names: Vec<_> = names.filter(is_older_file).collect();
        names.sort();
        for name in &names[..names.len().saturating_sub(self.rotation.files)] {
            fs::remove_file(self.folder.join(name))
                .map_err(|error| io::Error::other(format!("{name} cannot be deleted: {error}")))?;
            tracing::warn!(file = name, "the oldest file of the recording is deleted; --record-files keeps more");
        }
        Ok(())
    }
}
