//! The Mappings in force: a team's own, and behind them those that ship with the product.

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
}

impl PartialEq for Mappings {
    fn eq(&self, other: &Self) -> bool {
        self.iter().map(|own| (&own.name, &own.written)).eq(other.iter().map(|own| (&own.name, &own.written)))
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
        Self { own: Vec::new(), shipped: shipped.iter().collect() }
    }

    /// Leaves out the shipped ones of other providers.
    pub fn keep_shipped_of(&mut self, providers: &[String]) {
        self.shipped.retain(|mapping| providers.contains(&mapping.provider));
    }

    /// Adds one whose kind has none yet.
    pub fn add(&mut self, new: Mapping) -> Result<(), Diagnostic> {
        let clashes = |other: &&Mapping| match (&other.kinds, &new.kinds) {
            (Kinds::One(one), Kinds::One(own)) => {
                one.resource == own.resource || one.of.kind.eq_ignore_ascii_case(own.of.kind)
            }
            (Kinds::Many(_), Kinds::Many(_)) => other.name == new.name || other.written["from"] == new.written["from"],
            _ => false,
        };
        if let Some(other) = self.iter().find(clashes) {
            let message = format!("is also mapped by {} in {}", other.name, other.file);
            let problem = Diagnostic::new(&new.file, message, "keep one of the two");
            return Err(Diagnostic { field: Some("spec.from".into()), ..problem });
        }
        self.own.push(new.into());
        self.own.sort_by_key(|mapping| match &mapping.kinds {
            Kinds::One(one) => (false, one.resource.to_owned()),
            Kinds::Many(_) => (true, mapping.name.clone()),
        });
        Ok(())
    }

    /// The team's own.
    pub fn iter(&self) -> impl Iterator<Item = &Mapping> {
        self.own.iter().map(Arc::as_ref)
    }

    fn all(&self) -> impl Iterator<Item = &Mapping> {
        self.iter().chain(self.shipped.iter().copied())
    }

    /// What they want of every cluster. Few clusters have the kinds of a shipped one, so it is optional.
    pub fn watches(&self) -> impl Iterator<Item = Watch> {
        let is_replaced = |watch: &Watch| self.iter().any(|own| own.lists(watch.type_name()));
        let shipped = self.shipped.iter().copied().filter_map(Mapping::watch).filter(move |watch| !is_replaced(watch));
        self.iter().filter_map(Mapping::watch).chain(shipped.map(Watch::optional))
    }

    /// The watch of a served kind that a Mapping of many kinds takes, and no adapter or other Mapping reads.
    pub(crate) fn watch_with(&self, served: &ServedKind, types: &KnownTypes) -> Option<Watch> {
        let resource = format!("{}.{}", served.plural, served.group);
        let is_mapped = self.all().any(|mapping| matches!(&mapping.kinds, Kinds::One(one) if one.resource == resource));
        if is_mapped || types.named(&served.group, &served.kind).is_some() {
            return None;
        }
        let shipped = || self.shipped.iter().find_map(|mapping| mapping.watch_of(served)).map(Watch::optional);
        self.iter().find_map(|mapping| mapping.watch_of(served)).or_else(shipped)
    }

    /// The Mapping of an object. `listed_as` is the type that its source was asked for, if it says.
    pub(crate) fn of(&self, object: Object<'_>, listed_as: Option<TypeName>, types: &KnownTypes) -> Option<&Mapping> {
        let of_many = |mapping: &&Mapping| matches!(mapping.kinds, Kinds::Many(_));
        if let Some(mapping) = listed_as.and_then(|of| self.all().filter(of_many).find(|mapping| mapping.lists(of))) {
            return Some(mapping);
        }
        let is_free = |mapping: &&Mapping| !of_many(mapping) || types.named(object.api_version, object.kind).is_none();
        self.all().filter(|mapping| mapping.kinds.fit(object)).find(is_free)
    }
}
