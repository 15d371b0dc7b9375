use unwedge_input::{Diagnostic, Object};
use unwedge_model::{Gap, Hold, Moment};

use super::kinds::{DEPLOYMENT, MACHINE, REVISION, SET, meta, read_annotation};
use super::set;
use super::template::Template;
use crate::adapter::{Meta, ReadContext, Record, View, kubectl};

pub(super) struct Deployment {
    pub revision: Option<String>,
    /// The name of its profile, without which OSM passes it over.
    pub profile: Option<String>,
    pub profile_namespace: Option<String>,
    pub template: Template,
    pub desired: u32,
    pub paused: bool,
    pub report: Option<ReportedCounts>,
}

/// The controller's counts. It leaves a zero out, so an absent one is zero once any status has been written.
pub(super) struct ReportedCounts {
    pub machines: u32,
    pub updated: u32,
    pub ready: u32,
}

pub(super) fn read(object: Object<'_>, context: &mut ReadContext<'_>) -> Result<Option<Record>, Diagnostic> {
    let spec = object.body.get("spec");
    let status = object.body.get("status");
    let reported = |key| status.get(key).count().map(Option::unwrap_or_default);
    let report = ReportedCounts {
        machines: reported("replicas")?,
        updated: reported("updatedReplicas")?,
        ready: reported("readyReplicas")?.max(reported("availableReplicas")?),
    };
    let deployment = Deployment {
        revision: read_annotation(object.body, REVISION)?,
        profile: read_annotation(object.body, "k8c.io/operating-system-profile")?,
        profile_namespace: read_annotation(object.body, "k8c.io/operating-system-profile-namespace")?,
        template: Template::read(spec.get("template").get("spec"), context.credentials)?,
        desired: spec.get("replicas").count()?.unwrap_or(1),
        paused: spec.get("paused").flag()?.unwrap_or_default(),
        report: (!status.entries()?.is_empty()).then_some(report),
    };
    Ok(meta(&DEPLOYMENT, object.body)?.with(deployment))
}

pub(super) fn machines_gap(fact: &'static str, deployment: &Meta, view: &View<'_>) -> Option<Gap> {
    let listing = view.listing(&MACHINE, None, &deployment.namespace);
    (!listing.is_complete()).then(|| Gap {
        fact,
        message: format!("Its Machines were not listed. {}", listing.advice()),
        command: Some(format!(
            "{} get {},{} -o yaml",
            kubectl(Some(&deployment.namespace)),
            SET.resource,
            MACHINE.resource
        )),
    })
}

impl Deployment {
    pub fn holds(&self, meta: &Meta) -> impl Iterator<Item = Hold> + use<> {
        let is_rolling = self.report.as_ref().is_some_and(|report| report.updated < report.machines);
        let holds = [(Hold::Rollout, is_rolling), (Hold::Deleting, meta.deleted.is_some())];
        holds.into_iter().filter_map(|(hold, applies)| applies.then_some(hold))
    }

    /// Whether its controller counts a machine that is not ready.
    pub fn reports_unready(&self) -> bool {
        self.report.as_ref().is_some_and(|report| report.ready < report.machines)
    }

    /// Since when its present revision has been wanted.
    pub fn revised(&self, meta: &Meta, view: &View<'_>) -> Option<Moment> {
        let current = self.revision.as_ref().and_then(|revision| set::at_revision(meta, revision, view));
        current.and_then(|set| set.created).map(Moment::reported).or(meta.created.map(Moment::assumed))
    }
}
