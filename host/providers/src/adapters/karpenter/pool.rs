use unwedge_input::{Diagnostic, Field, Object};
use unwedge_model::{Conditions, Pairs};

use super::class::ROLE;
use super::kinds::{HASH, POOL};
use crate::adapter::{
    Meta, ReadContext, Record, Requirement, Resources, Taint, conditions, labels, quantity, resources,
};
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
    pub node_labels: Pairs,
    pub requirements: Vec<Requirement>,
    pub taints: Vec<Taint>,
    pub limits: Resources,
    pub used: Resources,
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
        node_labels: labels(spec.get("template").get("metadata").get("labels"))?,
        requirements: Requirement::read_list(wanted.get("requirements"))?,
        taints: Taint::read_list(wanted.get("taints"))?,
        limits: resources(spec.get("limits"))?,
        used: resources(status.get("resources"))?,
        conditions: conditions(status.get("conditions"))?,
    };
    Ok(Meta { namespace: Default::default(), ..Meta::read(&POOL, object.body)? }.with(pool))
}

impl Pool {
    pub fn class_kind(&self) -> Option<&str> {
        self.class.as_ref().map(|class| &*class.kind)
    }
}
