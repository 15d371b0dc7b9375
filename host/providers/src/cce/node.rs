use jiff::Timestamp;
use unwedge_input::{Diagnostic, Object};
use unwedge_model::{Counts, Hold, Kind, Moment, Shortfall, Spec, Subject};

use super::pool::{self, Pool};
use super::{GROUP, PROVIDER, cluster, fault, id, template};
use crate::adapter::Body;
use crate::credentials::Credentials;
use crate::record::{Meta, Record, Type, deleting, hold, is};
use crate::view::{Tag, View, tag};

pub(super) static NODE: Type = Type::new(GROUP, "Node", "", read).keyed_by_uid();

pub(super) const POOL_LABEL: &str = "cce.cloud.com/cce-nodepool";

/// CCE's node is a server, so it becomes a machine.
pub(super) struct Node {
    pub spec: Spec,
    pool_uid: Option<String>,
    pool_name: Option<String>,
    phase: Option<String>,
    has_server: bool,
    error: Option<String>,
    updated: Option<Timestamp>,
}

fn read(object: Object<'_>, credentials: &mut Credentials) -> Result<Option<Record>, Diagnostic> {
    let [metadata, spec, status] = ["metadata", "spec", "status"].map(|key| object.body.get(key));
    let node = Node {
        spec: template::read(spec, credentials)?,
        pool_uid: metadata.get("annotations").get("kubernetes.io/node-pool.id").string()?,
        pool_name: metadata.get("labels").get(POOL_LABEL).or(spec.get("k8sTags").get(POOL_LABEL)).string()?,
        phase: status.get("phase").string()?,
        has_server: status.get("serverId").text()?.is_some(),
        error: status.get("message").or(status.get("reason")).string()?,
        updated: metadata.get("updateTimestamp").time()?,
    };
    Ok(Meta::read(&NODE, object.body)?.with(node))
}

pub(super) fn of_pool<'a>(pool: &str, view: &View<'a>) -> impl Iterator<Item = (&'a Meta, &'a Node)> + use<'a> {
    view.find(tag(("machine of", pool)))
}

impl Node {
    pub fn is_active(&self) -> bool {
        is(&self.phase, "Active")
    }

    pub fn is_deleting(&self) -> bool {
        is(&self.phase, "Deleting")
    }

    pub fn is_launched(&self) -> bool {
        self.has_server || !(self.phase.is_none() || is(&self.phase, "Build") || is(&self.phase, "Error"))
    }

    /// One that may have been active is dated from its last change, so that a reboot is no wedge.
    pub fn shortfall(&self, meta: &Meta) -> Option<Shortfall> {
        let is_new = !self.is_launched() || is(&self.phase, "Build") || is(&self.phase, "Installing");
        let since = if is_new { meta.created } else { self.updated };
        (!self.is_active()).then(|| Shortfall::since(since.map(Moment::reported)))
    }

    fn pool<'a>(&self, meta: &Meta, view: &View<'a>) -> Option<(&'a Meta, &'a Pool)> {
        let by_uid = self.pool_uid.as_ref().and_then(|id| view.only(pool::by_uid(id.rsplit('#').next()?)));
        by_uid.or_else(|| view.only(pool::by_name(self.pool_name.as_ref()?, meta.origin.as_deref())))
    }
}

impl Body for Node {
    fn tags(&self, meta: &Meta) -> Vec<Tag> {
        cluster::member_tags(meta, &self.spec, self.is_active())
    }

    fn links(&self, meta: &Meta, view: &View<'_>) -> Vec<Tag> {
        self.pool(meta, view).map(|(pool, _)| tag(("machine of", &*id(Kind::Pool, pool, view)))).into_iter().collect()
    }

    fn subjects(&self, meta: &Meta, view: &View<'_>) -> Vec<Subject> {
        let pool = self.pool(meta, view);
        let (launched, ready) = (Some(self.is_launched().into()), Some(self.is_active().into()));
        let mut machine = Subject {
            parent: pool.map(|(pool, _)| id(Kind::Pool, pool, view)),
            region: template::region(&self.spec).or_else(|| template::region(&pool?.1.spec)),
            spec: self.spec.clone().into(),
            phase: self.phase.clone(),
            counts: Counts { desired: Some(1), granted: Some(1), launched, registered: None, ready },
            faults: self.error.iter().map(|text| fault(text, None)).collect(),
            has_served: self.is_active(),
            last_joined: meta.created.filter(|_| self.is_active()),
            shortfall: self.shortfall(meta),
            ..meta.subject(id(Kind::Machine, meta, view), PROVIDER, Kind::Machine)
        };
        deleting(&mut machine, self.is_deleting(), self.updated);
        hold(&mut machine, Hold::Deleting, pool.is_some_and(|(_, pool)| pool.is_deleting()));
        hold(&mut machine, Hold::Rollout, is(&self.phase, "Upgrading"));
        cluster::adopt(&mut machine, meta.origin.as_deref(), view);
        vec![machine]
    }
}
