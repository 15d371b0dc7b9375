//! One reader for every kind that a reference can name. It keeps metadata and status, and nothing of the spec.

use unwedge_input::{Diagnostic, Field, Object};
use unwedge_model::{Conditions, Counts, Fault, Hold, Kind, Subject};

use super::reference::Reference;
use super::status::Status;
use crate::adapter::{
    KnownTypes, Meta, ReadContext, Record, Resource, View, Wanted, condition, drop_repeats, fault, hold, in_conditions,
};
use crate::adapters::kubernetes::recent_faults;
use crate::catalog::INFRASTRUCTURE;
use crate::key::{IndexKey, index_key};
use crate::redact::Credentials;

/// The code for an object to which no controller has written.
pub(crate) const NO_STATUS: &str = "NoStatus";

#[derive(Default)]
pub(crate) struct Linked {
    pub generation: Option<u32>,
    pub status: Status,
    has_status: bool,
    is_done: Option<bool>,
    is_paused: bool,
    /// The kinds and names of its owners.
    pub owners: Vec<(String, String)>,
    /// What an adapter that knows its kind has found in its spec.
    pub references: Vec<Reference>,
}

/// No schema is known, so a status of another shape is not an error.
fn read_status(object: Field<'_>) -> Result<Linked, Diagnostic> {
    let metadata = object.get("metadata");
    let status = object.get("status");
    let done = ["provisioned", "dataSecretCreated", "controlPlaneInitialized"]
        .map(|key| status.get("initialization").get(key));
    let mut flags = done.into_iter().chain([status.get("initialized"), status.get("ready")]);
    let owner = |item: Field<'_>| item.get("kind").string().ok()?.zip(item.get("name").string().ok()?);
    Ok(Linked {
        generation: metadata.get("generation").count()?,
        status: Status::read(status).unwrap_or_default(),
        has_status: status.entries().is_ok_and(|all| !all.is_empty()),
        is_done: flags.find_map(|flag| flag.flag().ok()?),
        is_paused: metadata.get("annotations").has("cluster.x-k8s.io/paused"),
        owners: metadata.get("ownerReferences").items()?.filter_map(owner).collect(),
        references: Vec::new(),
    })
}

pub(crate) fn read(object: Object<'_>, context: &mut ReadContext<'_>) -> Result<Option<Record>, Diagnostic> {
    let Some(of) = context.types.named_or_custom(object.api_version, object.kind) else { return Ok(None) };
    Ok(Meta::read(of, object.body)?.with(Linked::read(object.body, context.credentials)?))
}

pub(super) fn linked_key(kind: &str, namespace: &str, name: &str) -> IndexKey {
    index_key(("linked object", kind.to_ascii_lowercase(), namespace, name))
}

pub(super) fn owned_by(kind: &str, namespace: &str, name: &str) -> IndexKey {
    index_key(("linked object of", kind.to_ascii_lowercase(), namespace, name))
}

/// The key of the infrastructure machines of one name, which by custom is their Machine's.
pub(crate) fn infrastructure_machine_key(namespace: &str, name: &str) -> IndexKey {
    index_key(("infrastructure machine", namespace, name))
}

impl Linked {
    pub fn read(object: Field<'_>, credentials: &mut Credentials) -> Result<Self, Diagnostic> {
        credentials.collect(object.get("spec"));
        read_status(object)
    }

    pub fn conditions(&self) -> &Conditions {
        &self.status.conditions
    }

    /// Fills in its subject. `is_awaited` says that its owner lacks something, so that an unfinished step is of interest.
    pub fn describe(&self, meta: &Meta, subject: &mut Subject, is_awaited: bool, view: &View<'_>) {
        let is_ready = condition(self.conditions(), "Ready").and_then(|condition| condition.status);
        let is_done = self.is_done.or(is_ready);
        subject.conditions = self.conditions().clone();
        subject.counts = Counts { desired: Some(1), ready: is_done.map(u32::from), ..Counts::default() };
        subject.note(INFRASTRUCTURE, Some(meta.of.kind));
        hold(subject, Hold::Paused, self.is_paused);
        let mut faults = self.status.failure.clone();
        faults.extend(in_conditions(&self.status.with_older(), is_done == Some(true) || meta.deleted.is_some()));
        if meta.deleted.is_some() || is_ready == Some(false) || (is_awaited && is_done != Some(true)) {
            faults.extend(recent_faults(meta, self.conditions(), view));
        }
        let role = subject.spec.role.as_deref().unwrap_or_default();
        if !self.has_status
            && faults.is_empty()
            && ["infrastructure", "bootstrap-config", "control-plane"].contains(&role)
            && !meta.of.kind.ends_with("Template")
        {
            faults.push(Fault { class: Fault::PENDING.into(), ..fault(NO_STATUS, "It has no status.", meta.created) });
        }
        faults.retain(|fault| fault.is_error() || (is_awaited && meta.deleted.is_none()));
        subject.faults = faults.into();
        view.classify(subject);
        drop_repeats(&mut subject.faults);
    }
}

impl Resource for Linked {
    fn keys(&self, meta: &Meta) -> Vec<IndexKey> {
        let kind = meta.of.kind;
        let namespace = &*meta.namespace;
        let owners = self.owners.iter().map(|(kind, name)| owned_by(kind, namespace, name));
        let is_machine = kind.ends_with("Machine") && meta.of.group.starts_with("infrastructure.");
        let mut keys: Vec<_> =
            owners.chain(is_machine.then(|| infrastructure_machine_key(namespace, &meta.name))).collect();
        keys.push(linked_key(kind, namespace, &meta.name));
        keys
    }

    fn wants(&self, meta: &Meta, _: &KnownTypes) -> Vec<Wanted> {
        // The right to list Secrets is a large one, so it is not asked for until one may be the cause of an error.
        let has_error = || in_conditions(&self.status.with_older(), false).iter().any(Fault::is_error);
        let waits = self.is_done != Some(true) && !self.references.is_empty() && has_error();
        if waits { vec![Wanted::Secrets(meta.namespace.to_string())] } else { Vec::new() }
    }

    fn subjects(&self, meta: &Meta, view: &View<'_>) -> Vec<Subject> {
        let Some(mut subject) = view.standalone(meta) else { return Vec::new() };
        if subject.kind == Kind::Prerequisite {
            self.describe(meta, &mut subject, false, view);
            // Nothing waits for it, so its errors hold nothing up but its own deletion.
            subject.faults.retain(|_| meta.deleted.is_some());
        }
        vec![subject]
    }
}
