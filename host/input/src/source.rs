use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::{Diagnostic, limits};

/// The text of one input, decoded. It has no `Debug`, since it may hold secrets.
pub struct InputText {
    name: String,
    text: String,
}

impl InputText {
    /// Reads a file.
    pub fn open(path: &Path) -> Result<Self, Diagnostic> {
        let name = path.display().to_string();
        let file = File::open(path).map_err(|error| Diagnostic::unreadable(&name, error))?;
        let size = file.metadata().map_or(0, |metadata| metadata.len());
        if size > limits::BYTES {
            return Err(too_large(&name));
        }
        let most = if size == 0 { limits::STREAM_BYTES } else { limits::BYTES };
        Self::read_into(Vec::with_capacity(size as usize), name, file, most)
    }

    /// Reads a stream to its end.
    pub fn read(name: impl Into<String>, stream: impl Read) -> Result<Self, Diagnostic> {
        Self::read_into(Vec::new(), name.into(), stream, limits::STREAM_BYTES)
    }

    fn read_into(mut bytes: Vec<u8>, name: String, stream: impl Read, most: u64) -> Result<Self, Diagnostic> {
        stream.take(most + 1).read_to_end(&mut bytes).map_err(|error| Diagnostic::of_io(&name, &error))?;
        if bytes.len() as u64 > most {
            let message = format!("is longer than the limit of {} MiB for a stream", most >> 20);
            return Err(Diagnostic::new(
                name,
                message,
                "save it to a file, or see that the command before the pipe ends",
            ));
        }
        let text = decode(bytes);
        if memchr::memchr(0, text.as_bytes()).is_some() {
            return Err(Diagnostic::new(name, "is not text", "unpack it, or save it as UTF-8 or UTF-16"));
        }
        Ok(Self::new(name, text))
    }

    /// Wraps text that is already decoded.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        let mut text = text.into();
        // Files joined with `cat` carry their marks into the middle.
        if text.contains('\u{feff}') {
            text = text.replace('\u{feff}', "");
        }
        // Copied from a ticket or a chat, text comes in a Markdown fence. Its lines stay, for the numbering.
        if text.trim_start().starts_with("```") {
            text = text.lines().flat_map(|line| [if line.starts_with("```") { "" } else { line }, "\n"]).collect();
        }
        // Old Windows tools end a file with Ctrl-Z.
        text.truncate(text.trim_end_matches('\u{1a}').len());
        Self { name: name.into(), text }
    }

    /// The name that problems give.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether it is empty, as a file is for a moment while it is written.
    pub fn is_blank(&self) -> bool {
        self.text.trim().is_empty()
    }

    /// Its lines.
    pub fn lines(&self) -> std::str::Lines<'_> {
        self.text.lines()
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }
}

fn too_large(name: &str) -> Diagnostic {
    let message = format!("is larger than the limit of {} GiB", limits::BYTES >> 30);
    Diagnostic::new(
        name,
        message,
        "split it: objects into several files, and a recording at a line where the daemon started",
    )
}

fn decode(bytes: Vec<u8>) -> String {
    let unit: fn([u8; 2]) -> u16 = match bytes[..] {
        // Without a mark, the zero half of an ASCII first character gives UTF-16 away.
        [0xff, 0xfe, ..] | [1..=0x7f, 0, ..] => u16::from_le_bytes,
        [0xfe, 0xff, ..] | [0, 1..=0x7f, ..] => u16::from_be_bytes,
        // Bytes of a legacy code page occur in comments and descriptions, never in what is judged.
        _ => return String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into()),
    };
    let units = bytes.as_chunks().0.iter().map(|pair| unit(*pair));
    char::decode_utf16(units).map(|decoded| decoded.unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
}
