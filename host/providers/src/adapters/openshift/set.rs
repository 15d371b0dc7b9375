//! A MachineSet or the ControlPlaneMachineSet, as a pool.

use unwedge_input::{Diagnostic, Object};
use unwedge_model::{Conditions, Counts, Gap, Hold, Kind, Pairs, Subject, lookup};

use super::kinds::{CLUSTER_LABEL, CONTROL_PLANE, MACHINE, PROVIDER, pool_id};
use super::machine;
use super::provider_spec::{ProviderSpec, is_handed_over};
use crate::adapter::{
    Growth, Meta, NodeTemplate, Offer, ReadContext, Record, Resource, ResourceType, Taint, View, condition, conditions,
    fault, hold, kubectl, labels,
};
use crate::adapters::kubernetes::recent_faults;
use crate::adapters::machines::sum_up;
use crate::key::{IndexKey, index_key};

const ALL: &str = "openshift machine set";

struct Set {
    replicas: u32,
    /// How many Machines its controller has counted, and how many of them are ready.
    counted: Option<u32>,
    ready: u32,
    /// An inactive ControlPlaneMachineSet only looks on.
    is_idle: bool,
    spec: ProviderSpec,
    node_labels: Pairs,
    taints: Vec<Taint>,
    conditions: Conditions,
}

pub(super) fn read(
    of: &'static ResourceType,
    object: Object<'_>,
    context: &mut ReadContext<'_>,
) -> Result<Option<Record>, Diagnostic> {
    let spec = object.body.get("spec");
    let status = object.body.get("status");
    let is_control_plane = of.id() == CONTROL_PLANE.id();
    let template = spec.get("template");
    let machine =
        if is_control_plane { template.get("machines_v1beta1_machine_openshift_io") } else { template }.get("spec");
    let set = Set {
        replicas: spec.get("replicas").count()?.unwrap_or(1),
        counted: status.get("replicas").count()?,
        ready: status.get("readyReplicas").count()?.unwrap_or_default(),
        is_idle: is_handed_over(status)? || (is_control_plane && spec.get("state").text()? != Some("Active")),
        spec: ProviderSpec::read(machine, context.credentials)?,
        node_labels: labels(machine.get("metadata").get("labels"))?,
        taints: Taint::read_list(machine.get("taints"))?,
        conditions: conditions(status.get("conditions"))?,
    };
    Ok(Meta::read(of, object.body)?.with(set))
}

/// The sets that are to have Nodes and have none. The others are known by their Nodes.
pub(super) fn offers(view: &View<'_>) -> Vec<Offer> {
    let coming = view.find::<Set>(index_key(ALL)).filter(|(meta, _)| !view.any(machine::joined_key(meta)));
    let offer = |(meta, set): (&Meta, &Set)| Offer {
        pool: pool_id(&meta.namespace, &meta.name, view),
        name: meta.name.to_string(),
        template: Some(NodeTemplate {
            labels: set.node_labels.clone(),
            requirements: Vec::new(),
            may_have_label: |key| key.contains("kubernetes.io/") || key.contains("openshift.io/"),
            taints: set.taints.clone(),
            allocatable: Vec::new(),
        }),
        growth: Growth::Fixed,
        limits: Vec::new(),
        room: Vec::new(),
    };
    coming.map(offer).collect()
}

impl Resource for Set {
    fn keys(&self, meta: &Meta) -> Vec<IndexKey> {
        let is_for_pods = !self.is_idle && self.replicas > 0 && meta.of.id() != CONTROL_PLANE.id();
        is_for_pods.then(|| index_key(ALL)).into_iter().collect()
    }

    fn subjects(&self, meta: &Meta, view: &View<'_>) -> Vec<Subject> {
        if self.is_idle {
            return Vec::new();
        }
        let desired = Some(self.replicas);
        let mut pool = Subject {
            cluster: lookup(&meta.labels, CLUSTER_LABEL).map(Into::into),
            control_plane: meta.of.id() == CONTROL_PLANE.id(),
            conditions: self.conditions.clone(),
            counts: Counts { desired, granted: desired, ..Counts::default() },
            ..meta.subject(pool_id(&meta.namespace, &meta.name, view), PROVIDER, Kind::Pool)
        };
        self.spec.describe(&mut pool);
        pool.note("control-plane", pool.control_plane.then_some(true));
        let when_true = |name| condition(&self.conditions, name).filter(|own| own.status == Some(true));
        hold(&mut pool, Hold::Rollout, when_true("Progressing").is_some());
        let errors = ["Degraded", "Error"].into_iter().filter_map(when_true);
        pool.faults.extend(errors.map(|own| fault(&own.reason, &own.message, own.since)));

        let machines = machine::of_pool(meta, view);
        let listing = view.listing(&MACHINE, None, &meta.namespace);
        let has_all =
            listing.is_declared_complete() || (listing.is_complete() && self.counted <= Some(machines.count.all));
        sum_up(&mut pool, &machines, has_all, self.counted.map(|_| self.ready));
        if self.counted < desired && pool.shortfall.is_some() {
            pool.faults.extend(recent_faults(meta, &[], view));
        }
        if pool.counts.ready.is_none() {
            pool.gaps.push(Gap {
                fact: "ready",
                message: format!("It has no status, and its Machines were not listed. {}", listing.advice()),
                command: Some(format!("{} get {} -o yaml", kubectl(Some(&meta.namespace)), MACHINE.resource)),
            });
        }
        vec![pool]
    }
}
