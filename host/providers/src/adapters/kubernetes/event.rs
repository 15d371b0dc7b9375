use std::sync::Arc;

use jiff::Timestamp;
use unwedge_input::{Diagnostic, Field, Object};
use unwedge_model::{Blocker, Condition, Fault, Subject};

use crate::adapter::{
    EVENT, FAULTS_KEPT, Meta, POD, REPORTER, ReadContext, Record, Resource, ResourceType, Summary, View, custom_type,
    fault, is,
};
use crate::catalog::INFRASTRUCTURE;
use crate::key::{IndexKey, index_key};

/// The Events about Pods, which a live source lists apart from the warnings about all else.
pub(super) static POD_EVENT: ResourceType = ResourceType::new("v1", "PodEvent", "events").linked();

/// A warning about an object of a kind that an adapter reads or a reference may name, or an autoscaler's word on a Pod.
struct Event {
    about: IndexKey,
    /// Its object's name without the generated end.
    stem: Option<IndexKey>,
    uid: Option<String>,
    reason: Option<String>,
    message: String,
    first_seen: Option<Timestamp>,
    last_seen: Option<Timestamp>,
}

fn about(of: &ResourceType, namespace: &str, name: &str) -> IndexKey {
    // The events of an object with no namespace are kept in this one.
    index_key(("event about", of.whole().id(), if namespace.is_empty() { "default" } else { namespace }, name))
}

fn stem(of: &ResourceType, name: &str) -> IndexKey {
    index_key(("event about offspring", of.id(), name))
}

pub(super) fn read(object: Object<'_>, context: &mut ReadContext<'_>) -> Result<Option<Record>, Diagnostic> {
    let event = object.body;
    let target = event.get("involvedObject").or(event.get("regarding"));
    let kind = target.get("kind").string()?;
    let group = target.get("apiVersion").text()?.and_then(|version| version.split('/').next());
    if is(&kind, POD.kind) {
        return read_pod_event(object, context);
    }
    // The autoscaler's status is the only ConfigMap that is read.
    if is(&kind, "ConfigMap") && !target.get("name").text()?.is_some_and(|name| name.contains("autoscaler")) {
        return Ok(None);
    }
    let mut known = context.types.all.iter().copied();
    let of = known.find(|known| is(&kind, known.kind) && group.is_none_or(|group| group == known.group));
    let of = of.or_else(|| custom_type(group?, kind.as_deref()?));
    // OpenShift tells of a drain that fails in a Normal Event alone.
    let is_routine = is(&event.get("type").string()?, "Normal") && !is(&event.get("reason").string()?, "DrainRequeued");
    let (Some(of), false) = (of, is_routine) else { return Ok(None) };
    // Our own word about an object must not come back as its fault.
    let reporter = event.untracked().get("reportingComponent").or(event.untracked().get("reportingController"));
    if reporter.text()? == Some(REPORTER) {
        return Ok(None);
    }
    // Both APIs serve the same objects, so both are kept as one type.
    read_about(of, Meta::read(&EVENT, event)?, event)
}

/// Of the many Events about Pods, only an autoscaler's are kept. The scheduler's repeat the Pod's own condition.
pub(super) fn read_pod_event(object: Object<'_>, _: &mut ReadContext<'_>) -> Result<Option<Record>, Diagnostic> {
    let event = object.body;
    let message = event.get("message").or(event.get("note"));
    let is_an_autoscalers = match event.get("reason").text()? {
        Some("Nominated" | "TriggeredScaleUp" | "NotTriggerScaleUp" | "FailedScaleUp") => true,
        Some("FailedScheduling") => message.text()?.is_some_and(|text| text.starts_with("Failed to schedule pod")),
        _ => false,
    };
    if is_an_autoscalers { read_about(&POD, Meta::read(&POD_EVENT, event)?, event) } else { Ok(None) }
}

fn read_about(of: &ResourceType, meta: Meta, event: Field<'_>) -> Result<Option<Record>, Diagnostic> {
    let target = event.get("involvedObject").or(event.get("regarding"));
    // Whoever may write Events in one namespace must not speak for an object in another.
    let namespace = target.get("namespace").text()?.unwrap_or(&meta.namespace);
    if namespace != meta.namespace && !meta.namespace.is_empty() {
        return Ok(None);
    }
    let first_seen = event.get("firstTimestamp").or(event.get("deprecatedFirstTimestamp")).or(event.get("eventTime"));
    let last_seen = event
        .get("series")
        .get("lastObservedTime")
        .or(event.get("lastTimestamp"))
        .or(event.get("deprecatedLastTimestamp"));
    let name = target.get("name").text()?.unwrap_or_default();
    let body = Event {
        about: about(of, namespace, name),
        stem: (of.id() != POD.id()).then(|| stem(of, name.rsplit_once('-').unwrap_or_default().0)),
        uid: target.get("uid").string()?,
        reason: event.get("reason").string()?,
        message: event.get("message").or(event.get("note")).string()?.unwrap_or_default(),
        first_seen: first_seen.time()?.or(meta.created),
        last_seen: last_seen.time()?,
    };
    Ok(meta.with(body))
}

impl Resource for Event {
    fn keys(&self, _: &Meta) -> Vec<IndexKey> {
        [self.about].into_iter().chain(self.stem).collect()
    }
}

impl Event {
    fn latest(&self) -> Option<Timestamp> {
        self.last_seen.max(self.first_seen)
    }

    fn fault(&self) -> Fault {
        Fault {
            repeated: self.latest(),
            ..fault(self.reason.as_deref().unwrap_or_default(), &self.message, self.first_seen)
        }
    }
}

/// The warnings about an object, and not about an earlier one of the same name.
fn events_of<'a>(object: &'a Meta, view: &View<'a>) -> impl Iterator<Item = &'a Event> {
    let events = view.find::<Event>(about(object.of, &object.namespace, &object.name)).map(|(_, event)| event);
    events.filter(|event| object.has_uid(event.uid.as_deref()))
}

pub(crate) fn faults_of(object: &Meta, view: &View<'_>) -> Vec<Fault> {
    events_of(object, view).map(Event::fault).collect()
}

/// The warnings that still hold, the latest first. An Event outlives its cause by an hour, so one counts only if it
/// was last given after the object's last step forward, or after its deletion began.
pub(crate) fn recent_faults(object: &Meta, conditions: &[Condition], view: &View<'_>) -> Vec<Fault> {
    let advanced = conditions
        .iter()
        .filter(|condition| condition.status == Some(true))
        .filter_map(|condition| condition.since)
        .max();
    let from = object.deleted.or(advanced);
    // A write that lost a race is tried again at once.
    let holds = |event: &&Event| {
        event.latest().is_none_or(|at| Some(at) >= from) && !event.message.contains("the object has been modified")
    };
    let mut events: Vec<_> = events_of(object, view).filter(holds).collect();
    events.sort_by_key(|event| std::cmp::Reverse(event.latest()));
    events.into_iter().take(FAULTS_KEPT).map(Event::fault).collect()
}

/// The last warning since its deletion began.
pub(crate) fn blockers_of(object: &Meta, view: &View<'_>) -> Vec<Blocker> {
    let last =
        events_of(object, view).filter(|event| event.latest() >= object.deleted).max_by_key(|event| event.latest());
    last.map(|event| Blocker::all_in(&event.message, "other")).unwrap_or_default()
}

/// Warnings in a tree, so that the recent ones are found without a look at the others.
#[derive(Clone, Default)]
pub(crate) struct Warnings {
    latest: Option<Timestamp>,
    node: Option<Arc<WarningsNode>>,
}

enum WarningsNode {
    One(Fault),
    Both([Warnings; 2]),
}

impl Summary for Warnings {
    fn add(&mut self, later: &Self) {
        if self.node.is_none() {
            self.clone_from(later);
        } else if later.node.is_some() {
            let latest = self.latest.max(later.latest);
            *self = Self { latest, node: Some(WarningsNode::Both([std::mem::take(self), later.clone()]).into()) };
        }
    }
}

impl Warnings {
    /// Those that were last given after a time.
    pub fn after(&self, time: Option<Timestamp>) -> Vec<&Fault> {
        let mut found = Vec::new();
        let mut left = vec![self];
        while let Some(next) = left.pop() {
            match next.node.as_deref().filter(|_| next.latest > time) {
                Some(WarningsNode::One(fault)) => found.push(fault),
                Some(WarningsNode::Both(halves)) => left.extend(halves.iter().rev()),
                None => {}
            }
        }
        found
    }
}

/// The wanted warnings about an object and about those of a type whose names were generated from its own, whether or not
/// they still exist. Each is classified as a fault of `subject`, and dated from when it was last given.
pub(crate) fn warnings_of_family(
    object: &Meta,
    of: &ResourceType,
    subject: &Subject,
    is_wanted: fn(&Fault) -> bool,
    view: &View<'_>,
) -> Warnings {
    let warning = |event: &Event, (provider, infrastructure): (&str, Option<&str>), view: &View<'_>| {
        let faults = vec![Fault { at: event.latest(), ..event.fault() }];
        let mut reporter = Subject { provider: provider.into(), faults: faults.into(), ..Subject::default() };
        reporter.note(INFRASTRUCTURE, infrastructure);
        view.classify(&mut reporter);
        let fault = reporter.faults.into_iter().next().filter(is_wanted);
        Warnings {
            latest: fault.as_ref().and_then(|fault| fault.at),
            node: fault.map(|one| WarningsNode::One(one).into()),
        }
    };
    let reporter = (&*subject.provider, subject.attribute(INFRASTRUCTURE));
    let own = about(object.of, &object.namespace, &object.name);
    let mut all = view.fold_with(own, (reporter, &object.uid), |_, event: &Event, (reporter, _), view| {
        if object.has_uid(event.uid.as_deref()) { warning(event, reporter, view) } else { Warnings::default() }
    });
    all.add(
        &view.fold_with(stem(of, &object.name), reporter, |_, event, reporter, view| warning(event, reporter, view)),
    );
    all
}
