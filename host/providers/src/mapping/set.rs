//! The Mappings in force: a team's own, and behind them those that ship with the product.
//!
//! A package's Mapping with no grant is *added*. It reads an object beside whatever else reads it, and never in its place.

use std::sync::Arc;

use unwedge_input::{Diagnostic, Object};

use super::kinds::{Kinds, ServedKind};
use super::manifest::Mapping;
use crate::adapter::{KnownTypes, TypeName, Watch};

/// A team's Mappings, at most one for a kind. Clones share them.
#[derive(Clone)]
pub struct Mappings {
    /// Those of one kind come first, so that they win over a pattern.
    own: Vec<Arc<Mapping>>,
    shipped: Vec<&'static Mapping>,
    added: Vec<Arc<Mapping>>,
}

impl PartialEq for Mappings {
    fn eq(&self, other: &Self) -> bool {
        fn definition(mapping: &Mapping) -> impl PartialEq {
            (&mapping.name, &mapping.added_by, &mapping.written)
        }
        self.iter().map(definition).eq(other.iter().map(definition))
    }
}

impl Eq for Mappings {}

impl std::fmt::Debug for Mappings {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.iter().map(|mapping| &mapping.name)).finish()
    }
}

impl Mappings {
    pub(crate) fn with_shipped(shipped: &'static [Mapping]) -> Self {
        Self { own: Vec::new(), shipped: shipped.iter().collect(), added: Vec::new() }
    }

    /// Leaves out the shipped ones of other providers.
    pub fn keep_shipped_of(&mut self, providers: &[String]) {
        self.shipped.retain(|mapping| providers.contains(&mapping.provider));
    }

    /// Adds one whose kind has none yet. The added ones have to come last.
    pub fn add(&mut self, new: Mapping) -> Result<(), Diagnostic> {
        let problem = |message: String, fix: &str| Diagnostic::new(&new.file, message, fix);
        if new.added_by.is_some()
            && let Some(overlap) = self.overlap(&new)
        {
            let message = format!("its package's Mapping {} {overlap}, and so could hide findings", new.name);
            return Err(problem(
                message,
                "do without the package or, if you mean that, give it a manifest with `grant: [mappings]` in its spec",
            ));
        }
        if let Some(other) = self.iter().find(|other| clash(other, &new)) {
            let message = format!("is also mapped by {} in {}", other.name, other.file);
            return Err(Diagnostic { field: Some("spec.from".into()), ..problem(message, "keep one of the two") });
        }
        let list = if new.added_by.is_some() { &mut self.added } else { &mut self.own };
        list.push(new.into());
        list.sort_by_key(|mapping| match &mapping.kinds {
            Kinds::One(one) => (false, one.resource.to_owned()),
            Kinds::Many(_) => (true, mapping.name.clone()),
        });
        Ok(())
    }

    /// How an added Mapping would reach into subjects that are not its package's.
    fn overlap(&self, new: &Mapping) -> Option<String> {
        if matches!(&new.kinds, Kinds::One(one) if one.is_partly_read) {
            return Some(format!("takes {}, which unwedge reads itself", new.kinds));
        }
        let mut others = self.all().chain(self.added()).filter(|other| other.added_by != new.added_by);
        others.find_map(|other| match other {
            _ if clash(other, new) => Some(format!("takes the place of the Mapping {} in {}", other.name, other.file)),
            _ if other.provider == new.provider => Some(format!("has the provider of the Mapping in {}", other.file)),
            _ => None,
        })
    }

    /// All but the shipped ones.
    pub fn iter(&self) -> impl Iterator<Item = &Mapping> {
        self.own().chain(self.added())
    }

    fn own(&self) -> impl Iterator<Item = &Mapping> {
        self.own.iter().map(Arc::as_ref)
    }

    pub(crate) fn added(&self) -> impl Iterator<Item = &Mapping> {
        self.added.iter().map(Arc::as_ref)
    }

    /// All but the added ones.
    fn all(&self) -> impl Iterator<Item = &Mapping> {
        self.own().chain(self.shipped.iter().copied())
    }

    /// What they want of every cluster. Few clusters have the kinds of a shipped one, so it is optional.
    pub fn watches(&self) -> impl Iterator<Item = Watch> {
        let is_replaced = |watch: &Watch| self.own().any(|own| own.lists(watch.type_name()));
        let shipped = self.shipped.iter().copied().filter_map(Mapping::watch).filter(move |watch| !is_replaced(watch));
        self.iter().filter_map(Mapping::watch).chain(shipped.map(Watch::optional))
    }

    /// The watch of a served kind that a Mapping of many kinds takes, and no adapter or other Mapping reads.
    pub(crate) fn watch_with(&self, served: &ServedKind, types: &KnownTypes) -> Option<Watch> {
        let resource = format!("{}.{}", served.plural, served.group);
        let takes = |mapping: &Mapping| matches!(&mapping.kinds, Kinds::One(one) if one.resource == resource);
        if self.all().any(takes) || types.named(&served.group, &served.kind).is_some() {
            return None;
        }
        let shipped = || self.shipped.iter().find_map(|mapping| mapping.watch_of(served)).map(Watch::optional);
        let added = || self.added().find_map(|mapping| mapping.watch_of(served)).filter(|_| !self.added().any(takes));
        self.own().find_map(|mapping| mapping.watch_of(served)).or_else(shipped).or_else(added)
    }

    /// The Mapping of an object. `listed_as` is the type that its source was asked for, if it says.
    pub(crate) fn of(&self, object: Object<'_>, listed_as: Option<TypeName>, types: &KnownTypes) -> Option<&Mapping> {
        let lists = |mapping: &&Mapping| listed_as.is_some_and(|of| mapping.lists(of));
        let of_many = self.all().chain(self.added()).filter(|mapping| is_of_many(mapping)).find(lists);
        let added = || first_to_take(self.added().filter(lists), object, types);
        of_many.or_else(added).or_else(|| first_to_take(self.all(), object, types))
    }

    /// The added Mapping that reads an object of a file too.
    pub(crate) fn added_for(&self, object: Object<'_>, types: &KnownTypes) -> Option<&Mapping> {
        first_to_take(self.added(), object, types)
            .filter(|mapping| !is_of_many(mapping) || first_to_take(self.all(), object, types).is_none())
    }
}

fn is_of_many(mapping: &Mapping) -> bool {
    matches!(mapping.kinds, Kinds::Many(_))
}

fn clash(one: &Mapping, other: &Mapping) -> bool {
    match (&one.kinds, &other.kinds) {
        (Kinds::One(one), Kinds::One(other)) => {
            one.resource == other.resource || one.of.kind.eq_ignore_ascii_case(other.of.kind)
        }
        (Kinds::Many(_), Kinds::Many(_)) => one.name == other.name || one.written["from"] == other.written["from"],
        _ => false,
    }
}

fn first_to_take<'a>(
    mappings: impl Iterator<Item = &'a Mapping>,
    object: Object<'_>,
    types: &KnownTypes,
) -> Option<&'a Mapping> {
    // A group with no version marks the excerpt of a linked object, which has lost what a Mapping would read.
    let is_excerpt = || object.api_version.contains('.') && !object.api_version.contains('/');
    let is_free = |mapping: &&Mapping| !is_of_many(mapping) || types.named(object.api_version, object.kind).is_none();
    mappings.filter(|mapping| mapping.kinds.fit(object) && !is_excerpt()).find(is_free)
}
