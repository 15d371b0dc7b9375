use jiff::{SignedDuration, Timestamp};
use unwedge_input::{Diagnostic, Object};
use unwedge_model::{Blocker, Condition, Conditions, Gap, Id, Kind, Subject, lookup};

use super::kinds::{CLAIM, HASH, POOL, PROVIDER, pool_id};
use super::pool::Pool;
use crate::adapter::{
    Claim, KnownTypes, Meta, NODE, NodeIdentity, PROVIDER_ID, ReadContext, Record, Resource, Summary, View, Wanted,
    condition, conditions, fault, owner, progress, quantity,
};
use crate::adapters::kubernetes::{Server, drain, nodes_of, recent_faults};
use crate::adapters::machine_totals::Machines;
use crate::adapters::machines::{Stages, stage};
use crate::catalog::INFRASTRUCTURE;
use crate::key::{IndexKey, index_key};

const STEPS: [&str; 3] = ["Launched", "Registered", "Initialized"];
/// After these, Karpenter itself deletes a claim that is not launched, or not registered. The last step has none.
const TIMEOUTS: [SignedDuration; 2] = [SignedDuration::from_mins(5), SignedDuration::from_mins(15)];
const OWN_NODES: &str = "node of a karpenter claim";

struct NodeClaim {
    pool: Option<String>,
    hash: Option<String>,
    server: Server,
    node: Option<String>,
    image: Option<String>,
    /// The kind of its node class, which tells its cloud.
    class: Option<String>,
    cpus: Option<f64>,
    /// When Karpenter stops waiting for its Pods, once it is being deleted.
    forced_at: Option<Timestamp>,
    conditions: Conditions,
}

pub(super) fn read(object: Object<'_>, _: &mut ReadContext<'_>) -> Result<Option<Record>, Diagnostic> {
    let meta = Meta { namespace: Default::default(), ..Meta::read(&CLAIM, object.body)? };
    let status = object.body.get("status");
    let owner = owner(object.body, &[POOL.kind])?.map(|owner| owner.name);
    let spec = object.body.get("spec");
    let annotations = object.body.get("metadata").get("annotations");
    let grace = spec
        .get("terminationGracePeriod")
        .parsed("a duration", "write it as in 48h", |value| value.parse::<SignedDuration>().ok())?;
    let forced_at = annotations.get("karpenter.sh/nodeclaim-termination-timestamp").time()?;
    let claim = NodeClaim {
        class: spec.get("nodeClassRef").get("kind").string()?,
        cpus: quantity(status.get("capacity").get("cpu")),
        forced_at: forced_at.or_else(|| meta.deleted?.checked_add(grace?).ok()),
        pool: lookup(&meta.labels, "karpenter.sh/nodepool").map(Into::into).or(owner),
        hash: annotations.get(HASH).string()?,
        server: Server::read(&meta, status.get("providerID"), status.get("addresses"))?,
        node: status.get("nodeName").string()?,
        image: status.get("imageID").string()?,
        conditions: conditions(status.get("conditions"))?,
    };
    Ok(meta.with(claim))
}

fn id(meta: &Meta, view: &View<'_>) -> Id {
    view.id(PROVIDER, Kind::Machine, "", &meta.name)
}

pub(super) fn claim(&NodeIdentity { meta: node, .. }: &NodeIdentity<'_>, view: &View<'_>) -> Option<Claim> {
    let (meta, claim) = view.find::<NodeClaim>(index_key(("claim with node", &node.name))).next()?;
    Some(Claim {
        provider: PROVIDER,
        parent: id(meta, view),
        pool: claim.pool.as_ref().map(|name| pool_id(name, view)),
        cluster: None,
        region: None,
        listed_key: index_key(OWN_NODES),
    })
}

pub(super) fn of_pool(pool: &str, view: &View<'_>) -> Machines {
    view.fold(index_key(("claim of", pool)), |meta, claim: &NodeClaim, view| {
        claim.subjects(meta, view).pop().map(Machines::of).unwrap_or_default()
    })
}

#[derive(Clone, Default)]
struct LeastCpus(Option<f64>);

impl Summary for LeastCpus {
    fn add(&mut self, later: &Self) {
        self.0 = self.0.into_iter().chain(later.0).reduce(f64::min);
    }
}

/// The CPUs of a pool's smallest machine.
pub(super) fn least_cpus(pool: &str, view: &View<'_>) -> Option<f64> {
    view.fold(index_key(("claim of", pool)), |_, claim: &NodeClaim, _| LeastCpus(claim.cpus)).0
}

impl NodeClaim {
    /// A step that is pending or failing is `Unknown`, and not false.
    fn pending(&self, name: &str) -> Option<&Condition> {
        condition(&self.conditions, name).filter(|condition| condition.status != Some(true))
    }
}

impl Resource for NodeClaim {
    fn keys(&self, _: &Meta) -> Vec<IndexKey> {
        let node = self.node.iter().map(|node| index_key(("claim with node", node)));
        node.chain(self.pool.iter().map(|pool| index_key(("claim of", pool)))).collect()
    }

    fn wants(&self, meta: &Meta, _: &KnownTypes) -> Vec<Wanted> {
        self.node.clone().filter(|_| meta.deleted.is_some()).map(Wanted::Pods).into_iter().collect()
    }

    fn subjects(&self, meta: &Meta, view: &View<'_>) -> Vec<Subject> {
        let label = |key| lookup(&meta.labels, key).map(str::to_owned);
        let mut machine = Subject {
            parent: self.pool.as_ref().map(|name| pool_id(name, view)),
            region: label("topology.kubernetes.io/region").or_else(|| self.server.region()).map(Into::into),
            conditions: self.conditions.clone(),
            ..meta.subject(id(meta, view), PROVIDER, Kind::Machine)
        };
        machine.spec.machine_type = label("node.kubernetes.io/instance-type");
        machine.spec.image = self.image.clone();
        machine.spec.zones.extend(label("topology.kubernetes.io/zone"));
        machine.note("revision", self.hash.as_ref());
        let class = || view.get::<Pool>(&POOL, "", self.pool.as_ref()?)?.1.class_kind();
        machine.note(INFRASTRUCTURE, self.class.as_deref().or_else(class));
        machine.note("capacity-type", label("karpenter.sh/capacity-type"));

        let done =
            STEPS.map(|name| condition(&self.conditions, name).filter(|condition| condition.status == Some(true)));
        let reached =
            done.iter().rposition(Option::is_some).map_or(0, |step| step + 1).max(self.server.id.is_some().into());
        let node = nodes_of(&machine.id, view).next();
        let nodes = view.listing(&NODE, None, "");
        let is_gone = node.is_none()
            && self.node.is_some()
            && (nodes.is_declared_complete() || view.saw_deleted(&NODE, "", self.node.as_deref()));
        // The steps are never taken back, so only its Node can show that it has since broken.
        let is_ready = match node {
            _ if reached < STEPS.len() || is_gone => Some(false),
            Some((_, node)) => Some(node.is_ready()),
            // A dump with no Nodes at all has only the controller's word, and the report says so.
            None => (!nodes.is_declared() && !nodes.is_complete_given(index_key(OWN_NODES))).then_some(true),
        };
        machine.has_served = reached == STEPS.len();
        let since = if machine.has_served { node.and_then(|(meta, node)| node.stopped(meta)) } else { meta.created };
        stage(
            &mut machine,
            Stages { launched: Some(reached > 0), registered: Some(reached > 1 && !is_gone), ready: is_ready },
            since,
        );
        machine.last_joined = done[2].and_then(|condition| condition.since).filter(|_| is_ready == Some(true));
        if node.is_none() && is_ready != Some(false) {
            machine.gaps.push(Gap {
                fact: if is_ready.is_some() { Gap::NODE } else { "ready" },
                message: format!(
                    "A NodeClaim stays ready after its Node has died, and the Nodes were not listed. {}",
                    nodes.advice()
                ),
                command: Some("kubectl get nodes -o yaml".into()),
            });
        }

        if let Some(step) = STEPS.get(reached) {
            let pending = self.pending(step);
            machine.note(PROVIDER_ID, self.server.id.as_ref());
            machine.faults = recent_faults(meta, &self.conditions, view).into();
            let stated = pending
                .filter(|condition| !condition.reason.is_empty() && condition.reason != "AwaitingReconciliation");
            machine.faults.extend(stated.map(|condition| {
                if reached == 0 || condition.status.is_some() {
                    fault(&condition.reason, &condition.message, condition.since)
                } else {
                    progress(condition)
                }
            }));
            if reached == 1 {
                machine.faults.extend(self.server.unlinked(meta, true, view));
            }
            let from = pending.and_then(|condition| condition.since).or(meta.created);
            machine.expected_by =
                from.zip(TIMEOUTS.get(reached)).and_then(|(from, timeout)| from.checked_add(*timeout).ok());
        }
        machine.faults.splice(..0, node.and_then(|(_, node)| node.unready_fault()));
        view.classify(&mut machine);
        let mut pods = Vec::new();
        if let Some(deletion) = &mut machine.deletion {
            let steps = [
                ("Drained", "pod", "its Node is not drained"),
                ("VolumesDetached", "volume", "its volumes are not detached"),
            ];
            let waits = steps.into_iter().filter_map(|(name, kind, usual)| {
                let step = self.pending(name).filter(|condition| condition.status.is_none())?;
                Some(Blocker::all_in(
                    if step.message.is_empty() || step.message == step.reason { usual } else { &step.message },
                    kind,
                ))
            });
            deletion.blockers.splice(..0, waits.flatten());
            let is_done = |name| condition(&self.conditions, name).is_some_and(|condition| condition.status.is_some());
            machine.expected_by =
                self.forced_at.filter(|_| !is_done("VolumesDetached") && !is_done("InstanceTerminating"));
            if let Some(name) = self.node.as_ref().filter(|_| !is_done("Drained")) {
                pods = drain(&mut machine, meta.origin.as_deref(), name, view);
            }
        }
        pods.into_iter().chain([machine]).collect()
    }
}
