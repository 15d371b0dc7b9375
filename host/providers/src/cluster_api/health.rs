//! MachineHealthChecks, for how long they give a machine.

use jiff::{SignedDuration, Timestamp};
use unwedge_input::{Field, Object, Problem};
use unwedge_model::lookup;

use super::{GROUP, cluster_name, meta};
use crate::adapter::Body;
use crate::credentials::Credentials;
use crate::record::{Meta, Record, Type, is};
use crate::view::{Tag, View, tag};

pub(super) static CHECK: Type =
    Type::new(GROUP, "MachineHealthCheck", "machinehealthchecks.cluster.x-k8s.io", read).context();

const USUAL_STARTUP: SignedDuration = SignedDuration::from_mins(10);

struct Check {
    cluster: Option<String>,
    /// Each a key, the values that it may have (or any), and whether it must or must not.
    selector: Vec<(String, Option<Vec<String>>, bool)>,
    /// For a Node to appear. Zero turns it off.
    startup: SignedDuration,
    /// For a Node whose `Ready` is false, and for one where it is unknown.
    unready: [Option<SignedDuration>; 2],
}

/// v1beta2 has seconds, and v1beta1 a duration.
fn timeout(parent: Field<'_>, key: &str) -> Result<Option<SignedDuration>, Problem> {
    let seconds = parent.get(&format!("{key}Seconds")).count()?.map(|it| SignedDuration::from_secs(it.into()));
    let parse = |text: &str| if text == "0" { Some(SignedDuration::ZERO) } else { text.parse().ok() };
    Ok(seconds.or(parent.get(key).parsed("a duration", "write it as in 10m", parse)?))
}

fn read(object: Object<'_>, _: &mut Credentials) -> Result<Option<Record>, Problem> {
    let spec = object.body.get("spec");
    let (checks, selector) = (spec.get("checks").or(spec), spec.get("selector"));
    let labels = selector.get("matchLabels").pairs()?.into_iter().map(|(key, value)| (key, Some(vec![value]), true));
    let mut check = Check {
        cluster: cluster_name(object.body)?,
        selector: labels.collect(),
        startup: timeout(checks, "nodeStartupTimeout")?.unwrap_or(USUAL_STARTUP),
        unready: [None; 2],
    };
    for rule in selector.get("matchExpressions").items()? {
        let operator = rule.get("operator").string()?;
        let values =
            (is(&operator, "In") || is(&operator, "NotIn")).then(|| rule.get("values").words(None)).transpose()?;
        check.selector.push((rule.required("key")?.into(), values, is(&operator, "In") || is(&operator, "Exists")));
    }
    for rule in checks.get("unhealthyNodeConditions").or(checks.get("unhealthyConditions")).items()? {
        if is(&rule.get("type").string()?, "Ready") {
            let own = &mut check.unready[usize::from(is(&rule.get("status").string()?, "Unknown"))];
            *own = timeout(rule, "timeout")?.max(*own);
        }
    }
    Ok(meta(&CHECK, object.body)?.with(check))
}

fn of(namespace: &str, cluster: Option<&str>) -> Tag {
    tag(("capi health check of", namespace, cluster))
}

impl Body for Check {
    fn tags(&self, meta: &Meta) -> Vec<Tag> {
        vec![of(&meta.namespace, self.cluster.as_deref())]
    }
}

/// When the last check that selects a machine would give up on it. `is_silent` is `None` with no Node.
pub(super) fn deadline(
    machine: &Meta,
    cluster: Option<&str>,
    is_silent: Option<bool>,
    from: Timestamp,
    view: &View<'_>,
) -> Option<Timestamp> {
    let selects = |check: &&Check| {
        check.selector.iter().all(|(key, values, must)| {
            let value = lookup(&machine.labels, key);
            *must == value.is_some_and(|value| values.as_ref().is_none_or(|all| all.iter().any(|it| it == value)))
        })
    };
    let checks = view.find::<Check>(of(&machine.namespace, cluster)).map(|(_, check)| check).filter(selects);
    let longest =
        checks.filter_map(|check| is_silent.map_or(Some(check.startup), |it| check.unready[usize::from(it)])).max()?;
    from.checked_add(longest).ok().filter(|_| longest.is_positive())
}
