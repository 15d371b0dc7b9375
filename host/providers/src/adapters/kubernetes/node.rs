use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use unwedge_input::{Diagnostic, Field, Object};
use unwedge_model::{
    Blocker, Condition, Conditions, Counts, Fault, Kind, Moment, Shortfall, Subject, Text, lookup, text,
};

use super::drain::drain;
use super::event::faults_of;
use crate::adapter::{
    Claim, KnownTypes, Meta, NODE, NodeIdentity, ReadContext, Record, Resource, View, Wanted, condition, conditions,
    fault, is,
};
use crate::key::{IndexKey, index_key};

/// The provider of the Nodes that no other claims.
pub(super) const PROVIDER: &str = "kubernetes";

/// The key of the workers from one cluster, or from none that is named, that no provider claims.
pub(crate) fn unclaimed(origin: Option<&str>) -> IndexKey {
    index_key(("unclaimed node", origin))
}

/// A kubelet writes its first `Ready=False` as it registers. A later one replaced a `True`.
const FIRST_REPORT: SignedDuration = SignedDuration::from_mins(2);

pub(crate) struct Node {
    pub provider_id: Option<String>,
    /// The cluster that it says it is from.
    pub cluster: Option<String>,
    addresses: Vec<IndexKey>,
    conditions: Conditions,
    version: Option<Text>,
    image: Option<Text>,
}

pub(super) fn read(object: Object<'_>, _: &mut ReadContext<'_>) -> Result<Option<Record>, Diagnostic> {
    let status = object.body.get("status");
    let mut conditions = conditions(status.get("conditions"))?;
    // A healthy condition's message says nothing, a hundred thousand times.
    for healthy in Arc::make_mut(&mut conditions)
        .iter_mut()
        .filter(|condition| condition.status == Some(condition.name.eq_ignore_ascii_case("Ready")))
    {
        healthy.message = Text::new();
    }
    let info = status.get("nodeInfo");
    let version = info.get("kubeletVersion").text()?.map(text);
    let image = info.get("osImage").text()?.map(text);
    let meta = Meta { namespace: String::new(), ..Meta::read(&NODE, object.body)? };
    let provider_id = object.body.get("spec").get("providerID").string()?;
    let cluster = object.body.get("metadata").get("annotations").get("cluster.x-k8s.io/cluster-name").string()?;
    let addresses = address_keys(status.get("addresses"))?;
    Ok(meta.with(Node { provider_id, cluster, addresses, conditions, version, image }))
}

/// The Nodes that were claimed for a subject.
pub(crate) fn nodes_of<'a>(parent: &str, view: &View<'a>) -> impl Iterator<Item = (&'a Meta, &'a Node)> + use<'a> {
    view.find(index_key(("node of", parent)))
}

impl Node {
    fn claim(&self, meta: &Meta, view: &View<'_>) -> Option<Claim> {
        view.claim(&NodeIdentity { meta, provider_id: self.provider_id.as_deref(), cluster: self.cluster.as_deref() })
    }

    pub fn readiness(&self) -> Option<&Condition> {
        condition(&self.conditions, "Ready")
    }

    pub fn is_ready(&self) -> bool {
        self.readiness().is_some_and(|ready| ready.status == Some(true))
    }

    /// Why it is not ready, in the words of its kubelet or of the node controller.
    pub fn unready_fault(&self) -> Option<Fault> {
        let unready =
            self.readiness().filter(|condition| condition.status != Some(true) && !condition.message.is_empty())?;
        Some(fault(&unready.reason, &unready.message, unready.since))
    }

    /// When a Node that had been ready stopped being so.
    pub fn stopped(&self, meta: &Meta) -> Option<Timestamp> {
        let changed = self.readiness().filter(|ready| ready.status != Some(true))?.since?;
        meta.created.is_none_or(|created| changed.duration_since(created) > FIRST_REPORT).then_some(changed)
    }
}

/// A count of the Nodes of a pool that has no machine objects.
#[derive(Default)]
pub(crate) struct Members {
    pub registered: u32,
    pub ready: u32,
    last_joined: Option<Timestamp>,
    unready_since: Option<Timestamp>,
}

impl Members {
    pub fn of(pool: &str, view: &View<'_>) -> Self {
        let mut members = Self::default();
        for (meta, node) in nodes_of(pool, view) {
            members.registered += 1;
            if node.is_ready() {
                members.ready += 1;
                members.last_joined = members.last_joined.max(meta.created);
            } else {
                members.unready_since =
                    members.unready_since.into_iter().chain(node.stopped(meta).or(meta.created)).min();
            }
        }
        members
    }

    /// Dates a pool whose counts are set. With some members ready, nothing tells when the others were asked for.
    pub fn date(&self, pool: &mut Subject) {
        pool.last_joined = self.last_joined;
        pool.has_served = pool.counts.ready > Some(0);
        let since = self.unready_since.map(Moment::reported).or(pool.created.map(Moment::assumed));
        pool.shortfall = pool.counts.is_short().then(|| Shortfall::since(since.filter(|_| !pool.has_served)));
    }
}

impl Resource for Node {
    fn keys(&self, meta: &Meta) -> Vec<IndexKey> {
        let name = host_key(&meta.name);
        let addresses = self.addresses.iter().copied().filter(|address| *address != name);
        addresses.chain([name]).chain(self.provider_id.as_deref().map(instance_key)).collect()
    }

    fn derived_keys(&self, meta: &Meta, view: &View<'_>) -> Vec<IndexKey> {
        match self.claim(meta, view) {
            Some(claim) => {
                let ready =
                    (self.is_ready() || self.stopped(meta).is_some()).then(|| index_key(("ready", claim.listed_key)));
                [index_key(("node of", &*claim.parent)), claim.listed_key].into_iter().chain(ready).collect()
            }
            None if meta.is_control_plane() => Vec::new(),
            None => vec![unclaimed(meta.origin.as_deref())],
        }
    }

    fn wants(&self, meta: &Meta, _: &KnownTypes) -> Vec<Wanted> {
        meta.deleted.map(|_| Wanted::Pods(meta.name.clone())).into_iter().collect()
    }

    fn subjects(&self, meta: &Meta, view: &View<'_>) -> Vec<Subject> {
        let claim = self.claim(meta, view);
        let provider = claim.as_ref().map_or(PROVIDER, |claim| claim.provider);
        let (parent, cluster, region) =
            claim.map_or((None, None, None), |claim| (Some(claim.parent), claim.cluster, claim.region));
        let id = view.id(
            provider,
            Kind::Node,
            cluster.as_deref().or(meta.origin.as_deref()).unwrap_or_default(),
            &meta.name,
        );
        let label = |key| lookup(&meta.labels, key).map(str::to_owned);
        let one = Some(1);
        let ready = self.is_ready();
        let mut node = Subject {
            parent,
            cluster,
            region: region.or_else(|| label("topology.kubernetes.io/region").map(|region| region.to_lowercase())),
            conditions: self.conditions.clone(),
            counts: Counts { desired: one, granted: one, launched: one, registered: one, ready: Some(ready.into()) },
            has_served: ready || self.stopped(meta).is_some(),
            last_joined: meta.created.filter(|_| ready),
            shortfall: (!ready).then(|| Shortfall::since(self.stopped(meta).or(meta.created).map(Moment::reported))),
            ..meta.subject(id, provider, Kind::Node)
        };
        node.spec.machine_type = label("node.kubernetes.io/instance-type");
        node.spec.zones = label("topology.kubernetes.io/zone").into_iter().collect();
        node.spec.versions.extend(self.version.iter().map(|version| ("kubernetes".into(), version.to_string())));
        node.spec.image = self.image.as_deref().map(Into::into);
        if let Some(deletion) = &mut node.deletion {
            let stated = faults_of(meta, view).into_iter().filter(|fault| is(&fault.code, "FailedDraining"));
            // A count of the pods that are left comes later than the word on the budget that holds them.
            let each = stated.map(|warning| (Blocker::all_in(&warning.message, "pod"), warning.at));
            let best = each.max_by_key(|(all, at)| (all.iter().any(|blocker| blocker.kind != "pod"), *at));
            deletion.blockers.splice(..0, best.into_iter().flat_map(|(blockers, _)| blockers));
        }
        node.faults.extend(self.unready_fault());
        // A machine that is being deleted speaks for the Pods on its Node.
        let is_alone = node.deletion.is_some() && node.parent.is_none();
        let mut subjects =
            if is_alone { drain(&mut node, meta.origin.as_deref(), &meta.name, view) } else { Vec::new() };
        subjects.push(node);
        subjects
    }
}

/// The end of a provider id, which is the same where two programs disagree on the rest. Azure's may be only an index.
pub(super) fn instance_key(provider_id: &str) -> IndexKey {
    let id = provider_id.trim_end_matches('/').to_lowercase();
    index_key((
        "node of instance",
        id.rsplit('/').next().filter(|end| end.len() > 4 || end.parse::<u32>().is_err()).unwrap_or(&id),
    ))
}

/// The keys of the addresses that belong to one server alone.
pub(super) fn address_keys(list: Field<'_>) -> Result<Vec<IndexKey>, Diagnostic> {
    let mut all = Vec::new();
    for address in list.items()? {
        if address.get("type").text()?.is_some_and(|kind| ["Hostname", "InternalDNS", "InternalIP"].contains(&kind)) {
            all.extend(address.get("address").text()?.map(host_key));
        }
    }
    Ok(all)
}

pub(super) fn host_key(name: &str) -> IndexKey {
    index_key(("node called", name.to_lowercase()))
}
