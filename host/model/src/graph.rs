use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::{Bound, Index};
use std::sync::Arc;

use crate::totals::Tally;
use crate::{Id, Kind, Subject, Text, Totals};

/// A copy of a graph shares each chunk of this many subjects until one of them changes.
const CHUNK: usize = 64;

/// A subject's place in a [`SubjectGraph`]. Once the subject is removed, another may take it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SubjectIndex(u32);

/// Subjects that are new or may have changed, and those that are gone.
#[derive(Debug, Default)]
pub struct Changes {
    pub put: Vec<Subject>,
    pub removed: Vec<Id>,
    /// The sources whose listings are complete, so that a subject that they have not shown does not exist.
    pub whole_sources: Vec<String>,
    /// Whether any source has a listing that is stale or partial.
    pub is_incomplete: bool,
}

/// Every subject, with links resolved and totals summed. Whatever it lists is in order of id.
///
/// A clone is cheap, so another thread can judge one while this one moves on.
#[derive(Clone, Debug, Default)]
pub struct SubjectGraph {
    /// What is not in it, because other shards have it.
    pub elsewhere: PeerKinds,
    chunks: Vec<Arc<Vec<Subject>>>,
    free: Vec<SubjectIndex>,
    indexes: imbl::OrdMap<Id, SubjectIndex>,
    families: imbl::HashMap<(Id, Kind), Arc<Family>>,
    regions: Arc<HashMap<Text, BTreeMap<Text, Tally>>>,
}

/// The subjects of other shards.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PeerKinds {
    /// Their providers and kinds.
    pub kinds: BTreeSet<(String, String)>,
    /// Whether some shard has not said what it has.
    pub is_unknown: bool,
}

impl PeerKinds {
    /// Whether some may be of this kind, and of a provider that fits.
    pub fn may_have(&self, kind: &str, fits: impl Fn(&str) -> bool) -> bool {
        self.is_unknown || self.kinds.iter().any(|(provider, own)| own == kind && fits(provider))
    }
}

/// The children of one kind under one parent.
#[derive(Clone, Debug, Default)]
struct Family {
    members: Vec<SubjectIndex>,
    /// Those of them that are short, being deleted or have never served. In a large family they are few.
    unsettled: Vec<SubjectIndex>,
    tally: Tally,
}

impl SubjectGraph {
    pub fn new(subjects: Vec<Subject>) -> Self {
        let mut graph = Self::default();
        for subject in subjects {
            let id = subject.id.clone();
            let index = graph.append(subject);
            graph.indexes.insert(id, index);
        }
        let indexes: Vec<_> = graph.indexes.values().copied().collect();
        for index in indexes {
            graph.count(index, 1);
        }
        graph
    }

    fn append(&mut self, subject: Subject) -> SubjectIndex {
        if self.chunks.last().is_none_or(|chunk| chunk.len() == CHUNK) {
            self.chunks.push(Vec::with_capacity(CHUNK).into());
        }
        let last = self.chunks.len() - 1;
        let chunk = Arc::make_mut(&mut self.chunks[last]);
        chunk.push(subject);
        SubjectIndex((last * CHUNK + chunk.len() - 1) as u32)
    }

    fn replace(&mut self, SubjectIndex(at): SubjectIndex, subject: Subject) -> Subject {
        std::mem::replace(&mut Arc::make_mut(&mut self.chunks[at as usize / CHUNK])[at as usize % CHUNK], subject)
    }

    /// Adds a subject, or replaces the one with its id and gives that back.
    pub fn put(&mut self, mut subject: Subject) -> Option<Subject> {
        // Siblings share one copy of their parent's id.
        if let Some(parent) = &mut subject.parent
            && let Some(((shared, _), _)) = self.families.get_key_value(&(parent.clone(), subject.kind))
        {
            *parent = shared.clone();
        }
        if let Some(index) = self.find(&subject.id) {
            self.count(index, -1);
            let old = self.replace(index, subject);
            self.count(index, 1);
            return Some(old);
        }
        let id = subject.id.clone();
        let index = match self.free.pop() {
            Some(index) => {
                self.replace(index, subject);
                index
            }
            None => self.append(subject),
        };
        self.indexes.insert(id, index);
        self.count(index, 1);
        None
    }

    pub fn remove(&mut self, id: &str) -> Option<Subject> {
        let index = self.indexes.remove(id)?;
        self.count(index, -1);
        self.free.push(index);
        Some(self.replace(index, Subject::default()))
    }

    fn count(&mut self, index: SubjectIndex, sign: i64) {
        let subject = at(&self.chunks, index);
        if let Some(key) = subject.parent.clone().map(|parent| (parent, subject.kind)) {
            let family = Arc::make_mut(self.families.entry(key.clone()).or_default());
            let is_unsettled = subject.shortfall.is_some() || subject.deletion.is_some() || !subject.has_served;
            for list in [&mut family.members].into_iter().chain(is_unsettled.then_some(&mut family.unsettled)) {
                let id_of = |&member: &SubjectIndex| &at(&self.chunks, member).id;
                // A new graph is filled in order.
                let is_last = list.last().is_none_or(|last| *id_of(last) < subject.id);
                match if is_last { Err(list.len()) } else { list.binary_search_by_key(&&subject.id, id_of) } {
                    Ok(at) => _ = list.remove(at),
                    Err(at) => list.insert(at, index),
                }
            }
            family.tally.count(subject, sign);
            if family.members.is_empty() {
                self.families.remove(&key);
            }
        }
        if let (Kind::Pool, Some(region)) = (subject.kind, &subject.region) {
            let regions = Arc::make_mut(&mut self.regions).entry(subject.provider.clone()).or_default();
            let tally = regions.entry(region.clone()).or_default();
            tally.count(subject, sign);
            if tally.totals().subjects == 0 {
                regions.remove(region);
            }
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (SubjectIndex, &Subject)> {
        self.starting_at("")
    }

    /// The subjects from an id on.
    pub fn starting_at<'a>(&'a self, id: &'a str) -> impl Iterator<Item = (SubjectIndex, &'a Subject)> {
        self.indexes.range::<_, str>((Bound::Included(id), Bound::Unbounded)).map(|(_, &index)| (index, &self[index]))
    }

    pub fn len(&self) -> usize {
        self.indexes.len()
    }

    pub fn is_empty(&self) -> bool {
        self.indexes.is_empty()
    }

    /// The subject with this id.
    pub fn find(&self, id: &str) -> Option<SubjectIndex> {
        self.indexes.get(id).copied()
    }

    /// The subjects with this id or name. A machine's Node and objects usually share its name, and then only the
    /// machine is returned.
    pub fn named(&self, name: &str) -> Vec<SubjectIndex> {
        let mut all: Vec<_> = self.find(name).into_iter().collect();
        if all.is_empty() {
            all.extend(self.iter().filter(|(_, subject)| subject.name == name).map(|(index, _)| index));
        }
        let others: Vec<_> =
            all.iter().copied().filter(|&index| !matches!(self[index].kind, Kind::Node | Kind::Prerequisite)).collect();
        if others.len() == 1 { others } else { all }
    }

    /// What a subject belongs to, if that was seen.
    pub fn parent(&self, index: SubjectIndex) -> Option<SubjectIndex> {
        self.find(self[index].parent.as_ref()?)
    }

    /// A subject and all that it belongs to, from the inside out.
    pub fn upwards(&self, index: SubjectIndex) -> impl Iterator<Item = SubjectIndex> {
        // Bounded, in case two objects name each other as owner.
        std::iter::successors(Some(index), |&index| self.parent(index)).take(2 * Kind::ALL.len())
    }

    /// A subject's children of one kind.
    pub fn children(&self, index: SubjectIndex, kind: Kind) -> &[SubjectIndex] {
        self.families.get(&(self[index].id.clone(), kind)).map_or(&[], |family| &family.members)
    }

    /// Those of them that are short, being deleted or have never served.
    pub fn unsettled_children(&self, index: SubjectIndex, kind: Kind) -> &[SubjectIndex] {
        self.families.get(&(self[index].id.clone(), kind)).map_or(&[], |family| &family.unsettled)
    }

    /// The subjects that stand in a relation to this one.
    pub fn linked(&self, index: SubjectIndex, relation: &str) -> impl Iterator<Item = SubjectIndex> {
        self[index].links.iter().filter(move |link| link.relation == relation).filter_map(|link| self.find(&link.to))
    }

    /// Whether one subject is the other, or its parent, child or link.
    pub fn are_related(&self, one: SubjectIndex, other: SubjectIndex) -> bool {
        one == other
            || self.parent(one) == Some(other)
            || self.parent(other) == Some(one)
            || self[one].links.iter().any(|link| link.to == self[other].id)
    }

    /// Totals over a subject and the others of its kind under the same parent.
    pub fn siblings(&self, index: SubjectIndex) -> Option<Totals> {
        let subject = &self[index];
        self.families.get(&(subject.parent.clone()?, subject.kind)).map(|family| family.tally.totals())
    }

    /// Totals over a provider's pools in one region.
    pub fn region(&self, provider: &str, name: &str) -> Option<Totals> {
        self.regions.get(provider)?.get(name).map(Tally::totals)
    }

    /// Totals over a provider's pools in each region, by name.
    pub fn regions(&self, provider: &str) -> impl Iterator<Item = (&str, Totals)> {
        self.regions.get(provider).into_iter().flatten().map(|(name, tally)| (name.as_str(), tally.totals()))
    }
}

impl Index<SubjectIndex> for SubjectGraph {
    type Output = Subject;

    fn index(&self, index: SubjectIndex) -> &Subject {
        at(&self.chunks, index)
    }
}

fn at(chunks: &[Arc<Vec<Subject>>], SubjectIndex(at): SubjectIndex) -> &Subject {
    &chunks[at as usize / CHUNK][at as usize % CHUNK]
}
