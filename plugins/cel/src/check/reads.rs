//! What an expression may read.

use std::fmt;

use crate::syntax::is_identifier;

/// The fields of `metadata` that only an API server sets.
const SET_BY_SERVER: [&str; 7] = [
    "creationTimestamp",
    "deletionGracePeriodSeconds",
    "deletionTimestamp",
    "generation",
    "managedFields",
    "resourceVersion",
    "uid",
];

/// The keys that lead to a field of an object. It passes through lists.
#[derive(Clone, PartialEq)]
pub struct ObjectPath {
    pub keys: Vec<String>,
    /// Whether it begins at a linked subject's object.
    pub is_linked: bool,
}

impl ObjectPath {
    pub fn starts_with(&self, other: &Self) -> bool {
        self.is_linked == other.is_linked && self.keys.starts_with(&other.keys)
    }

    pub fn is_status(&self) -> bool {
        match &self.keys[..] {
            [first, second, ..] if first == "metadata" => SET_BY_SERVER.contains(&second.as_str()),
            [first, ..] => first == "status",
            [] => false,
        }
    }
}

impl fmt::Display for ObjectPath {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.keys.iter().fold("object".into(), |text: String, key| with_key(&text, key)))
    }
}

/// The expression that reads a key of `operand`.
pub fn with_key(operand: &str, key: &str) -> String {
    if is_identifier(key) { format!("{operand}.{key}") } else { format!("{operand}['{key}']") }
}

#[derive(Clone, PartialEq)]
pub struct PathRead {
    pub path: ObjectPath,
    /// False if it only has to be known whether the path is there.
    pub is_whole: bool,
}

/// A key that the expression spells out, and that may be missing.
#[derive(Clone, PartialEq)]
pub struct KeyRead {
    pub key: String,
    /// What it is a key of, as written.
    pub operand: String,
    /// Whether it is an unknown fact when it is missing.
    pub is_fact: bool,
}

#[derive(Clone, Default)]
pub struct Reads {
    pub paths: Vec<PathRead>,
    pub keys: Vec<KeyRead>,
    /// The positions of the `variables`, including those that other variables read.
    pub variables: Vec<usize>,
    /// Whether it reads anything that a manifest lacks before it is applied.
    pub status: bool,
}

impl Reads {
    pub fn include(&mut self, other: &Self) {
        add_new(&mut self.paths, &other.paths);
        add_new(&mut self.keys, &other.keys);
        add_new(&mut self.variables, &other.variables);
        self.status |= other.status;
    }

    /// The fewest paths that cover all reads. The host keeps the keys on the way to a path, so a longer path shows
    /// that a shorter one is there.
    pub fn object_paths(&self) -> Vec<ObjectPath> {
        let mut paths = Vec::new();
        for read in &self.paths {
            let covers = |other: &PathRead| {
                other.path != read.path
                    && ((other.is_whole && read.path.starts_with(&other.path))
                        || (!read.is_whole && other.path.starts_with(&read.path)))
            };
            if !self.paths.iter().any(covers) {
                add_new(&mut paths, std::slice::from_ref(&read.path));
            }
        }
        paths
    }
}

pub fn add_new<T: Clone + PartialEq>(all: &mut Vec<T>, items: &[T]) {
    for item in items {
        if !all.contains(item) {
            all.push(item.clone());
        }
    }
}
