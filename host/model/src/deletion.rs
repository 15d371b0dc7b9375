use serde::Serialize;

use crate::Moment;

/// A subject's own deletion, while it lasts.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Deletion {
    /// When it began, if that can be told.
    pub since: Option<Moment>,
    /// What it waits for.
    pub blockers: Vec<Blocker>,
}

/// One thing that a deletion waits for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Blocker {
    /// `finalizer`, `hook`, `pod`, `disruption-budget`, `volume` or `other`.
    pub kind: &'static str,
    /// Its name, or a controller's words about it.
    pub about: String,
}

impl Blocker {
    pub fn new(kind: &'static str, about: &str) -> Self {
        Self { kind, about: about.into() }
    }

    /// The blockers in a controller's message: each item of its list, or else all of it.
    pub fn all_in(message: &str, usual: &'static str) -> Vec<Self> {
        let items: Vec<_> = message.lines().filter_map(|line| line.trim().strip_prefix("* ")).collect();
        let read = |about: &str| {
            let words = about.to_lowercase().replace(' ', "");
            let is_budget = ["disruptionbudget", "violatesapdb"].iter().any(|sign| words.contains(sign));
            Self::new(if is_budget { "disruption-budget" } else { usual }, about)
        };
        if items.is_empty() { vec![read(message)] } else { items.into_iter().map(read).collect() }
    }
}
