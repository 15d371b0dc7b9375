use unwedge_input::{Diagnostic, Object};
use unwedge_model::{Counts, Hold, Kind, Subject};

use super::errors::fault;
use super::kinds::{NODE, POOL_LABEL, PROVIDER, id};
use super::members::Node;
use super::{cluster, template};
use crate::adapter::{Meta, ReadContext, Record, Resource, View, deleting, hold, is};
use crate::key::{IndexKey, index_key};

pub(super) fn read(object: Object<'_>, context: &mut ReadContext<'_>) -> Result<Option<Record>, Diagnostic> {
    let [metadata, spec, status] = ["metadata", "spec", "status"].map(|key| object.body.get(key));
    let node = Node {
        spec: template::read(spec, context.credentials)?,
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
    view.find(index_key(("machine of", pool)))
}

impl Resource for Node {
    fn keys(&self, meta: &Meta) -> Vec<IndexKey> {
        cluster::member_keys(meta, &self.spec, self.is_active())
    }

    fn derived_keys(&self, meta: &Meta, view: &View<'_>) -> Vec<IndexKey> {
        self.pool(meta, view)
            .map(|(pool, _)| index_key(("machine of", &*id(Kind::Pool, pool, view))))
            .into_iter()
            .collect()
    }

    fn subjects(&self, meta: &Meta, view: &View<'_>) -> Vec<Subject> {
        let pool = self.pool(meta, view);
        let launched = Some(self.is_launched().into());
        let ready = Some(self.is_active().into());
        let mut machine = Subject {
            parent: pool.map(|(pool, _)| id(Kind::Pool, pool, view)),
            region: template::region(&self.spec).or_else(|| template::region(&pool?.1.spec)).map(Into::into),
            spec: self.spec.clone().into(),
            phase: self.phase.as_deref().map(Into::into),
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
        cluster::assign_cluster(&mut machine, meta.origin.as_deref(), view);
        vec![machine]
    }
}
