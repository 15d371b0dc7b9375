//! Parses a stream of YAML documents, expanding aliases within a budget.

use std::collections::HashMap;

use granit_parser::{ErrorKind, Event, Parser, ScalarStyle, ScanError};

use crate::builder::DocumentBuilder;
use crate::diagnostic::Diagnostic;
use crate::limits;
use crate::node::{Node, Value, children};

pub(crate) fn parse<'t>(text: &'t str, builder: DocumentBuilder<'t, '_>) -> Result<(), Diagnostic> {
    let mut reader = Reader { builder, budget: limits::ALIASED };
    let mut anchors = HashMap::new();
    let mut open_anchors = Vec::new();
    for event in Parser::new_from_str(text) {
        let (event, span) = event.map_err(|error| reader.malformed(&error))?;
        if !reader.builder.has_key() {
            reader.builder.line = span.start.line() as u32;
        }
        match event {
            Event::DocumentStart(..) => anchors.clear(),
            Event::Scalar(value, style, anchor_id, _) => {
                reader.budget += limits::ALIASED_PER_VALUE;
                let value = if style == ScalarStyle::Plain { Value::Plain(value) } else { Value::Quoted(value) };
                if anchor_id != 0 {
                    anchors.insert(
                        anchor_id,
                        vec![Node { key: "".into(), value: value.clone(), line: 0, size: 1, used: Default::default() }],
                    );
                }
                reader.scalar(value)?;
            }
            Event::MappingStart(_, anchor_id, _) => {
                open_anchors.push(anchor_id);
                reader.open(Value::Map)?;
            }
            Event::SequenceStart(_, anchor_id, _) => {
                open_anchors.push(anchor_id);
                reader.open(Value::List)?;
            }
            Event::MappingEnd | Event::SequenceEnd => {
                if let Some(anchor @ 1..) = open_anchors.pop() {
                    let nodes = reader.builder.innermost().to_vec();
                    reader.spend(&nodes)?;
                    anchors.insert(anchor, nodes);
                }
                reader.builder.close()?;
            }
            Event::Alias(anchor_id) => {
                let Some(nodes) = anchors.get(&anchor_id) else {
                    return Err(reader.builder.problem("an alias refers to a value that contains it", "write it out"));
                };
                reader.spend(nodes)?;
                reader.copy(nodes, 0)?;
            }
            _ => {}
        }
    }
    Ok(())
}

/// Whether a scalar with no quotes spells null.
pub(crate) fn is_null(text: &str) -> bool {
    matches!(text, "" | "~" | "null" | "Null" | "NULL")
}

struct Reader<'t, 's> {
    builder: DocumentBuilder<'t, 's>,
    /// How many more values aliases may copy.
    budget: usize,
}

impl<'t> Reader<'t, '_> {
    fn scalar(&mut self, value: Value<'t>) -> Result<(), Diagnostic> {
        match value {
            Value::Plain(text) | Value::Quoted(text) if self.builder.wants_key() => self.builder.key(text),
            Value::Plain(text) if is_null(&text) => self.builder.scalar(Value::Null),
            value => self.builder.scalar(value),
        }
    }

    fn open(&mut self, value: Value<'t>) -> Result<(), Diagnostic> {
        if self.builder.wants_key() {
            let fix = "use text as the key; if this is a template's `{{ }}`, render it first";
            return Err(self.builder.problem("a list or mapping stands where a key belongs", fix));
        }
        self.builder.open(value)
    }

    fn copy(&mut self, nodes: &[Node<'t>], at: usize) -> Result<(), Diagnostic> {
        let value = nodes[at].value.clone();
        if !matches!(value, Value::Map | Value::List) {
            return self.scalar(value);
        }
        self.open(value)?;
        for child in children(nodes, at) {
            if self.builder.wants_key() {
                self.builder.key(nodes[child].key.clone())?;
            }
            self.copy(nodes, child)?;
        }
        self.builder.close()
    }

    fn spend(&mut self, nodes: &[Node<'t>]) -> Result<(), Diagnostic> {
        // Long text weighs as much as the nodes that would fill the same memory.
        let weight = |node: &Node<'t>| {
            let text = if let Value::Plain(text) | Value::Quoted(text) = &node.value { text.len() } else { 0 };
            1 + (node.key.len() + text) / size_of::<Node<'t>>()
        };
        self.budget = self.budget.checked_sub(nodes.iter().map(weight).sum()).ok_or_else(|| {
            let message = format!("YAML aliases expand past the limit of {} values", limits::ALIASED);
            self.builder.problem(message, "write the values out, or remove aliases of aliases")
        })?;
        Ok(())
    }

    fn malformed(&mut self, error: &ScanError) -> Diagnostic {
        self.builder.line = error.marker().line() as u32;
        let fix = match error.kind() {
            ErrorKind::RecursionLimitExceeded => return self.builder.too_deep(),
            ErrorKind::TabNotAllowed
            | ErrorKind::TabInBlockIndentation
            | ErrorKind::TabInIndentation
            | ErrorKind::TabInPlainScalar => "indent with spaces, not tabs",
            _ => "check the indentation, quotes and brackets on this line and the one before it",
        };
        self.builder.problem(format_args!("is not valid YAML: {}", error.info()), fix)
    }
}
