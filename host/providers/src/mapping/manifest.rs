//! The `Mapping` manifest.

use std::sync::Arc;

use jmespath::{Rcvar, Variable};
use serde_json::{Value, json};
use unwedge_input::{Diagnostic, Field, Object};
use unwedge_model::{Hold, OPT_OUT, is_name};

use super::expression::{EvaluationError, Expression};
use super::subject::{FACTS, HOLDS, STAGES, kind};
use crate::adapter::{Admitted, DESCRIBED, Registry, ResourceType, TypeName, Watch, described_type};
use crate::redact::Credentials;

/// Annotations that repeat a whole object.
const COPIES: [&str; 3] = ["last-applied", "kapp.k14s.io/original", "objectset.rio.cattle.io/applied"];

/// How one fact is made of an object.
enum Part {
    Fixed(Value),
    Found(Expression),
    /// A truth value counts as one or none.
    Count(Expression),
    /// The names whose expressions hold.
    Names(Vec<(String, Expression)>),
    Map(Vec<(String, Part)>),
    List(Vec<Part>),
}

impl Part {
    fn on(&self, object: &Rcvar) -> Result<Value, EvaluationError> {
        Ok(match self {
            Self::Fixed(value) => value.clone(),
            Self::Found(expression) => expression.on(object)?,
            Self::Count(expression) => {
                expression.on(object).map(|value| value.as_bool().map_or(value, |is| u8::from(is).into()))?
            }
            Self::Names(all) => {
                let mut names = Vec::new();
                for (name, expression) in all {
                    if expression.holds(object)? {
                        names.push(name.as_str());
                    }
                }
                names.into()
            }
            Self::Map(parts) => {
                parts.iter().map(|(key, part)| Ok((key, part.on(object)?))).collect::<Result<_, EvaluationError>>()?
            }
            Self::List(parts) => parts.iter().map(|part| part.on(object)).collect::<Result<_, _>>()?,
        })
    }
}

fn expressions(map: Field<'_>) -> Result<Vec<(String, Expression)>, Diagnostic> {
    let read = |(key, field): (&str, _)| {
        Expression::read(field).map(|found| found.map(|expression| (key.to_owned(), expression))).transpose()
    };
    map.entries()?.into_iter().filter_map(read).collect()
}

fn map(field: Field<'_>, part: fn(Expression) -> Part) -> Result<Part, Diagnostic> {
    Ok(Part::Map(expressions(field)?.into_iter().map(|(key, expression)| (key, part(expression))).collect()))
}

/// Its `kind` and `relation` are plain words.
fn reference(field: Field<'_>, words: &[&str]) -> Result<Part, Diagnostic> {
    kind(field.only(&[words, &["name", "namespace"]].concat())?)?;
    field.required("name")?;
    let part = |(key, value): (&str, Field<'_>)| {
        if words.contains(&key) {
            Ok((key.into(), Part::Fixed(field.name(key)?.into())))
        } else {
            Ok((key.into(), Expression::read(value)?.map_or(Part::Fixed(Value::Null), Part::Found)))
        }
    };
    for word in words {
        field.required(word)?;
    }
    field.entries()?.into_iter().map(part).collect::<Result<_, Diagnostic>>().map(Part::Map)
}

fn fact(name: &str, field: Field<'_>) -> Result<Part, Diagnostic> {
    match name {
        "counts" => map(field.only(&STAGES)?, Part::Count),
        "holds" => expressions(field.only(&HOLDS.map(Hold::name))?).map(Part::Names),
        "attributes" | "versions" | "networks" => map(field, Part::Found),
        "parent" => reference(field, &["kind"]),
        "links" => {
            field.items()?.map(|link| reference(link, &["relation", "kind"])).collect::<Result<_, _>>().map(Part::List)
        }
        _ => Ok(Expression::read(field)?.map_or(Part::Fixed(Value::Null), Part::Found)),
    }
}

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
        let (metadata, spec) = document.manifest("Mapping", &["from", "provider", "kind", "when", "facts"])?;
        let from = spec.get("from").only(&["apiVersion", "kind", "resource"])?;
        let api_version = from.required("apiVersion")?.to_lowercase();
        let own_kind = from.name("kind")?;
        let plural = from.required("resource")?.to_lowercase();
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
        if registry.types.named(&api_version, own_kind).is_some()
            || registry.types.all.iter().any(|known| known.resource == resource)
        {
            return Err(
                from.problem("names a kind that has an adapter", "remove this Mapping: its subjects are there already")
            );
        }
        let provider = spec.name("provider")?.to_lowercase();
        if registry.adapter(&provider).is_some() {
            return Err(spec.get("provider").problem("is the name of an adapter", "choose another"));
        }
        let fixed = [("provider", &*provider), ("kind", kind(spec)?.name()), ("resource", &resource)];
        let mut facts: Vec<_> = fixed.map(|(key, value)| (key.to_owned(), Part::Fixed(value.into()))).into();
        for name in FACTS.into_iter().filter(|name| spec.get("facts").get(name).is_present()) {
            facts.push((name.into(), fact(name, spec.get("facts").get(name))?));
        }
        spec.get("facts").only(&FACTS)?;
        // Interned as kinds are, so that a reload leaks nothing more.
        let lasting = |text: &str| described_type(text).ok_or_else(|| from.problem("is one kind too many", "restart"));
        Ok(Self {
            name: metadata.name("name")?.into(),
            file: document.problem("", "").file,
            of: lasting(&format!("{own_kind}{suffix}"))?,
            api_version: lasting(&api_version)?.kind,
            subject: kind(spec)?,
            resource: lasting(&resource)?.kind,
            kind: own_kind.into(),
            provider,
            when: Expression::read(spec.get("when"))?,
            facts: Part::Map(facts),
            written: spec.to_json(),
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
