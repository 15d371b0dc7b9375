//! Absence needs a listing. This is the account of which listings there are.

use std::str::FromStr;

use unwedge_input::did_you_mean;
use unwedge_model::Subject;

use crate::adapter;
use crate::kubermatic::SECRETS_NAMESPACE;
use crate::kubernetes::{NODE, SECRET};
use crate::record::{Meta, Type, TypeId};
use crate::view::{Tag, TagMap, tag};

/// The operator's word that the input holds every object of a kind: `KIND` or `KIND@CLUSTER`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Listed {
    /// Several providers can have a kind of that name.
    of: Vec<TypeId>,
    cluster: Option<String>,
}

impl Listed {
    /// The cluster that it is limited to.
    pub fn cluster(&self) -> Option<&str> {
        self.cluster.as_deref()
    }

    pub(crate) fn scopes(&self) -> impl Iterator<Item = Scope> {
        self.kinds().map(|of| Scope { of: Some(of), cluster: self.cluster.clone(), namespace: None })
    }

    /// Each `apiVersion` and kind by which an event can name its types.
    pub fn kinds(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        self.of.iter().copied()
    }
}

impl FromStr for Listed {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (kind, cluster) = text.split_once('@').map_or((text, None), |(kind, cluster)| (kind, Some(cluster)));
        if cluster == Some("") {
            return Err("name a cluster after the `@`, or leave it out".into());
        }
        let listable = || adapter::types().filter(|known| !known.resource.is_empty());
        let names = |known: &Type| [known.kind, known.resource, known.resource.split('.').next().unwrap_or_default()];
        let mut of: Vec<_> = listable()
            .filter(|known| names(known).iter().any(|name| name.eq_ignore_ascii_case(kind)))
            .map(Type::id)
            .collect();
        let custom = kind.split_once('.').filter(|_| of.is_empty() && kind.starts_with(char::is_uppercase));
        of.extend(custom.and_then(|(kind, group)| adapter::any_type_named(group, kind)).map(Type::id));
        if of.is_empty() {
            let kinds = Vec::from_iter(listable().map(|known| known.kind).collect::<std::collections::BTreeSet<_>>());
            let fix = did_you_mean(kind, &kinds);
            return Err(format!(
                "no adapter reads this kind; {fix}. Write a kind that a reference names as KIND.GROUP"
            ));
        }
        Ok(Self { of, cluster: cluster.map(Into::into) })
    }
}

/// A part of one source. What is `None` is not narrowed.
#[derive(Clone, Default)]
pub(crate) struct Scope {
    pub of: Option<TypeId>,
    pub cluster: Option<String>,
    pub namespace: Option<String>,
}

impl Scope {
    pub fn of(of: TypeId) -> Self {
        Self { of: Some(of), ..Self::default() }
    }

    /// Whether it is listed only to follow references, so that its loss costs those links alone.
    fn is_for_links(&self) -> bool {
        let is_kubermatics = |namespace: &String| ["kube-system", SECRETS_NAMESPACE].contains(&&**namespace);
        match self.of {
            Some(of) if of == SECRET.id() => !self.namespace.as_ref().is_none_or(is_kubermatics),
            Some((group, kind)) => adapter::any_type_named(group, kind).is_some_and(|of| of.is_linked),
            None => false,
        }
    }

    fn covers(&self, of: Option<TypeId>, cluster: Option<&str>, namespace: Option<&str>) -> bool {
        (self.of.is_none() || self.of == of)
            && (self.cluster.is_none() || self.cluster.as_deref() == cluster)
            && (self.namespace.is_none() || self.namespace.as_deref() == namespace)
    }

    fn contains(&self, other: &Self) -> bool {
        self.covers(other.of, other.cluster.as_deref(), other.namespace.as_deref())
    }

    pub fn holds(&self, meta: &Meta) -> bool {
        self.covers(Some(meta.of.id()), meta.origin.as_deref(), Some(&meta.namespace))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum State {
    /// What is not in it does not exist.
    Complete,
    /// It is one page of several.
    Paged,
    /// An object in it could not be read.
    Damaged,
    /// It was once right, and cannot be renewed now.
    Stale,
    /// It was never listed, and its whole source is lost.
    Lost,
    /// Its server does not have the kind.
    Unserved,
}

impl State {
    fn is_stale(self) -> bool {
        matches!(self, Self::Stale | Self::Lost)
    }
}

#[derive(Default)]
pub(crate) struct Listings {
    states: TagMap<(Scope, State)>,
    pub has_stale: bool,
    /// Those that are not complete.
    flawed: Vec<Scope>,
}

fn key(of: Option<TypeId>, cluster: Option<&str>, namespace: Option<&str>) -> Tag {
    tag((of, cluster, namespace))
}

impl Listings {
    /// Sets the state of a listing, and so of all the narrower ones in it. True if that changed anything.
    pub fn set(&mut self, scope: Scope, state: State) -> bool {
        let own = key(scope.of, scope.cluster.as_deref(), scope.namespace.as_deref());
        let mut changed = false;
        self.states.retain(|key, (other, was)| {
            let is_back = *was == State::Lost
                && state == State::Complete
                && (other.cluster.is_none() || other.cluster == scope.cluster);
            let is_within = *key != own && scope.contains(other);
            if is_within && state == State::Lost {
                changed |= std::mem::replace(was, State::Stale) != State::Stale;
                return true;
            }
            changed |= is_back || is_within;
            !(is_back || is_within)
        });
        changed |= self.states.insert(own, (scope, state)).is_none_or(|(_, was)| was != state);
        self.sum_up();
        changed
    }

    pub fn forget(&mut self, scope: &Scope) {
        self.states.retain(|_, (other, _)| !scope.contains(other));
        self.sum_up();
    }

    fn sum_up(&mut self) {
        self.has_stale = self.states.values().any(|(_, state)| state.is_stale());
        let flawed = self.states.values().filter(|(scope, state)| *state != State::Complete && !scope.is_for_links());
        self.flawed = flawed.map(|(scope, _)| scope.clone()).collect();
    }

    /// The kind of a listing that is not complete, among those that a subject can rest on.
    pub fn doubt(&self, subject: &Subject) -> Option<&'static str> {
        let is_read = |of| adapter::of(&subject.provider).is_none_or(|adapter| adapter.reads(of));
        let near = self.flawed.iter().filter(|scope| scope.cluster.is_none() || scope.cluster == subject.cluster);
        near.filter(|scope| scope.of.is_none_or(is_read)).map(|scope| scope.of.map_or("object", |of| of.1)).min()
    }

    /// The kind of a stale listing that a subject's counts rest on. Events and Secrets only explain them.
    pub fn lost(&self, subject: &Subject) -> Option<&'static str> {
        let adapter = adapter::of(&subject.provider).filter(|_| self.has_stale)?;
        let counts = |of: &TypeId| match *of {
            of if of == NODE.id() => adapter.claim.is_some(),
            of => adapter.reads(of) && of != SECRET.id() && of.1 != "Event",
        };
        let stale = self.states.values().filter(|(scope, state)| state.is_stale() && !scope.is_for_links());
        let near = stale.filter(|(scope, _)| scope.cluster.is_none() || scope.cluster == subject.cluster);
        near.filter_map(|(scope, _)| scope.of.filter(counts)).map(|of| of.1).min()
    }

    /// The state of the narrowest listing that covers a place.
    pub fn state(&self, of: &Type, cluster: Option<&str>, namespace: &str) -> Option<State> {
        let places = [(cluster, Some(namespace)), (cluster, None), (None, Some(namespace)), (None, None)];
        let keys = [Some(of.id()), None]
            .into_iter()
            .flat_map(|of| places.map(|(cluster, namespace)| (of, cluster, namespace)));
        let mut keys =
            keys.take_while(|_| !self.states.is_empty()).map(|(of, cluster, namespace)| key(of, cluster, namespace));
        keys.find_map(|key| self.states.get(&key)).map(|(_, state)| *state)
    }

    /// Whether there is a listing of just this type and cluster.
    pub fn has(&self, of: &Type, cluster: Option<&str>) -> bool {
        cluster.is_some() && self.states.contains_key(&key(Some(of.id()), cluster, None))
    }

    pub fn is_stale(&self, meta: &Meta) -> bool {
        self.has_stale && self.state(meta.of, meta.origin.as_deref(), &meta.namespace).is_some_and(State::is_stale)
    }

    pub fn is_damaged(&self, meta: &Meta) -> bool {
        self.state(meta.of, meta.origin.as_deref(), &meta.namespace) == Some(State::Damaged)
    }

    /// Whether nothing is known to be missing from the source.
    pub fn are_whole(&self) -> bool {
        self.flawed.is_empty()
    }
}
