//! What is kept of a Pod that has no Node: what it asks of one, and what the scheduler says. Of its containers only the
//! requests are read.

use jiff::{SignedDuration, Timestamp};
use unwedge_input::{Diagnostic, Field, Object};
use unwedge_model::{Condition, Moment, Text, lookup};

use crate::adapter::{
    Meta, ReadContext, Record, Requirement, Resources, Taint, UNBOUND_POD, condition, conditions, is, resources, word,
};
use crate::key::{IndexKey, index_key};

/// cluster-autoscaler adds no Node for a Pod of a lower priority.
const EXPENDABLE_BELOW: i64 = -10;

/// The scheduler's words for a volume that no Node would bring.
const STORAGE_WORDS: [&str; 4] = [
    "persistentvolumeclaim",
    "didn't find available persistent volumes",
    "non-existent pv",
    "ephemeral volume controller",
];

/// Why a Pod that has no Node is owed none.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Excuse {
    Storage,
    Gated,
    Preempting,
    DaemonSet,
    Expendable,
    OtherScheduler,
    /// No scheduler has looked at it yet.
    Unseen,
}

impl Excuse {
    pub fn name(self) -> &'static str {
        match self {
            Self::Storage => "storage",
            Self::Gated => "gated",
            Self::Preempting => "preempting",
            Self::DaemonSet => "daemon-set",
            Self::Expendable => "expendable",
            Self::OtherScheduler => "other-scheduler",
            Self::Unseen => "unseen",
        }
    }
}

pub(super) struct Toleration {
    key: Text,
    /// `None` tolerates any.
    value: Option<Text>,
    effect: Text,
}

impl Toleration {
    pub fn tolerates(&self, taint: &Taint) -> bool {
        (self.key == taint.key || (self.key.is_empty() && self.value.is_none()))
            && self.value.as_ref().is_none_or(|value| *value == taint.value)
            && (self.effect.is_empty() || self.effect == taint.effect)
    }
}

/// The object that people know a Pod by.
#[derive(Clone)]
pub(super) struct Owner {
    pub kind: Text,
    pub name: Text,
    /// Its API group, where it is known to have an object of that name.
    pub group: Option<Text>,
}

pub(super) struct Pod {
    /// `None` for one that has ended, is going, or is a manifest.
    pub workload: Option<Owner>,
    /// The name of the ReplicaSet or Job between the two, if there is one.
    pub controller: Option<Text>,
    pub excuse: Option<Excuse>,
    pub since: Option<Moment>,
    pub scheduled: Option<Condition>,
    /// A Node has to meet all requirements of one of these terms.
    pub terms: Vec<Vec<Requirement>>,
    pub tolerations: Vec<Toleration>,
    pub requests: Resources,
}

/// The key of every Pod, bound or not.
pub(crate) fn any_pod() -> IndexKey {
    index_key("pod")
}

pub(crate) fn read(object: Object<'_>, _: &mut ReadContext<'_>) -> Result<Option<Record>, Diagnostic> {
    let meta = Meta::read(&UNBOUND_POD, object.body)?;
    let spec = object.body.get("spec");
    let status = object.body.get("status");
    let scheduled = condition(&conditions(status.get("conditions"))?, "PodScheduled").cloned();
    let phase = status.get("phase").string()?;
    let is_waiting = meta.deleted.is_none()
        && (is(&phase, "Pending") || (phase.is_none() && scheduled.is_some()))
        && scheduled.as_ref().is_none_or(|scheduled| scheduled.status != Some(true));
    let (workload, controller) = workload(&meta, object.body.get("metadata"))?;
    let toleration = |item: Field<'_>| {
        let is_for_any = is(&item.get("operator").string()?, "Exists");
        let value = if is_for_any { None } else { Some(word(item.get("value"))?) };
        Ok(Toleration { key: word(item.get("key"))?, value, effect: word(item.get("effect"))? })
    };
    let pod = Pod {
        excuse: excuse(object.body, scheduled.as_ref(), &workload)?,
        since: since(&meta, object.body.get("metadata"), scheduled.as_ref())?,
        workload: is_waiting.then_some(workload),
        controller,
        scheduled,
        terms: terms(spec)?,
        tolerations: spec.get("tolerations").items()?.map(toleration).collect::<Result<_, Diagnostic>>()?,
        requests: requests(spec)?,
    };
    Ok(meta.with(pod))
}

fn excuse(pod: Field<'_>, scheduled: Option<&Condition>, workload: &Owner) -> Result<Option<Excuse>, Diagnostic> {
    let spec = pod.get("spec");
    let priority =
        spec.get("priority").parsed("a whole number", "write it in digits", |text| text.parse::<i64>().ok())?;
    let is_gated = spec.get("schedulingGates").items()?.next().is_some();
    let Some(scheduled) = scheduled.filter(|scheduled| scheduled.reason.eq_ignore_ascii_case("Unschedulable")) else {
        let is_default = spec.get("schedulerName").text()?.is_none_or(|name| name == "default-scheduler");
        return Ok(Some(match scheduled {
            _ if is_gated => Excuse::Gated,
            // Its gate has just been lifted, or the scheduler has failed on it.
            Some(own) if ["SchedulingGated", "SchedulerError"].contains(&&*own.reason) && is_default => Excuse::Unseen,
            None if is_default => Excuse::Unseen,
            _ => Excuse::OtherScheduler,
        }));
    };
    let message = scheduled.message.to_lowercase();
    Ok(if ["DaemonSet", "Node"].contains(&&*workload.kind) {
        Some(Excuse::DaemonSet)
    } else if pod.get("status").get("nominatedNodeName").text()?.is_some() {
        Some(Excuse::Preempting)
    } else if STORAGE_WORDS.iter().any(|words| message.contains(words)) {
        Some(Excuse::Storage)
    } else {
        priority.is_some_and(|priority| priority < EXPENDABLE_BELOW).then_some(Excuse::Expendable)
    })
}

/// The condition keeps its time when a gate is lifted. So for a Pod whose spec was changed after its creation, the wait
/// is dated from that change, or else only assumed.
fn since(meta: &Meta, metadata: Field<'_>, scheduled: Option<&Condition>) -> Result<Option<Moment>, Diagnostic> {
    let stated = scheduled.and_then(|scheduled| scheduled.since).or(meta.created);
    let was_queued = meta.labels.iter().any(|(key, _)| key.starts_with("kueue.x-k8s.io/"));
    let is_from_creation = stated
        .zip(meta.created)
        .is_some_and(|(stated, created)| stated.duration_since(created) < SignedDuration::from_secs(5));
    if !(is_from_creation && (was_queued || metadata.get("generation").count()? > Some(1))) {
        return Ok(stated.map(Moment::reported));
    }
    let mut changed: Option<Timestamp> = None;
    for writer in metadata.get("managedFields").items()? {
        if writer.get("subresource").text()?.is_none() {
            changed = changed.max(writer.get("time").time()?);
        }
    }
    // Taking a field away leaves no mark there, so a time that has not moved proves nothing.
    Ok(changed.filter(|changed| Some(*changed) > stated).map(Moment::reported).or(stated.map(Moment::assumed)))
}

/// A Pod's workload, and the name of the controller between the two.
fn workload(meta: &Meta, metadata: Field<'_>) -> Result<(Owner, Option<Text>), Diagnostic> {
    let owners: Vec<_> = metadata.get("ownerReferences").items()?.collect();
    let is_controller = |owner: &&Field<'_>| matches!(owner.get("controller").flag(), Ok(Some(true)));
    let Some(owner) = owners.iter().find(is_controller).or(owners.first()) else {
        let stem = metadata.get("generateName").text()?.map(|name| name.trim_end_matches('-'));
        let owner = match stem.filter(|stem| !stem.is_empty()) {
            Some(stem) => Owner { kind: "Pods".into(), name: stem.into(), group: None },
            None => Owner { kind: "Pod".into(), name: meta.name.as_str().into(), group: Some(Text::new()) },
        };
        return Ok((owner, None));
    };
    let kind = word(owner.get("kind"))?;
    let name = word(owner.get("name"))?;
    let group = owner.get("apiVersion").text()?.map(|version| version.split_once('/').unwrap_or_default().0.into());
    let (stem, ending) = name.rsplit_once('-').unwrap_or_default();
    let is_hash = |label| kind == "ReplicaSet" && lookup(&meta.labels, label) == Some(ending);
    let above = if is_hash("pod-template-hash") {
        Some(("Deployment", "apps"))
    } else if is_hash("rollouts-pod-template-hash") {
        Some(("Rollout", "argoproj.io"))
    } else {
        // A CronJob ends the name of each Job with the minute for which it was planned.
        let minute = ending.parse::<i64>().ok().filter(|_| kind == "Job" && ending.len() == 8);
        let is_recent = |(minute, created): (i64, Timestamp)| (created.as_second() / 60 - minute).abs() < 60 * 24 * 30;
        minute.zip(meta.created).is_some_and(is_recent).then_some(("CronJob", "batch"))
    };
    Ok(match above {
        Some((kind, group)) => (Owner { kind: kind.into(), name: stem.into(), group: Some(group.into()) }, Some(name)),
        None => (Owner { kind, name, group }, None),
    })
}

fn terms(spec: Field<'_>) -> Result<Vec<Vec<Requirement>>, Diagnostic> {
    let selector = Requirement::read_labels(spec.get("nodeSelector"))?;
    let required = spec.get("affinity").get("nodeAffinity").get("requiredDuringSchedulingIgnoredDuringExecution");
    let mut terms = Vec::new();
    for term in required.get("nodeSelectorTerms").items()? {
        let mut all = selector.clone();
        all.extend(Requirement::read_list(term.get("matchExpressions"))?);
        all.extend(Requirement::read_list(term.get("matchFields"))?);
        terms.push(all);
    }
    Ok(if terms.is_empty() { vec![selector] } else { terms })
}

fn combine(total: &mut Resources, more: &Resources, join: fn(f64, f64) -> f64) {
    for (name, amount) in more {
        match total.iter_mut().find(|(own, _)| own == name) {
            Some((_, own)) => *own = join(*own, *amount),
            None => total.push((name.clone(), *amount)),
        }
    }
}

/// What the scheduler reserves: the most that runs at any one time, and the overhead.
fn requests(spec: Field<'_>) -> Result<Resources, Diagnostic> {
    let sum = |one: f64, other: f64| one + other;
    let of = |part: Field<'_>| resources(part.get("resources").get("requests"));
    let mut running = Resources::new();
    let mut peak = Resources::new();
    for container in spec.get("initContainers").items()? {
        let mut with_this = running.clone();
        combine(&mut with_this, &of(container)?, sum);
        combine(&mut peak, &with_this, f64::max);
        if container.get("restartPolicy").text()? == Some("Always") {
            running = with_this;
        }
    }
    for container in spec.get("containers").items()? {
        combine(&mut running, &of(container)?, sum);
    }
    combine(&mut running, &peak, f64::max);
    combine(&mut running, &of(spec)?, |_, of_the_pod| of_the_pod);
    combine(&mut running, &resources(spec.get("overhead"))?, sum);
    running.retain(|(_, amount)| *amount > 0.0);
    Ok(running)
}
