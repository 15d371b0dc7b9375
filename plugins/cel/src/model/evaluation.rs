//! What one call of `evaluate` has fetched from the host, and what an expression has read of it.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use unwedge_sdk::{Basis, Subject, Time};

use super::json::Document;
use super::object::Object;
use super::record::{Fact, Field, Record};

/// CEL's values have to be `Sync`, though a component has one thread.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

struct Fetched {
    field: &'static Field,
    fact: Fact,
}

/// A subject, with what has been fetched of it.
#[derive(Default)]
pub struct Node {
    /// `None` for the subject that is judged, which is only lent.
    link: Option<Subject>,
    facts: Mutex<Vec<Fetched>>,
    object: OnceLock<Option<Object>>,
}

impl Node {
    pub fn linked(subject: Subject) -> Arc<Self> {
        Arc::new(Self { link: Some(subject), ..Self::default() })
    }

    pub fn is_linked(&self) -> bool {
        self.link.is_some()
    }

    pub fn subject<'a>(&'a self, evaluation: &Evaluation<'a>) -> &'a Subject {
        self.link.as_ref().unwrap_or(evaluation.subject)
    }

    pub(super) fn fact(&self, field: &'static Field, evaluation: &Evaluation<'_>) -> Fact {
        let mut facts = lock(&self.facts);
        if let Some(fetched) = facts.iter().find(|fetched| std::ptr::eq(fetched.field, field)) {
            return fetched.fact.clone();
        }
        let fact = field.fetch.map_or(Fact::Absent, |fetch| fetch(self.subject(evaluation)));
        facts.push(Fetched { field, fact: fact.clone() });
        fact
    }

    pub(super) fn object(&self, evaluation: &Evaluation<'_>) -> Option<&Object> {
        self.object.get_or_init(|| self.subject(evaluation).object_as().map(Object::new)).as_ref()
    }
}

/// A field that was read and has no value.
pub struct Lack {
    /// The very key of the error that this caused, which tells it from all other errors.
    pub key: Arc<String>,
    pub node: Arc<Node>,
    pub record: &'static Record,
    pub field: &'static Field,
}

/// What one expression has read.
#[derive(Default)]
pub struct Trace {
    pub lacks: Vec<Lack>,
    /// The subjects whose objects it read.
    pub objects: Vec<Arc<Node>>,
    /// The least certain basis of the times that it read.
    pub basis: Option<Basis>,
    pub now: bool,
    pub cause: bool,
}

pub struct Evaluation<'a> {
    pub subject: &'a Subject,
    pub now: Time,
    pub(super) root: Arc<Node>,
    trace: Mutex<Trace>,
}

impl<'a> Evaluation<'a> {
    pub fn new(subject: &'a Subject, now: Time) -> Self {
        Self { subject, now, root: Arc::default(), trace: Mutex::default() }
    }

    pub(super) fn trace(&self) -> MutexGuard<'_, Trace> {
        lock(&self.trace)
    }

    /// The object of the subject that is judged. The trace does not note this.
    pub fn own_object(&self) -> Option<&Document> {
        self.root.object(self).map(|object| &object.document)
    }

    /// The trace of an expression that has read that object and nothing else.
    pub fn own_object_trace(&self) -> Trace {
        Trace { objects: vec![self.root.clone()], ..Trace::default() }
    }

    pub fn has_met_mask(&self, trace: &Trace) -> bool {
        trace.objects.iter().filter_map(|node| node.object(self)).any(|object| object.document.has_mask)
    }

    /// What has been read since the last call.
    pub fn take_trace(&self) -> Trace {
        std::mem::take(&mut self.trace())
    }
}
