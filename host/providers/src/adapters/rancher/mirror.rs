use unwedge_input::{Diagnostic, Object};
use unwedge_model::{Counts, Kind, Moment, Shortfall, Subject};

use super::cluster::{Mirror, faults, join_cce, note_outage, other_driver, spec_gap};
use super::kinds::{MANAGEMENT, PROVIDER, PROVISIONING};
use super::management::Management;
use crate::adapter::{Meta, ReadContext, Record, Resource, View, condition, conditions, is};
use crate::key::{IndexKey, index_key};

pub(super) fn read(object: Object<'_>, _: &mut ReadContext<'_>) -> Result<Option<Record>, Diagnostic> {
    let metadata = object.body.get("metadata");
    let status = object.body.get("status");
    let mut summary = None;
    for related in metadata.get("relationships").items()? {
        let kind = related.get("fromType").or(related.get("toType")).string()?;
        if is(&kind, "management.cattle.io.cluster") && related.get("error").flag()? == Some(true) {
            summary = summary.or(related.get("message").text()?);
        }
    }
    let meta = Meta::read(&PROVISIONING, object.body)?;
    let conditions = conditions(status.get("conditions"))?;
    let mirror = Mirror {
        was_ready: status.get("ready").flag()? == Some(true)
            || condition(&conditions, "Ready").is_some_and(|condition| condition.status == Some(true)),
        faults: [faults(&[], summary), faults(&conditions, None)].concat(),
        original: status.get("clusterName").string()?.unwrap_or_else(|| meta.name.clone()),
        state: metadata.get("state").get("name").string()?,
        conditions,
    };
    Ok(meta.with(mirror))
}

/// Rancher names a driver's cluster `c-` and five characters. Any other provisioning Cluster is the original.
fn is_of_a_driver(name: &str) -> bool {
    name.strip_prefix("c-").is_some_and(|rest| rest.len() == 5 && rest.bytes().all(|byte| byte.is_ascii_alphanumeric()))
}

impl Resource for Mirror {
    fn keys(&self, _: &Meta) -> Vec<IndexKey> {
        vec![index_key(("mirror of", &*self.original))]
    }

    fn subjects(&self, meta: &Meta, view: &View<'_>) -> Vec<Subject> {
        if view.get::<Management>(&MANAGEMENT, "", &self.original).is_some() {
            return Vec::new();
        }
        let mut cluster = Subject {
            cluster: Some(self.original.clone()),
            conditions: self.conditions.clone(),
            phase: self.state.clone(),
            faults: self.faults.clone(),
            has_served: self.was_ready,
            // The subject is the management Cluster, whose UID this is not.
            uid: None,
            ..meta.subject(view.id(PROVIDER, Kind::Cluster, "", &self.original), PROVIDER, Kind::Cluster)
        };
        cluster.region = join_cce(&mut cluster, view);
        if !is_of_a_driver(&self.original) {
            cluster.gaps.push(other_driver());
            note_outage(&mut cluster);
            return vec![cluster];
        }
        cluster.gaps.push(spec_gap(&self.original));
        if !self.was_ready {
            cluster.counts = Counts { ready: Some(0), ..Counts::default() };
            cluster.shortfall = Some(Shortfall::since(meta.created.map(Moment::assumed)));
        } else {
            note_outage(&mut cluster);
        }
        vec![cluster]
    }
}
