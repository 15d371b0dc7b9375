use unwedge_input::{Diagnostic, Object};
use unwedge_model::{Counts, Fault, Gap, Kind, Shortfall, Spec, Subject, lookup};

use super::node::{self, POOL_LABEL};
use super::{GROUP, PROVIDER, cluster, id, template};
use crate::adapter::Body;
use crate::credentials::Credentials;
use crate::kubernetes::{Claim, Members};
use crate::record::{Meta, Record, Type, count, deleting, is};
use crate::view::{Tag, View, called, tag};

pub(super) static POOL: Type = Type::new(GROUP, "NodePool", "", read).keyed_by_uid();

pub(super) struct Pool {
    pub spec: Spec,
    desired: Option<u32>,
    current: Option<u32>,
    /// How many of the current nodes are not up yet, where the API says.
    creating: u32,
    autoscaled: bool,
    phase: Option<String>,
}

fn read(object: Object<'_>, credentials: &mut Credentials) -> Result<Option<Record>, Diagnostic> {
    let (spec, status) = (object.body.get("spec"), object.body.get("status"));
    let pool = Pool {
        spec: template::read(spec.get("nodeTemplate"), credentials)?,
        desired: spec.get("initialNodeCount").count()?,
        current: status.get("currentNode").count()?,
        creating: status.get("creatingNode").count()?.unwrap_or_default(),
        autoscaled: spec.get("autoscaling").get("enable").flag()?.unwrap_or_default(),
        phase: status.get("phase").string()?,
    };
    Ok(Meta::read(&POOL, object.body)?.with(pool))
}

pub(super) fn by_uid(uid: &str) -> Tag {
    tag(("cce pool", uid))
}

pub(super) fn by_name(name: &str, origin: Option<&str>) -> Tag {
    tag(("cce pool named", name, origin))
}

pub(super) fn claim(node: &Meta, _: &crate::kubernetes::Node, view: &View<'_>) -> Option<Claim> {
    let (meta, pool) = view.only::<Pool>(called(&POOL, "", lookup(&node.labels, POOL_LABEL)?))?;
    let parent = id(Kind::Pool, meta, view);
    Some(Claim {
        provider: PROVIDER,
        parent,
        cluster: None,
        region: template::region(&pool.spec),
        witness: tag(PROVIDER),
    })
}

impl Pool {
    pub fn is_deleting(&self) -> bool {
        is(&self.phase, "Deleting")
    }

    fn fault(&self) -> Option<Fault> {
        let meanings = [
            ("SoldOut", "sold-out", "the flavor is sold out in the pool's zone"),
            // The documents differ on which of the two it means.
            ("Synchronized", "other", "the pool's last update has failed, or is not done"),
            ("Error", "other", "the pool is in error"),
        ];
        let (code, class, message) = meanings.into_iter().find(|(phase, ..)| is(&self.phase, phase))?;
        Some(Fault { code: Some(code.into()), ..Fault::new(class, message) })
    }
}

impl Body for Pool {
    fn tags(&self, meta: &Meta) -> Vec<Tag> {
        let mut tags = cluster::member_tags(meta, &self.spec, self.current > Some(self.creating));
        tags.extend(meta.uid.as_deref().map(by_uid).into_iter().chain([by_name(&meta.name, meta.origin.as_deref())]));
        tags
    }

    fn subjects(&self, meta: &Meta, view: &View<'_>) -> Vec<Subject> {
        let id = id(Kind::Pool, meta, view);
        let nodes: Vec<_> = node::of_pool(&id, view).filter(|(_, node)| !node.is_deleting()).collect();
        let members = Members::of(&id, view);
        // A sold-out pool gets no more than it has.
        let granted = if is(&self.phase, "SoldOut") { self.current.or(Some(0)) } else { self.desired };
        let mut pool = Subject {
            region: template::region(&self.spec)
                .or_else(|| nodes.iter().find_map(|(_, node)| template::region(&node.spec))),
            spec: self.spec.clone().into(),
            phase: self.phase.clone(),
            counts: Counts { desired: self.desired, granted, ..Counts::default() },
            faults: self.fault().into_iter().collect(),
            ..meta.subject(id, PROVIDER, Kind::Pool)
        };
        pool.note("autoscaled", self.autoscaled.then_some(true));
        deleting(&mut pool, self.is_deleting(), None);
        cluster::adopt(&mut pool, meta.origin.as_deref(), view);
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
            let counted =
                |test: fn(&node::Node) -> bool| Some(count(nodes.iter().filter(|(_, node)| test(node))) + unseen);
            (pool.counts.launched, pool.counts.ready) =
                (counted(node::Node::is_launched), counted(node::Node::is_active));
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
