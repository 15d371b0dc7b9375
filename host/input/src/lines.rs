//! Reads a text of any length one line at a time, in the forms in which people save it.

use std::cell::Cell;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::rc::Rc;

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use crate::diagnostic::Diagnostic;
use crate::text::SAVE_AS_TEXT;

/// `docs/recordings.md` states this. An earlier release wrote a whole listing on one line.
const LONGEST_LINE: usize = 256 << 20;
/// Beyond this a line gets all its room at once, since each doubling would leave a copy behind.
const USUAL_LINE: usize = 16 << 20;
const GZIP: [u8; 2] = [0x1f, 0x8b];

/// The lines of one input. It has no `Debug`, since they may hold secrets.
pub struct Lines {
    name: String,
    text: BufReader<Box<dyn Read>>,
    is_utf16: bool,
    bytes_read: Rc<Cell<u64>>,
    line: String,
    number: u64,
    /// Whether it is in a Markdown fence, which the first line with any text decides.
    is_fenced: Option<bool>,
    is_put_back: bool,
}

struct Counted<R>(R, Rc<Cell<u64>>);

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&count| self.1.set(self.1.get() + count as u64))
    }
}

/// The first two bytes of a stream, and the whole stream again.
fn peek(mut stream: impl Read + 'static) -> io::Result<(Vec<u8>, Box<dyn Read>)> {
    let mut start = Vec::new();
    stream.by_ref().take(2).read_to_end(&mut start)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(stream))))
}

impl Lines {
    /// The bytes are UTF-8, unless a byte order mark says UTF-16, and may be packed with gzip.
    pub fn new(name: impl Into<String>, stream: impl Read + 'static) -> Result<Self, Diagnostic> {
        let name = name.into();
        let bytes_read = Rc::<Cell<u64>>::default();
        let unpack = |(start, bytes)| if start == GZIP { peek(MultiGzDecoder::new(bytes)) } else { Ok((start, bytes)) };
        let (start, bytes) =
            peek(Counted(stream, bytes_read.clone())).and_then(unpack).map_err(|error| unreadable(&name, &error))?;
        let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
        Ok(Self {
            name,
            text: BufReader::with_capacity(1 << 16, Box::new(text)),
            is_utf16: matches!(start[..], [0xff, 0xfe] | [0xfe, 0xff]),
            bytes_read,
            line: String::new(),
            number: 0,
            is_fenced: None,
            is_put_back: false,
        })
    }

    /// The next line, without its end. The lines of a Markdown fence are blank, which keeps the numbering.
    pub fn next_line(&mut self) -> Result<Option<&str>, Diagnostic> {
        if !std::mem::take(&mut self.is_put_back) && !self.advance().map_err(|problem| self.locate(problem))? {
            return Ok(None);
        }
        // Files that were joined each bring their byte order mark.
        let line = self.line.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']);
        let text = line.trim_start();
        let is_fence = text.starts_with("```");
        let is_fenced = !text.is_empty() && *self.is_fenced.get_or_insert(is_fence);
        Ok(Some(if is_fenced && is_fence { "" } else { line }))
    }

    /// Has [`Lines::next_line`] give its last line again.
    pub fn put_back(&mut self) {
        self.is_put_back = true;
    }

    /// Gives a problem this input's name, and the number of its last line.
    pub fn locate(&self, problem: Diagnostic) -> Diagnostic {
        Diagnostic { file: self.name.clone(), line: self.number.try_into().ok(), ..problem }
    }

    /// How much of the input has been taken, before any unpacking.
    pub fn bytes_read(&self) -> u64 {
        self.bytes_read.get()
    }

    fn advance(&mut self) -> Result<bool, Diagnostic> {
        let mut line = std::mem::take(&mut self.line).into_bytes();
        line.clear();
        line.shrink_to(USUAL_LINE);
        self.number += 1;
        while line.last() != Some(&b'\n') {
            let block = match self.text.fill_buf() {
                Ok([]) => break,
                Ok(block) => block,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Err(error) => return Err(unreadable("", &error)),
            };
            let length = memchr::memchr2(b'\n', 0, block).map_or(block.len(), |at| at + 1);
            if block[length - 1] == 0 {
                return Err(Diagnostic::new("", "is not text", SAVE_AS_TEXT));
            }
            if line.len() + length > LONGEST_LINE {
                let message = format!("is longer than the limit of {} MiB for a line", LONGEST_LINE >> 20);
                return Err(Diagnostic::new(
                    "",
                    message,
                    "see that it is the right input, with one event on each line",
                ));
            }
            if line.len() + length > USUAL_LINE {
                line.try_reserve_exact(LONGEST_LINE - line.len())
                    .map_err(|_| Diagnostic::of_io("", &io::ErrorKind::OutOfMemory.into()))?;
            }
            line.extend_from_slice(&block[..length]);
            self.text.consume(length);
        }
        let invalid = |encoding| Diagnostic::new("", format_args!("is not valid {encoding}"), SAVE_AS_TEXT);
        self.line = String::from_utf8(line).map_err(|_| invalid("UTF-8"))?;
        // The decoder puts this in place of what it cannot read.
        if self.is_utf16 && self.line.contains(char::REPLACEMENT_CHARACTER) {
            return Err(invalid("UTF-16"));
        }
        Ok(!self.line.is_empty())
    }
}

fn unreadable(name: &str, error: &io::Error) -> Diagnostic {
    // Only unpacking fails with no error from the system.
    match error.raw_os_error() {
        Some(_) => Diagnostic::of_io(name, error),
        None => Diagnostic::new(name, format_args!("cannot be unpacked: {error}"), "copy or pack it again"),
    }
}
