//! The files of a recording, in order of time.

use std::fs::File;
use std::io::{BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use unwedge_input::{Diagnostic, Lines};
use unwedge_providers::{Event, Header};

use super::no_room;
use crate::snapshot::STDIN;

pub struct Recording {
    /// What was named, for a problem with the whole.
    pub name: String,
    pub(super) parts: Vec<Part>,
}

pub(super) struct Part {
    pub name: String,
    pub head: Head,
    /// Unknown for a pipe.
    pub size: Option<u64>,
    content: Content,
}

enum Content {
    /// It stays open, so that a daemon may rotate it meanwhile.
    File(File),
    /// It can be read once, and has been read up to its first event.
    Pipe(Option<Lines>),
}

/// What a file says up to its first event.
#[derive(Default)]
pub(super) struct Head {
    /// A daemon writes that line. Events that were written in another way hold whole objects.
    pub has_version: bool,
    pub continues: Option<Timestamp>,
    first_event: Option<Timestamp>,
}

impl Head {
    fn read(lines: &mut Lines) -> Result<Self, Diagnostic> {
        let mut head = Self::default();
        while let Some(line) = lines.next_line()? {
            let Some(event) = Event::from_line(line).transpose() else {
                if let Some(header) = Header::read(line) {
                    head.has_version = true;
                    head.continues = header.continues;
                }
                continue;
            };
            head.first_event = event.ok().map(|(at, _)| at);
            lines.put_back();
            break;
        }
        Ok(head)
    }
}

impl Recording {
    /// Each path is a file, a folder, or `-` for standard input.
    pub fn open(paths: &[PathBuf]) -> Result<Self, Diagnostic> {
        let mut parts = Vec::new();
        for path in paths {
            if path.is_dir() {
                parts.extend(in_folder(path)?);
            } else {
                parts.push(Part::open(path, false)?);
            }
        }
        Ok(Self::of(paths, parts))
    }

    /// One that can be played more than once, for which a pipe is copied to a temporary file.
    pub fn open_to_repeat(path: &Path) -> Result<Self, Diagnostic> {
        let parts = if path.is_dir() { in_folder(path)? } else { vec![Part::open(path, true)?] };
        Ok(Self::of(&[path.to_owned()], parts))
    }

    fn of(paths: &[PathBuf], mut parts: Vec<Part>) -> Self {
        parts.sort_by_key(|Part { head, .. }| (head.continues.or(head.first_event), head.continues));
        Self { name: Vec::from_iter(paths.iter().map(|path| name_of(path))).join(", "), parts }
    }
}

fn name_of(path: &Path) -> String {
    if path == Path::new("-") { STDIN.into() } else { path.display().to_string() }
}

/// The files directly in a folder that are named as recordings are, or that start as a daemon's do.
fn in_folder(folder: &Path) -> Result<Vec<Part>, Diagnostic> {
    let paths = folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = paths.map_err(|error| Diagnostic::of_io(folder.display(), &error))?;
    paths.sort();
    let mut parts = Vec::new();
    for path in paths {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if name.starts_with('.') || !path.is_file() {
            continue;
        }
        let part = Part::open(&path, false);
        let is_a_daemons = |Part { head, .. }: &Part| head.has_version && head.continues.or(head.first_event).is_some();
        if name.trim_end_matches(".gz").ends_with(".jsonl") || part.as_ref().is_ok_and(is_a_daemons) {
            parts.push(part?);
        }
    }
    if parts.is_empty() {
        let fix = "name the file that `unwedge run --record` wrote, or the folder that it is in";
        return Err(Diagnostic::new(folder.display(), "holds no recording", fix));
    }
    Ok(parts)
}

impl Part {
    fn open(path: &Path, must_repeat: bool) -> Result<Self, Diagnostic> {
        let name = name_of(path);
        let mut lines = if path == Path::new("-") {
            Lines::new(&name, std::io::stdin())?
        } else {
            let file = File::open(path).map_err(|error| Diagnostic::of_io(&name, &error))?;
            if path.is_file() {
                return Self::of_file(name, file);
            }
            Lines::new(&name, file)?
        };
        if must_repeat {
            return Self::of_file(name, copy(lines)?);
        }
        Ok(Self { name, head: Head::read(&mut lines)?, size: None, content: Content::Pipe(Some(lines)) })
    }

    fn of_file(name: String, file: File) -> Result<Self, Diagnostic> {
        let (head, _) = from_start(&name, &file)?;
        Ok(Self { name, head, size: file.metadata().ok().map(|metadata| metadata.len()), content: Content::File(file) })
    }

    /// Its lines, from that of its first event on.
    pub fn lines(&mut self) -> Result<Lines, Diagnostic> {
        match &mut self.content {
            Content::File(file) => from_start(&self.name, file).map(|(_, lines)| lines),
            Content::Pipe(lines) => {
                lines.take().ok_or_else(|| Diagnostic::new(&self.name, "cannot be read twice", "save it to a file"))
            }
        }
    }
}

fn from_start(name: &str, mut file: &File) -> Result<(Head, Lines), Diagnostic> {
    let file = file.rewind().and_then(|()| file.try_clone()).map_err(|error| Diagnostic::of_io(name, &error))?;
    let mut lines = Lines::new(name, file)?;
    Ok((Head::read(&mut lines)?, lines))
}

fn copy(mut lines: Lines) -> Result<File, Diagnostic> {
    let mut copy = BufWriter::new(tempfile::tempfile().map_err(no_room)?);
    while let Some(line) = lines.next_line()? {
        writeln!(copy, "{line}").map_err(no_room)?;
        // A replay stops there, and the wrong input may have no end.
        if Event::from_line(line).is_err() {
            break;
        }
    }
    copy.into_inner().map_err(|failed| no_room(failed.into_error()))
}
