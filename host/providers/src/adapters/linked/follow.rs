//! Follows one reference, to an object that is there, is missing, or cannot be seen.

use unwedge_model::{Condition, Fault, Gap, Link, Moment, Subject};

use super::object::{Linked, linked_key, owned_by};
use super::reference::Reference;
use crate::adapter::{MISSING, Meta, ResourceType, SECRET, View, fault, kubectl, prerequisite, progress};
use crate::adapters::kubernetes::Secret;
use crate::catalog::INFRASTRUCTURE;

/// How far, and how wide, the objects that a linked one owns are followed.
pub(super) const MOST_OWNED: usize = 4;

/// What the object that holds a reference knows about the other end.
#[derive(Clone, Copy, Default)]
pub(crate) struct OwnerState<'a> {
    /// Whether it lacks something that the other would give it.
    pub is_awaited: bool,
    /// Its condition that repeats the other's readiness.
    pub mirror: Option<&'a Condition>,
    /// Conditions in which its controller may say that the other does not exist.
    pub owner_conditions: &'a [Condition],
}

impl Reference {
    /// Its object. A manifest that was never applied may leave the namespace out.
    pub fn find<'a>(&self, namespace: &str, view: &View<'a>) -> Option<(&'a Meta, &'a Linked)> {
        let group = self.api_version.as_deref().and_then(|version| version.split('/').next());
        let places = [self.namespace.as_deref().unwrap_or(namespace), ""].into_iter();
        let mut found = places.flat_map(|place| view.find::<Linked>(linked_key(&self.kind, place, &self.name)));
        found.find(|(meta, _)| group.is_none_or(|group| group.eq_ignore_ascii_case(meta.of.group)))
    }

    /// The condition in which a controller says that it does not exist.
    fn reported_missing<'a>(&self, owner_state: OwnerState<'a>) -> Option<&'a Condition> {
        let kind = self.kind.to_lowercase();
        let not_found = format!("\"{}\" not found", self.name.to_lowercase());
        let tells = |condition: &&Condition| {
            let text = condition.message.to_lowercase();
            // The API server names the resource, and a cache the kind.
            let resource = text.split_once(&not_found).and_then(|(before, _)| before.split_whitespace().next_back());
            let subjects = [" does not exist", " do not exist"].iter().find_map(|verb| text.split_once(verb));
            let last_words = subjects.into_iter().flat_map(|(before, _)| before.rsplit(' ').take(3));
            resource.is_some_and(|resource| resource.starts_with(kind.trim_end_matches('y')))
                || last_words.into_iter().any(|word| word == kind)
        };
        let by_reason = owner_state.mirror.filter(|condition| {
            ["DoesNotExist", "NodeClassNotFound"].iter().any(|end| condition.reason.ends_with(end))
        });
        by_reason.or_else(|| owner_state.owner_conditions.iter().find(tells))
    }

    /// Its subject and then those below that, linked to their owner. One that is neither seen nor awaited has none.
    pub fn follow(&self, owner: &mut Subject, owner_state: OwnerState<'_>, view: &View<'_>) -> Vec<Subject> {
        let namespace = self.namespace.clone().or(owner.namespace.as_deref().map(Into::into)).unwrap_or_default();
        let found = self.find(&namespace, view);
        let of = self.of(view.types);
        let is_secret = of.is_some_and(|of| of.id() == SECRET.id());
        let secret = if is_secret { view.get::<Secret>(&SECRET, &namespace, &self.name) } else { None };
        let meta = found.map(|(meta, _)| meta).or(secret.map(|(meta, _)| meta));
        let mut link = prerequisite(owner, self.role, &self.kind, &self.name, meta, view);
        link.note("field", Some(&self.field).filter(|field| !field.is_empty()));
        let mut below = Vec::new();
        match found {
            Some((meta, object)) => {
                below = descend(&mut link, (meta, object), owner_state.is_awaited, &mut Vec::new(), view)
            }
            None if secret.is_some() => {}
            None => self.describe_absent(&mut link, &namespace, owner_state, view),
        }
        // The owner's copy of its state stands in for an object that is out of sight, or silent.
        let repeated = owner_state
            .mirror
            .filter(|condition| condition.status != Some(true) && owner_state.is_awaited)
            .map(progress);
        let is_new =
            |fault: &Fault| link.faults.is_empty() || (fault.is_error() && !link.faults.iter().any(Fault::is_error));
        link.faults.extend(repeated.filter(is_new).filter(|_| link.exists != Some(false)));
        view.classify(&mut link);
        let is_wanted = owner_state.is_awaited || view.settings.is_linting;
        let is_blank = link.exists.is_none() && link.faults.is_empty() && !is_wanted;
        // An owner that is being deleted loses the objects that it names first.
        if (is_blank && self.role != "node-class") || (link.exists != Some(true) && owner.deletion.is_some()) {
            return Vec::new();
        }
        owner.link(Link::NEEDS, &link.id);
        [link].into_iter().chain(below).collect()
    }

    fn describe_absent(&self, link: &mut Subject, namespace: &str, owner_state: OwnerState<'_>, view: &View<'_>) {
        let of = self.of(view.types);
        let title = link.title();
        link.namespace = Some(namespace.to_owned()).filter(|name| !name.is_empty()).map(Into::into);
        link.resource = of.map(|of| of.resource.into());
        link.note(INFRASTRUCTURE, Some(&self.kind));
        let listing = of.map(|of| view.listing(of, None, namespace));
        let reported = self.reported_missing(owner_state);
        let is_secret = of.is_some_and(|of| of.id() == SECRET.id());
        let fits_role = |of: &ResourceType| {
            [("secret", "Secret"), ("control-plane", "KubeadmControlPlane")].contains(&(self.role, of.kind))
        };
        let is_followable = of.map_or(self.api_version.is_none(), |of| of.is_linked || fits_role(of));
        let is_unserved = listing.as_ref().is_some_and(|listing| listing.is_unserved());
        // Files often hold only some objects. Another object of its kind shows that all were listed, unless a controller
        // says that it has seen this one.
        let is_contradicted = owner_state.mirror.is_some_and(|condition| condition.status.is_some());
        let trusts_other_objects = owner_state.is_awaited && !is_contradicted && !is_secret;
        // Of the Secrets in kube-system, a live source lists only some types.
        let listing_counts = !(is_secret && namespace == "kube-system");
        let is_absent = listing
            .as_ref()
            .is_some_and(|listing| (listing.is_declared() || trusts_other_objects) && listing.is_complete())
            && listing_counts;
        let group = self.api_version.iter().flat_map(|version| version.split('/')).next().unwrap_or_default();
        if !is_followable {
            let (code, what) = match of {
                Some(_) => ("ReferenceLoops", "leads back to the objects that hold the reference"),
                None => ("ReferenceInvalid", "is no custom resource"),
            };
            link.faults.push(fault(
                code,
                &format!("It is named in {} with the group {group}, and {what}.", self.field),
                None,
            ));
        } else if is_unserved {
            link.faults.push(fault(
                "KindNotServed",
                &format!("It is of a kind that the API server does not have in {group}."),
                None,
            ));
        } else if reported.is_some() || is_absent {
            // "Would be blocked" is added to a condition that has long been false, and does not move its time.
            let at = reported
                .filter(|condition| !condition.message.contains("would be blocked"))
                .and_then(|condition| condition.since);
            link.exists = Some(false);
            link.spec.wanted_since = at.map(Moment::reported);
            link.faults.push(Fault { at, ..Fault::new(MISSING, format!("{title} does not exist.")) });
        } else if let Some((of, listing)) = of.zip(listing) {
            link.gaps.push(Gap {
                fact: "exists",
                message: format!("Its {title} was not seen. {}", listing.advice_on_link()),
                command: Some(format!("{} get {} -o yaml", kubectl(Some(namespace)), of.resource)),
            });
        }
    }
}

/// Describes an object, and gives the subjects of what it names and owns. `above` holds those on the way to it.
pub(super) fn descend<'a>(
    link: &mut Subject,
    (meta, object): (&'a Meta, &Linked),
    is_awaited: bool,
    above: &mut Vec<&'a Meta>,
    view: &View<'a>,
) -> Vec<Subject> {
    object.describe(meta, link, is_awaited, view);
    let owner_conditions = object.status.with_older();
    let is_unfinished = link.counts.ready != Some(1);
    let mut below = Vec::new();
    if is_unfinished {
        for reference in &object.references {
            below.extend(reference.follow(
                link,
                OwnerState { is_awaited: false, mirror: None, owner_conditions: &owner_conditions },
                view,
            ));
        }
    }
    above.push(meta);
    let is_wanted = (is_awaited || meta.deleted.is_some()) && above.len() < MOST_OWNED;
    let owned = is_wanted.then(|| view.find::<Linked>(owned_by(meta.of.kind, &meta.namespace, &meta.name)));
    for (own, object) in owned.into_iter().flatten().take(MOST_OWNED) {
        if above.iter().any(|ancestor| std::ptr::eq(*ancestor, own)) {
            let message = format!("It owns {} {}, which is also among its own owners.", own.of.kind, own.name);
            link.faults.push(fault("OwnersLoop", &message, None));
            continue;
        }
        let mut part = prerequisite(link, "part", own.of.kind, &own.name, Some(own), view);
        let deeper = descend(&mut part, (own, object), is_awaited, above, view);
        link.link(Link::NEEDS, &part.id);
        below.extend([part].into_iter().chain(deeper));
    }
    above.pop();
    below
}
