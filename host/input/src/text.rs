use std::borrow::Cow;
use std::fmt::Display;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::diagnostic::Diagnostic;
use crate::limits;

pub(crate) const SAVE_AS_TEXT: &str = "unpack it, or save it as UTF-8, or as UTF-16 with a byte order mark";

/// The text of one input, decoded. It has no `Debug`, since it may hold secrets.
pub struct InputText {
    name: String,
    text: String,
    may_be_pasted: bool,
    /// For a piece of a longer text.
    lines_before: u32,
}

impl InputText {
    /// Reads a file, which a person may have pasted together.
    pub fn open(path: &Path) -> Result<Self, Diagnostic> {
        let name = path.display().to_string();
        let file = File::open(path).map_err(|error| Diagnostic::unreadable(&name, error))?;
        let size = file.metadata().map_or(0, |metadata| metadata.len());
        if size > limits::BYTES {
            return Err(too_large(&name));
        }
        let most = if size == 0 { limits::PIPE_PIECE } else { limits::BYTES };
        Self::read_into(Vec::with_capacity(size as usize), name, file, most)
    }

    /// Reads standard input, or the content of a file, to its end.
    pub fn read(name: impl Into<String>, stream: impl Read) -> Result<Self, Diagnostic> {
        Self::read_into(Vec::new(), name.into(), stream, limits::PIPE_PIECE)
    }

    fn read_into(mut bytes: Vec<u8>, name: String, stream: impl Read, most: u64) -> Result<Self, Diagnostic> {
        stream.take(most + 1).read_to_end(&mut bytes).map_err(|error| Diagnostic::of_io(&name, &error))?;
        if bytes.len() as u64 > most {
            return Err(too_long(&name, format_args!("{} MiB", most >> 20)));
        }
        Self::pasted(name, bytes)
    }

    /// Decodes what came from a file or from standard input.
    pub(crate) fn pasted(name: String, bytes: Vec<u8>) -> Result<Self, Diagnostic> {
        let decoded = Self::decode(name, bytes)?;
        Ok(Self { text: without_fence(decoded.text), may_be_pasted: true, ..decoded })
    }

    pub(crate) fn after_lines(self, lines_before: u32) -> Self {
        Self { lines_before, ..self }
    }

    pub(crate) fn lines_before(&self) -> u32 {
        self.lines_before
    }

    /// Decodes the bytes of a request or a response. They are UTF-8, unless a byte order mark says UTF-16.
    pub fn decode(name: impl Into<String>, bytes: Vec<u8>) -> Result<Self, Diagnostic> {
        let name = name.into();
        let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
        if memchr::memchr(0, text.as_bytes()).is_some() {
            return Err(Diagnostic::new(name, "is not text", SAVE_AS_TEXT));
        }
        if is_malformed {
            return Err(malformed(&name, &text, encoding.name()));
        }
        let text = match text {
            Cow::Owned(text) => text,
            // The bytes are valid UTF-8 and can be gigabytes, so their buffer is reused.
            Cow::Borrowed(_) => String::from_utf8(bytes).map_err(|error| Diagnostic::unreadable(&name, error))?,
        };
        Ok(Self::new(name, text))
    }

    /// Wraps text that is already decoded. A byte order mark at its start is not a part of it.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        let mut text = text.into();
        if text.starts_with('\u{feff}') {
            text.remove(0);
        }
        Self { name: name.into(), text, may_be_pasted: false, lines_before: 0 }
    }

    /// The name that problems give.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether it is empty, as a file is for a moment while it is written.
    pub fn is_blank(&self) -> bool {
        self.text.trim().is_empty()
    }

    pub fn lines(&self) -> std::str::Lines<'_> {
        self.text.lines()
    }

    /// Whether it came from a file or from standard input, and not from a program.
    pub(crate) fn may_be_pasted(&self) -> bool {
        self.may_be_pasted
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }
}

pub(crate) fn too_large(name: &str) -> Diagnostic {
    let message = format!("is larger than the limit of {} GiB", limits::BYTES >> 30);
    Diagnostic::new(name, message, "split it into several files")
}

pub(crate) fn too_long(name: &str, limit: impl Display) -> Diagnostic {
    let fix = "save it to a file, or see that the command before the pipe ends";
    Diagnostic::new(name, format_args!("is longer than the limit of {limit} for a stream"), fix)
}

/// A decoder has put the replacement character in place of what it could not read.
pub(crate) fn malformed(name: &str, text: &str, encoding: &str) -> Diagnostic {
    let line = text.lines().position(|line| line.contains(char::REPLACEMENT_CHARACTER));
    let problem = Diagnostic::new(name, format_args!("is not valid {encoding}"), SAVE_AS_TEXT);
    Diagnostic { line: line.map(|index| index as u32 + 1), ..problem }
}

/// Text that is copied from a ticket or a chat comes in a Markdown fence. Blank lines keep the numbering.
fn without_fence(text: String) -> String {
    if !text.trim_start().starts_with("```") {
        return text;
    }
    text.lines().flat_map(|line| [if line.starts_with("```") { "" } else { line }, "\n"]).collect()
}
