use crate::field::Field;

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
