//! Parses a large text on a second thread, while the first reads the objects that are complete.

use std::sync::mpsc::{SyncSender, sync_channel};

use crate::Field;
use crate::tape::{Node, Outlet, Sink, Tape};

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
    /// Each with where it starts.
    parts: Vec<(Part, usize)>,
}

pub(crate) struct Relay<'t> {
    batches: SyncSender<Batch<'t>>,
    batch: Batch<'t>,
    /// The length of the head that was last sent. Within a document, a head only grows.
    head: usize,
}

impl<'t> Relay<'t> {
    /// Takes the item that starts at `at`.
    pub fn item(&mut self, nodes: &mut Vec<Node<'t>>, at: usize) {
        if std::mem::replace(&mut self.head, at) != at {
            self.add(Part::Head, nodes[..at].iter().cloned());
        }
        self.add(Part::Item, nodes.drain(at..));
    }

    pub fn document(&mut self, nodes: &mut Vec<Node<'t>>) {
        self.head = 0;
        self.add(Part::Document, nodes.drain(..));
    }

    fn add(&mut self, part: Part, nodes: impl ExactSizeIterator<Item = Node<'t>>) {
        if self.batch.nodes.len() + nodes.len() > self.batch.nodes.capacity() {
            self.send(BATCH);
        }
        self.batch.parts.push((part, self.batch.nodes.len()));
        self.batch.nodes.extend(nodes);
    }

    fn send(&mut self, room: usize) {
        let next = Batch { nodes: Vec::with_capacity(room), parts: Vec::new() };
        // It fails only if the reader has panicked.
        let _ = self.batches.send(std::mem::replace(&mut self.batch, next));
    }
}

/// Runs a parser over a text. The sink gets the same in the same order, whichever thread parses.
pub(crate) fn feed<'t, T: Send>(
    file: &'t str,
    text: &'t str,
    parse: fn(&'t str, Tape<'t, '_>) -> T,
    sink: &mut dyn Sink,
) -> T {
    let relayed = (text.len() >= WORTH_A_THREAD && sink.takes_items()).then(|| relayed(file, text, parse, sink));
    relayed.flatten().unwrap_or_else(|| parse(text, Tape::new(file, Outlet::Sink(sink))))
}

/// `None` if no thread is to be had.
fn relayed<'t, T: Send>(
    file: &'t str,
    text: &'t str,
    parse: fn(&'t str, Tape<'t, '_>) -> T,
    sink: &mut dyn Sink,
) -> Option<T> {
    std::thread::scope(|scope| {
        let (batches, parsed) = sync_channel(BATCHES_AHEAD);
        let parser = std::thread::Builder::new().name("parser".into()).spawn_scoped(scope, move || {
            let mut relay = Relay { batches, batch: Batch::default(), head: 0 };
            let outcome = parse(text, Tape::new(file, Outlet::Relay(&mut relay)));
            relay.send(0);
            outcome
        });
        let (parser, mut head) = (parser.ok()?, Vec::new());
        for Batch { nodes, parts } in parsed {
            for (part, at) in parts {
                let nodes = &nodes[at..at + nodes[at].size as usize];
                match part {
                    Part::Head => head = nodes.to_vec(),
                    Part::Item => sink.item(Field::new(file, &head), Field::new(file, nodes)),
                    Part::Document => sink.document(Field::new(file, nodes)),
                }
            }
        }
        Some(parser.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}
