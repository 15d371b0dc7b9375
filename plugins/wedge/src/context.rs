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
        let is_old = |it: &Subject| it.kind() == Kind::Machine && it.has_served();
        (kind == Kind::Pool && !cause.path.iter().any(is_old))
            .then(|| Self(pool.revisions()))
            .filter(|it| !it.0.is_empty())
    }

    fn values(&self, pick: fn(&Revision) -> &Option<String>) -> String {
        self.0.iter().filter_map(|it| pick(it).as_deref()).collect::<Vec<_>>().join(" and ")
    }

    pub fn sentence(&self, is_stuck: bool) -> String {
        let (new, old) = (self.values(|it| &it.wanted), self.values(|it| &it.actual));
        format!(
            "Its rollout from {old} to {new} is {}, and the old machines still serve.",
            if is_stuck { "stuck" } else { "slow" }
        )
    }

    /// With no error to go by, the change itself is the best lead. A control plane or a version cannot be taken back.
    pub fn advise(self, mut finding: Finding, pool: &Subject, has_error: bool) -> Finding {
        let is_reversible =
            pool.attribute("control-plane").is_none() && self.0.iter().all(|it| !it.aspect.ends_with("version"));
        if !is_reversible {
            return finding;
        }
        let (new, old) = (self.values(|it| &it.wanted), self.values(|it| &it.actual));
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
    let own = pool.versions().into_iter().find(|it| it.0 == "kubernetes").map(|it| it.1);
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
    let machine = cause.path.iter().chain([subject]).find(|it| it.kind() == Kind::Machine).unwrap_or(subject);
    let checks = machine.linked("checked-by");
    if let Some(stopped) =
        checks.iter().find(|it| it.faults().iter().any(|it| it.current && it.class == "remediation-stopped"))
    {
        return Some(format!(
            "{} has stopped remediation, since too many of its machines are unhealthy.",
            title(stopped)
        ));
    }
    let conditions = machine.holds().contains(&Hold::HealthCheck).then(|| machine.conditions())?;
    if conditions.iter().any(|it| it.name == "ExternallyRemediated")
        || checks.iter().any(|it| it.attribute("hands-over").is_some())
    {
        return Some("Its health check leaves remediation to another controller, which has not cured it.".into());
    }
    let refused =
        conditions.iter().find(|it| it.name == "OwnerRemediated" && it.status == Some(false) && !it.message.is_empty());
    Some(match refused {
        Some(it) => format!("Its health check has marked it for remediation, and its owner says \"{}\".", it.message),
        None => "Its health check has marked it for remediation.".into(),
    })
}
