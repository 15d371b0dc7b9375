//! One pass of the adapters over a text. Snapshots, recordings and live sources all start here.

use std::collections::HashSet;

use smallvec::SmallVec;
use unwedge_input::{Diagnostic, Entry, Input, InputText, Object, objects};

use super::declared::Keep;
use crate::adapter::{DESCRIBED, ReadContext, ReadFn, Record, Registry, ResourceType, TypeName, custom_type};
use crate::key::index_key;
use crate::mapping::{BULK, Mapping, Mappings, read_described};
use crate::redact::Credentials;

pub(crate) struct Parsed<T> {
    /// The objects that bear on provisioning.
    pub kept: Vec<T>,
    /// How many objects were of a known type, kept or not.
    pub known: usize,
    /// The types of the objects of other custom kinds. They are kept, since a reference may name them.
    pub custom: Vec<TypeName>,
    /// The kinds of the others.
    pub unknown: Vec<String>,
    /// Objects with a wrong value.
    pub malformed: Vec<Malformed>,
    pub lists: Vec<TypedList>,
    /// Types that came in a list with more pages.
    pub paged: HashSet<TypeName>,
    /// Set if the text itself is malformed. The rest is then what came before.
    pub broken: Option<Diagnostic>,
}

pub(crate) struct Malformed {
    pub of: TypeName,
    /// Its namespace, a slash and its name.
    pub name: String,
    pub problem: Diagnostic,
}

pub(crate) struct TypedList {
    pub of: TypeName,
    pub is_empty: bool,
}

enum Item<T> {
    Read(Option<(TypeName, T)>),
    Malformed(TypeName, Diagnostic),
    Custom(TypeName, T),
    Unknown(String),
    List { of: Option<TypeName>, is_empty: bool, continues: bool },
}

/// `as_type` overrides what the objects declare, for an API that was asked for one type.
pub(crate) fn parse<T: Send>(
    source: Input<'_>,
    as_type: Option<&'static ResourceType>,
    registry: &Registry,
    mappings: &Mappings,
    declared: Keep<'_>,
    credentials: &mut Credentials,
    mut take: impl FnMut(Record, Object<'_>) -> T + Send,
) -> Parsed<T> {
    let mut read_entry = |entry: Entry<'_>, credentials: &mut Credentials| {
        // For a mapped kind, the object that is read is made of its facts, and is not the one that policies ask for.
        let mut keep = |mut record: Record, read: Object<'_>| {
            if let Entry::Object(original) = entry {
                record.meta.object = declared.of(record.meta.of, original);
            }
            take(record, read)
        };
        let added_for = |object: Object<'_>| {
            let mapping = mappings.added_for(object, &registry.types).filter(|_| as_type.is_none())?;
            Some((mapping, mapping.type_for(object.api_version, object.kind)?))
        };
        let added = match entry {
            Entry::List(list) => added_for(list.of).map(|(_, of)| Item::List {
                of: Some(of.id()),
                is_empty: list.is_empty,
                continues: list.continues,
            }),
            Entry::Object(object) => added_for(object)
                .map(|(mapping, of)| read_mapped(mapping, of, object, registry, credentials, &mut keep)),
        };
        let item = match entry {
            Entry::List(list) => {
                let of = as_type.or_else(|| type_of(list.of, registry, mappings)).map(ResourceType::id);
                Item::List { of, is_empty: list.is_empty, continues: list.continues }
            }
            // A kind that is both mapped and referred to is watched twice, and each watch has its own reader.
            Entry::Object(object) if as_type.is_some_and(|of| of.is_linked) => {
                as_type.map_or(Item::Read(None), |of| read(of, object, registry, credentials, &mut keep))
            }
            Entry::Object(object) => {
                match (mapped(object, as_type, registry, mappings), as_type.or_else(|| registry.type_of(object))) {
                    (Some((mapping, of)), _) => read_mapped(mapping, of, object, registry, credentials, &mut keep),
                    // Whatever a server sends for a mapped kind goes through its mapping, or nowhere.
                    (None, Some(of)) if of.group == DESCRIBED && as_type.is_some() => Item::Malformed(
                        of.id(),
                        object.body.problem("is not of the kind that its Mapping names", "correct `spec.from`"),
                    ),
                    (None, Some(of)) => read(of, object, registry, credentials, &mut keep),
                    (None, None) => {
                        match (registry.read_custom)(object, &mut ReadContext { credentials, types: &registry.types }) {
                            Ok(Some(record)) => Item::Custom(record.meta.of.id(), keep(record, object)),
                            _ => Item::Unknown(unknown_kind(object)),
                        }
                    }
                }
            }
        };
        match (item, added) {
            (Item::Unknown(_), Some(added)) => (added, None),
            (item, added) => (item, added.map(Box::new)),
        }
    };
    let is_read = |(outer, inner): &(&str, &str)| {
        declared.of_whole.and_then(|paths| paths.under(outer)?.under(inner)).is_some()
            || mappings.iter().any(|mapping| mapping.bulk.contains(inner))
    };
    let unread: SmallVec<[_; 2]> = BULK.into_iter().filter(|field| !is_read(field)).collect();
    let (items, broken) = source.objects(&unread, |entry| {
        let (item, added) = read_entry(entry, credentials);
        let Entry::Object(object) = entry else { return (item, added, String::new()) };
        let metadata = object.body.untracked().get("metadata");
        let text = |key| metadata.get(key).text().ok().flatten().unwrap_or_default();
        credentials.assign(|| index_key((object.kind, text("namespace"), text("name"), text("uid"))));
        let is_malformed = [&item].into_iter().chain(added.as_deref()).any(|item| matches!(item, Item::Malformed(..)));
        (item, added, if is_malformed { format!("{}/{}", text("namespace"), text("name")) } else { String::new() })
    });
    // The last of the two says whether the object counts as read, and which type a list has.
    let items = items.into_iter().flat_map(|(item, added, name)| {
        let is_counted = added.is_none();
        [(item, name.clone(), is_counted)].into_iter().chain(added.map(|added| (*added, name, true)))
    });
    let mut parsed = Parsed {
        kept: Vec::new(),
        known: 0,
        custom: Vec::new(),
        unknown: Vec::new(),
        malformed: Vec::new(),
        lists: Vec::new(),
        paged: HashSet::new(),
        broken,
    };
    let mut types_in_list = HashSet::new();
    for (item, name, is_counted) in items {
        match item {
            Item::Read(read) => {
                parsed.known += usize::from(is_counted);
                if let Some((of, kept)) = read {
                    types_in_list.insert(of);
                    parsed.kept.push(kept);
                }
            }
            Item::Custom(of, kept) => {
                types_in_list.insert(of);
                parsed.custom.extend(is_counted.then_some(of));
                parsed.kept.push(kept);
            }
            Item::Malformed(of, problem) => parsed.malformed.push(Malformed { of, name, problem }),
            Item::Unknown(kind) => parsed.unknown.push(kind),
            Item::List { of, is_empty, continues } => {
                let types = std::mem::take(&mut types_in_list);
                if continues {
                    parsed.paged.extend(types.into_iter().chain(of));
                }
                if let Some(of) = of {
                    parsed.lists.push(TypedList { of, is_empty });
                }
            }
        }
    }
    parsed
}

pub(crate) fn type_of(object: Object<'_>, registry: &Registry, mappings: &Mappings) -> Option<&'static ResourceType> {
    let custom = || custom_type(object.api_version, object.kind);
    mapped(object, None, registry, mappings).map(|(_, of)| of).or_else(|| registry.type_of(object)).or_else(custom)
}

/// The Mapping that an object goes through, and the type that it comes out as.
fn mapped<'a>(
    object: Object<'_>,
    as_type: Option<&ResourceType>,
    registry: &Registry,
    mappings: &'a Mappings,
) -> Option<(&'a Mapping, &'static ResourceType)> {
    let mapping = mappings.of(object, as_type.map(ResourceType::id), &registry.types)?;
    Some((mapping, mapping.type_for(object.api_version, object.kind)?))
}

fn read<T>(
    of: &'static ResourceType,
    object: Object<'_>,
    registry: &Registry,
    credentials: &mut Credentials,
    keep: &mut impl FnMut(Record, Object<'_>) -> T,
) -> Item<T> {
    let read = if of.group == DESCRIBED { read_described as ReadFn } else { registry.reader(of) };
    match read(object, &mut ReadContext { credentials, types: &registry.types }) {
        Ok(record) => Item::Read(record.map(|record| (record.meta.of.id(), keep(record, object)))),
        Err(problem) => Item::Malformed(of.id(), problem),
    }
}

fn read_mapped<T>(
    mapping: &Mapping,
    of: &'static ResourceType,
    object: Object<'_>,
    registry: &Registry,
    credentials: &mut Credentials,
    keep: &mut impl FnMut(Record, Object<'_>) -> T,
) -> Item<T> {
    let described = match mapping.describe(of, object, credentials) {
        Ok(json) => InputText::new("", json),
        Err(problem) => return Item::Malformed(of.id(), problem),
    };
    let (mut items, broken) = objects(&described, |entry| match entry {
        Entry::Object(described) => read(of, described, registry, credentials, keep),
        Entry::List(_) => Item::Read(None),
    });
    match broken.map(|problem| Item::Malformed(of.id(), problem)).or(items.pop()) {
        Some(Item::Malformed(of, Diagnostic { field, message, fix, .. })) => {
            let field = field.unwrap_or_default().replacen("spec.", "spec.facts.", 1);
            let message = format!("as {} maps it, {field} {message}", mapping.file);
            Item::Malformed(
                of,
                object
                    .body
                    .problem(message, if field.starts_with("spec.") { "correct that expression".into() } else { fix }),
            )
        }
        item => item.unwrap_or(Item::Read(None)),
    }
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
