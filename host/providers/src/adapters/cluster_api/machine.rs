use jiff::{SignedDuration, Timestamp};
use unwedge_input::{Diagnostic, Object};
use unwedge_model::{Condition, Id, lookup};

use super::fields::{cluster_name, is_paused, meta, roles};
use super::health;
use super::kinds::{CONTROL_PLANE, DEPLOYMENT, MACHINE, MACHINE_POOL, PROVIDER, SET, machine_id, pool_id};
use super::owner::OwningPool;
use super::set::DEPLOYMENT_LABEL;
use crate::adapter::{Claim, Meta, NodeIdentity, Owner, ReadContext, Record, ResourceType, View, named, owner};
use crate::adapters::kubernetes::Server;
use crate::adapters::linked::{Reference, Status};
use crate::key::{IndexKey, index_key};

pub(super) struct Machine {
    pub api_version: String,
    pub cluster: Option<String>,
    pub owner: Option<Owner>,
    pub paused: bool,
    pub skips_remediation: bool,
    pub is_external_etcd: bool,
    /// Annotations with which other controllers hold up its deletion.
    pub hooks: Vec<String>,
    pub drain: DeletionStep,
    pub detach_volumes: DeletionStep,
    pub config: Option<Reference>,
    pub infrastructure: Option<Reference>,
    pub is_bootstrapped: bool,
    pub is_launched: bool,
    pub server: Server,
    pub node: Option<String>,
    pub phase: Option<String>,
    pub zone: Option<String>,
    pub versions: Vec<(String, String)>,
    pub status: Status,
}

/// A step of a Machine's deletion.
pub(super) struct DeletionStep {
    /// How long its controller waits before it goes on regardless.
    pub timeout: Option<SignedDuration>,
    pub began: Option<Timestamp>,
}

pub(super) fn read(object: Object<'_>, _: &mut ReadContext<'_>) -> Result<Option<Record>, Diagnostic> {
    let spec = object.body.get("spec");
    let status = object.body.get("status");
    let meta = meta(&MACHINE, object.body)?;
    let annotations = object.body.get("metadata").get("annotations");
    let state = Status::read(status)?;
    let node = status.get("nodeRef").get("name").string()?;
    let is_done =
        |new, old| Ok::<_, Diagnostic>(status.get("initialization").get(new).or(status.get(old)).flag()? == Some(true));
    let server = Server::read(&meta, spec.get("providerID"), status.get("addresses"))?;
    let is_launched =
        node.is_some() || server.id.is_some() || is_done("infrastructureProvisioned", "infrastructureReady")?;
    let keys = annotations.untracked().entries()?.into_iter().map(|(key, _)| key);
    let hooks = keys.filter(|key| key.contains(".delete.hook.machine.cluster.x-k8s.io") && annotations.has(key));
    let timeout =
        |key| Ok::<_, Diagnostic>(health::timeout(spec.get("deletion"), key)?.or(health::timeout(spec, key)?));
    let machine = Machine {
        api_version: object.api_version.to_lowercase(),
        cluster: cluster_name(object.body)?,
        owner: owner(object.body, &[SET.kind, CONTROL_PLANE.kind, MACHINE_POOL.kind])?,
        paused: is_paused(object.body, &state),
        skips_remediation: annotations.has("cluster.x-k8s.io/skip-remediation"),
        is_external_etcd: node.is_none()
            && (lookup(&meta.labels, "cluster.x-k8s.io/etcd-cluster").is_some()
                || owner(object.body, &["EtcdadmCluster"])?.is_some()),
        hooks: hooks.map(Into::into).collect(),
        drain: DeletionStep {
            timeout: timeout("nodeDrainTimeout")?,
            began: status.get("deletion").get("nodeDrainStartTime").time()?,
        },
        detach_volumes: DeletionStep {
            timeout: timeout("nodeVolumeDetachTimeout")?,
            began: status.get("deletion").get("waitForNodeVolumeDetachStartTime").time()?,
        },
        config: Reference::read("bootstrap-config", spec.get("bootstrap").get("configRef"))?,
        infrastructure: Reference::read("infrastructure", spec.get("infrastructureRef"))?,
        is_bootstrapped: is_done("bootstrapDataSecretCreated", "bootstrapReady")? || is_launched,
        phase: status.get("phase").string()?,
        zone: spec.get("failureDomain").string()?,
        versions: named([("kubernetes", spec.get("version"))])?,
        status: state,
        is_launched,
        server,
        node,
    };
    Ok(meta.with(machine))
}

pub(super) fn listed_key(namespace: &str, cluster: Option<&str>) -> IndexKey {
    index_key(("node of capi cluster", namespace, cluster))
}

/// The key of the machines of a cluster that have been given a Node.
pub(super) fn joined(namespace: &str, cluster: &str) -> IndexKey {
    index_key(("capi machine joined", namespace, cluster))
}

pub(super) fn controlling(namespace: &str, cluster: &str) -> IndexKey {
    index_key(("capi control plane machine", namespace, cluster))
}

/// Node names repeat from cluster to cluster, so a name alone could be the management cluster's own.
pub(super) fn claim(node: &NodeIdentity<'_>, view: &View<'_>) -> Option<Claim> {
    let meta = node.meta;
    let (machine_meta, machine) =
        view.find::<Machine>(index_key(("capi machine with node", &meta.name))).find(|(_, machine)| {
            match (node.provider_id, machine.server.id.as_deref()) {
                (Some(own), Some(wanted)) => own == wanted,
                _ => {
                    machine.cluster.is_some()
                        && [meta.origin.as_deref(), node.cluster].contains(&machine.cluster.as_deref())
                }
            }
        })?;
    let listed_key = listed_key(&machine_meta.namespace, machine.cluster.as_deref());
    Some(Claim {
        provider: PROVIDER,
        parent: machine_id(machine_meta, view),
        pool: machine.pool(machine_meta, view).map(|(of, name)| pool_id(of, &machine_meta.namespace, &name, view)),
        cluster: machine.cluster.as_deref().map(Into::into),
        region: None,
        listed_key,
    })
}

impl Machine {
    pub fn serves_api(&self, meta: &Meta) -> bool {
        roles(&meta.labels).serves_api || self.owner.as_ref().is_some_and(|owner| owner.kind == CONTROL_PLANE.kind)
    }

    pub fn is_control_plane(&self, meta: &Meta) -> bool {
        self.serves_api(meta) || roles(&meta.labels).holds_etcd || self.is_external_etcd
    }

    pub fn set(&self, meta: &Meta, view: &View<'_>) -> Option<OwningPool> {
        let owner = self.owner.as_ref().filter(|owner| owner.kind == SET.kind)?;
        OwningPool::set(&meta.namespace, &owner.name, owner.uid.as_deref(), view)
    }

    /// The type and name of its pool.
    pub fn pool(&self, meta: &Meta, view: &View<'_>) -> Option<(&'static ResourceType, String)> {
        let labelled = lookup(&meta.labels, DEPLOYMENT_LABEL);
        let set = self.set(meta, view);
        let deployment = set.as_ref().map_or(labelled, |set| set.deployment.as_deref());
        let owner = || {
            let owner = self.owner.as_ref()?;
            Some((
                [&SET, &CONTROL_PLANE, &MACHINE_POOL].into_iter().find(|of| of.kind == owner.kind)?,
                owner.name.clone(),
            ))
        };
        deployment.map(|name| (&DEPLOYMENT, name.into())).or_else(owner)
    }
}

/// The key of the machines of a cluster that have not applied the plan that Rancher has for them.
pub(super) fn unplanned(namespace: &str, cluster: &str) -> IndexKey {
    index_key(("capi machine that the planner waits for", namespace, cluster))
}

pub(super) fn waiting_on_planner(namespace: &str, cluster: &str, view: &View<'_>) -> impl Iterator<Item = Id> {
    view.find::<Machine>(unplanned(namespace, cluster)).map(|(meta, _)| machine_id(meta, view))
}

impl Machine {
    /// The conditions in which Rancher's planner says that its plan has failed, or what it waits for.
    pub fn open_plan(&self) -> impl Iterator<Item = &Condition> {
        let own = ["PlanApplied", "Reconciled"].into_iter().filter_map(|name| self.status.first(&[name]));
        own.filter(|condition| condition.status != Some(true) && !condition.message.is_empty())
    }
}
