//! Builds the nodes of one document after another from the events of either parser.

use std::borrow::Cow;
use std::cell::Cell;
use std::collections::HashSet;

use crate::diagnostic::Diagnostic;
use crate::limits;
use crate::node::{Node, Value, children};

/// Takes the nodes that a [`DocumentBuilder`] has completed.
pub(crate) trait Output<'t> {
    /// An item of a top-level list starts at `at` and is complete. The output may remove its nodes.
    fn item(&mut self, nodes: &mut Vec<Node<'t>>, at: usize);

    fn document(&mut self, nodes: &mut Vec<Node<'t>>);
}

/// Bulky fields that nothing will read, each as a key of an object and a key below that.
pub type Unread<'a> = &'a [(&'a str, &'a str)];

pub(crate) struct DocumentBuilder<'t, 's> {
    file: &'t str,
    unread: Unread<'s>,
    output: &'s mut dyn Output<'t>,
    nodes: Vec<Node<'t>>,
    open: Vec<usize>,
    key: Option<Cow<'t, str>>,
    /// The line of the key or item being read. The parser keeps it current.
    pub line: u32,
}

impl<'t, 's> DocumentBuilder<'t, 's> {
    pub fn new(file: &'t str, unread: Unread<'s>, output: &'s mut dyn Output<'t>) -> Self {
        Self { file, unread, output, nodes: Vec::new(), open: Vec::new(), key: None, line: 1 }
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

    /// Whether the parser may pass over the value of the next key.
    #[inline]
    pub fn is_unread(&self, key: &str) -> bool {
        let [above @ .., _object, parent] = &self.open[..] else { return false };
        self.unread.iter().any(|(outer, inner)| *inner == key && *outer == self.nodes[*parent].key)
            && (above.is_empty() || self.is_top_list(above))
    }

    #[inline]
    pub fn key(&mut self, key: Cow<'t, str>) -> Result<(), Diagnostic> {
        // The output of two `kubectl get` commands, joined with no `---`, starts again at `apiVersion`.
        if self.open.len() == 1 && key == "apiVersion" && self.nodes.get(1).is_some_and(|first| first.key == key) {
            self.close()?;
            self.open(Value::Map)?;
        }
        // A mapping with no key of its own, such as a list's item, is placed by its first entry.
        if let Some(&at) = self.open.last()
            && let [map] = &mut self.nodes[at..]
            && map.key.is_empty()
        {
            map.line = self.line;
        }
        self.key = Some(key);
        Ok(())
    }

    #[inline]
    pub fn scalar(&mut self, value: Value<'t>) -> Result<(), Diagnostic> {
        // At this depth a scalar is neither a document nor an item, so nothing has to be handed over.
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
            self.output.document(&mut self.nodes);
            self.nodes.clear();
        } else if self.is_top_list(&self.open) {
            self.hand_over_item(at);
        }
        Ok(())
    }

    fn seal(&mut self, at: usize) {
        self.nodes[at].size = (self.nodes.len() - at) as u32;
    }

    fn hand_over_item(&mut self, at: usize) {
        for &open in &self.open {
            self.nodes[open].size = (at - open) as u32;
        }
        self.output.item(&mut self.nodes, at);
    }

    fn is_top_list(&self, open: &[usize]) -> bool {
        match *open {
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
