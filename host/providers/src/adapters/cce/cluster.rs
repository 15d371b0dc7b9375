use jiff::Timestamp;
use unwedge_input::{Diagnostic, Object};
use unwedge_model::{Counts, Hold, Id, Kind, Moment, Shortfall, Spec, Subject};

use super::errors::fault;
use super::kinds::{CLUSTER, NODE, POOL, PROVIDER, id};
use super::members::{Node, Pool};
use super::template;
use super::template::region_of_zone;
use crate::adapter::{Meta, ReadContext, Record, Resource, View, deleting, hold, is, name_key, named, type_key};
use crate::key::{IndexKey, index_key};

pub(super) struct Cluster {
    spec: Spec,
    phase: Option<String>,
    error: Option<String>,
    updated: Option<Timestamp>,
}

pub(super) fn read(object: Object<'_>, _: &mut ReadContext<'_>) -> Result<Option<Record>, Diagnostic> {
    let spec = object.body.get("spec");
    let status = object.body.get("status");
    let masters = spec.get("masters").items()?.map(|master| master.get("availabilityZone"));
    let zones = masters.chain([spec.get("az")]).filter_map(|zone| zone.lowercase().transpose());
    let cluster = Cluster {
        spec: Spec {
            machine_type: spec.get("flavor").string()?,
            zones: zones.collect::<Result<_, _>>()?,
            versions: named([("kubernetes", spec.get("version"))])?,
            networks: named([
                ("pods", spec.get("containerNetwork").get("cidr")),
                ("services", spec.get("kubernetesSvcIpRange")),
            ])?,
            ..Spec::default()
        },
        phase: status.get("phase").string()?,
        error: status.get("message").or(status.get("reason")).string()?,
        updated: object.body.get("metadata").get("updateTimestamp").time()?,
    };
    Ok(Meta::read(&CLUSTER, object.body)?.with(cluster))
}

/// The id and region of the cluster with this name, which is how Rancher's driver finds its own.
pub(crate) fn cluster_named(name: &str, view: &View<'_>) -> Option<(Id, Option<String>)> {
    let (meta, cluster) = view.only::<Cluster>(name_key(&CLUSTER, "", name))?;
    Some((id(Kind::Cluster, meta, view), cluster.region(meta, view)))
}

/// The keys by which a pool or node tells its cluster where that is, and whether it has a node.
pub(super) fn member_keys(meta: &Meta, spec: &Spec, is_serving: bool) -> Vec<IndexKey> {
    let origin = meta.origin.as_deref();
    let zoned = template::region(spec).map(|_| index_key(("zoned", meta.of.kind, origin)));
    zoned.into_iter().chain(is_serving.then(|| index_key(("serving", origin)))).collect()
}

/// Puts a pool or node into the cluster whose id its source gives or, without that, into the only one there is.
pub(super) fn assign_cluster(member: &mut Subject, origin: Option<&str>, view: &View<'_>) {
    let home = origin.map_or(type_key(&CLUSTER, ""), |uid| index_key(("cce cluster", uid)));
    let Some((meta, cluster)) = view.only::<Cluster>(home) else { return };
    member.parent = member.parent.take().or_else(|| Some(id(Kind::Cluster, meta, view)));
    member.cluster = Some(meta.name.clone());
    member.region = member.region.take().or_else(|| cluster.region(meta, view).map(Into::into));
    hold(member, Hold::Deleting, is(&cluster.phase, "Deleting"));
    hold(member, Hold::Paused, cluster.is_hibernated());
}

/// The origins that its members can have.
fn origins<'m>(meta: &'m Meta, view: &View<'_>) -> impl Iterator<Item = Option<&'m str>> + use<'m> {
    let is_sole = view.only::<Cluster>(type_key(&CLUSTER, "")).is_some();
    meta.uid.as_deref().map(Some).into_iter().chain(is_sole.then_some(None))
}

impl Cluster {
    fn is_hibernated(&self) -> bool {
        ["Hibernating", "Hibernation", "Awaking"].iter().any(|phase| is(&self.phase, phase))
    }

    fn region(&self, meta: &Meta, view: &View<'_>) -> Option<String> {
        let of_members = |origin: Option<&str>| {
            let nodes = view.find::<Node>(index_key(("zoned", NODE.kind, origin))).map(|(_, node)| &node.spec);
            let pools = view.find::<Pool>(index_key(("zoned", POOL.kind, origin))).map(|(_, pool)| &pool.spec);
            nodes.chain(pools).find_map(template::region)
        };
        self.spec
            .zones
            .iter()
            .find_map(|zone| region_of_zone(zone))
            .or_else(|| origins(meta, view).find_map(of_members))
    }
}

impl Resource for Cluster {
    fn keys(&self, meta: &Meta) -> Vec<IndexKey> {
        meta.uid.as_deref().map(|uid| index_key(("cce cluster", uid))).into_iter().collect()
    }

    fn subjects(&self, meta: &Meta, view: &View<'_>) -> Vec<Subject> {
        let mut cluster = Subject {
            cluster: Some(meta.name.clone()),
            region: self.region(meta, view).map(Into::into),
            spec: self.spec.clone().into(),
            phase: self.phase.as_deref().map(Into::into),
            faults: self.error.iter().map(|text| fault(text, None)).collect(),
            has_served: origins(meta, view).any(|origin| view.any(index_key(("serving", origin)))),
            ..meta.subject(id(Kind::Cluster, meta, view), PROVIDER, Kind::Cluster)
        };
        deleting(&mut cluster, is(&self.phase, "Deleting"), None);
        hold(&mut cluster, Hold::Rollout, is(&self.phase, "Upgrading"));
        hold(&mut cluster, Hold::Paused, self.is_hibernated());
        let is_new = self.phase.is_none() || is(&self.phase, "Creating");
        if is_new && !cluster.has_served {
            cluster.counts = Counts { launched: Some(0), ready: Some(0), ..Counts::default() };
            cluster.shortfall = Some(Shortfall::since(meta.created.map(Moment::assumed)));
        } else if is(&self.phase, "Unavailable") || is(&self.phase, "Error") {
            cluster.shortfall = Some(Shortfall::since(self.updated.map(Moment::reported)));
        }
        vec![cluster]
    }
}
