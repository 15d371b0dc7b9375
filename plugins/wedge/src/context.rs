//! What bears on a stall beside its cause: a rollout, a version that is ahead, and a health check.

use diagnosis::title;
use unwedge_sdk::{Cause, Finding, Hold, Kind, Revision, Subject};

/// A pool's edits are undone by the Cluster that has it in its topology.
fn is_from_topology(pool: &Subject) -> bool {
    pool.label("topology.cluster.x-k8s.io/owned").is_some()
}

/// What a pool's rollout changes, and has not got working.
pub struct Rollout(Vec<Revision>);

impl Rollout {
    pub fn of(pool: &Subject, kind: Kind, cause: &Cause) -> Option<Self> {
        // An old machine that has broken is not the rollout's fault.
        let is_old = |link: &Subject| link.kind() == Kind::Machine && link.has_served();
        if kind != Kind::Pool || cause.path.iter().any(is_old) {
            return None;
        }
        let changes = pool.revisions();
        if changes.is_empty() { None } else { Some(Self(changes)) }
    }

    fn values(&self, pick: fn(&Revision) -> &Option<String>) -> String {
        self.0.iter().filter_map(|change| pick(change).as_deref()).collect::<Vec<_>>().join(" and ")
    }

    pub fn sentence(&self, is_stuck: bool) -> String {
        let new = self.values(|change| &change.wanted);
        let old = self.values(|change| &change.actual);
        format!(
            "Its rollout from {old} to {new} is {}, and the old machines still serve.",
            if is_stuck { "stuck" } else { "slow" }
        )
    }

    /// With no error to go by, the change itself is the best lead. A control plane or a version cannot be taken back.
    pub fn advise(self, mut finding: Finding, pool: &Subject, has_error: bool) -> Finding {
        let is_reversible = pool.attribute("control-plane").is_none()
            && self.0.iter().all(|change| !change.aspect.ends_with("version"));
        if !is_reversible {
            return finding;
        }
        let new = self.values(|change| &change.wanted);
        let old = self.values(|change| &change.actual);
        if !has_error {
            let back = if is_from_topology(pool) {
                "undo the change in its Cluster's topology or class".into()
            } else {
                format!("roll back to {old}")
            };
            finding = finding.first_move(format!("Compare {new} with {old}, which worked, or {back}."));
        }
        for change in self.0.into_iter().filter(|_| !is_from_topology(pool)) {
            finding =
                finding.suggest(change.aspect, change.wanted.unwrap_or_default(), change.actual.unwrap_or_default());
        }
        finding
    }
}

/// Suggests its control plane's version to a pool that may not join at its own.
pub fn align_version(finding: Finding, pool: &Subject) -> Finding {
    let own = pool.versions().into_iter().find(|(component, _)| component == "kubernetes").map(|(_, version)| version);
    match own.zip(pool.attribute("control-plane-version")) {
        Some((own, wanted)) if own != wanted && !is_from_topology(pool) => {
            let first = format!(
                "Set spec.template.spec.version of {} to {wanted}, or upgrade the control plane to {own} first.",
                title(pool)
            );
            finding.first_move(first).suggest("spec.template.spec.version", own, wanted)
        }
        _ => finding,
    }
}

/// Why its health check has not replaced a machine.
pub fn health_check(subject: &Subject, cause: &Cause) -> Option<String> {
    let machine = cause.path.iter().chain([subject]).find(|link| link.kind() == Kind::Machine).unwrap_or(subject);
    let checks = machine.linked("checked-by");
    let has_stopped =
        |check: &&Subject| check.faults().iter().any(|fault| fault.current && fault.class == "remediation-stopped");
    if let Some(stopped) = checks.iter().find(has_stopped) {
        return Some(format!(
            "{} has stopped remediation, since too many of its machines are unhealthy.",
            title(stopped)
        ));
    }
    if !machine.holds().contains(&Hold::HealthCheck) {
        return None;
    }
    let conditions = machine.conditions();
    if conditions.iter().any(|condition| condition.name == "ExternallyRemediated")
        || checks.iter().any(|check| check.attribute("hands-over").is_some())
    {
        return Some("Its health check leaves remediation to another controller, which has not cured it.".into());
    }
    let refused = conditions.iter().find(|condition| {
        condition.name == "OwnerRemediated" && condition.status == Some(false) && !condition.message.is_empty()
    });
    Some(match refused {
        Some(refusal) => {
            format!("Its health check has marked it for remediation, and its owner says \"{}\".", refusal.message)
        }
        None => "Its health check has marked it for remediation.".into(),
    })
}
