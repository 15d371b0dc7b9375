//! What a Machine needs to know of its set and its pool. It leaves out their status, which changes with every Machine.

use unwedge_model::{Text, text};

use super::kinds::SET;
use super::pool::Pool;
use super::set::Set;
use crate::adapter::{Meta, ResourceType, View, name_key};

#[derive(Clone, PartialEq)]
pub(super) struct OwningPool {
    uid: Option<Text>,
    /// Of a set.
    pub deployment: Option<Text>,
    pub paused: bool,
    pub is_rollout_paused: bool,
    pub is_deleting: bool,
}

impl OwningPool {
    fn new(meta: &Meta, pool: &Pool, deployment: Option<&str>) -> Self {
        Self {
            uid: meta.uid.as_deref().map(text),
            deployment: deployment.map(text),
            paused: pool.paused,
            is_rollout_paused: pool.is_rollout_paused,
            is_deleting: meta.deleted.is_some(),
        }
    }

    pub fn of(of: &ResourceType, namespace: &str, name: &str, view: &View<'_>) -> Option<Self> {
        view.memo(name_key(of, namespace, name), |&key, view| {
            let set = view.find::<Set>(key).map(|(meta, set)| Self::new(meta, &set.pool, set.deployment.as_deref()));
            set.chain(view.find::<Pool>(key).map(|(meta, pool)| Self::new(meta, pool, None))).next()
        })
    }

    /// The set that an owner reference means. Where either lacks a UID, the name has to do.
    pub fn set(namespace: &str, name: &str, uid: Option<&str>, view: &View<'_>) -> Option<Self> {
        Self::of(&SET, namespace, name, view)
            .filter(|set| set.uid.as_deref().zip(uid).is_none_or(|(own, other)| own == other))
    }
}
