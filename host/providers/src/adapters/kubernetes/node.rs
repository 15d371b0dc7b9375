//! What is kept of a Node.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use unwedge_input::{Diagnostic, Field, Object};
use unwedge_model::{Condition, Conditions, Fault, Moment, Shortfall, Subject, Text, text};

use crate::adapter::{
    Claim, Meta, NODE, NodeIdentity, ReadContext, Record, Resources, Summary, Taint, View, condition, conditions,
    fault, resources,
};
use crate::key::{IndexKey, index_key};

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
    pub(super) addresses: Vec<IndexKey>,
    pub(super) conditions: Conditions,
    pub(super) version: Option<Text>,
    pub(super) image: Option<Text>,
    pub(super) is_cordoned: bool,
    pub(super) taints: Vec<Taint>,
    pub(super) allocatable: Resources,
    /// The pool that an annotation names, where no label does.
    pub(super) annotated_pool: Option<String>,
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
    let meta = Meta { namespace: Default::default(), ..Meta::read(&NODE, object.body)? };
    let provider_id = object.body.get("spec").get("providerID").string()?;
    let cluster = object.body.get("metadata").get("annotations").get("cluster.x-k8s.io/cluster-name").string()?;
    let addresses = address_keys(status.get("addresses"))?;
    let spec = object.body.get("spec");
    let annotations = object.body.get("metadata").get("annotations");
    Ok(meta.with(Node {
        provider_id,
        cluster,
        addresses,
        conditions,
        version,
        image,
        is_cordoned: spec.get("unschedulable").flag()? == Some(true),
        taints: Taint::read_list(spec.get("taints"))?,
        allocatable: resources(status.get("allocatable"))?,
        annotated_pool: annotations.get("oci.oraclecloud.com/node-pool-id").string()?,
    }))
}

/// The Nodes that were claimed for a subject.
pub(crate) fn nodes_of<'a>(parent: &str, view: &View<'a>) -> impl Iterator<Item = (&'a Meta, &'a Node)> + use<'a> {
    view.find(nodes_key(parent))
}

/// The key of the Nodes that a machine or a pool has claimed.
pub(crate) fn nodes_key(parent: &str) -> IndexKey {
    index_key(("node of", parent))
}

impl Node {
    pub(super) fn claim(&self, meta: &Meta, view: &View<'_>) -> Option<Claim> {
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
#[derive(Clone, Default)]
pub(crate) struct Members {
    pub registered: u32,
    pub ready: u32,
    last_joined: Option<Timestamp>,
    unready_since: Option<Timestamp>,
}

impl Summary for Members {
    fn add(&mut self, later: &Self) {
        self.registered += later.registered;
        self.ready += later.ready;
        self.last_joined = self.last_joined.max(later.last_joined);
        self.unready_since = self.unready_since.into_iter().chain(later.unready_since).min();
    }
}

impl Members {
    pub fn of(pool: &str, view: &View<'_>) -> Self {
        view.fold(nodes_key(pool), |meta, node: &Node, _| {
            let is_ready = node.is_ready();
            Self {
                registered: 1,
                ready: is_ready.into(),
                last_joined: meta.created.filter(|_| is_ready),
                unready_since: node.stopped(meta).or(meta.created).filter(|_| !is_ready),
            }
        })
    }

    /// Dates a pool whose counts are set. With some members ready, nothing tells when the others were asked for.
    pub fn date(&self, pool: &mut Subject) {
        pool.last_joined = self.last_joined;
        pool.has_served = pool.counts.ready > Some(0);
        let since = self.unready_since.map(Moment::reported).or(pool.created.map(Moment::assumed));
        pool.shortfall = pool.counts.is_short().then(|| Shortfall::since(since.filter(|_| !pool.has_served)));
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

pub(crate) fn host_key(name: &str) -> IndexKey {
    index_key(("node called", name.to_lowercase()))
}
