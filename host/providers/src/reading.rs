//! One pass of the adapters over a text. Snapshots, recordings and live sources all start here.

use std::collections::HashSet;

use unwedge_input::{Entry, Object, Problem, Source, objects};

use crate::adapter;
use crate::credentials::Credentials;
use crate::record::{Record, Type, TypeId};

pub(crate) struct Parsed<T> {
    /// The objects that bear on provisioning.
    pub kept: Vec<T>,
    /// How many objects were of a known type, kept or not.
    pub known: usize,
    /// The kinds of the others.
    pub unknown: Vec<String>,
    /// Objects with a wrong value.
    pub malformed: Vec<(TypeId, Problem)>,
    /// The type of each typed list, and whether it was empty.
    pub lists: Vec<(TypeId, bool)>,
    /// Types that came in a list with more pages.
    pub paged: HashSet<TypeId>,
    /// Set if the text itself is malformed. The rest is then what came before.
    pub broken: Option<Problem>,
}

enum Item<T> {
    Read(Option<(TypeId, T)>),
    Malformed(TypeId, Problem),
    Unknown(String),
    List { of: Option<TypeId>, is_empty: bool, continues: bool },
}

/// `as_type` overrides what the objects declare, for an API that was asked for one type.
pub(crate) fn parse<T>(
    source: &Source,
    as_type: Option<&'static Type>,
    credentials: &mut Credentials,
    mut keep: impl FnMut(Record, Object<'_>) -> T,
) -> Parsed<T> {
    let (items, broken) = objects(source, |entry| match entry {
        Entry::List(list) => {
            let of = as_type.or_else(|| adapter::type_of(list.of)).map(Type::id);
            Item::List { of, is_empty: list.items == 0, continues: list.continues }
        }
        Entry::Object(object) => match as_type.or_else(|| adapter::type_of(object)) {
            Some(of) => match (of.read)(object, credentials) {
                Ok(record) => Item::Read(record.map(|record| (record.meta.of.id(), keep(record, object)))),
                Err(problem) => Item::Malformed(of.id(), problem),
            },
            None => Item::Unknown(unknown_kind(object)),
        },
    });
    let (kept, unknown, malformed, lists) = Default::default();
    let mut parsed = Parsed { kept, known: 0, unknown, malformed, lists, paged: HashSet::new(), broken };
    let mut types_in_list = HashSet::new();
    for item in items {
        match item {
            Item::Read(read) => {
                parsed.known += 1;
                types_in_list.extend(read.as_ref().map(|(of, _)| *of));
                parsed.kept.extend(read.map(|(_, kept)| kept));
            }
            Item::Malformed(of, problem) => parsed.malformed.push((of, problem)),
            Item::Unknown(kind) => parsed.unknown.push(kind),
            Item::List { of, is_empty, continues } => {
                parsed.paged.extend(std::mem::take(&mut types_in_list).into_iter().chain(of).filter(|_| continues));
                parsed.lists.extend(of.map(|of| (of, is_empty)));
            }
        }
    }
    parsed
}

fn unknown_kind(object: Object<'_>) -> String {
    let clipped = |text: &str| text.chars().take(80).collect::<String>();
    match (clipped(object.kind), object.api_version.split_once('/')) {
        (kind, _) if kind.is_empty() => "(no kind)".into(),
        (kind, _) if object.api_version.is_empty() => format!("{kind} (no apiVersion)"),
        (kind, Some((group, _))) => format!("{kind}.{}", clipped(group)),
        (kind, None) => kind,
    }
}
