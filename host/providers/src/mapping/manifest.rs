//! The `Mapping` manifest.

use jmespath::{Rcvar, Variable};
use serde_json::{Value, json};
use unwedge_input::{Diagnostic, Field, Object, expect_type};
use unwedge_model::{OPT_OUT, Text};

use super::document::MappingDocument;
use super::expression::{EvaluationError, Expression};
use super::kinds::{Kinds, ServedKind, group_of};
use super::part::{Part, parts_of};
use crate::adapter::{Admitted, DESCRIBED, Registry, ResourceType, TypeName, Watch, described_type};
use crate::redact::Credentials;

/// Annotations that repeat a whole object.
const COPIES: [&str; 3] = ["last-applied", "kapp.k14s.io/original", "objectset.rio.cattle.io/applied"];

/// The fields that make up half of a real object, and that no adapter reads.
pub(crate) const BULK: [(&str, &str); 2] = [("metadata", "managedFields"), ("status", "images")];

/// Turns the objects of kinds that no adapter reads into subjects.
pub struct Mapping {
    pub name: String,
    /// What its subjects give as their provider.
    pub provider: String,
    /// The file that it came from.
    pub file: String,
    /// The policy that added its package, while that has no grant for it.
    pub added_by: Option<Text>,
    pub(super) kinds: Kinds,
    subject: unwedge_model::Kind,
    when: Option<Expression>,
    facts: Part,
    /// The keys among those of [`BULK`] that it names.
    pub(crate) bulk: Vec<&'static str>,
    /// As it was written, to tell whether it has changed.
    pub(super) written: Value,
}

impl Mapping {
    /// Reads one document. It may not take a kind or a name from an adapter of the registry.
    pub(crate) fn read_with(document: Field<'_>, registry: &Registry) -> Result<Self, Diagnostic> {
        expect_type(document, "Mapping")?;
        let MappingDocument { metadata, spec, .. } = document.read()?;
        let written = document.get("spec");
        let kinds = Kinds::read(spec.from, written.get("from"), registry)?;
        let provider = spec.provider.0.to_lowercase();
        if registry.adapter(&provider).is_some() {
            return Err(written.get("provider").problem("is the name of an adapter", "choose another"));
        }
        let mut facts = parts_of(spec.facts);
        for (key, value) in [("provider", &*provider), ("kind", spec.kind.name())] {
            facts.insert(key.into(), Part::Fixed(value.into()));
        }
        Ok(Self {
            name: metadata.name.0,
            file: document.place().file,
            added_by: None,
            kinds,
            subject: spec.kind,
            provider,
            when: spec.when,
            facts: Part::Map(facts),
            bulk: BULK
                .into_iter()
                .map(|(_, key)| key)
                .filter(|key| written.to_json().to_string().contains(key))
                .collect(),
            written: written.to_json(),
        })
    }

    /// The kinds that it watches, in words.
    pub fn watched(&self) -> String {
        self.kinds.to_string()
    }

    /// Its resource, if it has just one. A webhook's rules cannot name a category.
    pub(crate) fn admitted(&self) -> Option<Admitted> {
        let Kinds::One(one) = &self.kinds else { return None };
        Some(Admitted {
            resource: one.resource,
            kind: one.kind.clone(),
            api_version: one.api_version,
            provider: self.provider.clone(),
            subjects: vec![self.subject],
        })
    }

    /// The type under which a source lists its objects of one kind. Where it has many, the type says whose it is.
    pub(crate) fn type_for(&self, group: &str, kind: &str) -> Option<&'static ResourceType> {
        match &self.kinds {
            Kinds::One(one) => Some(one.of),
            Kinds::Many(_) => described_type(&format!("{kind}.{}@{}", group_of(group), self.name)),
        }
    }

    /// Whether a type is one under which its objects are listed.
    pub fn lists(&self, (group, kind): TypeName) -> bool {
        match &self.kinds {
            Kinds::One(one) => one.of.id() == (group, kind),
            Kinds::Many(_) => group == DESCRIBED && kind.split_once('@').is_some_and(|(_, name)| name == self.name),
        }
    }

    /// What it wants of every cluster. Many kinds have to be discovered first.
    pub(crate) fn group_ending(&self) -> &str {
        self.kinds.group_ending()
    }

    pub(super) fn watch(&self) -> Option<Watch> {
        let Kinds::One(one) = &self.kinds else { return None };
        Some(Watch { resource: one.resource.into(), ..Watch::of(one.of, one.api_version) })
    }

    /// For a Mapping of many kinds, the type under which a source says that its server has none of them.
    pub fn type_of_none(&self) -> Option<TypeName> {
        self.watch().is_none().then(|| self.type_for("*", "*")).flatten().map(ResourceType::id)
    }

    /// The watch of a served kind, if that is one of its many.
    pub(super) fn watch_of(&self, served: &ServedKind) -> Option<Watch> {
        let Kinds::Many(many) = &self.kinds else { return None };
        let of = many.takes_served(served).then(|| self.type_for(&served.group, &served.kind))??;
        Some(Watch {
            resource: format!("{}.{}", served.plural, served.group).into(),
            api_version: format!("{}/{}", served.group, served.version).into(),
            ..Watch::of(of, "")
        })
    }

    /// The object as a described subject of the type `of`, in JSON. Nothing else of it is kept.
    pub(crate) fn describe(
        &self,
        of: &ResourceType,
        object: Object<'_>,
        credentials: &mut Credentials,
    ) -> Result<String, Diagnostic> {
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
        match &self.kinds {
            _ if !is_wanted => {}
            Kinds::One(one) => facts["resource"] = one.resource.into(),
            Kinds::Many(_) => {
                // kubectl takes a kind in place of its plural.
                facts["resource"] = format!("{}.{}", object.kind.to_lowercase(), group_of(object.api_version)).into();
                facts["objectKind"] = object.kind.into();
            }
        }
        if let Some(policy) = self.added_by.as_ref().filter(|_| is_wanted) {
            facts["addedBy"] = policy.as_str().into();
        }
        Ok(json!({"apiVersion": DESCRIBED, "kind": of.kind, "metadata": metadata, "spec": facts}).to_string())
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
