use unwedge_input::{Diagnostic, Object};
use unwedge_model::{Counts, Gap, Kind, Shortfall, Subject, lookup};

use super::kinds::{POOL, POOL_LABEL, PROVIDER, id};
use super::members::{Node, Pool, by_name, by_uid};
use super::{cluster, node, template};
use crate::adapter::{Claim, Meta, NodeIdentity, ReadContext, Record, Resource, View, count, deleting, is, name_key};
use crate::adapters::kubernetes::Members;
use crate::key::{IndexKey, index_key};

pub(super) fn read(object: Object<'_>, context: &mut ReadContext<'_>) -> Result<Option<Record>, Diagnostic> {
    let spec = object.body.get("spec");
    let status = object.body.get("status");
    let pool = Pool {
        spec: template::read(spec.get("nodeTemplate"), context.credentials)?,
        desired: spec.get("initialNodeCount").count()?,
        current: status.get("currentNode").count()?,
        creating: status.get("creatingNode").count()?.unwrap_or_default(),
        autoscaled: spec.get("autoscaling").get("enable").flag()?.unwrap_or_default(),
        phase: status.get("phase").string()?,
    };
    Ok(Meta::read(&POOL, object.body)?.with(pool))
}

pub(super) fn claim(&NodeIdentity { meta: node, .. }: &NodeIdentity<'_>, view: &View<'_>) -> Option<Claim> {
    let (meta, pool) = view.only::<Pool>(name_key(&POOL, "", lookup(&node.labels, POOL_LABEL)?))?;
    let parent = id(Kind::Pool, meta, view);
    Some(Claim {
        provider: PROVIDER,
        pool: Some(parent.clone()),
        parent,
        cluster: None,
        region: template::region(&pool.spec).map(Into::into),
        listed_key: index_key(PROVIDER),
    })
}

impl Resource for Pool {
    fn keys(&self, meta: &Meta) -> Vec<IndexKey> {
        let mut keys = cluster::member_keys(meta, &self.spec, self.current > Some(self.creating));
        keys.extend(meta.uid.as_deref().map(by_uid).into_iter().chain([by_name(&meta.name, meta.origin.as_deref())]));
        keys
    }

    fn subjects(&self, meta: &Meta, view: &View<'_>) -> Vec<Subject> {
        let id = id(Kind::Pool, meta, view);
        let nodes: Vec<_> = node::of_pool(&id, view).filter(|(_, node)| !node.is_deleting()).collect();
        let members = Members::of(&id, view);
        // A sold-out pool gets no more than it has.
        let granted = if is(&self.phase, "SoldOut") { self.current.or(Some(0)) } else { self.desired };
        let mut pool = Subject {
            region: template::region(&self.spec)
                .or_else(|| nodes.iter().find_map(|(_, node)| template::region(&node.spec)))
                .map(Into::into),
            spec: self.spec.clone().into(),
            phase: self.phase.as_deref().map(Into::into),
            counts: Counts { desired: self.desired, granted, ..Counts::default() },
            faults: self.fault().into_iter().collect(),
            ..meta.subject(id, PROVIDER, Kind::Pool)
        };
        pool.note("autoscaled", self.autoscaled.then_some(true));
        deleting(&mut pool, self.is_deleting(), None);
        cluster::assign_cluster(&mut pool, meta.origin.as_deref(), view);
        pool.lineage = Some(view.id(PROVIDER, Kind::Pool, pool.cluster.as_deref().unwrap_or_default(), &meta.name));

        if nodes.is_empty() {
            let reported = self.current.map(|current| current.saturating_sub(self.creating));
            let is_listed = members.registered > 0;
            pool.counts.launched = self.current;
            pool.counts.registered = is_listed.then_some(members.registered);
            pool.counts.ready = if is_listed { Some(members.ready) } else { reported };
            members.date(&mut pool);
        } else {
            // The pool's own count stands for the nodes that the input leaves out.
            let unseen = self.current.unwrap_or_default().saturating_sub(count(nodes.iter()));
            let counted = |test: fn(&Node) -> bool| Some(count(nodes.iter().filter(|(_, node)| test(node))) + unseen);
            pool.counts.launched = counted(Node::is_launched);
            pool.counts.ready = counted(Node::is_active);
            pool.has_served = pool.counts.ready > Some(0);
            pool.last_joined =
                nodes.iter().filter(|(_, node)| node.is_active()).filter_map(|(meta, _)| meta.created).max();
            let since =
                nodes.iter().filter_map(|(meta, node)| node.shortfall(meta)?.since).min_by_key(|since| since.at);
            pool.shortfall = pool.counts.is_short().then(|| Shortfall::since(since));
        }
        if pool.counts.ready.is_none() {
            let message = "The pool has no status.currentNode, and none of its nodes is in the input. Add them.".into();
            pool.gaps.push(Gap { fact: "ready", message, command: None });
        }
        vec![pool]
    }
}
