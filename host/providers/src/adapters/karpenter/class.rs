//! A pool's node class, of any cloud, as its prerequisite.

use unwedge_model::{Counts, Kind, Subject};

use super::kinds::PROVIDER;
use crate::adapter::{MISSING, Meta, View, condition, fault, inherit_errors};
use crate::adapters::linked::{OwnerState, Reference};
use crate::key::{IndexKey, index_key};

pub(super) const ROLE: &str = "node-class";
const NOT_READY: &str = "prerequisite-not-ready";

/// The key of the pools that name a class.
pub(super) fn used(kind: &str, name: &str) -> IndexKey {
    index_key(("pool with class", kind.to_ascii_lowercase(), name))
}

/// The subject of a node class that no pool names.
pub(super) fn unused_class(meta: &Meta, view: &View<'_>) -> Option<Subject> {
    if !meta.of.kind.ends_with("NodeClass") || view.any(used(meta.of.kind, &meta.name)) {
        return None;
    }
    let mut class =
        meta.subject(view.id(PROVIDER, Kind::Prerequisite, meta.of.kind, &meta.name), PROVIDER, Kind::Prerequisite);
    class.spec.role = Some(ROLE.into());
    Some(class)
}

/// Its subject, and those below that. The pool repeats its readiness, and so knows of one that is out of sight.
pub(super) fn follow(pool: &mut Subject, reference: &Reference, view: &View<'_>) -> Vec<Subject> {
    let conditions = pool.conditions.clone();
    let repeated = condition(&conditions, "NodeClassReady").filter(|condition| condition.status.is_some());
    let owner_state = OwnerState { is_awaited: false, mirror: repeated, owner_conditions: &[] };
    let mut links = reference.follow(pool, owner_state, view);
    let Some(class) = links.first_mut() else { return links };
    class.exists = class.exists.or(repeated.map(|_| true));
    // One that is being deleted still calls itself ready, and nothing is launched from it.
    let terminating = repeated.filter(|condition| condition.reason == "NodeClassTerminating");
    let ready = terminating
        .or(condition(&class.conditions, "Ready").filter(|condition| condition.status.is_some()))
        .or(repeated)
        .cloned();
    class.counts = Counts {
        desired: Some(1),
        ready: ready.as_ref().and_then(|condition| condition.status).map(u32::from),
        ..Counts::default()
    };
    if let Some(ready) = ready.filter(|condition| condition.status == Some(false) && class.exists != Some(false)) {
        // `Ready` only lists the conditions that say why.
        let open = class
            .conditions
            .iter()
            .filter(|condition| condition.status != Some(true) && condition.name != "Ready" && terminating.is_none());
        let first =
            open.min_by_key(|condition| (condition.reason == "DependenciesNotReady", condition.status.is_none()));
        let cause = first.unwrap_or(&ready);
        let name = if cause.status.is_none() { format!("{}: ", cause.name) } else { String::new() };
        class.faults = [fault(&cause.reason, &format!("{name}{}", cause.message), ready.since)].into();
        view.classify(class);
        for fault in &mut class.faults {
            fault.class = NOT_READY.into();
        }
    }
    links
}

/// The errors of a pool's class, as the pool's own.
pub(super) fn inherit(pool: &mut Subject, links: &[Subject]) {
    let from = pool.faults.len();
    inherit_errors(pool, links);
    for fault in pool.faults[from..].iter_mut().filter(|fault| fault.class == MISSING) {
        fault.class = NOT_READY.into();
    }
}
