use std::collections::HashMap;

use unwedge_input::{Diagnostic, Object};
use unwedge_model::{Conditions, Fault, Gap, Hold, Kind, Shortfall, Subject};

use super::kinds::{CLOUDSPACE, ON_DEMAND, PROVIDER, SPOT, nodes_in};
use crate::adapter::{
    Meta, ReadContext, Record, Resource, View, conditions, deleting, fault, hold, is, kubectl, named,
};
use crate::key::index_key;

pub(super) struct CloudSpace {
    pub region: Option<String>,
    /// Won counts by pool, for a pool whose own status has none.
    pub won: HashMap<String, u32>,
    /// Errors of assigned servers, each with its server class.
    pub server_errors: Vec<(Option<String>, Fault)>,
    phase: Option<String>,
    reason: Option<String>,
    was_ready: bool,
    conditions: Conditions,
    versions: Vec<(String, String)>,
    attributes: Vec<(String, String)>,
}

pub(super) fn read(object: Object<'_>, context: &mut ReadContext<'_>) -> Result<Option<Record>, Diagnostic> {
    let spec = object.body.get("spec");
    let status = object.body.get("status");
    // A chat service's webhook URL is its own password.
    context.credentials.add(spec.untracked().get("webhook").text().unwrap_or_default().unwrap_or_default().as_bytes());
    let mut won = HashMap::new();
    for (key, bid) in status.get("bids").entries()? {
        let pool = bid.get("bidName").text()?.unwrap_or(key);
        won.extend(bid.get("wonCount").count()?.map(|count| (pool.to_owned(), count)));
    }
    let mut server_errors = Vec::new();
    for (_, server) in status.get("assignedServers").entries()? {
        if let Some(message) = server.get("error").string()? {
            let fault = Fault::new(Fault::OTHER, message);
            server_errors.push((server.get("serverClassName").string()?, fault));
        }
    }
    let cloudspace = CloudSpace {
        region: spec.get("region").lowercase()?,
        won,
        server_errors,
        phase: status.get("phase").string()?,
        reason: status.get("reason").string()?,
        was_ready: status.get("firstReadyTimestamp").time()?.is_some(),
        conditions: conditions(status.get("conditions"))?,
        versions: named([("kubernetes", spec.get("kubernetesVersion"))])?,
        attributes: named([
            ("health", status.get("health")),
            ("deployment-type", spec.get("deploymentType")),
            ("cni", spec.get("cni")),
        ])?,
    };
    Ok(Meta::read(&CLOUDSPACE, object.body)?.with(cloudspace))
}

impl CloudSpace {
    pub fn is_deleting(&self, meta: &Meta) -> bool {
        meta.deleted.is_some() || is(&self.phase, "Deleting")
    }
}

impl Resource for CloudSpace {
    fn subjects(&self, meta: &Meta, view: &View<'_>) -> Vec<Subject> {
        let id = view.id(PROVIDER, Kind::Cluster, &meta.namespace, &meta.name);
        let phase =
            [&self.phase, &self.reason].into_iter().flatten().map(String::as_str).collect::<Vec<_>>().join(", ");
        let mut cluster = Subject {
            cluster: Some(meta.name.clone()),
            region: self.region.as_deref().map(Into::into),
            attributes: self.attributes.clone().into(),
            conditions: self.conditions.clone(),
            phase: Some(phase).filter(|phase| !phase.is_empty()).map(Into::into),
            faults: self.server_errors.iter().map(|(_, fault)| fault.clone()).collect(),
            has_served: self.was_ready || view.any(index_key(("ready", nodes_in(&meta.namespace, &meta.name)))),
            ..meta.subject(id, PROVIDER, Kind::Cluster)
        };
        cluster.spec.versions = self.versions.clone();
        deleting(&mut cluster, self.is_deleting(meta), None);
        hold(&mut cluster, Hold::Rollout, is(&self.phase, "Upgrading"));
        if is(&self.phase, "Error") {
            cluster.faults.push(fault("", self.reason.as_deref().unwrap_or("Its phase is Error."), None));
            cluster.shortfall = Some(Shortfall::since(None));
        }
        let types = [&SPOT, &ON_DEMAND];
        if !types.iter().any(|of| view.listing(of, Some(&meta.name), &meta.namespace).is_complete()) {
            let resources = types.map(|of| of.resource).join(",");
            cluster.gaps.push(Gap {
                fact: "pools",
                message: format!("Its pools were not listed. {}", view.listing(&SPOT, None, &meta.namespace).advice()),
                command: Some(format!("{} get {resources} -o yaml", kubectl(Some(&meta.namespace)))),
            });
        }
        vec![cluster]
    }
}
