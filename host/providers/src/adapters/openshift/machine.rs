//! A Machine, and its subject.

use std::sync::Arc;

use unwedge_input::{Diagnostic, Object};
use unwedge_model::{Blocker, Conditions, Fault, Gap, Id, Kind, KnownError, Subject, lookup};

use super::kinds::{CLUSTER_LABEL, CONTROL_PLANE, MACHINE, PROVIDER, SET, pool_id};
use super::provider_spec::{ProviderSpec, is_handed_over};
use crate::adapter::{
    Claim, KnownTypes, Meta, NODE, NodeIdentity, PROVIDER_ID, ReadContext, Record, Resource, View, Wanted, condition,
    conditions, drop_repeats, fault, is, owner,
};
use crate::adapters::kubernetes::{Server, blockers_of, drain, nodes_of, recent_faults};
use crate::adapters::machine_totals::Machines;
use crate::adapters::machines::{Stages, stage};
use crate::key::{IndexKey, index_key};

const OWN_NODES: &str = "node of an openshift machine";

struct Machine {
    pool: Option<String>,
    is_handed_over: bool,
    spec: ProviderSpec,
    server: Server,
    has_address: bool,
    node: Option<String>,
    phase: Option<String>,
    error_reason: Option<String>,
    error_message: Option<String>,
    conditions: Conditions,
    /// Those in `providerStatus`, where the cloud's own error is.
    provider_conditions: Conditions,
    hooks: Vec<String>,
}

pub(super) fn read(object: Object<'_>, context: &mut ReadContext<'_>) -> Result<Option<Record>, Diagnostic> {
    let meta = Meta::read(&MACHINE, object.body)?;
    let spec = object.body.get("spec");
    let status = object.body.get("status");
    let mut hooks = Vec::new();
    for step in ["preDrain", "preTerminate"] {
        for hook in spec.get("lifecycleHooks").get(step).items()? {
            let owner = hook.get("owner").text()?.unwrap_or("an unknown owner");
            hooks.push(format!("{step} hook {} of {owner}", hook.required("name")?));
        }
    }
    let by_label = || lookup(&meta.labels, "machine.openshift.io/cluster-api-machineset").map(Into::into);
    let machine = Machine {
        pool: owner(object.body, &[SET.kind, CONTROL_PLANE.kind])?.map(|owner| owner.name).or_else(by_label),
        is_handed_over: is_handed_over(status)?,
        spec: ProviderSpec::read(spec, context.credentials)?,
        server: Server::read(&meta, spec.get("providerID"), status.get("addresses"))?,
        has_address: status.get("addresses").items()?.next().is_some(),
        node: status.get("nodeRef").get("name").string()?,
        phase: status.get("phase").string()?,
        error_reason: status.get("errorReason").string()?,
        error_message: status.get("errorMessage").string()?,
        conditions: conditions(status.get("conditions"))?,
        provider_conditions: conditions(status.get("providerStatus").get("conditions")).unwrap_or_default(),
        hooks,
    };
    Ok(meta.with(machine))
}

fn id(meta: &Meta, view: &View<'_>) -> Id {
    view.id(PROVIDER, Kind::Machine, &meta.namespace, &meta.name)
}

fn of_pool_key(namespace: &str, pool: &str) -> IndexKey {
    index_key(("openshift machine of", namespace, pool))
}

/// The key of the machines of a pool that have a Node.
pub(super) fn joined_key(pool: &Meta) -> IndexKey {
    index_key(("openshift machine joined", &pool.namespace, &pool.name))
}

pub(super) fn of_pool(pool: &Meta, view: &View<'_>) -> Machines {
    view.fold(of_pool_key(&pool.namespace, &pool.name), |meta, machine: &Machine, view| {
        machine.subjects(meta, view).pop().map(Machines::of).unwrap_or_default()
    })
}

pub(super) fn claim(node: &NodeIdentity<'_>, view: &View<'_>) -> Option<Claim> {
    let (meta, machine) = view.find::<Machine>(index_key(("openshift machine with node", &node.meta.name))).next()?;
    Some(Claim {
        provider: PROVIDER,
        parent: id(meta, view),
        pool: machine.pool.as_ref().map(|name| pool_id(&meta.namespace, name, view)),
        cluster: lookup(&meta.labels, CLUSTER_LABEL).map(Into::into),
        region: None,
        listed_key: index_key(OWN_NODES),
    })
}

impl Machine {
    /// The errors of its controller and its cloud. Both keep them in conditions that are also false on the way.
    fn errors(&self, is_launched: bool) -> Vec<Fault> {
        let unchecked =
            condition(&self.conditions, "InstanceExists").filter(|own| own.reason == "ErrorCheckingProvider");
        let mut faults = Vec::from_iter(unchecked.map(|own| fault(&own.reason, &own.message, own.since)));
        for own in self.provider_conditions.iter().filter(|own| own.status == Some(false) && !is_launched) {
            // vSphere gives a failure the reason `MachineCreationSucceeded`.
            let class = if own.reason.starts_with("Waiting") { Fault::PENDING } else { Fault::OTHER };
            faults.push(Fault { class: class.into(), ..fault("", &own.message, own.since) });
        }
        faults.retain(|fault| !fault.message.is_empty());
        faults
    }

    /// The controller never looks at a failed Machine again, so no wait cures it, whatever its error.
    fn failure(&self, machine: &Subject, view: &View<'_>) -> Fault {
        let reason = self.error_reason.as_deref().unwrap_or_default();
        let message = self.error_message.as_deref().unwrap_or("It is in the phase Failed.");
        let mut alone = Subject { faults: [fault(reason, message, None)].into(), ..machine.clone() };
        view.classify(&mut alone);
        let mut failure = alone.faults.swap_remove(0);
        let last_step = if machine.control_plane {
            "A failed control plane Machine has to be replaced by OpenShift's own procedure, so do not just delete it."
        } else {
            "The Machine has failed for good, so then delete it, and its set makes another."
        };
        let known = match failure.known.take() {
            Some(known) if known.entry.starts_with("openshift-") && !machine.control_plane => (*known).clone(),
            Some(known) => KnownError { first_move: format!("{} {last_step}", known.first_move), ..(*known).clone() },
            None => KnownError {
                entry: "openshift-machine-failed".into(),
                phrase: None,
                cause: "The machine controller has given up on the Machine.".into(),
                first_move: format!("Correct what the error names. {last_step}"),
                transient: false,
                runbook: None,
            },
        };
        failure.known = Some(Arc::new(KnownError { transient: false, ..known }));
        failure
    }

    fn describe_deletion(&self, meta: &Meta, machine: &mut Subject, view: &View<'_>) -> Vec<Subject> {
        let Some(deletion) = &mut machine.deletion else { return Vec::new() };
        let hooks = self.hooks.iter().map(|hook| Blocker::new("hook", hook));
        let errors = self.errors(true).into_iter().map(|fault| Blocker::new("other", &fault.message));
        deletion.blockers.splice(..0, hooks.chain(errors).chain(blockers_of(meta, view)));
        let is_drained = condition(&self.conditions, "Drained").is_some_and(|own| own.status == Some(true));
        let may_drain = !is_drained && !self.hooks.iter().any(|hook| hook.starts_with("preDrain"));
        match self.node.as_ref().filter(|_| may_drain) {
            Some(node) => drain(machine, meta.origin.as_deref(), node, view),
            None => Vec::new(),
        }
    }
}

impl Resource for Machine {
    fn keys(&self, meta: &Meta) -> Vec<IndexKey> {
        if self.is_handed_over {
            return Vec::new();
        }
        let mut keys = Vec::from_iter(self.pool.iter().map(|pool| of_pool_key(&meta.namespace, pool)));
        match &self.node {
            Some(node) => {
                keys.push(index_key(("openshift machine with node", node)));
                keys.extend(
                    self.pool.iter().map(|pool| index_key(("openshift machine joined", &meta.namespace, pool))),
                );
            }
            None => keys.extend(self.server.awaited_keys()),
        }
        keys.sort_unstable();
        keys.dedup();
        keys
    }

    fn wants(&self, meta: &Meta, _: &KnownTypes) -> Vec<Wanted> {
        self.node.clone().filter(|_| meta.deleted.is_some()).map(Wanted::Pods).into_iter().collect()
    }

    fn subjects(&self, meta: &Meta, view: &View<'_>) -> Vec<Subject> {
        if self.is_handed_over {
            return Vec::new();
        }
        let mut machine = Subject {
            parent: self.pool.as_ref().map(|name| pool_id(&meta.namespace, name, view)),
            cluster: lookup(&meta.labels, CLUSTER_LABEL).map(Into::into),
            control_plane: lookup(&meta.labels, "machine.openshift.io/cluster-api-machine-role") == Some("master"),
            phase: self.phase.as_deref().map(Into::into),
            conditions: self.conditions.clone(),
            ..meta.subject(id(meta, view), PROVIDER, Kind::Machine)
        };
        self.spec.describe(&mut machine);
        machine.note("control-plane", machine.control_plane.then_some(true));

        let is_failed = is(&self.phase, "Failed");
        let is_launched = self.node.is_some()
            || is(&self.phase, "Provisioned")
            || ((self.server.id.is_some() || self.has_address) && !is(&self.phase, "Provisioning"));
        let node = nodes_of(&machine.id, view).next();
        let nodes = view.listing(&NODE, None, "");
        let is_gone = node.is_none() && self.node.is_some() && nodes.is_declared_complete();
        // `Running` only says that it once had a Node.
        let is_ready = match node {
            Some((meta, node)) => Some(node.is_ready() || (node.resting(meta).is_some() && !is_failed)),
            None if self.node.is_none() || is_gone || is_failed => Some(false),
            None => (!nodes.is_declared() && !nodes.is_complete_given(index_key(OWN_NODES))).then_some(true),
        };
        let stopped = node.and_then(|(meta, node)| node.stopped(meta));
        machine.has_served = stopped.is_some() || (self.node.is_some() && node.is_none());
        let vanished = || condition(&self.conditions, "InstanceExists").filter(|own| own.status == Some(false))?.since;
        let since = if machine.has_served { stopped.or_else(vanished) } else { meta.created };
        let registered = Some(self.node.is_some() && !is_gone);
        stage(&mut machine, Stages { launched: Some(is_launched), registered, ready: is_ready }, since);
        machine.last_joined = node.and_then(|(meta, _)| meta.created).filter(|_| is_ready == Some(true));
        if node.is_none() && is_ready != Some(false) {
            machine.gaps.push(Gap {
                fact: if is_ready.is_some() { Gap::NODE } else { "ready" },
                message: format!(
                    "A Machine stays Running after its Node has died, and its Node was not seen. {}",
                    nodes.advice()
                ),
                command: Some("kubectl get nodes -o yaml".into()),
            });
        }

        if is_failed {
            let failure = self.failure(&machine, view);
            machine.faults.push(failure);
        } else {
            machine.faults = self.errors(is_launched).into();
        }
        if is_ready == Some(false) && !is_failed {
            machine.note(PROVIDER_ID, self.server.id.as_ref());
            machine.faults.extend(node.and_then(|(_, node)| node.unready_fault()));
            if self.node.is_none() {
                machine.faults.extend(self.server.blocked_join(view));
                machine.faults.extend(self.server.unlinked(meta, true, view).filter(|_| is_launched));
            }
            if !is_launched {
                machine.faults.extend(recent_faults(meta, &[], view));
            }
        }
        view.classify(&mut machine);
        drop_repeats(&mut machine.faults);
        let pods = self.describe_deletion(meta, &mut machine, view);
        pods.into_iter().chain([machine]).collect()
    }
}
