//! Finds the Node of a machine whose controller has not.

use unwedge_input::{Field, Problem};
use unwedge_model::Fault;

use super::{NODE, Node};
use crate::record::Meta;
use crate::view::{Tag, View, called, tag};

/// The class of the fault.
pub(crate) const UNLINKED: &str = "node-not-linked";

/// What a machine's Node would be known by.
pub(crate) struct Server {
    pub id: Option<String>,
    names: Vec<String>,
}

/// The end of a provider id, which is the same where two programs disagree on the rest.
pub(super) fn instance(provider_id: &str) -> Tag {
    tag(("node of instance", provider_id.trim_end_matches('/').rsplit('/').next().map(str::to_lowercase)))
}

impl Server {
    pub fn read(machine: &Meta, id: Field<'_>, addresses: Field<'_>) -> Result<Self, Problem> {
        let mut names = vec![machine.name.clone()];
        for address in addresses.items()? {
            let is_name = address.get("type").text()?.is_some_and(|it| ["Hostname", "InternalDNS"].contains(&it));
            names.extend(address.get("address").string()?.filter(|_| is_name));
        }
        Ok(Self { id: id.string()?, names })
    }

    /// AWS and Google put the zone in the id.
    pub fn region(&self) -> Option<String> {
        let (scheme, path) = self.id.as_ref()?.split_once("://")?;
        let zone = path.split('/').nth(1).filter(|zone| zone.contains('-'))?;
        match scheme {
            "aws" => Some(zone.trim_end_matches(|c: char| c.is_ascii_alphabetic()).into()),
            "gce" => Some(zone.rsplit_once('-')?.0.into()),
            _ => None,
        }
    }

    /// For a machine with no Node: one that is its own by all signs. A namesake that has another id, or that is older
    /// than the machine, is another cluster's.
    pub fn unlinked(&self, machine: &Meta, view: &View<'_>) -> Option<Fault> {
        let by_id = self.id.iter().flat_map(|id| view.find::<Node>(instance(id)));
        let by_name = self.names.iter().flat_map(|name| view.find::<Node>(called(&NODE, "", name)));
        let by_name = by_name.filter(|(_, node)| node.provider_id.is_none() || self.id.is_none());
        let mut found = by_id.chain(by_name).filter(|(meta, node)| {
            (node.provider_id.is_some() && node.provider_id == self.id)
                || meta.created.is_none_or(|it| Some(it) >= machine.created)
        });
        let (meta, node) = found.next()?;
        let why = match (&node.provider_id, &self.id) {
            (None, _) => "It has no providerID: check the cloud controller manager.".into(),
            (_, None) => "The machine has no providerID: check its infrastructure provider.".into(),
            (Some(own), Some(wanted)) if own != wanted => {
                format!("Its providerID is {own}, and the machine's is {wanted}.")
            }
            _ => "Their providerIDs agree: check that the machine's controller can reach that cluster.".into(),
        };
        let message = format!("Node {} exists, but is not linked to the machine {}. {why}", meta.name, machine.name);
        Some(Fault { class: UNLINKED.into(), code: None, message, at: meta.created, current: true })
    }
}
