//! Parses a large text on a second thread, while the first reads the objects that are complete.

use std::sync::mpsc::{SyncSender, sync_channel};

use crate::builder::{DocumentBuilder, Output};
use crate::field::Field;
use crate::node::Node;
use crate::visitor::Visitor;

const WORTH_A_THREAD: usize = 1 << 20;
/// Small enough to be in the processor's cache still when it is read.
const BATCH: usize = 2048;
const BATCHES_AHEAD: usize = 8;

enum Part {
    /// The document of the items that follow, as far as it has been read.
    Head,
    Item,
    Document,
}

#[derive(Default)]
struct Batch<'t> {
    nodes: Vec<Node<'t>>,
    parts: Vec<PartStart>,
}

struct PartStart {
    part: Part,
    at: usize,
}

/// Passes nodes to a visitor on the parser's own thread.
struct SameThread<'a> {
    file: &'a str,
    visitor: &'a mut dyn Visitor,
}

impl<'t> Output<'t> for SameThread<'_> {
    fn item(&mut self, nodes: &mut Vec<Node<'t>>, at: usize) {
        if self.visitor.takes_items() {
            self.visitor.item(Field::new(self.file, &nodes[..at]), Field::new(self.file, &nodes[at..]));
            nodes.truncate(at);
        }
    }

    fn document(&mut self, nodes: &mut Vec<Node<'t>>) {
        self.visitor.document(Field::new(self.file, nodes));
    }
}

/// Sends nodes in batches from the parser thread to the thread of a visitor that takes items.
struct ParserThread<'t> {
    batches: SyncSender<Batch<'t>>,
    batch: Batch<'t>,
    /// The length of the head that was last sent. Within a document, a head only grows.
    head: usize,
}

impl<'t> Output<'t> for ParserThread<'t> {
    fn item(&mut self, nodes: &mut Vec<Node<'t>>, at: usize) {
        if std::mem::replace(&mut self.head, at) != at {
            self.add(Part::Head, nodes[..at].iter().cloned());
        }
        self.add(Part::Item, nodes.drain(at..));
    }

    fn document(&mut self, nodes: &mut Vec<Node<'t>>) {
        self.head = 0;
        self.add(Part::Document, nodes.drain(..));
    }
}

impl<'t> ParserThread<'t> {
    fn add(&mut self, part: Part, nodes: impl ExactSizeIterator<Item = Node<'t>>) {
        if self.batch.nodes.len() + nodes.len() > self.batch.nodes.capacity() {
            self.send(BATCH);
        }
        self.batch.parts.push(PartStart { part, at: self.batch.nodes.len() });
        self.batch.nodes.extend(nodes);
    }

    fn send(&mut self, room: usize) {
        let next = Batch { nodes: Vec::with_capacity(room), parts: Vec::new() };
        // It fails only if the reader has panicked.
        let _ = self.batches.send(std::mem::replace(&mut self.batch, next));
    }
}

/// Runs a parser over a text. The visitor gets the same calls in the same order, whichever thread parses.
pub(crate) fn run_parser<'t, T: Send>(
    file: &'t str,
    text: &'t str,
    parse: fn(&'t str, DocumentBuilder<'t, '_>) -> T,
    visitor: &mut dyn Visitor,
) -> T {
    if text.len() >= WORTH_A_THREAD
        && visitor.takes_items()
        && let Some(outcome) = run_on_thread(file, text, parse, visitor)
    {
        return outcome;
    }
    parse(text, DocumentBuilder::new(file, &mut SameThread { file, visitor }))
}

/// Gives `None` if no thread can be started.
fn run_on_thread<'t, T: Send>(
    file: &'t str,
    text: &'t str,
    parse: fn(&'t str, DocumentBuilder<'t, '_>) -> T,
    visitor: &mut dyn Visitor,
) -> Option<T> {
    std::thread::scope(|scope| {
        let (batches, parsed) = sync_channel(BATCHES_AHEAD);
        let parser = std::thread::Builder::new().name("parser".into()).spawn_scoped(scope, move || {
            let mut output = ParserThread { batches, batch: Batch::default(), head: 0 };
            let outcome = parse(text, DocumentBuilder::new(file, &mut output));
            output.send(0);
            outcome
        });
        let parser = parser.ok()?;
        let mut head = Vec::new();
        for Batch { nodes, parts } in parsed {
            for PartStart { part, at } in parts {
                let nodes = &nodes[at..at + nodes[at].size as usize];
                match part {
                    Part::Head => head = nodes.to_vec(),
                    Part::Item => visitor.item(Field::new(file, &head), Field::new(file, nodes)),
                    Part::Document => visitor.document(Field::new(file, nodes)),
                }
            }
        }
        Some(parser.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}
