//! What the management Cluster and its mirror share, since either may have to stand for the cluster.

use unwedge_model::{Condition, Conditions, Fault, Gap, Link, Moment, Shortfall, Subject};

use super::kinds::MANAGEMENT;
use crate::adapter::{View, condition, progress, quote};
use crate::adapters::cce;
use crate::adapters::planner::Role;
use crate::key::index_key;

pub(super) struct Mirror {
    /// `status.ready` never returns to false.
    pub was_ready: bool,
    pub faults: Vec<Fault>,
    /// The name of the management Cluster.
    pub original: String,
    pub state: Option<String>,
    pub conditions: Conditions,
    /// Set for an RKE2 or K3s cluster, of which this object is the original.
    pub planned: Option<Planned>,
}

/// What the spec of an RKE2 or K3s cluster asks for.
pub(super) struct Planned {
    pub has_pools: bool,
    /// The roles that its pools give it.
    pub roles: Vec<&'static Role>,
    pub version: Option<String>,
}

pub(super) fn mirror_of<'a>(original: &str, view: &View<'a>) -> Option<&'a Mirror> {
    view.find(index_key(("mirror of", original))).next().map(|(_, mirror)| mirror)
}

pub(super) fn spec_gap(name: &str) -> Gap {
    let object = quote(&format!("{}/{name}", MANAGEMENT.resource));
    Gap {
        fact: "spec",
        message: format!(
            "The spec is in spec.genericEngineConfig of the management Cluster {name}: add that to the input."
        ),
        command: Some(format!("kubectl get {object} -o yaml")),
    }
}

/// The errors in conditions or, failing that, the one in the API's summary of them.
pub(super) fn faults(conditions: &[Condition], summary: Option<&str>) -> Vec<Fault> {
    let is_error = |condition: &&Condition| {
        let is_creation = ["Provisioned", "Updated"].iter().any(|name| condition.name.eq_ignore_ascii_case(name));
        condition.status == Some(false)
            && !condition.message.is_empty()
            && (is_creation || condition.reason.eq_ignore_ascii_case("Error"))
    };
    let mut faults: Vec<_> =
        conditions.iter().filter(is_error).map(|condition| cce::fault(&condition.message, condition.since)).collect();
    faults.extend(summary.filter(|_| faults.is_empty()).map(|text| cce::fault(text, None)));
    faults.sort_by_key(|fault| (fault.at.is_none(), fault.at));
    faults
}

/// Adds what CCE itself shows, and gives the region that CCE's objects or errors name.
pub(super) fn join_cce(cluster: &mut Subject, view: &View<'_>) -> Option<String> {
    let backing = cce::cluster_named(&cluster.name, view);
    cluster.links.extend(backing.iter().map(|(id, _)| Link { relation: "backing".into(), to: id.clone() }));
    cluster
        .faults
        .iter()
        .find_map(|fault| cce::region_in_url(&fault.message))
        .or(backing.and_then(|(_, region)| region))
}

/// An imported cluster may wait days for a person, and nothing that is read here tells that from a stall.
pub(super) fn other_driver() -> Gap {
    Gap { fact: "ready", message: "Only clusters of the OTC driver are read in full.".into(), command: None }
}

/// Whatever its driver, a cluster that is not ready and reports an error, or has lost its agent, is owed its nodes.
pub(super) fn note_outage(cluster: &mut Subject) {
    let ready = condition(&cluster.conditions, "Ready");
    let unready = ready.filter(|condition| condition.status == Some(false));
    let stated = unready.map(progress).map(|fault| match fault.code.as_deref() {
        Some("Disconnected") => Fault { class: Fault::OTHER.into(), ..fault },
        _ => fault,
    });
    let is_down =
        unready.is_some() || (!cluster.has_served && ready.is_none_or(|condition| condition.status.is_none()));
    cluster.faults.extend(stated.filter(|fault| fault.is_error() && cluster.faults.is_empty()));
    if is_down && !cluster.faults.is_empty() {
        let since = unready.and_then(|condition| condition.since).or(cluster.faults[0].at).map(Moment::reported);
        let made = cluster.created.filter(|_| !cluster.has_served).map(Moment::assumed);
        cluster.counts.ready = Some(0);
        cluster.shortfall = Some(Shortfall::since(since.or(made)));
    }
}
