//! What an adapter keeps of an object. Nothing reaches a subject except through here.

use std::any::Any;

use unwedge_input::{Diagnostic, Object};
use unwedge_model::Subject;

use super::meta::Meta;
use super::resource_type::KnownTypes;
use super::view::View;
use super::watch::Wanted;
use crate::key::IndexKey;
use crate::redact::Credentials;

/// What an adapter keeps of one kind of object, and what follows from it.
pub(crate) trait Resource: Any + Send + Sync {
    /// The keys under which others look it up, beyond its name.
    fn keys(&self, _meta: &Meta) -> Vec<IndexKey> {
        Vec::new()
    }

    /// Keys that depend on other records, such as a machine's pool. Other records' derived keys cannot be used here.
    fn derived_keys(&self, _meta: &Meta, _view: &View<'_>) -> Vec<IndexKey> {
        Vec::new()
    }

    /// The groups that it is in, such as a Pod's workload. A group is a record that exists while it has a member, and
    /// finds its members by `members_key`. All members must describe it alike.
    fn groups(&self, _meta: &Meta, _view: &View<'_>) -> Vec<Record> {
        Vec::new()
    }

    /// What a live source has to watch because of it.
    fn wants(&self, _meta: &Meta, _: &KnownTypes) -> Vec<Wanted> {
        Vec::new()
    }

    /// The subjects that it stands for.
    fn subjects(&self, _meta: &Meta, _view: &View<'_>) -> Vec<Subject> {
        Vec::new()
    }
}

pub(crate) struct Record {
    pub meta: Meta,
    pub body: Box<dyn Resource>,
}

impl Meta {
    /// The record of the object that has this metadata.
    pub fn with(self, body: impl Resource) -> Option<Record> {
        Some(Record { meta: self, body: Box::new(body) })
    }
}

/// What a reader is given beside the object.
pub(crate) struct ReadContext<'a> {
    /// The reader adds the object's credentials here, so that they are masked where an error quotes them.
    pub credentials: &'a mut Credentials,
    pub types: &'a KnownTypes,
}

/// Reads an object. `None` is one of a known kind that has no bearing on provisioning.
pub(crate) type ReadFn = fn(Object<'_>, &mut ReadContext<'_>) -> Result<Option<Record>, Diagnostic>;
