use jiff::{SignedDuration, Timestamp};
use unwedge_input::{Object, Problem};
use unwedge_model::{Blocker, Condition, Counts, Id, Kind, Moment, Shortfall, Subject, lookup};

use super::server;
use crate::adapter::Body;
use crate::credentials::Credentials;
use crate::record::{Meta, Record, Type, condition, conditions, is, named};
use crate::view::{Tag, View, tag};

pub(crate) static NODE: Type = Type::new("v1", "Node", "nodes", read).keyed_by_uid();

/// The tag on the workers from one cluster, or from none that is named, that no provider claims.
pub(crate) fn unclaimed(origin: Option<&str>) -> Tag {
    tag(("unclaimed node", origin))
}

/// A kubelet writes its first `Ready=False` as it registers. A later one replaced a `True`.
const FIRST_REPORT: SignedDuration = SignedDuration::from_mins(2);

pub(crate) struct Node {
    pub provider_id: Option<String>,
    /// The cluster that it says it is from.
    pub cluster: Option<String>,
    addresses: Vec<Tag>,
    conditions: Vec<Condition>,
    versions: Vec<(String, String)>,
    image: Option<String>,
}

/// A provider's word that a Node is one of its own.
pub(crate) struct Claim {
    pub provider: &'static str,
    pub parent: Id,
    pub cluster: Option<String>,
    pub region: Option<String>,
    /// The tag that shows the Nodes of its cluster to have been listed.
    pub witness: Tag,
}

fn read(object: Object<'_>, _: &mut Credentials) -> Result<Option<Record>, Problem> {
    let status = object.body.get("status");
    let mut conditions = conditions(status.get("conditions"))?;
    // A healthy condition's message says nothing, a hundred thousand times.
    for healthy in conditions.iter_mut().filter(|it| it.status == Some(it.name.eq_ignore_ascii_case("Ready"))) {
        healthy.message = String::new();
    }
    let info = status.get("nodeInfo");
    let versions = named([("kubernetes", info.get("kubeletVersion"))])?;
    let meta = Meta { namespace: String::new(), ..Meta::read(&NODE, object.body)? };
    let provider_id = object.body.get("spec").get("providerID").string()?;
    let cluster = object.body.get("metadata").get("annotations").get("cluster.x-k8s.io/cluster-name").string()?;
    let addresses = server::addresses(status.get("addresses"))?;
    Ok(meta.with(Node { provider_id, cluster, addresses, conditions, versions, image: info.get("osImage").string()? }))
}

/// The Nodes that were claimed for a subject.
pub(crate) fn nodes_of<'a>(parent: &str, view: &View<'a>) -> impl Iterator<Item = (&'a Meta, &'a Node)> + use<'a> {
    view.find(tag(("node of", parent)))
}

impl Node {
    pub fn is_ready(&self) -> bool {
        condition(&self.conditions, "Ready").is_some_and(|ready| ready.status == Some(true))
    }

    /// When a Node that had been ready stopped being so.
    pub fn stopped(&self, meta: &Meta) -> Option<Timestamp> {
        let changed = condition(&self.conditions, "Ready").filter(|ready| ready.status != Some(true))?.since?;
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

impl Body for Node {
    fn tags(&self, meta: &Meta) -> Vec<Tag> {
        let name = server::called(&meta.name);
        let addresses = self.addresses.iter().copied().filter(|it| *it != name);
        addresses.chain([name]).chain(self.provider_id.as_deref().map(server::instance)).collect()
    }

    fn links(&self, meta: &Meta, view: &View<'_>) -> Vec<Tag> {
        match self.claim(meta, view) {
            Some(claim) => {
                let ready = (self.is_ready() || self.stopped(meta).is_some()).then(|| tag(("ready", claim.witness)));
                [tag(("node of", &*claim.parent)), claim.witness].into_iter().chain(ready).collect()
            }
            None if meta.is_control_plane() => Vec::new(),
            None => vec![unclaimed(meta.origin.as_deref())],
        }
    }

    fn subjects(&self, meta: &Meta, view: &View<'_>) -> Vec<Subject> {
        let claim = self.claim(meta, view);
        let provider = claim.as_ref().map_or(super::ADAPTER.provider, |claim| claim.provider);
        let (parent, cluster, region) = claim.map_or((None, None, None), |it| (Some(it.parent), it.cluster, it.region));
        let id = view.id(
            provider,
            Kind::Node,
            cluster.as_deref().or(meta.origin.as_deref()).unwrap_or_default(),
            &meta.name,
        );
        let label = |key| lookup(&meta.labels, key).map(str::to_owned);
        let (one, ready) = (Some(1), self.is_ready());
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
        node.spec.versions = self.versions.clone();
        node.spec.image = self.image.clone();
        if let Some(deletion) = &mut node.deletion {
            let told =
                super::faults_of(meta, view, |_| "other").into_iter().filter(|it| is(&it.code, "FailedDraining"));
            deletion.blockers.splice(
                ..0,
                told.max_by_key(|it| it.at).into_iter().flat_map(|it| Blocker::all_in(&it.message, "pod")),
            );
        }
        vec![node]
    }
}
