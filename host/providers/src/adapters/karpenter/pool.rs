use unwedge_input::{Diagnostic, Field, Object};
use unwedge_model::Conditions;

use super::class::ROLE;
use super::kinds::{HASH, POOL};
use crate::adapter::{Meta, ReadContext, Record, conditions};
use crate::adapters::linked::Reference;

pub(super) struct Pool {
    /// Set for a static pool. The size of any other follows the pods.
    pub replicas: Option<u32>,
    pub nodes: Option<u32>,
    pub class: Option<Reference>,
    pub class_generation: Option<u32>,
    /// Its hash leaves the requirements out.
    pub template: String,
    /// What is left of each of its limits.
    pub room: Vec<(String, f64)>,
    /// The fewest CPUs that its requirements allow a machine, if they say.
    pub least_cpus: Option<f64>,
    pub conditions: Conditions,
}

/// A Kubernetes quantity, roughly.
pub(super) fn quantity(field: Field<'_>) -> Option<f64> {
    let text = field.text().ok()??;
    let (number, unit) = text.split_at(text.find(|c: char| c.is_ascii_alphabetic()).unwrap_or(text.len()));
    let power = || Some(i32::try_from("KMGTPE".find(unit.chars().next()?.to_ascii_uppercase())?).ok()? + 1);
    let factor = match unit {
        "" => 1.0,
        "m" => 1e-3,
        _ => f64::powi(if unit.ends_with('i') { 1024.0 } else { 1000.0 }, power()?),
    };
    Some(number.parse::<f64>().ok()? * factor)
}

pub(super) fn read(object: Object<'_>, _: &mut ReadContext<'_>) -> Result<Option<Record>, Diagnostic> {
    let spec = object.body.get("spec");
    let status = object.body.get("status");
    let wanted = spec.get("template").get("spec");
    let class = spec.get("template").get("spec").get("nodeClassRef");
    let mut template = Vec::from_iter(object.body.get("metadata").get("annotations").get(HASH).string()?);
    template.extend(class.get("name").string()?);
    let mut least_cpus = None;
    for rule in wanted.get("requirements").items()? {
        let key = rule.required("key")?;
        let values = rule.get("values").words(None)?;
        let operator = rule.get("operator").text()?.unwrap_or_default();
        template.push(format!("{key} {operator} {}", values.join(",")));
        let least = values
            .iter()
            .filter_map(|value| value.parse::<f64>().ok())
            .reduce(f64::min)
            .filter(|_| key.ends_with("-cpu"));
        least_cpus = match operator {
            "In" | "Gte" => least,
            "Gt" => least.map(|bound| bound + 1.0),
            _ => None,
        }
        .or(least_cpus);
    }
    let room = |(name, limit): (&str, Field<'_>)| {
        // A limit of zero keeps a resource out of the pool, and the pool open.
        let limit = quantity(limit).filter(|limit| *limit > 0.0 || name == "nodes")?;
        Some((name.to_owned(), limit - quantity(status.get("resources").get(name))?))
    };
    let pool = Pool {
        replicas: spec.get("replicas").count()?,
        nodes: object
            .body
            .get("status")
            .get("nodes")
            .or(object.body.get("status").get("resources").get("nodes"))
            .count()
            .unwrap_or_default(),
        class: Reference::read(ROLE, class)?,
        class_generation: status.get("nodeClassObservedGeneration").count()?,
        template: template.join("; "),
        room: spec.get("limits").entries()?.into_iter().filter_map(room).collect(),
        least_cpus,
        conditions: conditions(status.get("conditions"))?,
    };
    Ok(Meta { namespace: String::new(), ..Meta::read(&POOL, object.body)? }.with(pool))
}

impl Pool {
    pub fn class_kind(&self) -> Option<&str> {
        self.class.as_ref().map(|class| &*class.kind)
    }
}
