use unwedge_input::{Diagnostic, Object};

use super::kinds::{DEPLOYMENT, REVISION, SET, meta, read_annotation};
use crate::adapter::{Meta, Owner, ReadContext, Record, Resource, View, owner};
use crate::key::{IndexKey, index_key};

/// It links machines to their deployment and dates a revision.
pub(super) struct Set {
    pub owner: Option<Owner>,
    pub revision: Option<String>,
}

pub(super) fn read(object: Object<'_>, context: &mut ReadContext<'_>) -> Result<Option<Record>, Diagnostic> {
    context.credentials.collect(object.body.get("spec").get("template").get("spec").get("providerSpec"));
    let set = Set { owner: owner(object.body, &[DEPLOYMENT.kind])?, revision: read_annotation(object.body, REVISION)? };
    Ok(meta(&SET, object.body)?.with(set))
}

/// The deployment's set of this revision.
pub(super) fn at_revision<'a>(deployment: &Meta, revision: &str, view: &View<'a>) -> Option<&'a Meta> {
    let mut sets = view.find::<Set>(index_key(("set of", &*deployment.namespace, &*deployment.name, revision)));
    let is_own = |set: &Set| set.owner.as_ref().is_some_and(|owner| deployment.has_uid(owner.uid.as_deref()));
    sets.find(|(_, set)| is_own(set)).map(|(meta, _)| meta)
}

/// The same or, where revisions are not known, its newest set.
pub(super) fn current<'a>(deployment: &Meta, revision: Option<&str>, view: &View<'a>) -> Option<&'a Meta> {
    let sets =
        || view.find::<Set>(index_key(("set of", &*deployment.namespace, &*deployment.name))).map(|(meta, _)| meta);
    revision.and_then(|wanted| at_revision(deployment, wanted, view)).or_else(|| sets().max_by_key(|meta| meta.created))
}

impl Resource for Set {
    fn keys(&self, meta: &Meta) -> Vec<IndexKey> {
        let Some(owner) = &self.owner else { return Vec::new() };
        let at_revision =
            self.revision.as_deref().map(|revision| index_key(("set of", &*meta.namespace, &*owner.name, revision)));
        at_revision.into_iter().chain([index_key(("set of", &*meta.namespace, &*owner.name))]).collect()
    }
}
