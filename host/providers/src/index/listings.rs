//! Tracks which listings a source has. An object counts as missing only if its listing is complete.

use unwedge_model::Subject;

use crate::adapter::{ListingState, Meta, NODE, Registry, ResourceType, SECRET, TypeName};
use crate::key::{IndexKey, KeyMap, index_key};
use crate::mapping::Mappings;

/// A part of one source. What is `None` is not narrowed.
#[derive(Clone, Default)]
pub(crate) struct Scope {
    pub of: Option<TypeName>,
    pub cluster: Option<String>,
    pub namespace: Option<String>,
}

impl Scope {
    pub fn of(of: TypeName) -> Self {
        Self { of: Some(of), ..Self::default() }
    }

    /// Whether it is listed only to follow references, so that its loss costs those links alone.
    fn is_for_links(&self, registry: &Registry) -> bool {
        let is_always_watched = |namespace: &str| {
            registry
                .watches()
                .any(|watch| watch.type_name() == SECRET.id() && watch.namespace.as_deref() == Some(namespace))
        };
        match self.of {
            Some(of) if of == SECRET.id() => !self.namespace.as_deref().is_none_or(is_always_watched),
            Some((group, kind)) => registry.types.named_or_custom(group, kind).is_some_and(|of| of.is_linked),
            None => false,
        }
    }

    fn covers(&self, of: Option<TypeName>, cluster: Option<&str>, namespace: Option<&str>) -> bool {
        (self.of.is_none() || self.of == of)
            && (self.cluster.is_none() || self.cluster.as_deref() == cluster)
            && (self.namespace.is_none() || self.namespace.as_deref() == namespace)
    }

    fn contains(&self, other: &Self) -> bool {
        self.covers(other.of, other.cluster.as_deref(), other.namespace.as_deref())
    }

    pub fn holds(&self, meta: &Meta) -> bool {
        let covers = |of: &ResourceType| self.covers(Some(of.id()), meta.origin.as_deref(), Some(&meta.namespace));
        covers(meta.of) || covers(meta.of.whole())
    }
}

pub(crate) struct Listings {
    registry: &'static Registry,
    states: KeyMap<(Scope, ListingState)>,
    pub has_stale: bool,
    /// Those that are not complete.
    incomplete: Vec<Scope>,
}

fn key(of: Option<TypeName>, cluster: Option<&str>, namespace: Option<&str>) -> IndexKey {
    index_key((of, cluster, namespace))
}

impl Listings {
    pub fn new(registry: &'static Registry) -> Self {
        Self { registry, states: KeyMap::default(), has_stale: false, incomplete: Vec::new() }
    }

    /// Sets the state of a listing, and so of all the narrower ones in it. True if that changed anything.
    pub fn set(&mut self, scope: Scope, state: ListingState) -> bool {
        let own = key(scope.of, scope.cluster.as_deref(), scope.namespace.as_deref());
        let mut changed = false;
        self.states.retain(|key, (other, was)| {
            let is_back = *was == ListingState::Lost
                && state == ListingState::Complete
                && (other.cluster.is_none() || other.cluster == scope.cluster);
            let is_within = *key != own && scope.contains(other);
            if is_within && state == ListingState::Lost {
                changed |= std::mem::replace(was, ListingState::Stale) != ListingState::Stale;
                return true;
            }
            changed |= is_back || is_within;
            !(is_back || is_within)
        });
        changed |= self.states.insert(own, (scope, state)).is_none_or(|(_, was)| was != state);
        self.refresh_summary();
        changed
    }

    pub fn all(&self) -> impl Iterator<Item = &(Scope, ListingState)> {
        self.states.values()
    }

    pub fn forget(&mut self, scope: &Scope) {
        self.states.retain(|_, (other, _)| !scope.contains(other));
        self.refresh_summary();
    }

    fn refresh_summary(&mut self) {
        self.has_stale = self.states.values().any(|(_, state)| state.is_stale());
        let incomplete = self
            .states
            .values()
            .filter(|(scope, state)| *state != ListingState::Complete && !scope.is_for_links(self.registry));
        self.incomplete = incomplete.map(|(scope, _)| scope.clone()).collect();
    }

    /// The kind of a listing that is not complete, among those that a subject can rest on.
    pub fn incomplete_kind(&self, subject: &Subject, mappings: &Mappings) -> Option<&'static str> {
        let is_read = |of| match self.registry.adapter(&subject.provider) {
            Some(adapter) => adapter.reads(of),
            None => mappings.added().filter(|added| added.lists(of)).all(|added| added.added_by == subject.added_by),
        };
        let near = self
            .incomplete
            .iter()
            .filter(|scope| scope.cluster.is_none() || scope.cluster.as_deref() == subject.cluster.as_deref());
        near.filter(|scope| scope.of.is_none_or(is_read)).map(|scope| scope.of.map_or("object", |(_, kind)| kind)).min()
    }

    /// The kind of a stale listing that a subject's counts rest on. Events and Secrets only explain them.
    pub fn stale_kind(&self, subject: &Subject) -> Option<&'static str> {
        let adapter = self.registry.adapter(&subject.provider).filter(|_| self.has_stale)?;
        let counts = |of: &TypeName| match *of {
            of if of == NODE.id() => adapter.claim.is_some(),
            of @ (_, kind) => adapter.reads(of) && of != SECRET.id() && kind != "Event",
        };
        let stale =
            self.states.values().filter(|(scope, state)| state.is_stale() && !scope.is_for_links(self.registry));
        let near = stale
            .filter(|(scope, _)| scope.cluster.is_none() || scope.cluster.as_deref() == subject.cluster.as_deref());
        near.filter_map(|(scope, _)| scope.of.filter(counts)).map(|(_, kind)| kind).min()
    }

    /// The state of the narrowest listing that covers a place.
    pub fn state(&self, of: &ResourceType, cluster: Option<&str>, namespace: &str) -> Option<ListingState> {
        let places = [(cluster, Some(namespace)), (cluster, None), (None, Some(namespace)), (None, None)];
        let keys = [Some(of.id()), Some(of.whole().id()), None]
            .into_iter()
            .flat_map(|of| places.map(|(cluster, namespace)| (of, cluster, namespace)));
        let mut keys =
            keys.take_while(|_| !self.states.is_empty()).map(|(of, cluster, namespace)| key(of, cluster, namespace));
        keys.find_map(|key| self.states.get(&key)).map(|(_, state)| *state)
    }

    /// Whether there is a listing of just this type and cluster.
    pub fn has(&self, of: &ResourceType, cluster: Option<&str>) -> bool {
        cluster.is_some() && self.states.contains_key(&key(Some(of.id()), cluster, None))
    }

    pub fn is_stale(&self, meta: &Meta) -> bool {
        self.has_stale
            && self.state(meta.of, meta.origin.as_deref(), &meta.namespace).is_some_and(ListingState::is_stale)
    }

    pub fn is_damaged(&self, meta: &Meta) -> bool {
        self.state(meta.of, meta.origin.as_deref(), &meta.namespace) == Some(ListingState::Damaged)
    }

    /// Whether nothing is known to be missing from the source.
    pub fn are_whole(&self) -> bool {
        self.incomplete.is_empty()
    }
}
