use unwedge_input::{Diagnostic, Field, Object};
use unwedge_model::{Counts, Gap, Kind, Moment, Shortfall, Subject};

use super::cluster::{Mirror, Planned, faults, join_cce, note_outage, other_driver, spec_gap};
use super::kinds::{MANAGEMENT, PROVIDER, PROVISIONING};
use super::management::Management;
use crate::adapter::{Meta, ReadContext, Record, Resource, View, condition, conditions, fault, is};
use crate::adapters::planner::{self, Place, ROLES};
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
        original: status.get("clusterName").string()?.unwrap_or_else(|| meta.name.to_string()),
        state: metadata.get("state").get("name").string()?,
        conditions,
        planned: planned(object.body.get("spec"))?,
    };
    Ok(meta.with(mirror))
}

/// Of `rkeConfig` only the pools' sizes and roles are read, since the rest can hold tokens.
fn planned(spec: Field<'_>) -> Result<Option<Planned>, Diagnostic> {
    if !spec.get("rkeConfig").is_map() {
        return Ok(None);
    }
    let mut planned = Planned { has_pools: false, roles: Vec::new(), version: spec.get("kubernetesVersion").string()? };
    for pool in spec.get("rkeConfig").get("machinePools").items()? {
        planned.has_pools = true;
        let has_machines = pool.get("quantity").count()? != Some(0);
        for role in &ROLES {
            let is_new = !planned.roles.iter().any(|known| known.label == role.label);
            if pool.get(role.field).flag()? == Some(true) && has_machines && is_new {
                planned.roles.push(role);
            }
        }
    }
    Ok(Some(planned))
}

impl Mirror {
    /// The subject of an RKE2 or K3s cluster. Where Cluster API's Cluster is in sight, that is the subject, and this one
    /// exists only to tell of an agent that Rancher has lost.
    fn planned_subject(&self, meta: &Meta, planned: &Planned, view: &View<'_>) -> Option<Subject> {
        let management = view.get::<Management>(&MANAGEMENT, "", &self.original).map(|(_, own)| own.conditions());
        let mut cluster = Subject {
            cluster: Some(meta.name.clone()),
            conditions: self.conditions.clone(),
            phase: self.state.as_deref().map(Into::into),
            has_served: self.was_ready,
            ..meta.subject(view.id(PROVIDER, Kind::Cluster, "", &self.original), PROVIDER, Kind::Cluster)
        };
        cluster.spec.versions.extend(planned.version.iter().map(|version| ("kubernetes".into(), version.clone())));
        let readiness = management.into_iter().chain([&self.conditions]).filter_map(|all| condition(all, "Ready"));
        let lost = readiness.into_iter().find(|ready| ready.status == Some(false) && ready.reason == "Disconnected");
        if let Some(lost) = lost.filter(|_| self.was_ready) {
            cluster.faults.push(fault(&lost.reason, &lost.message, lost.since));
            cluster.counts.ready = Some(0);
            cluster.shortfall = Some(Shortfall::since(lost.since.map(Moment::reported)));
            return Some(cluster);
        }
        if view.any(planner::driven_key(&meta.namespace, &meta.name)) {
            return None;
        }
        let steps =
            ["Updated", "Provisioned", "Ready"].into_iter().filter_map(|name| condition(&self.conditions, name));
        match steps.into_iter().find(|step| step.status != Some(true) && !step.message.is_empty()) {
            Some(step) => {
                let place = Place { namespace: &meta.namespace, name: &meta.name, sees_machines: false };
                planner::apply(&mut cluster, step, &place, view);
            }
            None if !self.was_ready => {
                let message = "Its status does not say how far it is. Supply the whole object.".into();
                cluster.gaps.push(Gap { fact: "ready", message, command: None });
            }
            None => {}
        }
        Some(cluster)
    }
}

/// Rancher names a driver's cluster `c-` and five characters. Any other provisioning Cluster is the original.
fn is_of_a_driver(name: &str) -> bool {
    name.strip_prefix("c-").is_some_and(|rest| rest.len() == 5 && rest.bytes().all(|byte| byte.is_ascii_alphanumeric()))
}

impl Resource for Mirror {
    fn keys(&self, meta: &Meta) -> Vec<IndexKey> {
        let mut keys = vec![index_key(("mirror of", &*self.original))];
        if let Some(planned) = &self.planned {
            keys.push(planner::spec_key(&meta.namespace, &meta.name, planned.has_pools));
            keys.extend(planned.roles.iter().map(|role| planner::role_key(&meta.namespace, &meta.name, role)));
        }
        keys
    }

    fn subjects(&self, meta: &Meta, view: &View<'_>) -> Vec<Subject> {
        if let Some(planned) = &self.planned {
            return self.planned_subject(meta, planned, view).into_iter().collect();
        }
        if view.get::<Management>(&MANAGEMENT, "", &self.original).is_some() {
            return Vec::new();
        }
        let mut cluster = Subject {
            cluster: Some(self.original.as_str().into()),
            conditions: self.conditions.clone(),
            phase: self.state.as_deref().map(Into::into),
            faults: self.faults.clone().into(),
            has_served: self.was_ready,
            // The subject is the management Cluster, whose UID this is not.
            uid: None,
            ..meta.subject(view.id(PROVIDER, Kind::Cluster, "", &self.original), PROVIDER, Kind::Cluster)
        };
        cluster.region = join_cce(&mut cluster, view).map(Into::into);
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
