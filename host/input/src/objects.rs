//! Finds the objects in documents, Kubernetes lists, bare arrays and Rancher's collections.

use std::collections::HashMap;

use crate::builder::Unread;
use crate::diagnostic::Diagnostic;
use crate::field::Field;
use crate::parse::{not_an_object, parse};
use crate::text::InputText;
use crate::visitor::Visitor;

/// One thing found in an input.
#[derive(Clone, Copy)]
pub enum Entry<'a> {
    /// An object, alone or from a list.
    Object(Object<'a>),
    /// The end of a list, after its items.
    List(List<'a>),
}

/// An object, with the type that it or its list declares. Either part is empty when neither does.
#[derive(Clone, Copy)]
pub struct Object<'a> {
    pub api_version: &'a str,
    pub kind: &'a str,
    pub body: Field<'a>,
}

/// What a list says about itself.
#[derive(Clone, Copy)]
pub struct List<'a> {
    /// The type of its items as far as it is typed, and its own fields.
    pub of: Object<'a>,
    pub is_empty: bool,
    /// Whether it is one page, with more to come.
    pub continues: bool,
}

/// Reads every entry. After a problem the results are those that came before it.
pub fn objects<T>(source: &InputText, read: impl FnMut(Entry<'_>) -> T) -> (Vec<T>, Option<Diagnostic>) {
    objects_without(source, &[], read)
}

pub(crate) fn objects_without<T>(
    source: &InputText,
    unread: Unread<'_>,
    read: impl FnMut(Entry<'_>) -> T,
) -> (Vec<T>, Option<Diagnostic>) {
    let mut visitor = Objects { source, read, pass: Pass::default(), late_types: HashMap::new() };
    let mut parsed = parse(source, unread, &mut visitor);
    // Sorted keys put a list's kind after its items. Reading twice is cheaper than holding them all.
    if parsed.is_ok() && !visitor.late_types.is_empty() {
        visitor.restart();
        parsed = parse(source, unread, &mut visitor);
    }
    (visitor.pass.results, parsed.err().or(visitor.pass.problem))
}

struct Objects<'a, T, F> {
    source: &'a InputText,
    read: F,
    pass: Pass<T>,
    /// By document, the types of lists that named theirs too late for their items.
    late_types: HashMap<usize, LateType>,
}

struct LateType {
    api_version: String,
    kind: String,
}

/// The type of an item that declares none itself.
#[derive(Clone, Copy, Default)]
struct DefaultType<'a> {
    api_version: &'a str,
    kind: &'a str,
}

struct Pass<T> {
    results: Vec<T>,
    problem: Option<Diagnostic>,
    document: usize,
    items: usize,
    untyped_items: bool,
}

impl<T> Default for Pass<T> {
    fn default() -> Self {
        Self { results: Vec::new(), problem: None, document: 0, items: 0, untyped_items: false }
    }
}

fn declared(body: Field<'_>) -> Object<'_> {
    let word = |key| body.get(key).text().ok().flatten().unwrap_or_default();
    Object { api_version: word("apiVersion"), kind: word("kind"), body }
}

/// The type that a list gives its items: a `NodeList` holds `Node`s, and a plain `List` anything.
fn item_type(list: Field<'_>) -> Object<'_> {
    let list = declared(list);
    let stem = list.kind.len().saturating_sub("List".len());
    match list.kind.split_at_checked(stem) {
        Some((kind, suffix)) if suffix.eq_ignore_ascii_case("List") => Object { kind, ..list },
        _ => list,
    }
}

/// Where a list keeps its items, if it is one.
fn items_of(body: Field<'_>) -> Option<Field<'_>> {
    let is_typed_list = || item_type(body).kind.len() < declared(body).kind.len();
    let items = body.get("items");
    let data = body.get("data");
    // Go writes an empty list as `items: null`. A list with no `items` at all was cut short and proves nothing.
    let is_empty_list = || body.has("items") && !items.is_present() && (is_typed_list() || !body.has("metadata"));
    [body, items, data].into_iter().find(Field::is_list).or_else(|| is_empty_list().then_some(items))
}

/// Reads every entry of a document that still has its items.
pub(crate) fn visit_document<T>(document: Field<'_>, out: &mut Vec<T>, read: &mut impl FnMut(Entry<'_>) -> T) {
    visit(document, DefaultType::default(), 0, out, read);
}

fn visit<T>(
    body: Field<'_>,
    list: DefaultType<'_>,
    taken: usize,
    out: &mut Vec<T>,
    read: &mut impl FnMut(Entry<'_>) -> T,
) {
    let Some(items) = items_of(body) else {
        let own = declared(body);
        let api_version = if own.api_version.is_empty() { list.api_version } else { own.api_version };
        let kind = if own.kind.is_empty() { list.kind } else { own.kind };
        return out.push(read(Entry::Object(Object { api_version, kind, body })));
    };
    let of = item_type(body);
    let mut count = taken;
    for item in items.items().into_iter().flatten() {
        if item.is_map() || item.is_list() {
            visit(item.as_root(), DefaultType { api_version: of.api_version, kind: of.kind }, 0, out, read);
        }
        count += 1;
    }
    let marks = [body.get("metadata").get("continue"), body.get("continue"), body.get("pagination").get("next")];
    let continues = marks.iter().any(|mark| matches!(mark.text(), Ok(Some(_))));
    out.push(read(Entry::List(List { of, is_empty: count == 0, continues })));
}

impl<T, F: FnMut(Entry<'_>) -> T> Visitor for Objects<'_, T, F> {
    fn takes_items(&self) -> bool {
        true
    }

    fn item(&mut self, document: Field<'_>, item: Field<'_>) {
        let of = item_type(document);
        let list = match self.late_types.get(&self.pass.document) {
            Some(LateType { api_version, kind }) => DefaultType { api_version, kind },
            None => DefaultType { api_version: of.api_version, kind: of.kind },
        };
        let own = declared(item);
        self.pass.untyped_items |= (own.kind.is_empty() && list.kind.is_empty())
            || (own.api_version.is_empty() && list.api_version.is_empty());
        self.pass.items += 1;
        if item.is_map() || item.is_list() {
            visit(item, list, 0, &mut self.pass.results, &mut self.read);
        }
    }

    fn document(&mut self, document: Field<'_>) {
        let taken = std::mem::take(&mut self.pass.items);
        let untyped = std::mem::take(&mut self.pass.untyped_items);
        let of = item_type(document);
        if untyped && !(of.api_version.is_empty() && of.kind.is_empty()) {
            self.late_types
                .insert(self.pass.document, LateType { api_version: of.api_version.into(), kind: of.kind.into() });
        }
        self.pass.document += 1;
        if document.is_map() || document.is_list() {
            visit(document, DefaultType::default(), taken, &mut self.pass.results, &mut self.read);
        } else if document.is_present() && self.pass.problem.is_none() {
            self.pass.problem = Some(not_an_object(self.source, document));
        }
    }

    fn restart(&mut self) {
        self.pass = Pass::default();
    }
}
