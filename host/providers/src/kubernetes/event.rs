use jiff::Timestamp;
use unwedge_input::{Object, Problem};
use unwedge_model::Fault;

use crate::adapter::{Body, types};
use crate::credentials::Credentials;
use crate::record::{Meta, Record, Type, is};
use crate::view::{Tag, View, tag};

pub(crate) static CORE: Type = Type::new("v1", "Event", "events", read);
pub(super) static NEWER: Type = Type::new("events.k8s.io", "Event", "events.events.k8s.io", read);

/// A warning about an object of a kind that an adapter reads.
struct Event {
    about: Tag,
    uid: Option<String>,
    reason: Option<String>,
    message: String,
    first_seen: Option<Timestamp>,
}

fn about(of: &Type, namespace: &str, name: &str) -> Tag {
    tag(("event about", of.id(), namespace, name))
}

fn read(object: Object<'_>, _: &mut Credentials) -> Result<Option<Record>, Problem> {
    let event = object.body;
    let target = event.get("involvedObject").or(event.get("regarding"));
    let kind = target.get("kind").string()?;
    let group = target.get("apiVersion").text()?.and_then(|version| version.split('/').next());
    let of = types().find(|known| is(&kind, known.kind) && group.is_none_or(|group| group == known.group));
    let (Some(of), false) = (of, is(&event.get("type").string()?, "Normal")) else { return Ok(None) };
    // Both APIs serve the same objects, so both are kept as one type.
    let meta = Meta::read(&CORE, event)?;
    let namespace = target.get("namespace").text()?.unwrap_or(&meta.namespace);
    let first_seen = event.get("firstTimestamp").or(event.get("deprecatedFirstTimestamp")).or(event.get("eventTime"));
    let body = Event {
        about: about(of, namespace, target.get("name").text()?.unwrap_or_default()),
        uid: target.get("uid").string()?,
        reason: event.get("reason").string()?,
        message: event.get("message").or(event.get("note")).string()?.unwrap_or_default(),
        first_seen: first_seen.time()?.or(meta.created),
    };
    Ok(meta.with(body))
}

impl Body for Event {
    fn tags(&self, _: &Meta) -> Vec<Tag> {
        vec![self.about]
    }
}

/// The warnings about an object, and not about an earlier one of the same name.
pub(crate) fn faults_of(object: &Meta, view: &View<'_>, classify: fn(&str) -> &'static str) -> Vec<Fault> {
    let events = view.find::<Event>(about(object.of, &object.namespace, &object.name)).map(|(_, event)| event);
    let fault = |event: &Event| Fault {
        current: true,
        class: classify(&event.message).into(),
        code: event.reason.clone(),
        message: event.message.clone(),
        at: event.first_seen,
    };
    events.filter(|event| object.has_uid(event.uid.as_deref())).map(fault).collect()
}
