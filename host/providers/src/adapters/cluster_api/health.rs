//! MachineHealthChecks: how long they give a machine, and whether they will then replace it themselves.

use jiff::{SignedDuration, Timestamp};
use unwedge_input::{Diagnostic, Field, Object};
use unwedge_model::{Fault, Id, Kind, Pairs, Subject, text};

use super::fields::{cluster_name, meta};
use super::kinds::{CHECK, CLUSTER_LABEL, CONTROL_PLANE, DEPLOYMENT, PROVIDER, cluster_id};
use crate::adapter::{Meta, ReadContext, Record, Resource, View, fault, is};
use crate::adapters::kubernetes::Selector;
use crate::adapters::linked::Status;
use crate::key::{IndexKey, index_key};

const USUAL_STARTUP: SignedDuration = SignedDuration::from_mins(10);

pub(super) struct Check {
    cluster: Option<String>,
    selector: Selector,
    /// For a Node to appear. Zero turns it off.
    startup: SignedDuration,
    /// For a Node whose `Ready` is false, and for one where it is unknown.
    unready: [Option<SignedDuration>; 2],
    /// Whether it gives a machine to another controller, often for a reboot, instead of having it deleted.
    hands_over: bool,
    status: Status,
}

/// v1beta2 has seconds, and v1beta1 a duration.
pub(super) fn timeout(parent: Field<'_>, key: &str) -> Result<Option<SignedDuration>, Diagnostic> {
    let seconds =
        parent.get(&format!("{key}Seconds")).count()?.map(|seconds| SignedDuration::from_secs(seconds.into()));
    let parse = |text: &str| if text == "0" { Some(SignedDuration::ZERO) } else { text.parse().ok() };
    Ok(seconds.or(parent.get(key).parsed("a duration", "write it as in 10m", parse)?))
}

pub(super) fn read(object: Object<'_>, _: &mut ReadContext<'_>) -> Result<Option<Record>, Diagnostic> {
    let spec = object.body.get("spec");
    let checks = spec.get("checks").or(spec);
    let template = spec.get("remediation").get("templateRef").or(spec.get("remediationTemplate"));
    let mut check = Check {
        cluster: cluster_name(object.body)?,
        selector: Selector::read(spec.get("selector"))?,
        startup: timeout(checks, "nodeStartupTimeout")?.unwrap_or(USUAL_STARTUP),
        unready: [None; 2],
        hands_over: template.get("name").text()?.is_some(),
        status: Status::read(object.body.get("status"))?,
    };
    for rule in checks.get("unhealthyNodeConditions").or(checks.get("unhealthyConditions")).items()? {
        if is(&rule.get("type").string()?, "Ready") {
            let own = &mut check.unready[usize::from(is(&rule.get("status").string()?, "Unknown"))];
            *own = timeout(rule, "timeout")?.max(*own);
        }
    }
    Ok(meta(&CHECK, object.body)?.with(check))
}

fn of(namespace: &str, cluster: Option<&str>) -> IndexKey {
    index_key(("capi health check of", namespace, cluster))
}

pub(super) fn id(check: &Meta, view: &View<'_>) -> Id {
    view.id(PROVIDER, Kind::Prerequisite, &format!("{}/{}", check.namespace, CHECK.kind), &check.name)
}

/// The checks that select the machines with these labels.
pub(super) fn selecting<'a>(
    namespace: &str,
    cluster: Option<&str>,
    labels: &Pairs,
    view: &View<'a>,
) -> Vec<(&'a Meta, &'a Check)> {
    view.find::<Check>(of(namespace, cluster)).filter(|(_, check)| check.selector.selects(labels)).collect()
}

/// The labels that a pool's next machine will have: its template's, and those that the controllers add.
pub(super) fn labels_of_next(meta: &Meta, pool: &Subject, of_template: &Pairs) -> Pairs {
    let mut added = Vec::from_iter(pool.cluster.as_deref().map(|name| (CLUSTER_LABEL, name)));
    if meta.of.id() == CONTROL_PLANE.id() {
        added.extend([("cluster.x-k8s.io/control-plane", ""), ("cluster.x-k8s.io/control-plane-name", &meta.name)]);
    } else if meta.of.id() == DEPLOYMENT.id() {
        added.push(("cluster.x-k8s.io/deployment-name", &meta.name));
    }
    of_template.iter().cloned().chain(added.into_iter().map(|(key, value)| (text(key), text(value)))).collect()
}

impl Check {
    /// Whether to delete one of its machines would override it.
    pub fn forbids_replacing(&self) -> bool {
        self.hands_over || self.status.any(&["RemediationAllowed"], false).is_some()
    }

    /// When it would give up on a machine. `is_silent` is `None` with no Node.
    pub fn deadline(&self, is_silent: Option<bool>, from: Timestamp) -> Option<Timestamp> {
        let timeout = is_silent.map_or(Some(self.startup), |is_silent| self.unready[usize::from(is_silent)])?;
        from.checked_add(timeout).ok().filter(|_| timeout.is_positive())
    }
}

impl Resource for Check {
    fn keys(&self, meta: &Meta) -> Vec<IndexKey> {
        vec![of(&meta.namespace, self.cluster.as_deref())]
    }

    fn subjects(&self, meta: &Meta, view: &View<'_>) -> Vec<Subject> {
        let stopped = self.status.any(&["RemediationAllowed"], false);
        let stopped = stopped.map(|condition| Fault {
            class: "remediation-stopped".into(),
            ..fault(&condition.reason, &condition.message, condition.since)
        });
        let mut check = Subject {
            parent: self.cluster.as_ref().map(|name| cluster_id(&meta.namespace, name, view)),
            cluster: self.cluster.as_deref().map(Into::into),
            conditions: self.status.conditions.clone(),
            faults: stopped.into_iter().collect(),
            ..meta.subject(id(meta, view), PROVIDER, Kind::Prerequisite)
        };
        check.spec.role = Some("health-check".into());
        check.note("startup-timeout", self.startup.is_positive().then(|| format!("{:#}", self.startup)));
        check.note("hands-over", self.hands_over.then_some(true));
        vec![check]
    }
}
