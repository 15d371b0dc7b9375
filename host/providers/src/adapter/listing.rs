//! Whether an object that was not seen can be taken not to exist.

use super::meta::type_key;
use super::resource_type::{BOUND_POD, ResourceType};
use super::view::{ListingState, View};
use crate::key::IndexKey;

pub(crate) struct Listing<'v, 'a> {
    view: &'v View<'a>,
    of: &'static ResourceType,
    cluster: Option<&'v str>,
    state: Option<ListingState>,
    same_type: IndexKey,
}

impl Listing<'_, '_> {
    /// Whether an object that is not here does not exist. With no declared listing, one object of this
    /// type and namespace is taken to show that all were listed.
    pub fn is_complete(&self) -> bool {
        self.is_complete_given(self.same_type)
    }

    /// The same, but the one object must have the key `listed_key`.
    pub fn is_complete_given(&self, listed_key: IndexKey) -> bool {
        self.state.map_or_else(|| self.view.any(listed_key), |state| state == ListingState::Complete)
    }

    /// The same, where a listing that names no cluster may be another cluster's, and so needs a witness too.
    pub fn is_complete_for_cluster(&self, listed_key: IndexKey) -> bool {
        self.is_complete_given(listed_key)
            && (self.view.index.has_listing(self.of, self.cluster) || self.view.any(listed_key))
    }

    /// Whether a source or the operator has said that all of it is here. In files, a neighbour may have been fetched by
    /// name, so a finding that rests on absence needs this or other evidence.
    pub fn is_declared_complete(&self) -> bool {
        self.state == Some(ListingState::Complete)
    }

    /// Whether a source or the operator has said how much of it is here.
    pub fn is_declared(&self) -> bool {
        self.state.is_some()
    }

    pub fn is_unserved(&self) -> bool {
        self.state == Some(ListingState::Unserved)
    }

    /// The end of the message for a link that was not seen.
    pub fn advice_on_link(&self) -> String {
        match self.state {
            Some(ListingState::Stale) => {
                let resource = self.of.resource;
                let verbs = if self.of.id() == BOUND_POD.id() { "`list`" } else { "`list` and `watch`" };
                format!("Its source cannot list them: grant unwedge {verbs} on {resource}, or ask `unwedge doctor`.")
            }
            None => "Add it to the input, since it may say more.".into(),
            _ => self.advice(),
        }
    }

    /// The end of a gap's message: how to supply the listing.
    pub fn advice(&self) -> String {
        let kind = self.of.whole().kind;
        let flag = format!("--listed {kind}{}", self.cluster.map(|name| format!("@{name}")).unwrap_or_default());
        match self.state {
            Some(ListingState::Damaged) => format!("A {kind} in the input could not be read: mend it first."),
            Some(ListingState::Paged) => {
                format!("The input has one page of a longer list: add the rest, then pass `{flag}`.")
            }
            Some(ListingState::Stale | ListingState::Lost) => {
                "Their source cannot list them now: `unwedge doctor` says why.".into()
            }
            _ => format!("Add them to the input or, if there are none, pass `{flag}`."),
        }
    }
}

impl<'a> View<'a> {
    /// The listing of a type in a cluster, or else in the cluster of the record that is looking.
    pub fn listing<'v>(
        &'v self,
        of: &'static ResourceType,
        cluster: Option<&'v str>,
        namespace: &str,
    ) -> Listing<'v, 'a> {
        let state = self.index.listing_state(of, cluster.or(self.own.origin.as_deref()), namespace);
        Listing { view: self, of, cluster, state, same_type: type_key(of, namespace) }
    }
}
