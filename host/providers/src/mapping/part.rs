//! Makes the `spec` of a described subject of an object, by the expressions of its Mapping.

use std::collections::BTreeMap;

use jmespath::Rcvar;
use serde_json::Value;
use unwedge_model::{Hold, Kind};

use super::document::{Expressions, MappedCounts, MappedFact, MappedFacts, MappedHolds, MappedLink, MappedParent};
use super::expression::{EvaluationError, Expression};

/// How one fact is made of an object.
pub(super) enum Part {
    Fixed(Value),
    Found(Expression),
    /// A truth value counts as one or none.
    Count(Expression),
    /// The names whose expressions hold.
    Names(BTreeMap<String, Expression>),
    Map(Parts),
    List(Vec<Part>),
}

pub(super) type Parts = BTreeMap<String, Part>;

impl Part {
    pub fn on(&self, object: &Rcvar) -> Result<Value, EvaluationError> {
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

    fn found_or_null(expression: Option<Expression>) -> Self {
        expression.map_or(Self::Fixed(Value::Null), Self::Found)
    }
}

/// The entries that have a value.
fn written<T>(entries: impl IntoIterator<Item = (impl Into<String>, Option<T>)>) -> BTreeMap<String, T> {
    entries.into_iter().filter_map(|(key, value)| Some((key.into(), value?))).collect()
}

fn single(fact: MappedFact) -> Option<Part> {
    match fact {
        MappedFact::Absent => None,
        MappedFact::Written(expression) => Some(Part::found_or_null(expression)),
    }
}

fn map(expressions: Expressions) -> Part {
    Part::Map(written(expressions.into_iter().map(|(key, expression)| (key, expression.map(Part::Found)))))
}

fn counts(MappedCounts { desired, granted, launched, registered, ready }: MappedCounts) -> Part {
    let stages = [
        ("desired", desired),
        ("granted", granted),
        ("launched", launched),
        ("registered", registered),
        ("ready", ready),
    ];
    Part::Map(written(stages.map(|(stage, expression)| (stage, expression.map(Part::Count)))))
}

fn holds(MappedHolds { paused, rollout, deleting }: MappedHolds) -> Part {
    Part::Names(written([
        (Hold::Paused.name(), paused),
        (Hold::Rollout.name(), rollout),
        (Hold::Deleting.name(), deleting),
    ]))
}

/// The parts that name another subject.
fn reference(kind: Kind, name: Expression, namespace: Option<Option<Expression>>) -> Parts {
    written([
        ("kind", Some(Part::Fixed(kind.name().into()))),
        ("name", Some(Part::Found(name))),
        ("namespace", namespace.map(Part::found_or_null)),
    ])
}

fn parent(MappedParent { kind, name, namespace }: MappedParent) -> Part {
    Part::Map(reference(kind, name, namespace))
}

fn link(MappedLink { relation, kind, name, namespace }: MappedLink) -> Part {
    let mut parts = reference(kind, name, namespace);
    parts.insert("relation".into(), Part::Fixed(relation.0.into()));
    Part::Map(parts)
}

/// A part for each fact that a Mapping writes, by the fact's name.
pub(super) fn parts_of(facts: MappedFacts) -> Parts {
    written([
        ("region", single(facts.region)),
        ("cluster", single(facts.cluster)),
        ("phase", single(facts.phase)),
        ("counts", facts.counts.map(counts)),
        ("since", single(facts.since)),
        ("holds", facts.holds.map(holds)),
        ("conditions", single(facts.conditions)),
        ("faults", single(facts.faults)),
        ("attributes", facts.attributes.map(map)),
        ("parent", facts.parent.map(parent)),
        ("links", facts.links.map(|links| Part::List(links.into_iter().map(link).collect()))),
        ("lineage", single(facts.lineage)),
        ("machineType", single(facts.machine_type)),
        ("image", single(facts.image)),
        ("zones", single(facts.zones)),
        ("versions", facts.versions.map(map)),
        ("networks", facts.networks.map(map)),
        ("bidPrice", single(facts.bid_price)),
        ("marketPrice", single(facts.market_price)),
        ("disks", single(facts.disks)),
        ("role", single(facts.role)),
        ("revisions", single(facts.revisions)),
        ("expires", single(facts.expires)),
    ])
}
