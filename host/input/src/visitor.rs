use crate::builder::{Output, Unread};
use crate::field::Field;
use crate::node::Node;
use crate::text::InputText;

/// Receives each document of a text as soon as it has been parsed.
pub(crate) trait Visitor {
    /// Whether it takes the items of a top-level list one at a time, so that they need not all be in memory.
    fn takes_items(&self) -> bool {
        false
    }

    /// Receives such an item, with as much of its document as came before it.
    fn item(&mut self, _document: Field<'_>, _item: Field<'_>) {}

    /// Receives a document, without the items that were taken.
    fn document(&mut self, document: Field<'_>);

    /// Forgets all that it has received, because the text will be parsed again.
    fn restart(&mut self);
}

/// One run of a parser over a text, for a visitor.
pub(crate) struct Visit<'a> {
    pub source: &'a InputText,
    pub unread: Unread<'a>,
    pub visitor: &'a mut dyn Visitor,
}

impl<'t> Output<'t> for Visit<'_> {
    fn item(&mut self, nodes: &mut Vec<Node<'t>>, at: usize) {
        if self.visitor.takes_items() {
            self.visitor.item(Field::new(self.source, &nodes[..at]), Field::new(self.source, &nodes[at..]));
            nodes.truncate(at);
        }
    }

    fn document(&mut self, nodes: &mut Vec<Node<'t>>) {
        self.visitor.document(Field::new(self.source, nodes));
    }
}
