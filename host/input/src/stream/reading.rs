//! Reads the objects of one piece after another, with the checks that span pieces.

use crate::builder::Unread;
use crate::diagnostic::Diagnostic;
use crate::field::Field;
use crate::limits;
use crate::node::Node;
use crate::objects::{Entry, objects_without, visit_document};
use crate::text::{InputText, too_long};

/// Asking the system for the memory in use costs about as much as reading one object.
const ENTRIES_PER_CHECK: usize = 100;

/// What the threads hand on from piece to piece.
pub(super) struct Reading<T, F> {
    read: F,
    pub results: Vec<T>,
    pub problem: Option<Diagnostic>,
    /// For a pipe, the memory that was in use before it was read.
    resident_before: Option<u64>,
    untyped: UntypedItems,
}

/// A list is cut if its first item states its own kind. A later item that does not cannot get it from the list's end.
#[derive(Default)]
struct UntypedItems {
    in_open_list: bool,
    in_last_list: bool,
    in_earlier_piece: bool,
    have_missed_their_kind: bool,
}

impl UntypedItems {
    fn note(&mut self, entry: Entry<'_>) {
        match entry {
            Entry::Object(object) => self.in_open_list |= object.kind.is_empty(),
            Entry::List(list) => {
                let in_earlier_piece = std::mem::take(&mut self.in_earlier_piece);
                let in_this_piece = std::mem::take(&mut self.in_open_list);
                self.have_missed_their_kind |= in_earlier_piece && !list.of.kind.is_empty();
                self.in_last_list = (in_earlier_piece || in_this_piece) && list.of.kind.is_empty();
            }
        }
    }
}

fn resident_bytes() -> u64 {
    memory_stats::memory_stats().map_or(0, |memory| memory.physical_mem as u64)
}

/// The limit that a pipe is past with this many entries, if any.
fn passed_limit(entries: usize, resident_before: u64) -> Option<String> {
    if entries > limits::PIPE_OBJECTS {
        return Some(format!("{} objects", limits::PIPE_OBJECTS));
    }
    (resident_bytes() > resident_before + limits::PIPE_MEMORY)
        .then(|| format!("{} MiB in memory", limits::PIPE_MEMORY >> 20))
}

impl<T, F: FnMut(Entry<'_>) -> T> Reading<T, F> {
    pub fn new(read: F, is_pipe: bool) -> Self {
        let resident_before = is_pipe.then(resident_bytes);
        Self { read, results: Vec::new(), problem: None, resident_before, untyped: UntypedItems::default() }
    }

    /// Reads a piece, from its `documents` if it has been parsed. `is_partial` says that its last list goes on.
    pub fn add(
        &mut self,
        text: &InputText,
        documents: Option<Vec<Vec<Node<'_>>>>,
        is_partial: bool,
        unread: Unread<'_>,
    ) -> Result<(), Diagnostic> {
        let earlier = self.results.len();
        let mut read = |entry: Entry<'_>| {
            self.untyped.note(entry);
            (self.read)(entry)
        };
        if let Some(documents) = documents {
            for nodes in &documents {
                visit_document(Field::new(text, nodes), &mut self.results, &mut read);
            }
        } else {
            // This piece may be all of the input, so it is checked on the way, and nothing is kept past a limit.
            let mut calls = 0;
            let mut passed = None;
            let (more, problem) = objects_without(text, unread, |entry| {
                calls += 1;
                if calls % ENTRIES_PER_CHECK == 0 && passed.is_none() {
                    // A list that names its kind last is read twice.
                    passed = self.resident_before.and_then(|before| passed_limit(earlier + calls / 2, before));
                }
                passed.is_none().then(|| Box::new(read(entry)))
            });
            if let Some(limit) = passed {
                return Err(too_long(text.name(), limit));
            }
            self.results.extend(more.into_iter().flatten().map(|result| *result));
            problem.map_or(Ok(()), Err)?;
        }
        if let Some(limit) = self.resident_before.and_then(|before| passed_limit(self.results.len(), before)) {
            return Err(too_long(text.name(), limit));
        }
        if self.untyped.have_missed_their_kind {
            let fix = "give each item its `kind` and `apiVersion`, or put those of the list before `items`";
            return Err(Diagnostic::new(text.name(), "has a long list in which only some items have a kind", fix));
        }
        if is_partial {
            self.untyped.in_earlier_piece = self.untyped.in_last_list;
            // That was the end of a list which has not ended.
            self.results.pop();
        }
        Ok(())
    }
}
