//! What a pool makes its machines from.

use unwedge_input::{Diagnostic, Field};
use unwedge_model::{Kind, Pairs, Revision, Subject};

use super::kinds::PROVIDER;
use crate::adapter::{Meta, View, labels, named};
use crate::adapters::linked::Reference;

pub(super) struct Template {
    /// Its bootstrap and infrastructure templates. A MachinePool names the objects themselves.
    pub references: Vec<Reference>,
    /// The path of the field that has the Kubernetes version, and that version.
    pub version: Option<(String, String)>,
    pub labels: Pairs,
    /// All that tells it from another. Templates are immutable, so a corrected spec names others.
    pub fingerprint: String,
}

impl Template {
    pub fn read(pool: Field<'_>) -> Result<Self, Diagnostic> {
        let spec = pool.get("spec");
        let machine = spec.get("template").get("spec");
        let own = spec.get("machineTemplate");
        let version = machine.get("version").or(spec.get("version"));
        let bootstrap = machine.get("bootstrap");
        let infrastructure = machine
            .get("infrastructureRef")
            .or(own.get("spec").get("infrastructureRef"))
            .or(own.get("infrastructureRef"));
        let parts = named([
            ("infrastructure", infrastructure.get("name")),
            ("bootstrap", bootstrap.get("configRef").get("name").or(bootstrap.get("dataSecretName"))),
            ("version", version),
            ("failure-domain", machine.get("failureDomain")),
            // A control plane's bootstrap config is inline, and may hold secrets. Its size seldom changes.
            ("generation", if own.is_present() { pool.get("metadata").get("generation") } else { own }),
        ])?;
        let mut references = Vec::new();
        for (field, of_template, of_object) in [
            (bootstrap.get("configRef"), "bootstrap-template", "bootstrap-config"),
            (infrastructure, "infrastructure-template", "infrastructure"),
        ] {
            let read = Reference::read(of_object, field)?;
            references.extend(read.map(|reference| {
                if reference.kind.ends_with("Template") {
                    Reference { role: of_template, ..reference }
                } else {
                    reference
                }
            }));
        }
        Ok(Self {
            references,
            version: version.string()?.map(|value| (version.path(), value)),
            labels: labels(spec.get("template").get("metadata").get("labels"))?,
            fingerprint: parts.iter().map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join(" "),
        })
    }

    /// The fields in which it differs from an earlier one, each by its path.
    pub fn changes_from(&self, earlier: &Self) -> Vec<Revision> {
        let fields = |template: &Self| {
            let names =
                template.references.iter().rev().map(|reference| (reference.field.clone(), reference.name.clone()));
            names.chain(template.version.clone()).collect::<Vec<_>>()
        };
        let before = fields(earlier);
        let changed = fields(self).into_iter().filter_map(|(aspect, new)| {
            let (_, old) = before.iter().find(|(path, old)| *path == aspect && *old != new)?;
            Some(Revision { aspect, wanted: Some(new), actual: Some(old.clone()) })
        });
        changed.collect()
    }
}

/// A provider's object in a pull request, where whatever names it may be in a file that was not given.
pub(super) fn unreferenced(meta: &Meta, view: &View<'_>) -> Option<Subject> {
    if !view.settings.is_linting || !meta.of.group.ends_with("cluster.x-k8s.io") {
        return None;
    }
    let id = view.id(PROVIDER, Kind::Prerequisite, &format!("{}/{}", meta.namespace, meta.of.kind), &meta.name);
    let mut subject = meta.subject(id, PROVIDER, Kind::Prerequisite);
    subject.spec.role = match (meta.of.group.split('.').next(), meta.of.kind.ends_with("Template")) {
        (Some("bootstrap"), true) => Some("bootstrap-template".into()),
        (Some("bootstrap"), false) => Some("bootstrap-config".into()),
        (Some("infrastructure"), true) => Some("infrastructure-template".into()),
        (Some("infrastructure"), false) => Some("infrastructure".into()),
        _ => None,
    };
    Some(subject)
}
