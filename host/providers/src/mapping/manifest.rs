//! The `Mapping` manifest.

use std::sync::Arc;

use jmespath::{Rcvar, Variable};
use serde_json::{Value, json};
use unwedge_input::{Diagnostic, Field, Object, expect_type};
use unwedge_model::{OPT_OUT, is_name};

use super::document::MappingDocument;
use super::expression::{EvaluationError, Expression};
use super::part::{Part, parts_of};
use crate::adapter::{Admitted, DESCRIBED, Registry, ResourceType, TypeName, Watch, described_type};
use crate::redact::Credentials;

/// Annotations that repeat a whole object.
const COPIES: [&str; 3] = ["last-applied", "kapp.k14s.io/original", "objectset.rio.cattle.io/applied"];

/// Turns the objects of a kind that no adapter reads into subjects.
pub struct Mapping {
    pub name: String,
    /// What its subjects give as their provider.
    pub provider: String,
    /// The file that it came from.
    pub file: String,
    api_version: &'static str,
    kind: String,
    subject: unwedge_model::Kind,
    resource: &'static str,
    of: &'static ResourceType,
    when: Option<Expression>,
    facts: Part,
    /// As it was written, to tell whether it has changed.
    written: Value,
}

impl Mapping {
    pub(crate) fn admitted(&self) -> Admitted {
        let kind = self.kind.clone();
        let provider = self.provider.clone();
        Admitted {
            resource: self.resource,
            kind,
            api_version: self.api_version,
            provider,
            subjects: vec![self.subject],
        }
    }

    /// Reads one document. It may not take a kind or a name from an adapter of the registry.
    pub(crate) fn read_with(document: Field<'_>, registry: &Registry) -> Result<Self, Diagnostic> {
        expect_type(document, "Mapping")?;
        let MappingDocument { metadata, spec, .. } = document.read()?;
        let written = document.get("spec");
        let from = written.get("from");
        let api_version = spec.from.api_version.to_lowercase();
        let own_kind = spec.from.kind.0;
        let plural = spec.from.resource.to_lowercase();
        let group = api_version.split_once('/').map(|(group, _)| group);
        if api_version.split('/').count() > 2 || !api_version.split('/').all(is_name) {
            return Err(from
                .get("apiVersion")
                .problem("is not a group and a version", "write it as in metal3.io/v1alpha1"));
        }
        if !is_name(&plural) || plural.contains('.') {
            return Err(from
                .get("resource")
                .problem("is not a plural alone", "write the NAME that `kubectl api-resources` prints"));
        }
        let suffix = group.map(|group| format!(".{group}")).unwrap_or_default();
        let resource = format!("{plural}{suffix}");
        if own_kind.eq_ignore_ascii_case("Secret") || plural == "secrets" {
            return Err(from.problem("names Secrets, which no Mapping can read", "map the object that refers to them"));
        }
        if registry.types.named(&api_version, &own_kind).is_some()
            || registry.types.all.iter().any(|known| known.resource == resource)
        {
            return Err(
                from.problem("names a kind that has an adapter", "remove this Mapping: its subjects are there already")
            );
        }
        let provider = spec.provider.0.to_lowercase();
        if registry.adapter(&provider).is_some() {
            return Err(written.get("provider").problem("is the name of an adapter", "choose another"));
        }
        let mut facts = parts_of(spec.facts);
        for (key, value) in [("provider", &*provider), ("kind", spec.kind.name()), ("resource", &resource)] {
            facts.insert(key.into(), Part::Fixed(value.into()));
        }
        // Interned as kinds are, so that a reload leaks nothing more.
        let lasting = |text: &str| described_type(text).ok_or_else(|| from.problem("is one kind too many", "restart"));
        Ok(Self {
            name: metadata.name.0,
            file: document.place().file,
            of: lasting(&format!("{own_kind}{suffix}"))?,
            api_version: lasting(&api_version)?.kind,
            subject: spec.kind,
            resource: lasting(&resource)?.kind,
            kind: own_kind,
            provider,
            when: spec.when,
            facts: Part::Map(facts),
            written: written.to_json(),
        })
    }

    /// The type under which a source lists its objects.
    pub fn type_name(&self) -> TypeName {
        self.of.id()
    }

    pub(crate) fn of(&self) -> &'static ResourceType {
        self.of
    }

    /// Any version of its group will do, since a file may hold another than the one that is watched.
    fn fits(&self, object: Object<'_>) -> bool {
        let group = |api_version: &'_ str| api_version.split('/').next().unwrap_or_default().to_lowercase();
        object.kind.eq_ignore_ascii_case(&self.kind) && group(object.api_version) == group(self.api_version)
    }

    /// The object as a described subject, in JSON. Nothing else of it is kept.
    pub(crate) fn describe(&self, object: Object<'_>, credentials: &mut Credentials) -> Result<String, Diagnostic> {
        credentials.collect(object.body.get("spec"));
        let mut json = object.body.to_json();
        let failed = |why: EvaluationError| {
            object.body.problem(
                format_args!("cannot be mapped by {why}"),
                "give what may be absent a default, as in list || `[]`",
            )
        };
        if let Some(annotations) = json.pointer_mut("/metadata/annotations").and_then(Value::as_object_mut) {
            annotations.retain(|key, _| !COPIES.iter().any(|copy| key.to_lowercase().contains(copy)));
        }
        let own = ["name", "namespace", "uid", "labels", "resourceVersion", "creationTimestamp", "deletionTimestamp"];
        let mut metadata: Value =
            own.into_iter().map(|key| (key, object.body.get("metadata").get(key).to_json())).collect();
        metadata["annotations"] = json!({OPT_OUT: json["metadata"]["annotations"][OPT_OUT]});
        let input = Rcvar::new(Variable::try_from(json).map_err(|_| failed(EvaluationError::UnusableObject))?);
        let is_wanted = self.when.as_ref().map_or(Ok(true), |when| when.holds(&input)).map_err(failed)?;
        let mut facts = if is_wanted { self.facts.on(&input).map_err(failed)? } else { Value::Null };
        mask(&mut facts, credentials);
        Ok(json!({"apiVersion": DESCRIBED, "kind": self.of.kind, "metadata": metadata, "spec": facts}).to_string())
    }
}

/// An expression can aim at anything, so all its text is treated as an error message is.
fn mask(value: &mut Value, credentials: &Credentials) {
    match value {
        Value::String(text) => *text = credentials.mask_message(text),
        Value::Array(items) => {
            for item in items {
                mask(item, credentials);
            }
        }
        Value::Object(map) => {
            for item in map.values_mut() {
                mask(item, credentials);
            }
        }
        _ => {}
    }
}

/// Mappings, at most one for a kind. Clones share them.
#[derive(Clone, Default)]
pub struct Mappings(Vec<Arc<Mapping>>);

impl PartialEq for Mappings {
    fn eq(&self, other: &Self) -> bool {
        self.iter().map(|mapping| &mapping.written).eq(other.iter().map(|mapping| &mapping.written))
    }
}

impl Eq for Mappings {}

impl std::fmt::Debug for Mappings {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.iter().map(|mapping| &mapping.name)).finish()
    }
}

impl Mappings {
    /// Adds one whose kind has none yet.
    pub fn add(&mut self, new: Mapping) -> Result<(), Diagnostic> {
        if let Some(other) =
            self.iter().find(|other| other.resource == new.resource || other.of.kind.eq_ignore_ascii_case(new.of.kind))
        {
            let problem = Diagnostic::new(
                &new.file,
                format_args!("is also mapped by {} in {}", other.name, other.file),
                "keep one of the two",
            );
            return Err(Diagnostic { field: Some("spec.from".into()), ..problem });
        }
        self.0.push(new.into());
        self.0.sort_by_key(|mapping| mapping.resource);
        Ok(())
    }

    pub fn iter(&self) -> impl Iterator<Item = &Mapping> {
        self.0.iter().map(Arc::as_ref)
    }

    /// What they want of a cluster.
    pub fn watches(&self) -> impl Iterator<Item = Watch> {
        self.iter()
            .map(|mapping| Watch { resource: mapping.resource.into(), ..Watch::of(mapping.of, mapping.api_version) })
    }

    pub(crate) fn of(&self, object: Object<'_>) -> Option<&Mapping> {
        self.iter().find(|mapping| mapping.fits(object))
    }
}
