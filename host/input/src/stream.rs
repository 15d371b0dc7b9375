//! Reads the objects of a file or a pipe of any length, with only a few pieces of it in memory.

mod reading;

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;
use std::sync::Mutex;
use std::sync::mpsc::{Receiver, channel};

use encoding_rs_io::DecodeReaderBytesBuilder;

use self::reading::Reading;
use crate::builder::{DocumentBuilder, Output, Unread};
use crate::diagnostic::Diagnostic;
use crate::field::Field;
use crate::node::Node;
use crate::objects::{Entry, objects_without};
use crate::split::{PIECE, Piece, Splitter};
use crate::text::{InputText, malformed, too_large, too_long};
use crate::{block, json, limits};

/// A shorter input is read whole.
const WORTH_CUTTING: u64 = 1 << 20;
/// The nodes of a longer piece are not all held at once.
const LONGEST_PARSED_AHEAD: usize = 2 << 20;
/// Objects are read one at a time, so more threads would only wait.
const MOST_THREADS: usize = 4;

/// Objects that are still to be read.
pub enum Input<'a> {
    Text(&'a InputText),
    Stream(InputStream),
}

/// A file or a pipe, of which only the start has been read.
pub struct InputStream {
    name: String,
    start: Vec<u8>,
    rest: Box<dyn Read + Send>,
    /// A pipe does not say how long it is.
    is_pipe: bool,
}

impl InputStream {
    pub fn open(path: &Path) -> Result<Self, Diagnostic> {
        let name = path.display().to_string();
        let file = File::open(path).map_err(|error| Diagnostic::unreadable(&name, error))?;
        match file.metadata().map_or(0, |metadata| metadata.len()) {
            size if size > limits::BYTES => Err(too_large(&name)),
            size => Ok(Self { is_pipe: size == 0, ..Self::of_pipe(name, file)? }),
        }
    }

    pub fn of_pipe(name: impl Into<String>, mut pipe: impl Read + Send + 'static) -> Result<Self, Diagnostic> {
        let name = name.into();
        let mut start = Vec::new();
        pipe.by_ref().take(WORTH_CUTTING).read_to_end(&mut start).map_err(|error| Diagnostic::of_io(&name, &error))?;
        Ok(Self { name, start, rest: Box::new(pipe), is_pipe: true })
    }
}

impl Input<'_> {
    /// The name that problems give.
    pub fn name(&self) -> &str {
        match self {
            Self::Text(text) => text.name(),
            Self::Stream(stream) => &stream.name,
        }
    }

    /// As [`objects`](crate::objects), but the `unread` fields of an object may be left out.
    pub fn objects<T: Send>(
        self,
        unread: Unread<'_>,
        read: impl FnMut(Entry<'_>) -> T + Send,
    ) -> (Vec<T>, Option<Diagnostic>) {
        match self {
            Self::Text(text) => objects_without(text, unread, read),
            Self::Stream(stream) if (stream.start.len() as u64) < WORTH_CUTTING => {
                match InputText::pasted(stream.name, stream.start) {
                    Ok(text) => objects_without(&text, unread, read),
                    Err(problem) => (Vec::new(), Some(problem)),
                }
            }
            Self::Stream(stream) => in_pieces(stream, PIECE, unread, read),
        }
    }
}

/// The nodes of whole documents, end to end.
#[derive(Default)]
struct Documents<'t>(Vec<Vec<Node<'t>>>);

impl<'t> Output<'t> for Documents<'t> {
    fn item(&mut self, _: &mut Vec<Node<'t>>, _: usize) {}

    fn document(&mut self, nodes: &mut Vec<Node<'t>>) {
        self.0.push(std::mem::take(nodes));
    }
}

/// `None` leaves the text to the slower way, which also words what is wrong with it.
fn parse_ahead<'t>(text: &'t InputText, unread: Unread<'_>) -> Option<Vec<Vec<Node<'t>>>> {
    let mut documents = Documents::default();
    let builder = DocumentBuilder::new(text.name(), unread, &mut documents);
    match text.text() {
        long if long.len() > LONGEST_PARSED_AHEAD => None,
        json if json.trim_start().starts_with(['{', '[']) => json::parse(json, builder).ok(),
        yaml => block::parse(yaml, builder),
    }?;
    let is_object =
        |nodes: &Vec<Node<'_>>| [Field::is_map, Field::is_list].iter().any(|is| is(&Field::new(text, nodes)));
    documents.0.iter().all(is_object).then_some(documents.0)
}

/// Each thread cuts a piece and parses it, and reads its objects when those of the piece before have been read.
fn in_pieces<T: Send, F: FnMut(Entry<'_>) -> T + Send>(
    InputStream { name, start, rest, is_pipe }: InputStream,
    size: usize,
    unread: Unread<'_>,
    read: F,
) -> (Vec<T>, Option<Diagnostic>) {
    let (longest, longest_piece) =
        if is_pipe { (limits::PIPE_BYTES, limits::PIPE_PIECE) } else { (limits::BYTES, limits::BYTES) };
    let is_utf16 = matches!(start[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..]);
    let bytes = Limited(Cursor::new(start).chain(rest).take(longest + 1));
    let decoded = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
    let mut reading = Reading::new(read, is_pipe);
    let (first, turn) = channel();
    _ = first.send(&mut reading);
    let queue = Mutex::new((Splitter::new(decoded, size, longest_piece), turn));
    let decode = |Piece { bytes, lines_before, is_partial }| {
        let text = InputText::pasted(name.clone(), bytes).map_err(|problem| problem.further_down(lines_before))?;
        if is_utf16 && text.text().contains(char::REPLACEMENT_CHARACTER) {
            return Err(malformed(&name, text.text(), "UTF-16").further_down(lines_before));
        }
        Ok((text.after_lines(lines_before), is_partial))
    };
    // A thread that stops drops its sender, which stops the one that waits for it.
    let work = || -> Option<()> {
        loop {
            let (next, later) = channel();
            let mut queued = queue.lock().ok()?;
            let (piece, turn): (_, Receiver<&mut Reading<T, F>>) =
                (queued.0.next(), std::mem::replace(&mut queued.1, later));
            drop(queued);
            let piece = piece.map_err(|error| match error.kind() {
                io::ErrorKind::FileTooLarge => {
                    too_long(&name, format_args!("{} MiB in one piece", longest_piece >> 20))
                }
                io::ErrorKind::QuotaExceeded => too_long(&name, format_args!("{} GiB", longest >> 30)),
                _ => Diagnostic::of_io(&name, &error),
            });
            let piece = piece.transpose()?.and_then(decode);
            let parsed = piece.as_ref().ok().and_then(|(text, _)| parse_ahead(text, unread));
            let reading = turn.recv().ok()?;
            reading.problem = match &piece {
                Ok((text, is_partial)) => reading.add(text, parsed, *is_partial, unread).err(),
                Err(unreadable) => Some(unreadable.clone()),
            };
            reading.problem.is_none().then_some(())?;
            next.send(reading).ok()?;
        }
    };
    std::thread::scope(|scope| {
        for _ in 1..std::thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS) {
            // With no thread to be had, the others do its share.
            _ = std::thread::Builder::new().name("reader".into()).spawn_scoped(scope, work);
        }
        work();
    });
    drop((queue, first));
    (reading.results, reading.problem)
}

/// Fails where its stream would give its last allowed byte.
struct Limited<R>(io::Take<R>);

impl<R: Read> Read for Limited<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        if self.0.limit() == 0 { Err(io::ErrorKind::QuotaExceeded.into()) } else { Ok(count) }
    }
}

#[cfg(test)]
mod tests;
