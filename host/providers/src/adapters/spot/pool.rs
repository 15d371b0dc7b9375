use unwedge_input::{Diagnostic, Object};
use unwedge_model::{Counts, Gap, Hold, Kind, Pairs, Subject, Text, Verb, lookup};

use super::cloudspace::CloudSpace;
use super::kinds::{CLOUDSPACE, ON_DEMAND, PROVIDER, SERVER_CLASS, SPOT, nodes_in};
use super::server_class::ServerClass;
use crate::adapter::{
    Claim, Meta, NODE, NodeIdentity, ReadContext, Record, Resource, ResourceType, View, hold, is, labels,
};
use crate::adapters::kubernetes::{Members, Node, unclaimed};
use crate::key::{IndexKey, index_key};

struct Pool {
    cloudspace: String,
    class: Option<String>,
    desired: Option<u32>,
    /// The least size, where the autoscaler is on.
    autoscaled_from: Option<u32>,
    bid: Option<f64>,
    custom_labels: Pairs,
    status: Option<String>,
    granted: Option<u32>,
    /// The name of an object whose controller manages it.
    owner: Option<String>,
}

pub(super) fn read_spot(object: Object<'_>, _: &mut ReadContext<'_>) -> Result<Option<Record>, Diagnostic> {
    read(&SPOT, "bidStatus", "wonCount", object)
}

pub(super) fn read_on_demand(object: Object<'_>, _: &mut ReadContext<'_>) -> Result<Option<Record>, Diagnostic> {
    read(&ON_DEMAND, "reservedStatus", "reservedCount", object)
}

fn read(
    of: &'static ResourceType,
    status_key: &str,
    count_key: &str,
    object: Object<'_>,
) -> Result<Option<Record>, Diagnostic> {
    let spec = object.body.get("spec");
    let status = object.body.get("status");
    let autoscaling = spec.get("autoscaling");
    let least = autoscaling.get("minNodes").count()?.unwrap_or_default();
    let mut owners = object.body.get("metadata").get("ownerReferences").items()?;
    // Its cloudspace owns it only so that the two are deleted together.
    let owner = owners.find(|owner| !is(&owner.get("kind").string().unwrap_or_default(), CLOUDSPACE.kind));
    let pool = Pool {
        owner: owner.map(|owner| owner.required("name")).transpose()?.map(Into::into),
        cloudspace: spec.required("cloudSpace")?.to_owned(),
        class: spec.get("serverClass").string()?,
        desired: spec.get("desired").count()?,
        autoscaled_from: (autoscaling.get("enabled").flag()? == Some(true)).then_some(least),
        bid: spec.get("bidPrice").price()?,
        custom_labels: labels(spec.get("customLabels"))?,
        status: status.get(status_key).string()?,
        granted: status.get(count_key).count()?,
    };
    Ok(Meta::read(of, object.body)?.with(pool))
}

fn by_name(name: &str) -> IndexKey {
    index_key(("spot pool", name.to_ascii_lowercase()))
}

fn by_label(label: &(Text, Text)) -> IndexKey {
    index_key(("spot pool with label", label))
}

/// By the pool label or, for a Node without it, by the custom labels of exactly one pool.
pub(super) fn claim(&NodeIdentity { meta: node, .. }: &NodeIdentity<'_>, view: &View<'_>) -> Option<Claim> {
    let (meta, pool) = match lookup(&node.labels, view.settings.spot_pool_label) {
        Some(name) => view.only::<Pool>(by_name(name))?,
        None => {
            let candidates = node.labels.iter().flat_map(|label| view.find::<Pool>(by_label(label)));
            let mut fitting =
                candidates.filter(|(_, pool)| pool.custom_labels.iter().all(|label| node.labels.contains(label)));
            fitting.next().filter(|_| fitting.next().is_none())?
        }
    };
    let parent = view.id(PROVIDER, Kind::Pool, &meta.namespace, &meta.name);
    Some(Claim {
        provider: PROVIDER,
        pool: Some(parent.clone()),
        parent,
        cluster: Some(pool.cloudspace.as_str().into()),
        region: pool.region(meta, view).map(Into::into),
        listed_key: nodes_in(&meta.namespace, &pool.cloudspace),
    })
}

impl Pool {
    fn class<'a>(&self, view: &View<'a>) -> Option<&'a ServerClass> {
        view.get(&SERVER_CLASS, "", self.class.as_ref()?).map(|(_, class)| class)
    }

    fn region(&self, meta: &Meta, view: &View<'_>) -> Option<String> {
        let cloudspace = view.get::<CloudSpace>(&CLOUDSPACE, &meta.namespace, &self.cloudspace);
        cloudspace.and_then(|(_, cloudspace)| cloudspace.region.clone()).or_else(|| self.class(view)?.region.clone())
    }

    fn asked_and_granted(&self, meta: &Meta, cloudspace: Option<&CloudSpace>) -> Counts {
        let granted = self.granted.or_else(|| cloudspace?.won.get(&*meta.name).copied());
        // The count is left out when it is zero, and a lost or pending bid leaves no doubt about that.
        let granted = granted.or((is(&self.status, "Lost") || is(&self.status, "Pending")).then_some(0));
        let desired = match (self.autoscaled_from, self.desired.filter(|&desired| desired > 0)) {
            (None, _) => self.desired,
            // Terraform writes 0 for an autoscaled pool, whose real size then shows only in what it has won.
            (Some(least), desired) => Some(desired.or(granted).unwrap_or_default().max(least)),
        };
        // A fulfilled pool without a count has, by its own word, all that it asked for.
        let granted = granted.or(desired.filter(|_| is(&self.status, "Fulfilled")));
        Counts { desired, granted, ..Counts::default() }
    }

    /// Why the Nodes that were seen may not be all that the pool has.
    fn nodes_gap(&self, meta: &Meta, view: &View<'_>) -> Option<Gap> {
        let cloudspace = Some(self.cloudspace.as_str());
        let listing = view.listing(&NODE, cloudspace, "");
        if let Some((node, _)) =
            [cloudspace, None].into_iter().find_map(|origin| view.find::<Node>(unclaimed(origin)).next())
        {
            let message = format!(
                "No pool claims Node {}, so it may be this pool's. Add its pool to the input or, if it lacks the \
                 label {}, set providers.rackspaceSpot.poolLabel in the config.",
                node.name, view.settings.spot_pool_label
            );
            return Some(Gap { fact: "ready", message, command: None });
        }
        (!listing.is_complete_given(nodes_in(&meta.namespace, &self.cloudspace))).then(|| Gap {
            fact: "ready",
            message: format!("The Nodes of {} were not listed. {}", self.cloudspace, listing.advice()),
            command: Some("kubectl --kubeconfig \"${CLOUDSPACE_KUBECONFIG:?}\" get nodes -o yaml".into()),
        })
    }
}

impl Resource for Pool {
    fn keys(&self, meta: &Meta) -> Vec<IndexKey> {
        self.custom_labels.first().map(by_label).into_iter().chain([by_name(&meta.name)]).collect()
    }

    fn subjects(&self, meta: &Meta, view: &View<'_>) -> Vec<Subject> {
        let cloudspace = view.get::<CloudSpace>(&CLOUDSPACE, &meta.namespace, &self.cloudspace);
        let class = self.class(view);
        let errors = cloudspace
            .iter()
            .flat_map(|(_, cloudspace)| &cloudspace.server_errors)
            .filter(|(class, _)| *class == self.class);
        let mut pool = Subject {
            parent: Some(view.id(PROVIDER, Kind::Cluster, &meta.namespace, &self.cloudspace)),
            cluster: Some(self.cloudspace.as_str().into()),
            region: self.region(meta, view).map(Into::into),
            attributes: class.map(|class| class.attributes.clone()).unwrap_or_default().into(),
            // Its name is a new UUID each time that it is made.
            lineage: Some(view.id(
                PROVIDER,
                Kind::Pool,
                &meta.namespace,
                &format!("{}/{}", self.cloudspace, self.class.as_deref().unwrap_or_default()),
            )),
            phase: self.status.as_deref().map(Into::into),
            counts: self.asked_and_granted(meta, cloudspace.map(|(_, cloudspace)| cloudspace)),
            faults: errors.map(|(_, fault)| fault.clone()).collect(),
            ..meta.subject(view.id(PROVIDER, Kind::Pool, &meta.namespace, &meta.name), PROVIDER, Kind::Pool)
        };
        let is_spot = meta.of.id() == SPOT.id();
        pool.spec.machine_type = self.class.clone();
        pool.spec.bid_price = self.bid;
        pool.spec.market_price = class.and_then(|class| class.market_price).filter(|_| is_spot);
        let is_capped = pool.counts.owed() < pool.counts.desired
            || (pool.counts.granted.is_none() && pool.counts.desired > Some(0));
        pool.faults.extend(class.filter(|_| is_capped).and_then(|class| class.obstacle(&pool)));
        pool.note("capacity-type", Some(if is_spot { "spot" } else { "on-demand" }));
        pool.note("autoscaled", self.autoscaled_from.map(|_| true));
        let owner = lookup(&meta.labels, "autopilotnodepool.ngpc.rxt.io/name").or(self.owner.as_deref());
        pool.note("owner", owner);
        pool.verbs = if self.autoscaled_from.is_none() && owner.is_none() { &[Verb::Recycle] } else { &[] };
        hold(&mut pool, Hold::Deleting, cloudspace.is_some_and(|(meta, cloudspace)| cloudspace.is_deleting(meta)));
        if pool.counts.desired.is_none() {
            let message = "The object has no spec.desired. Supply it as the API returns it.".into();
            pool.gaps.push(Gap { fact: "desired", message, command: None });
        }

        let members = Members::of(&pool.id, view);
        // Nodes that were not seen cannot make a full pool short.
        let is_full = members.ready > 0 && pool.counts.owed().is_some_and(|owed| members.ready >= owed);
        let gap = if is_full { None } else { self.nodes_gap(meta, view) };
        match gap {
            Some(gap) => pool.gaps.push(gap),
            None => {
                pool.counts.registered = Some(members.registered);
                pool.counts.ready = Some(members.ready);
            }
        }
        members.date(&mut pool);
        vec![pool]
    }
}
