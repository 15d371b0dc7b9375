//! Cuts a long stream into pieces that each parse alone, between its documents and between the items of its lists.
//!
//! Where it cannot tell that a cut is safe, all that is left becomes one piece.

use std::io::{self, Read};

use serde::de::IgnoredAny;

use crate::objects::{Entry, objects};
use crate::text::InputText;

/// Its nodes are still in the processor's cache when they are read.
pub(crate) const PIECE: usize = 128 << 10;

/// No object is this long. Looking further for a cut would only delay the refusal of an endless input.
const LONGEST_SEARCH: usize = 16 << 20;

/// Text that parses alone.
pub(crate) struct Piece {
    pub bytes: Vec<u8>,
    /// What has to be added to the number of one of its lines, to give that line's number in the stream.
    pub lines_before: u32,
    /// Whether it ends in a list that the next piece goes on with.
    pub is_partial: bool,
}

/// A list that is being cut.
struct OpenList {
    /// Its document, up to its first item.
    head: Vec<u8>,
    /// What ends the list and the document after any item.
    end: &'static [u8],
    /// In YAML, what each item's line starts with.
    dash: Vec<u8>,
}

pub(crate) struct Splitter<R> {
    stream: R,
    /// What has been read, and not yet given out.
    buffer: Vec<u8>,
    longest_piece: u64,
    size: usize,
    lines_given: u32,
    list: Option<OpenList>,
    is_json: Option<bool>,
}

/// Where the next piece ends in the buffer, where the one after it starts, and the list that they share.
struct Cut {
    end: usize,
    next: usize,
    list: Option<OpenList>,
}

fn lines_in(bytes: &[u8]) -> u32 {
    memchr::memchr_iter(b'\n', bytes).count() as u32
}

/// A list may give its items their type after the last of them, and then has to be read whole.
fn has_typed_items(start: &[u8], end: &[u8]) -> bool {
    let is_typed = |entry: Entry<'_>| match entry {
        Entry::Object(object) => !object.kind.is_empty() && !object.api_version.is_empty(),
        Entry::List(_) => true,
    };
    InputText::decode("", [start, end].concat())
        .is_ok_and(|text| matches!(objects(&text, is_typed), (all, None) if !all.contains(&false)))
}

/// A later piece could have an alias of it.
fn may_have_anchor(yaml: &[u8]) -> bool {
    memchr::memchr_iter(b'&', yaml).any(|at| {
        let is_blank = |byte: &u8| b" \t".contains(byte);
        let before = &yaml[..yaml[..at].iter().rposition(|byte| !is_blank(byte)).map_or(0, |last| last + 1)];
        let word = || before.rsplit(|byte| b" \t\n[{,".contains(byte)).next().unwrap_or_default();
        let follows_tag = || before.len() < at && word().starts_with(b"!");
        let starts_value = before.last().is_none_or(|byte| b":-?[{,\n".contains(byte)) || follows_tag();
        starts_value && yaml.get(at + 1).is_some_and(|byte| !byte.is_ascii_whitespace() && *byte != b'&')
    })
}

impl<R: Read> Splitter<R> {
    /// Its pieces have about `size` bytes. One that cannot be cut is refused at `longest_piece`.
    pub fn new(stream: R, size: usize, longest_piece: u64) -> Self {
        Self { stream, buffer: Vec::new(), longest_piece, size, lines_given: 0, list: None, is_json: None }
    }

    /// Reads more, unless the stream has ended. The buffer grows by a share, so a long value is not scanned too often.
    fn fill(&mut self) -> io::Result<bool> {
        let length = self.buffer.len() as u64;
        if length > self.longest_piece {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let more = (length / 2).max(self.size as u64).min(self.longest_piece + 1 - length);
        self.buffer.reserve_exact(more as usize);
        Ok(self.stream.by_ref().take(more).read_to_end(&mut self.buffer)? > 0)
    }

    pub fn next(&mut self) -> io::Result<Option<Piece>> {
        let is_json = match self.is_json {
            Some(is_json) => is_json,
            None => matches!(self.token(0)?, Some((b'{' | b'[', _))),
        };
        self.is_json = Some(is_json);
        let cut = if is_json { self.cut_json()? } else { self.cut_yaml()? };
        let mut bytes = self.list.take().map(|list| list.head).unwrap_or_default();
        let lines_before = self.lines_given.saturating_sub(lines_in(&bytes));
        let Some(Cut { end, next, list }) = cut else {
            while self.fill()? {}
            self.buffer.splice(..0, bytes);
            let bytes = std::mem::take(&mut self.buffer);
            return Ok((!bytes.is_empty()).then_some(Piece { bytes, lines_before, is_partial: false }));
        };
        bytes.extend_from_slice(&self.buffer[..end]);
        bytes.extend_from_slice(list.as_ref().map_or(&[], |list| list.end));
        self.lines_given = self.lines_given.saturating_add(lines_in(&self.buffer[..next]));
        self.buffer.drain(..next);
        self.list = list;
        Ok(Some(Piece { bytes, lines_before, is_partial: self.list.is_some() }))
    }

    /// The first byte from here on that is not white space, and the position after it.
    fn token(&mut self, mut at: usize) -> io::Result<Option<(u8, usize)>> {
        while at < self.buffer.len() || self.fill()? {
            at += 1;
            if !self.buffer[at - 1].is_ascii_whitespace() {
                return Ok(Some((self.buffer[at - 1], at)));
            }
        }
        Ok(None)
    }

    /// The end of the JSON value that starts here, if it is one.
    fn value(&mut self, at: usize) -> io::Result<Option<usize>> {
        loop {
            let mut values = serde_json::Deserializer::from_slice(&self.buffer[at..]).into_iter::<IgnoredAny>();
            let is_read = match values.next() {
                Some(Err(error)) if !error.is_eof() => return Ok(None),
                read => read.is_some_and(|read| read.is_ok()),
            };
            let end = at + values.byte_offset();
            // A number may go on.
            if (is_read && end < self.buffer.len()) || !self.fill()? {
                return Ok(is_read.then_some(end));
            }
        }
    }

    fn cut_json(&mut self) -> io::Result<Option<Cut>> {
        /// Gives what is in the `Some`, and else gives up on cutting.
        macro_rules! or_uncut {
            ($found:expr) => {
                match $found? {
                    Some(found) => found,
                    None => return Ok(None),
                }
            };
        }
        let (mut at, mut document) = (0, 0);
        // The end of the open list's head in the buffer, or `None` if an earlier piece had that.
        let mut list: Option<(Option<usize>, &'static [u8])> = self.list.as_ref().map(|list| (None, list.end));
        let mut is_in_object = list.is_some_and(|(_, end)| end == b"]}");
        let mut is_checked = true;
        loop {
            let (token, after) = or_uncut!(self.token(at));
            if at > LONGEST_SEARCH {
                return Ok(None);
            }
            match (list, token) {
                (Some(_), b']') => (list, at) = (None, after),
                (Some((head_end, close)), _) => {
                    let end = or_uncut!(self.value(at));
                    if !std::mem::replace(&mut is_checked, true) && !has_typed_items(&self.buffer[document..end], close)
                    {
                        return Ok(None);
                    }
                    at = match or_uncut!(self.token(end)) {
                        (b',', next) => next,
                        (b']', _) => end,
                        _ => return Ok(None),
                    };
                    if at > end && end >= self.size && or_uncut!(self.token(at)).0 == b'{' {
                        let earlier = self.list.as_ref().map(|list| &list.head[..]).unwrap_or_default();
                        let head = head_end.map_or(earlier, |head_end| &self.buffer[document..head_end]).to_vec();
                        return Ok(Some(Cut {
                            end,
                            next: at,
                            list: Some(OpenList { head, end: close, dash: Vec::new() }),
                        }));
                    }
                }
                (None, b',') if is_in_object => at = after,
                (None, b'}') if is_in_object => (is_in_object, at) = (false, after),
                (None, b'"') if is_in_object => {
                    let key_end = or_uncut!(self.value(at));
                    let is_list = matches!(&self.buffer[after - 1..key_end], b"\"items\"" | b"\"data\"");
                    let (b':', value) = or_uncut!(self.token(key_end)) else { return Ok(None) };
                    match or_uncut!(self.token(value)) {
                        // A head that an earlier piece had is not in the buffer.
                        (b'[', first) if is_list && (document > 0 || self.list.is_none()) => {
                            (list, is_checked, at) = (Some((Some(first), &b"]}"[..])), false, first)
                        }
                        _ => at = or_uncut!(self.value(value)),
                    }
                }
                (None, b'{' | b'[') if !is_in_object => {
                    if at >= self.size {
                        return Ok(Some(Cut { end: at, next: at, list: None }));
                    }
                    (document, is_in_object, at) = (after - 1, token == b'{', after);
                    if token == b'[' {
                        (list, is_checked) = (Some((Some(after), &b"]"[..])), false);
                    }
                }
                _ => return Ok(None),
            }
        }
    }

    /// The end of the line that starts here, after its line break.
    fn line_end(&mut self, start: usize) -> io::Result<Option<usize>> {
        let mut from = start;
        loop {
            if let Some(length) = memchr::memchr(b'\n', &self.buffer[from..]) {
                return Ok(Some(from + length + 1));
            }
            from = self.buffer.len();
            if !self.fill()? {
                return Ok(None);
            }
        }
    }

    fn cut_yaml(&mut self) -> io::Result<Option<Cut>> {
        enum Place {
            /// In a document, before any `items`.
            Head,
            /// Just after `items:`.
            Opening,
            /// With the end of the list's head in the buffer, or `None` if an earlier piece had that.
            List { head_end: Option<usize>, dash: Vec<u8>, is_checked: bool },
            /// In a document that is not to be cut any further.
            Tail,
        }
        let resumed = |list: &OpenList| Place::List { head_end: None, dash: list.dash.clone(), is_checked: true };
        let mut place = self.list.as_ref().map_or(Place::Head, resumed);
        let (mut start, mut document) = (0, 0);
        let mut starts_with_version = self.list.as_ref().is_some_and(|list| list.head.starts_with(b"apiVersion:"));
        while start <= LONGEST_SEARCH
            && let Some(end) = self.line_end(start)?
        {
            let line = &self.buffer[start..end];
            let rest = if matches!(place, Place::Opening) { line.trim_ascii_start() } else { line };
            let is_marker = line.starts_with(b"---") && line[3].is_ascii_whitespace();
            let mut list = None;
            let mut may_cut = false;
            match &mut place {
                Place::List { head_end, dash, is_checked } if line.starts_with(dash) => {
                    may_cut =
                        std::mem::replace(is_checked, true) || has_typed_items(&self.buffer[document..start], b"");
                    if !may_cut {
                        place = Place::Tail;
                    } else if start >= self.size {
                        let earlier = self.list.as_ref().map(|list| &list.head[..]).unwrap_or_default();
                        let head = head_end.map_or(earlier, |head_end| &self.buffer[document..head_end]).to_vec();
                        list = Some(OpenList { head, end: b"", dash: dash.clone() });
                    }
                }
                Place::Opening if rest.starts_with(b"- ") => {
                    let dash = line[..line.len() - rest.len() + 2].to_vec();
                    place = Place::List { head_end: Some(start), dash, is_checked: false };
                }
                _ if matches!(rest, [] | [b' ' | b'#' | b'\r' | b'\n', ..]) => {}
                // A directive belongs to the document after it, and a fence to the whole text.
                _ if matches!(line[0], b'%' | b'`') => return Ok(None),
                // The output of two `kubectl get` commands may be joined with no `---`.
                _ if is_marker || (starts_with_version && line.starts_with(b"apiVersion:")) => {
                    (place, may_cut, starts_with_version) = (Place::Head, true, !is_marker);
                    document = if is_marker && line.trim_ascii_end() == b"---" { end } else { start };
                }
                Place::Head if line.trim_ascii_end() == b"items:" => place = Place::Opening,
                Place::Head => starts_with_version |= start == document && line.starts_with(b"apiVersion:"),
                _ => place = Place::Tail,
            }
            if may_cut && start >= self.size {
                // An anchor ends with its document.
                let is_safe = !self.buffer.get(document..start).is_some_and(may_have_anchor);
                return Ok(is_safe.then_some(Cut { end: start, next: start, list }));
            }
            start = end;
        }
        Ok(None)
    }
}
