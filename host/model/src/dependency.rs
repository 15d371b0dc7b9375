use std::hash::{BuildHasher, Hash, RandomState};
use std::sync::LazyLock;

use crate::{Kind, Subject};

/// A part of the graph that a finding can rest on. When it changes, that finding is due again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DependencyKey(u64);

/// The facts, by their names in the plugin contract, that a subject's outline has. Its children have keys of their own.
const OUTLINE: [&str; 14] = [
    "id",
    "provider",
    "kind",
    "name",
    "namespace",
    "cluster",
    "region",
    "label",
    "labels",
    "holds",
    "attempts",
    "deletion",
    "parent",
    "children",
];

/// Those facts, and all that decides whether a policy may see the subject.
fn outline(subject: &Subject) -> impl PartialEq {
    let Subject { provider, kind, name, namespace, cluster, region, labels, holds, attempts, deletion, parent, .. } =
        subject;
    let visibility = (&subject.uid, &subject.object_kind, &subject.object, subject.stale);
    (provider, kind, name, namespace, cluster, region, labels, holds, attempts, deletion, parent, visibility)
}

impl DependencyKey {
    fn of(key: impl Hash) -> Self {
        static SEED: LazyLock<RandomState> = LazyLock::new(RandomState::new);
        Self(SEED.hash_one(key))
    }

    /// One subject, whether or not it exists.
    pub fn subject(id: &str) -> Self {
        Self::of((0, id))
    }

    /// Whether a subject exists, and the facts of it that do not change with each of its members.
    pub fn outline(id: &str) -> Self {
        Self::of((4, id))
    }

    /// What a read of one fact rests on beyond the subject's outline. `key` is that of an attribute.
    pub fn fact(id: &str, fact: &str, key: &str) -> Option<Self> {
        match fact {
            "attribute" => Some(Self::of((5, id, key))),
            _ => (!OUTLINE.contains(&fact)).then(|| Self::subject(id)),
        }
    }

    /// The children of one kind under one parent.
    pub fn family(parent: &str, kind: Kind) -> Self {
        Self::of((1, parent, kind))
    }

    /// A provider's totals by region.
    pub fn regions(provider: &str) -> Self {
        Self::of((2, provider))
    }

    /// The times in the totals of a provider's regions, apart from one that has pools.
    pub fn delivery(provider: &str, except: Option<&str>) -> Self {
        Self::of((6, provider, except))
    }

    /// Every subject of a kind.
    pub fn kind(kind: &str) -> Self {
        Self::of((3, kind))
    }

    /// The keys that change when a subject comes, changes or goes, apart from those of delivery.
    pub fn changed(old: Option<&Subject>, new: Option<&Subject>) -> Vec<Self> {
        let mut keys = Vec::new();
        for subject in old.into_iter().chain(new) {
            keys.extend([Self::subject(&subject.id), Self::kind(subject.kind.name())]);
            keys.extend(subject.parent.as_ref().map(|parent| Self::family(parent, subject.kind)));
            keys.extend((subject.kind == Kind::Pool).then(|| Self::regions(&subject.provider)));
        }
        match old.zip(new) {
            Some((old, new)) if outline(old) == outline(new) => {
                let names = old.attributes.iter().chain(&new.attributes).map(|(name, _)| name);
                let changed = names.filter(|name| old.attribute(name) != new.attribute(name));
                keys.extend(changed.filter_map(|name| Self::fact(&new.id, "attribute", name)));
            }
            _ => keys.extend(old.or(new).map(|subject| Self::outline(&subject.id))),
        }
        keys
    }
}
