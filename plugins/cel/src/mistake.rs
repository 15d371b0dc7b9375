//! What is wrong with an expression, and where.

use std::fmt;

/// A place in an expression's text, counted from one.
#[derive(Clone, Copy, Debug)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

impl Position {
    pub fn of(source: &str, offset: usize) -> Self {
        let before = source.get(..offset).unwrap_or(source);
        let line = before.rsplit('\n').next().unwrap_or_default();
        Self { line: before.matches('\n').count() + 1, column: line.chars().count() + 1 }
    }
}

impl fmt::Display for Position {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "line {}, column {}", self.line, self.column)
    }
}

#[derive(Debug)]
pub enum Place {
    Start,
    /// A byte of the text.
    Offset(usize),
    /// A node of the tree, by its id.
    Node(u64),
    /// The first use of a name at or after a node.
    Name {
        node: u64,
        name: String,
    },
}

/// It is boxed, because the checker's recursion keeps many results on a small stack.
#[derive(Debug)]
pub struct Mistake(pub Box<Details>);

#[derive(Debug)]
pub struct Details {
    pub place: Place,
    pub message: String,
    pub fix: String,
}

impl Mistake {
    pub fn new(place: Place, message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self(Box::new(Details { place, message: message.into(), fix: fix.into() }))
    }

    pub fn at(node: u64, message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self::new(Place::Node(node), message, fix)
    }

    pub fn too_deep(place: Place) -> Self {
        Self::new(place, "the expression is nested too deeply", "flatten it, or split it into several rules")
    }
}

/// The name that was most likely meant, if one is near.
pub fn nearest<'a>(wrong: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let wrong = wrong.to_ascii_lowercase();
    let distance = |name: &&str| strsim::osa_distance(&wrong, &name.to_ascii_lowercase());
    names.into_iter().min_by_key(distance).filter(|name| distance(name) <= wrong.len().div_ceil(3))
}

/// The fix for a wrong name: the nearest one, or else all of them.
pub fn choose_from(wrong: &str, names: &[&str]) -> String {
    match nearest(wrong, names.iter().copied()) {
        Some(name) => format!("write `{name}`"),
        None => format!("use one of: {}", names.join(", ")),
    }
}
