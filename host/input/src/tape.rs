//! One document as a flat run of values, built from the events of either parser.

use std::borrow::Cow;
use std::cell::Cell;
use std::collections::HashSet;

use crate::relay::Relay;
use crate::{Diagnostic, Field, limits};

#[derive(Clone)]
pub(crate) struct Node<'t> {
    /// Empty for the root and for the items of a list.
    pub key: Cow<'t, str>,
    pub value: Value<'t>,
    pub line: u32,
    /// How many nodes it covers, itself included. Its children follow it directly.
    pub size: u32,
    pub used: Cell<Use>,
}

/// How much of a node a reader has looked at.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Use {
    #[default]
    Nothing,
    Presence,
    Value,
}

#[derive(Clone)]
pub(crate) enum Value<'t> {
    Null,
    /// A string for certain.
    Quoted(Cow<'t, str>),
    /// A scalar as it was written, which may spell a number or a truth value.
    Plain(Cow<'t, str>),
    Map,
    List,
}

/// The positions of the children of the node at `parent`.
pub(crate) fn children(nodes: &[Node<'_>], parent: usize) -> impl Iterator<Item = usize> {
    let end = parent + nodes[parent].size as usize;
    let within = move |at: usize| (at < end).then_some(at);
    std::iter::successors(within(parent + 1), move |&at| within(at + nodes[at].size as usize))
}

/// Receives what a [`Tape`] completes.
pub(crate) trait Sink {
    /// Whether it takes the items of a top-level list one at a time.
    fn takes_items(&self) -> bool {
        false
    }

    /// Hands over such an item, with as much of its document as came before it.
    fn item(&mut self, _document: Field<'_>, _item: Field<'_>) {}

    /// Hands over a document, less the items that were taken.
    fn document(&mut self, document: Field<'_>);

    /// Forgets all that was handed over, because the text will be read again.
    fn restart(&mut self);
}

pub(crate) enum Outlet<'t, 's> {
    Sink(&'s mut dyn Sink),
    /// To a sink on another thread, which takes items.
    Relay(&'s mut Relay<'t>),
}

pub(crate) struct Tape<'t, 's> {
    file: &'t str,
    outlet: Outlet<'t, 's>,
    nodes: Vec<Node<'t>>,
    open: Vec<usize>,
    key: Option<Cow<'t, str>>,
    /// The line of the key or item being read. The parser keeps it current.
    pub line: u32,
}

impl<'t, 's> Tape<'t, 's> {
    pub fn new(file: &'t str, outlet: Outlet<'t, 's>) -> Self {
        Self { file, outlet, nodes: Vec::new(), open: Vec::new(), key: None, line: 1 }
    }

    pub fn wants_key(&self) -> bool {
        self.key.is_none() && self.open.last().is_some_and(|&at| matches!(self.nodes[at].value, Value::Map))
    }

    pub fn is_idle(&self) -> bool {
        self.open.is_empty()
    }

    pub fn has_key(&self) -> bool {
        self.key.is_some()
    }

    #[inline]
    pub fn key(&mut self, key: Cow<'t, str>) -> Result<(), Diagnostic> {
        // The output of two `kubectl get` commands, joined with no `---`, starts again at `apiVersion`.
        if self.open.len() == 1 && key == "apiVersion" && self.nodes.get(1).is_some_and(|first| first.key == key) {
            self.close()?;
            self.open(Value::Map)?;
        }
        // A mapping with no key of its own, such as a list's item, is placed by its first entry.
        if let Some(map) = self.nodes.last_mut().filter(|last| last.key.is_empty() && matches!(last.value, Value::Map))
        {
            map.line = self.line;
        }
        self.key = Some(key);
        Ok(())
    }

    #[inline]
    pub fn scalar(&mut self, value: Value<'t>) -> Result<(), Diagnostic> {
        // Deeper down it is no document and no item, so there is nothing to close.
        if self.open.len() > 2 { self.push(value) } else { self.open(value).and_then(|()| self.close()) }
    }

    pub fn open(&mut self, value: Value<'t>) -> Result<(), Diagnostic> {
        self.push(value)?;
        self.open.push(self.nodes.len() - 1);
        Ok(())
    }

    #[inline]
    fn push(&mut self, value: Value<'t>) -> Result<(), Diagnostic> {
        if self.open.len() > limits::DEPTH {
            return Err(self.too_deep());
        }
        if self.nodes.len() >= limits::VALUES {
            return Err(self.too_many());
        }
        let key = self.key.take().unwrap_or_default();
        self.nodes.push(Node { key, value, line: self.line, size: 1, used: Cell::default() });
        Ok(())
    }

    /// The nodes of the value that is about to be closed, for a YAML anchor.
    pub fn innermost(&mut self) -> &[Node<'t>] {
        let at = self.open.last().copied().unwrap_or_default();
        self.seal(at);
        &self.nodes[at..]
    }

    pub fn close(&mut self) -> Result<(), Diagnostic> {
        let Some(at) = self.open.pop() else { return Ok(()) };
        self.seal(at);
        if matches!(self.nodes[at].value, Value::Map) {
            self.refuse_repeated_keys(at)?;
        }
        if self.open.is_empty() {
            match &mut self.outlet {
                Outlet::Sink(sink) => sink.document(Field::new(self.file, &self.nodes)),
                Outlet::Relay(relay) => relay.document(&mut self.nodes),
            }
            self.nodes.clear();
        } else if self.is_in_top_list() {
            self.hand_over_item(at);
        }
        Ok(())
    }

    fn seal(&mut self, at: usize) {
        self.nodes[at].size = (self.nodes.len() - at) as u32;
    }

    fn hand_over_item(&mut self, at: usize) {
        self.open.iter().for_each(|&open| self.nodes[open].size = (at - open) as u32);
        match &mut self.outlet {
            Outlet::Sink(sink) if sink.takes_items() => {
                sink.item(Field::new(self.file, &self.nodes[..at]), Field::new(self.file, &self.nodes[at..]));
                self.nodes.truncate(at);
            }
            Outlet::Sink(_) => {}
            Outlet::Relay(relay) => relay.item(&mut self.nodes, at),
        }
    }

    fn is_in_top_list(&self) -> bool {
        match self.open[..] {
            [list] => matches!(self.nodes[list].value, Value::List),
            [_, list] => matches!((&self.nodes[list].value, &*self.nodes[list].key), (Value::List, "items" | "data")),
            _ => false,
        }
    }

    /// Parsers disagree on which of two values wins, so neither is guessed.
    fn refuse_repeated_keys(&self, map: usize) -> Result<(), Diagnostic> {
        const COMPARED_IN_PAIRS: usize = 16;
        let nodes = &self.nodes;
        let mut few = [""; COMPARED_IN_PAIRS];
        let mut many = None::<HashSet<&str>>;
        for (count, at) in children(nodes, map).enumerate() {
            let key = &*nodes[at].key;
            let repeated = if count < COMPARED_IN_PAIRS {
                few[count] = key;
                few[..count].contains(&key)
            } else {
                !many.get_or_insert_with(|| few.into()).insert(key)
            };
            if repeated && key != "<<" {
                let fix = "remove one of the two, or put `---` between two objects";
                let problem = self.problem("this key appears twice", fix);
                return Err(Diagnostic { line: Some(nodes[at].line), field: Some(key.to_owned()), ..problem });
            }
        }
        Ok(())
    }

    #[cold]
    fn too_many(&self) -> Diagnostic {
        let message = format!("one object holds more than the limit of {} values", limits::VALUES);
        self.problem(message, "put the objects in a list under `items`, or in separate documents")
    }

    #[cold]
    pub fn too_deep(&self) -> Diagnostic {
        let message = format!("is nested deeper than the limit of {} levels", limits::DEPTH);
        self.problem(message, "remove the deeply nested value")
    }

    pub fn problem(&self, message: impl std::fmt::Display, fix: &str) -> Diagnostic {
        Diagnostic { line: Some(self.line), ..Diagnostic::new(self.file, message, fix) }
    }
}
