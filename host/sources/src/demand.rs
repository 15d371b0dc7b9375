//! What a source's objects have asked it to watch.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use tokio::sync::Notify;
use unwedge_providers::{RedactedObject, Wanted};

use crate::listing_key::ListingKey;

/// The Pods of each Node take a request, so only this many Nodes are examined when a whole fleet is drained.
const MOST_NODES: usize = 50;
/// Each watch holds a connection, and whoever may write a reference can name any number.
const MOST_WATCHES: usize = 200;

#[derive(Default)]
pub(crate) struct Demand {
    /// A kind that has been named once is likely to be again, so its watch stays.
    lasting: BTreeSet<Wanted>,
    /// The Nodes that are being drained, by the object that says so.
    draining: BTreeMap<(ListingKey, String), String>,
    /// Notified when `lasting` or `draining` changes, respectively.
    pub watches_changed: Arc<Notify>,
    pub nodes_changed: Arc<Notify>,
}

impl Demand {
    pub fn listed(&mut self, listing_key: &ListingKey, objects: &[RedactedObject]) {
        let before = self.draining.len();
        self.draining.retain(|(own, _), _| own != listing_key);
        if self.draining.len() != before {
            self.nodes_changed.notify_one();
        }
        for object in objects.iter().filter(|object| !object.wants.is_empty()) {
            self.watched(listing_key, &object.key, &object.wants);
        }
    }

    pub fn watched(&mut self, listing_key: &ListingKey, key: &str, wants: &[Wanted]) {
        let mut node = None;
        for wanted in wants {
            let lasting = match wanted {
                // The budgets are one watch for all Nodes.
                Wanted::Pods(name) => {
                    node = Some(name.clone());
                    Wanted::Pods(String::new())
                }
                other => other.clone(),
            };
            if self.lasting.len() < MOST_WATCHES && self.lasting.insert(lasting) {
                self.watches_changed.notify_one();
            }
        }
        let before = match &node {
            Some(name) => self.draining.insert((listing_key.clone(), key.into()), name.clone()),
            None if self.draining.is_empty() => None,
            None => self.draining.remove(&(listing_key.clone(), key.into())),
        };
        if before != node {
            self.nodes_changed.notify_one();
        }
    }

    pub fn lasting(&self) -> impl Iterator<Item = &Wanted> {
        self.lasting.iter()
    }

    pub fn nodes(&self) -> Vec<String> {
        self.draining.values().collect::<BTreeSet<_>>().into_iter().take(MOST_NODES).cloned().collect()
    }
}
