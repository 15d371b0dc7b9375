//! Finds the Node of a machine whose controller has not.

use unwedge_input::{Diagnostic, Field};
use unwedge_model::Fault;

use super::join::{awaited_key, blocking_join};
use super::node::{Node, address_keys, host_key, instance_key};
use crate::adapter::{Meta, View};
use crate::key::IndexKey;

/// The class of the fault.
pub(crate) const UNLINKED: &str = "node-not-linked";

/// What a machine's Node would be known by.
pub(crate) struct Server {
    pub id: Option<String>,
    names: Vec<IndexKey>,
}

impl Server {
    pub fn read(machine: &Meta, id: Field<'_>, list: Field<'_>) -> Result<Self, Diagnostic> {
        Ok(Self { id: id.string()?, names: [address_keys(list)?, vec![host_key(&machine.name)]].concat() })
    }

    /// The keys by which a machine that has no Node says that the join requests under its names are its own.
    pub fn awaited_keys(&self) -> impl Iterator<Item = IndexKey> {
        self.names.iter().copied().map(awaited_key)
    }

    /// The join request of its kubelet, if that was not granted.
    pub fn blocked_join(&self, view: &View<'_>) -> Option<Fault> {
        blocking_join(&self.names, view)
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

    /// For a machine with no Node: one that is its own by all signs. Names and addresses repeat from cluster to
    /// cluster, so a Node with another id counts only if `sees_own_cluster`: the Nodes in sight are those of its cluster.
    pub fn unlinked(&self, machine: &Meta, sees_own_cluster: bool, view: &View<'_>) -> Option<Fault> {
        let by_id = self.id.iter().flat_map(|id| view.find::<Node>(instance_key(id)));
        let by_name = self.names.iter().flat_map(|name| view.find::<Node>(*name));
        let by_name = by_name.filter(|(_, node)| sees_own_cluster || node.provider_id.is_none() || self.id.is_none());
        let mut found = by_id.chain(by_name).filter(|(meta, node)| {
            (node.provider_id.is_some() && node.provider_id == self.id)
                || meta.created.is_none_or(|created| Some(created) >= machine.created)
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
        Some(Fault { at: meta.created, ..Fault::new(UNLINKED, message) })
    }
}
