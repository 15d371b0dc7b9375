use jiff::Timestamp;
use unwedge_input::{Object, Problem};
use unwedge_model::{Counts, Hold, Id, Kind, Moment, Shortfall, Spec, Subject};

use super::{GROUP, PROVIDER, fault, id, node, pool, region_of_zone, template};
use crate::adapter::Body;
use crate::credentials::Credentials;
use crate::inventory::{Tag, View, all, called, tag};
use crate::record::{self, Meta, Record, Type, hold, is};

pub(super) static CLUSTER: Type = Type::new(GROUP, "Cluster", "", read).keyed_by_uid();

pub(super) struct Cluster {
    spec: Spec,
    phase: Option<String>,
    error: Option<String>,
    updated: Option<Timestamp>,
}

fn read(object: Object<'_>, _: &mut Credentials) -> Result<Option<Record>, Problem> {
    let (spec, status) = (object.body.get("spec"), object.body.get("status"));
    let masters = spec.get("masters").items()?.map(|master| master.get("availabilityZone"));
    let zones = masters.chain([spec.get("az")]).filter_map(|zone| zone.lowercase().transpose());
    let cluster = Cluster {
        spec: Spec {
            machine_type: spec.get("flavor").string()?,
            zones: zones.collect::<Result<_, _>>()?,
            versions: record::named([("kubernetes", spec.get("version"))])?,
            networks: record::named([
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
pub(crate) fn named(name: &str, view: &View<'_>) -> Option<(Id, Option<String>)> {
    let (meta, cluster) = view.only::<Cluster>(called(&CLUSTER, "", name))?;
    Some((id(Kind::Cluster, meta, view), cluster.region(view)))
}

const ZONED: &str = "cce member with a zone";

/// The tag on a pool or node whose zone can name its cluster's region.
pub(super) fn zoned(meta: &Meta, spec: &Spec) -> Option<Tag> {
    template::region(spec).map(|_| tag((ZONED, meta.of.kind)))
}

fn sole<'a>(view: &View<'a>) -> Option<(&'a Meta, &'a Cluster)> {
    view.only(all(&CLUSTER, ""))
}

/// Puts a pool or node into the only cluster there is.
pub(super) fn adopt(member: &mut Subject, view: &View<'_>) {
    let Some((meta, cluster)) = sole(view) else { return };
    member.parent = member.parent.take().or_else(|| Some(id(Kind::Cluster, meta, view)));
    member.cluster = Some(meta.name.clone());
    member.region = member.region.take().or_else(|| cluster.region(view));
    hold(member, Hold::Deleting, is(&cluster.phase, "Deleting"));
}

impl Cluster {
    fn region(&self, view: &View<'_>) -> Option<String> {
        let of_members = || {
            sole(view)?;
            let nodes = view.find::<node::Node>(tag((ZONED, node::NODE.kind))).map(|(_, node)| &node.spec);
            let pools = view.find::<pool::Pool>(tag((ZONED, pool::POOL.kind))).map(|(_, pool)| &pool.spec);
            nodes.chain(pools).find_map(template::region)
        };
        self.spec.zones.iter().find_map(|zone| region_of_zone(zone)).or_else(of_members)
    }
}

impl Body for Cluster {
    fn subjects(&self, meta: &Meta, view: &View<'_>) -> Vec<Subject> {
        let mut cluster = Subject {
            cluster: Some(meta.name.clone()),
            region: self.region(view),
            spec: self.spec.clone(),
            phase: self.phase.clone(),
            faults: self.error.iter().map(|text| fault(text, None)).collect(),
            has_served: sole(view).is_some() && (node::any_active(view) || pool::any_serving(view)),
            ..meta.subject(id(Kind::Cluster, meta, view), PROVIDER, Kind::Cluster)
        };
        hold(&mut cluster, Hold::Deleting, is(&self.phase, "Deleting"));
        hold(&mut cluster, Hold::Rollout, is(&self.phase, "Upgrading"));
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
