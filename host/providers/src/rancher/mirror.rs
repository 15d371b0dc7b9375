use unwedge_input::{Diagnostic, Object};
use unwedge_model::{Conditions, Counts, Fault, Gap, Kind, Moment, Shortfall, Subject};

use super::PROVIDER;
use super::management::{self, Management};
use crate::adapter::Body;
use crate::credentials::Credentials;
use crate::hints::quote;
use crate::record::{Meta, Record, Type, condition, conditions, is};
use crate::view::{Tag, View, tag};

pub(super) static CLUSTER: Type =
    Type::new("provisioning.cattle.io", "Cluster", "clusters.provisioning.cattle.io", read);

pub(super) struct Mirror {
    /// `status.ready` never returns to false.
    pub was_ready: bool,
    pub faults: Vec<Fault>,
    /// The name of the management Cluster.
    original: String,
    state: Option<String>,
    conditions: Conditions,
}

fn read(object: Object<'_>, _: &mut Credentials) -> Result<Option<Record>, Diagnostic> {
    let (metadata, status) = (object.body.get("metadata"), object.body.get("status"));
    let mut summary = None;
    for related in metadata.get("relationships").items()? {
        let kind = related.get("fromType").or(related.get("toType")).string()?;
        if is(&kind, "management.cattle.io.cluster") && related.get("error").flag()? == Some(true) {
            summary = summary.or(related.get("message").text()?);
        }
    }
    let meta = Meta::read(&CLUSTER, object.body)?;
    let conditions = conditions(status.get("conditions"))?;
    let mirror = Mirror {
        was_ready: status.get("ready").flag()? == Some(true)
            || condition(&conditions, "Ready").is_some_and(|it| it.status == Some(true)),
        faults: [management::faults(&[], summary), management::faults(&conditions, None)].concat(),
        original: status.get("clusterName").string()?.unwrap_or_else(|| meta.name.clone()),
        state: metadata.get("state").get("name").string()?,
        conditions,
    };
    Ok(meta.with(mirror))
}

pub(super) fn of<'a>(original: &str, view: &View<'a>) -> Option<&'a Mirror> {
    view.find(tag(("mirror of", original))).next().map(|(_, mirror)| mirror)
}

pub(super) fn spec_gap(name: &str) -> Gap {
    let object = quote(&format!("{}/{name}", management::CLUSTER.resource));
    Gap {
        fact: "spec",
        message: format!(
            "The spec is in spec.genericEngineConfig of the management Cluster {name}: add that to the input."
        ),
        command: Some(format!("kubectl get {object} -o yaml")),
    }
}

/// Rancher names a driver's cluster `c-` and five characters. Any other provisioning Cluster is the original.
fn is_of_a_driver(name: &str) -> bool {
    name.strip_prefix("c-").is_some_and(|rest| rest.len() == 5 && rest.bytes().all(|byte| byte.is_ascii_alphanumeric()))
}

impl Body for Mirror {
    fn tags(&self, _: &Meta) -> Vec<Tag> {
        vec![tag(("mirror of", &*self.original))]
    }

    fn subjects(&self, meta: &Meta, view: &View<'_>) -> Vec<Subject> {
        if view.get::<Management>(&management::CLUSTER, "", &self.original).is_some() {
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
        cluster.region = management::join_cce(&mut cluster, view);
        if !is_of_a_driver(&self.original) {
            cluster.gaps.push(management::other_driver());
            management::note_outage(&mut cluster);
            return vec![cluster];
        }
        cluster.gaps.push(spec_gap(&self.original));
        if !self.was_ready {
            cluster.counts = Counts { ready: Some(0), ..Counts::default() };
            cluster.shortfall = Some(Shortfall::since(meta.created.map(Moment::assumed)));
        } else {
            management::note_outage(&mut cluster);
        }
        vec![cluster]
    }
}
