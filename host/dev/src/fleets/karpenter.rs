//! One NodePool. Each NodeClaim has a Node, and each of the two has an Event.

use std::sync::LazyLock;

use serde_json::Value;

use super::template::{copy, name, read};
use super::{Fleet, Member};
use crate::fixtures::MONTH;

/// It has the pool `web` with a ready claim, and the pool `mesh` with a stuck one.
pub static TEMPLATE: LazyLock<Vec<Value>> = LazyLock::new(|| read("karpenter-no-network-plugin.yaml"));

pub fn objects(fleet: Fleet) -> impl Iterator<Item = Value> {
    let mut shared: Vec<_> =
        TEMPLATE.iter().filter(|object| name(object) == "web").map(|object| copy(object, &[], MONTH)).collect();
    let status = &mut shared[0]["status"];
    status["nodes"] = fleet.size.into();
    for (resource, each) in [("nodes", 1), ("cpu", 2), ("pods", 2)] {
        status["resources"][resource] = (fleet.size * each).to_string().into();
    }
    shared.into_iter().chain((0..fleet.size).flat_map(move |index| member(fleet, index).objects))
}

pub fn member(fleet: Fleet, index: usize) -> Member {
    let is_stuck = index % 33 == 32;
    let original = if is_stuck { "mesh-cnc54" } else { "web-hjcd5" };
    let claim = format!("web-{index:05}");
    // The last is the hash of a pool's template.
    let renames = [(original, claim.as_str()), ("mesh", "web"), ("15690008863046645808", "8390866278292966286")];
    let minutes = fleet.rng(index).i64(0..7000);
    let originals = TEMPLATE.iter().filter(|object| name(object).contains(original));
    Member { objects: originals.map(|object| copy(object, &renames, minutes)).collect(), group: "web".into(), is_stuck }
}
