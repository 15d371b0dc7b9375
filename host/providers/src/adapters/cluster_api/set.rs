//! A MachineSet is one revision of its deployment, or a pool of its own if it has none.

use unwedge_input::{Diagnostic, Object};
use unwedge_model::{Subject, lookup};

use super::fields::meta;
use super::kinds::{DEPLOYMENT, SET};
use super::pool::Pool;
use crate::adapter::{KnownTypes, Meta, ReadContext, Record, Resource, View, Wanted, owner};
use crate::key::{IndexKey, index_key};

pub(super) const DEPLOYMENT_LABEL: &str = "cluster.x-k8s.io/deployment-name";

pub(super) struct Set {
    pub deployment: Option<String>,
    pub pool: Pool,
    revision: Option<u32>,
}

pub(super) fn read(object: Object<'_>, _: &mut ReadContext<'_>) -> Result<Option<Record>, Diagnostic> {
    let meta = meta(&SET, object.body)?;
    let owner = owner(object.body, &[DEPLOYMENT.kind])?.map(|owner| owner.name);
    let revision = object.body.get("metadata").get("annotations").get("machinedeployment.clusters.x-k8s.io/revision");
    let deployment = owner.or(lookup(&meta.labels, DEPLOYMENT_LABEL).map(Into::into));
    Ok(meta.with(Set { deployment, pool: Pool::read(object.body)?, revision: revision.count()? }))
}

fn of(namespace: &str, deployment: &str) -> IndexKey {
    index_key(("capi set of", namespace, deployment))
}

/// A deployment's sets, oldest first. It makes its machines with the last.
pub(super) fn of_deployment<'a>(deployment: &Meta, view: &View<'a>) -> Vec<(&'a Meta, &'a Set)> {
    let mut sets: Vec<_> = view.find::<Set>(of(&deployment.namespace, &deployment.name)).collect();
    sets.sort_by_key(|(meta, set)| (set.revision, meta.created));
    sets
}

impl Resource for Set {
    fn keys(&self, meta: &Meta) -> Vec<IndexKey> {
        self.deployment.iter().map(|name| of(&meta.namespace, name)).collect()
    }

    fn wants(&self, meta: &Meta, types: &KnownTypes) -> Vec<Wanted> {
        self.pool.wants(meta, types)
    }

    fn subjects(&self, meta: &Meta, view: &View<'_>) -> Vec<Subject> {
        if self.deployment.is_some() { Vec::new() } else { self.pool.subjects(meta, view) }
    }
}
