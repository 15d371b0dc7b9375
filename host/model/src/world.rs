use std::collections::{BTreeMap, HashMap};
use std::ops::Index;

use crate::{Id, Kind, Subject, Totals};

/// A subject's place in a [`World`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Slot(u32);

/// Every subject, with links resolved and totals summed.
#[derive(Debug, Default)]
pub struct World {
    subjects: Vec<Subject>,
    slots: HashMap<Id, Slot>,
    families: HashMap<(Id, Kind), Family>,
    regions: HashMap<String, BTreeMap<String, Totals>>,
}

/// The children of one kind under one parent.
#[derive(Debug, Default)]
struct Family {
    members: Vec<Slot>,
    totals: Totals,
}

impl World {
    /// Orders the subjects by id, so that the order of the input changes no result.
    pub fn new(mut subjects: Vec<Subject>) -> Self {
        subjects.sort_by_cached_key(|subject| subject.id.clone());
        let mut world = Self::default();
        for (slot, subject) in (0..).map(Slot).zip(&subjects) {
            world.slots.insert(subject.id.clone(), slot);
            if let Some(parent) = &subject.parent {
                let family = world.families.entry((parent.clone(), subject.kind)).or_default();
                family.members.push(slot);
                family.totals.add(subject);
            }
            if let (Kind::Pool, Some(region)) = (subject.kind, &subject.region) {
                let regions = world.regions.entry(subject.provider.clone()).or_default();
                regions.entry(region.clone()).or_default().add(subject);
            }
        }
        Self { subjects, ..world }
    }

    /// Every subject.
    pub fn iter(&self) -> impl Iterator<Item = (Slot, &Subject)> {
        (0..).map(Slot).zip(&self.subjects)
    }

    /// How many subjects there are.
    pub fn len(&self) -> usize {
        self.subjects.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.subjects.is_empty()
    }

    /// The subject with this id.
    pub fn find(&self, id: &str) -> Option<Slot> {
        self.slots.get(id).copied()
    }

    /// What a subject belongs to, if that was seen.
    pub fn parent(&self, slot: Slot) -> Option<Slot> {
        self.find(self[slot].parent.as_ref()?)
    }

    /// A subject's children of one kind.
    pub fn children(&self, slot: Slot, kind: Kind) -> &[Slot] {
        self.families.get(&(self[slot].id.clone(), kind)).map_or(&[], |family| &family.members)
    }

    /// The subjects that stand in a relation to this one.
    pub fn linked(&self, slot: Slot, relation: &str) -> impl Iterator<Item = Slot> {
        self[slot].links.iter().filter(move |link| link.relation == relation).filter_map(|link| self.find(&link.to))
    }

    /// Whether one subject is the other, or its parent, child or link.
    pub fn are_related(&self, one: Slot, other: Slot) -> bool {
        one == other
            || self.parent(one) == Some(other)
            || self.parent(other) == Some(one)
            || self[one].links.iter().any(|link| link.to == self[other].id)
    }

    /// Totals over a subject and the others of its kind under the same parent.
    pub fn siblings(&self, slot: Slot) -> Option<Totals> {
        let subject = &self[slot];
        self.families.get(&(subject.parent.clone()?, subject.kind)).map(|family| family.totals)
    }

    /// Totals over a provider's pools in each region, by name.
    pub fn regions(&self, provider: &str) -> impl Iterator<Item = (&str, Totals)> {
        self.regions.get(provider).into_iter().flatten().map(|(name, totals)| (name.as_str(), *totals))
    }
}

impl Index<Slot> for World {
    type Output = Subject;

    fn index(&self, slot: Slot) -> &Subject {
        &self.subjects[slot.0 as usize]
    }
}
