//! Words a stall whose cause no object shows: the last stage that worked, and where to look for this provider.

use unwedge_sdk::{Cause, Counts, Kind, Subject};

use crate::{Diagnosis, clip, title};

/// The diagnosis of a walk that found no error.
pub fn outside(start: &Subject, cause: &Cause) -> Diagnosis {
    let machine = cause.path.iter().chain([start]).find(|link| link.kind() == Kind::Machine);
    let end = cause.path.last().unwrap_or(start);
    let provider = start.provider();
    let Counts { desired, launched, registered, .. } = machine.unwrap_or(start).counts();
    let lacks = |count: Option<u32>| count.is_some() && count < desired;
    let who = title(end);
    let which = machine.map_or("a new server".into(), title);
    let (stage, first_move) = match (&*provider, end.role().as_deref()) {
        ("rackspace-spot", _) => (
            if lacks(registered) { "The servers were granted, but not all of their Nodes have joined" } else { "" },
            "Keep the objects as evidence and ask Rackspace. Recreating them only restarts the clock.".into(),
        ),
        (_, Some("bootstrap-config")) => {
            ("The bootstrap data has not been made", format!("Read the log of the controller of {who}."))
        }
        ("cluster-autoscaler", _) if lacks(registered) => (
            "The autoscaler has asked for more Nodes, but they have not joined",
            "See in the cloud's console whether the group has launched them. If it has, read the boot log of one."
                .into(),
        ),
        ("otc-cce" | "rancher", _) => ("", "Read its operation records and events in the provider's console.".into()),
        _ if lacks(launched) && machine.is_none() => {
            ("No machine has been made", format!("Read the log of the controller of {who}."))
        }
        _ if lacks(launched) => (
            "The machine was asked for, but no server has come up",
            format!("Read the log of the controller of {who}, and look for the server in the provider's console."),
        ),
        _ if lacks(registered) => (
            "The server was launched, but no Node has joined",
            format!(
                "Read the boot log of {which}, for errors of cloud-init and the kubelet, and see that it can reach the API server."
            ),
        ),
        _ if machine.is_some() && registered == Some(1) => (
            "The Node has joined, but is not ready",
            format!("Read the conditions of the Node of {which}, and its kubelet's log."),
        ),
        _ => ("", format!("Read the conditions of {who}, and the log of its controller.")),
    };
    let status = cause.fault().map(|fault| fault.summary.trim_end_matches('.'));
    let unseen = end.gap("exists");
    let text = match (stage, status.filter(|_| unseen.is_none())) {
        ("", None) => "Nothing in the objects says why.".into(),
        ("", Some(status)) => format!("{who} has not got past \"{status}\", and nothing in the objects says why."),
        (stage, None) if unseen.is_some() => format!("{stage}, and {who}, which may say why, was not seen."),
        (stage, None) => format!("{stage}, and nothing in the objects says why."),
        (stage, Some(status)) => {
            format!("{stage}: {who} has not got past \"{status}\", and nothing in the objects says why.")
        }
    };
    Diagnosis {
        text,
        first_move,
        key: format!("no error: {stage}"),
        note: status.map_or("reports no error".into(), clip),
    }
}
