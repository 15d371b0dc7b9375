//! One reader for every kind that a reference can name. It keeps metadata and status, and nothing of the spec.

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex, PoisonError};

use unwedge_input::{Diagnostic, Field, Object};
use unwedge_model::{Conditions, Counts, Fault, Hold, Subject};

use super::Reference;
use crate::adapter::{self, Body, Wanted};
use crate::catalog::INFRASTRUCTURE;
use crate::cluster_api::Status;
use crate::credentials::Credentials;
use crate::faults::{distinct, fault, in_conditions};
use crate::kubernetes::recent_faults;
use crate::record::{Meta, Record, Type, hold};
use crate::view::{Tag, View, tag};

/// The code for an object to which no controller has written.
pub(crate) const NO_STATUS: &str = "NoStatus";
/// Types live for ever, so no input may make more than this.
const MOST_KINDS: usize = 4096;

/// The type of a custom resource that no adapter knows. Its names go into URLs and commands, so they have to be plain.
pub(crate) fn type_of(api_version: &str, kind: &str) -> Option<&'static Type> {
    static TYPES: LazyLock<Mutex<HashMap<(String, String), &Type>>> = LazyLock::new(Mutex::default);
    let group = api_version.split('/').next().unwrap_or_default().to_ascii_lowercase();
    let is_plain = |text: &str, more: &[u8]| {
        text.len() <= 253
            && text.starts_with(|it: char| it.is_ascii_alphanumeric())
            && text.bytes().all(|it| it.is_ascii_alphanumeric() || more.contains(&it))
    };
    let is_custom = group.contains('.') && !group.ends_with(".k8s.io") && group != "unwedge.dev";
    if !(is_custom && is_plain(&group, b".-") && is_plain(kind, b"")) {
        return None;
    }
    let mut types = TYPES.lock().unwrap_or_else(PoisonError::into_inner);
    let key = (group, kind.to_owned());
    if !types.contains_key(&key) && types.len() < MOST_KINDS {
        let resource = format!("{}.{}", plural(&kind.to_ascii_lowercase()), key.0).leak();
        let new = Type::new(key.0.clone().leak(), kind.to_owned().leak(), resource, read).linked();
        types.insert(key.clone(), Box::leak(Box::new(new)));
    }
    types.get(&key).copied()
}

/// As Cluster API's contract derives a CRD's name from its kind.
fn plural(kind: &str) -> String {
    match kind.strip_suffix('y').filter(|stem| !stem.ends_with(['a', 'e', 'o', 'u'])) {
        Some(stem) => format!("{stem}ies"),
        None if kind.ends_with(['s', 'x']) || kind.ends_with("ch") || kind.ends_with("sh") => format!("{kind}es"),
        None => format!("{kind}s"),
    }
}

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
    let (metadata, status) = (object.get("metadata"), object.get("status"));
    let done = ["provisioned", "dataSecretCreated", "controlPlaneInitialized"]
        .map(|key| status.get("initialization").get(key));
    let mut flags = done.into_iter().chain([status.get("initialized"), status.get("ready")]);
    let owner = |it: Field<'_>| it.get("kind").string().ok()?.zip(it.get("name").string().ok()?);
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

pub(crate) fn read(object: Object<'_>, credentials: &mut Credentials) -> Result<Option<Record>, Diagnostic> {
    let of = adapter::type_named(object.api_version, object.kind).or_else(|| type_of(object.api_version, object.kind));
    let Some(of) = of else { return Ok(None) };
    Ok(Meta::read(of, object.body)?.with(Linked::read(object.body, credentials)?))
}

pub(super) fn called(kind: &str, namespace: &str, name: &str) -> Tag {
    tag(("linked object", kind.to_ascii_lowercase(), namespace, name))
}

pub(super) fn owned_by(kind: &str, namespace: &str, name: &str) -> Tag {
    tag(("linked object of", kind.to_ascii_lowercase(), namespace, name))
}

/// The tag on the infrastructure machines of one name, which by custom is their Machine's.
pub(crate) fn namesake(namespace: &str, name: &str) -> Tag {
    tag(("infrastructure machine", namespace, name))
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
        let is_ready = crate::record::condition(self.conditions(), "Ready").and_then(|it| it.status);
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
        subject.faults = faults;
        view.classify(subject);
        subject.faults = distinct(std::mem::take(&mut subject.faults));
    }
}

impl Body for Linked {
    fn tags(&self, meta: &Meta) -> Vec<Tag> {
        let (kind, namespace) = (meta.of.kind, &*meta.namespace);
        let owners = self.owners.iter().map(|(kind, name)| owned_by(kind, namespace, name));
        let is_machine = kind.ends_with("Machine") && meta.of.group.starts_with("infrastructure.");
        let mut tags: Vec<_> = owners.chain(is_machine.then(|| namesake(namespace, &meta.name))).collect();
        tags.push(called(kind, namespace, &meta.name));
        tags
    }

    fn wants(&self, meta: &Meta) -> Vec<Wanted> {
        // The right to list Secrets is a large one, so it is not asked for until one may be the cause of an error.
        let has_error = || in_conditions(&self.status.with_older(), false).iter().any(Fault::is_error);
        let waits = self.is_done != Some(true) && !self.references.is_empty() && has_error();
        waits.then(|| Wanted::Secrets(meta.namespace.clone())).into_iter().collect()
    }

    fn subjects(&self, meta: &Meta, view: &View<'_>) -> Vec<Subject> {
        crate::karpenter::unused_class(meta, self, view).into_iter().collect()
    }
}
