//! Builds and amends subjects in the ways that all adapters need.

use jiff::Timestamp;
use unwedge_model::{Deletion, Fault, Hold, Kind, Moment, Subject, text};

use super::meta::Meta;
use super::view::View;

/// Adds a hold that a subject does not have yet.
pub(crate) fn hold(subject: &mut Subject, hold: Hold, applies: bool) {
    if applies && !subject.holds.contains(&hold) {
        subject.holds.push(hold);
    }
}

/// Notes a deletion that only a phase tells of.
pub(crate) fn deleting(subject: &mut Subject, applies: bool, since: Option<Timestamp>) {
    hold(subject, Hold::Deleting, applies);
    if applies {
        subject.deletion.get_or_insert(Box::new(Deletion { since: since.map(Moment::reported), blockers: Vec::new() }));
    }
}

/// The class of the fault that a subject has for a link that does not exist.
pub(crate) const MISSING: &str = "reference-missing";

/// A subject that belongs to another. Objects are shared, and each owner has its own view of one.
pub(crate) fn prerequisite(
    owner: &Subject,
    role: &str,
    kind: &str,
    name: &str,
    found: Option<&Meta>,
    view: &View<'_>,
) -> Subject {
    let place = owner.id.splitn(3, '/').last().unwrap_or_default().trim_start_matches("prerequisite/");
    let namespace =
        found.map(|meta| &*meta.namespace).filter(|namespace| Some(*namespace) != owner.namespace.as_deref());
    let own = [kind, namespace.unwrap_or_default(), name].into_iter().filter(|part| !part.is_empty());
    let id = view.id(&owner.provider, Kind::Prerequisite, place, &own.collect::<Vec<_>>().join("/"));
    let mut subject = match found {
        Some(meta) => meta.subject(id, &owner.provider, Kind::Prerequisite),
        None => Subject {
            id,
            provider: owner.provider.clone(),
            kind: Kind::Prerequisite,
            name: name.into(),
            namespace: owner.namespace.clone(),
            object_kind: Some(text(kind)),
            ..Subject::default()
        },
    };
    subject.parent = Some(owner.id.clone());
    subject.cluster = owner.cluster.clone();
    subject.spec.role = Some(role.into());
    hold(&mut subject, Hold::Paused, owner.holds.contains(&Hold::Paused));
    subject
}

/// Gives a subject the errors of its links, so that its history has them after the links have gone.
pub(crate) fn inherit_errors(owner: &mut Subject, links: &[Subject]) {
    for link in links {
        let title = link.title();
        let errors = link.faults.iter().filter(|fault| fault.is_error()).map(|fault| match &*fault.class {
            MISSING => fault.clone(),
            _ => Fault { message: format!("{title}: {}", fault.message), ..fault.clone() },
        });
        owner.faults.extend(errors);
    }
}

/// The attribute that names the Node which a deletion has to drain.
pub(crate) const DRAINING: &str = "draining";

/// The attribute that holds a machine's provider id.
pub(crate) const PROVIDER_ID: &str = "provider-id";
