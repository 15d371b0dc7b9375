//! The records of one source, and the only way in which one record looks at another.

use std::collections::HashMap;
use std::hash::{BuildHasher, Hash, RandomState};
use std::sync::LazyLock;

use unwedge_model::{Id, Kind, Subject};

use crate::Options;
use crate::adapter::Body;
use crate::credentials::Credentials;
use crate::listing::Listings;
use crate::record::{Meta, Record, Type};

/// A key of the index. Only its hash is kept, under a random seed that no input can aim at.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Tag(u64);

pub(crate) fn tag(key: impl Hash) -> Tag {
    static SEED: LazyLock<RandomState> = LazyLock::new(RandomState::new);
    Tag(SEED.hash_one(key))
}

/// Every record of one type in one namespace.
pub(crate) fn all(of: &Type, namespace: &str) -> Tag {
    tag(("all", of.id(), namespace))
}

/// The records of one type with one name.
pub(crate) fn called(of: &Type, namespace: &str, name: &str) -> Tag {
    tag(("called", of.id(), namespace, name))
}

/// What makes two objects the same one.
pub(crate) fn identity(meta: &Meta) -> Tag {
    tag((meta.of.id(), &meta.namespace, &meta.name, meta.uid.as_ref().filter(|_| meta.of.keyed_by_uid)))
}

pub(crate) struct View<'a> {
    pub options: &'a Options,
    source: &'a str,
    records: &'a [Record],
    index: &'a HashMap<Tag, Vec<usize>>,
    listings: &'a Listings,
}

impl<'a> View<'a> {
    /// The records with a tag, in order of name.
    pub fn find<T: Body>(&self, tag: Tag) -> impl Iterator<Item = (&'a Meta, &'a T)> + use<'a, T> {
        let records = self.records;
        self.index.get(&tag).into_iter().flatten().filter_map(move |&at| records[at].as_a())
    }

    /// The record with a tag, unless there are several.
    pub fn only<T: Body>(&self, tag: Tag) -> Option<(&'a Meta, &'a T)> {
        let mut found = self.find(tag);
        found.next().filter(|_| found.next().is_none())
    }

    pub fn get<T: Body>(&self, of: &Type, namespace: &str, name: &str) -> Option<(&'a Meta, &'a T)> {
        self.find(called(of, namespace, name)).next()
    }

    pub fn any(&self, tag: Tag) -> bool {
        self.index.contains_key(&tag)
    }

    /// Whether an object of this type that is not here does not exist. A record with the `witness` tag shows that its
    /// cluster or namespace was listed.
    pub fn is_listed(&self, of: &Type, cluster: Option<&str>, witness: Tag) -> bool {
        self.listings.is_complete(of, cluster, || self.any(witness))
    }

    /// The end of a gap's message: how to supply the listing.
    pub fn how_to_list(&self, of: &Type, cluster: Option<&str>) -> String {
        self.listings.advice(of, cluster)
    }

    pub fn id(&self, provider: &str, kind: Kind, namespace: &str, name: &str) -> Id {
        let parts = [provider, self.source, kind.name(), namespace, name];
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("/").into()
    }
}

/// Joins the records into subjects.
pub(crate) fn subjects(
    source: &str,
    mut records: Vec<Record>,
    listings: &Listings,
    credentials: &Credentials,
    options: &Options,
) -> Vec<Subject> {
    records.sort_by(|Record { meta: a, .. }, Record { meta: b, .. }| {
        (&a.name, &a.namespace, &a.uid).cmp(&(&b.name, &b.namespace, &b.uid))
    });
    let mut index = HashMap::<_, Vec<_>>::new();
    for (at, Record { meta, body }) in records.iter().enumerate() {
        let own = [all(meta.of, &meta.namespace), called(meta.of, &meta.namespace, &meta.name)];
        own.into_iter().chain(body.tags(meta)).for_each(|tag| index.entry(tag).or_default().push(at));
    }
    let view = View { options, source, records: &records, index: &index, listings };
    let links: Vec<_> = records.iter().map(|record| record.body.links(&record.meta, &view)).collect();
    for (at, tags) in links.into_iter().enumerate() {
        tags.into_iter().for_each(|tag| index.entry(tag).or_default().push(at));
    }
    let view = View { options, source, records: &records, index: &index, listings };
    let mut subjects: Vec<_> = records.iter().flat_map(|record| record.body.subjects(&record.meta, &view)).collect();
    subjects.iter_mut().for_each(|subject| credentials.mask_subject(subject));
    subjects
}
