//! The terms in which a Pod says where it may run, and a pool what its Nodes will be like.

use std::fmt;

use jiff::Timestamp;
use unwedge_input::{Diagnostic, Field};
use unwedge_model::{Id, Pairs, Text, text};

use super::fields::word;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
    Gt,
    Gte,
    Lt,
    Lte,
}

/// A condition on one label.
#[derive(Clone)]
pub(crate) struct Requirement {
    pub key: Text,
    pub operator: Operator,
    pub values: Vec<String>,
}

impl Requirement {
    pub fn equals(key: &str, value: &str) -> Self {
        Self { key: text(key), operator: Operator::In, values: vec![value.into()] }
    }

    /// Reads a map of labels that must have exactly these values.
    pub fn read_labels(map: Field<'_>) -> Result<Vec<Self>, Diagnostic> {
        Ok(map.pairs()?.iter().map(|(key, value)| Self::equals(key, value)).collect())
    }

    /// Reads a list of `{key, operator, values}`.
    pub fn read_list(list: Field<'_>) -> Result<Vec<Self>, Diagnostic> {
        use Operator::*;
        let mut all = Vec::new();
        for item in list.items()? {
            let names = ["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Gte", "Lt", "Lte"];
            let name = item.get("operator").one_of(&names)?;
            let known = names.into_iter().zip([In, NotIn, Exists, DoesNotExist, Gt, Gte, Lt, Lte]);
            let operator = known.into_iter().find(|(own, _)| Some(*own) == name).map_or(In, |(_, operator)| operator);
            // An empty value is a value, as in `node-role.kubernetes.io/worker In [""]`.
            let values = item.get("values").one_or_more().into_iter();
            let values =
                values.map(|value| Ok(value.string()?.unwrap_or_default())).collect::<Result<_, Diagnostic>>()?;
            all.push(Self { key: text(item.required("key")?), operator, values });
        }
        Ok(all)
    }

    /// Whether a label with this value, or with none, meets it.
    pub fn allows(&self, value: Option<&str>) -> bool {
        let is_listed = || value.is_some_and(|value| self.values.iter().any(|own| own == value));
        let compared = || Some(value?.parse::<i64>().ok()?.cmp(&self.values.first()?.parse().ok()?));
        match self.operator {
            Operator::In => is_listed(),
            Operator::NotIn => !is_listed(),
            Operator::Exists => value.is_some(),
            Operator::DoesNotExist => value.is_none(),
            Operator::Gt => compared().is_some_and(|order| order.is_gt()),
            Operator::Gte => compared().is_some_and(|order| order.is_ge()),
            Operator::Lt => compared().is_some_and(|order| order.is_lt()),
            Operator::Lte => compared().is_some_and(|order| order.is_le()),
        }
    }

    /// Whether one label can meet all of these. If any value can, one of those tried here does.
    pub fn can_all_be_met(all: &[&Self]) -> bool {
        let listed = || all.iter().flat_map(|own| &own.values);
        let numbers = listed().filter_map(|value| value.parse::<i64>().ok());
        let neighbours = numbers.flat_map(|number| [number.saturating_sub(1), number.saturating_add(1)]);
        let mut values = listed().cloned().chain(neighbours.map(|number| number.to_string())).chain(["?".to_owned()]);
        let meets_all = |value: Option<&str>| all.iter().all(|own| own.allows(value));
        meets_all(None) || values.any(|value| meets_all(Some(&value)))
    }
}

impl fmt::Display for Requirement {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 6;
        let Self { key, operator, values } = self;
        match (operator, &values[..]) {
            (Operator::In, [only]) => write!(out, "{key}={only}"),
            (Operator::Exists | Operator::DoesNotExist, _) => write!(out, "{key} {operator:?}"),
            _ if values.len() > SHOWN => write!(out, "{key} {operator:?} [{}, …]", values[..SHOWN].join(", ")),
            _ => write!(out, "{key} {operator:?} [{}]", values.join(", ")),
        }
    }
}

#[derive(Clone, Hash)]
pub(crate) struct Taint {
    pub key: Text,
    pub value: Text,
    pub effect: Text,
    pub added: Option<Timestamp>,
}

impl Taint {
    pub fn read_list(list: Field<'_>) -> Result<Vec<Self>, Diagnostic> {
        let read = |taint: Field<'_>| {
            Ok(Self {
                key: word(taint.get("key"))?,
                value: word(taint.get("value"))?,
                effect: word(taint.get("effect"))?,
                added: taint.get("timeAdded").time()?,
            })
        };
        list.items()?.map(read).collect()
    }

    /// Whether it keeps off the Pods that do not tolerate it.
    pub fn repels(&self) -> bool {
        self.effect != "PreferNoSchedule"
    }
}

impl fmt::Display for Taint {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { key, value, effect, .. } = self;
        write!(out, "{key}{}{value}:{effect}", if value.is_empty() { "" } else { "=" })
    }
}

/// Amounts by the name of their resource, in cores, bytes or pieces.
pub(crate) type Resources = Vec<(Text, f64)>;

/// A Kubernetes quantity, to the precision of a float.
pub(crate) fn quantity(field: Field<'_>) -> Option<f64> {
    let text = field.text().ok()??;
    if let Ok(number) = text.parse::<f64>() {
        return Some(number).filter(|number| number.is_finite());
    }
    let (number, unit) = text.split_at(text.find(|c: char| c.is_ascii_alphabetic())?);
    let power = || Some(i32::try_from("KMGTPE".find(unit.chars().next()?.to_ascii_uppercase())?).ok()? + 1);
    let number = number.parse::<f64>().ok()?;
    match unit {
        "m" => Some(number / 1000.0),
        _ => Some(number * f64::powi(if unit.ends_with('i') { 1024.0 } else { 1000.0 }, power()?)),
    }
}

pub(crate) fn resources(map: Field<'_>) -> Result<Resources, Diagnostic> {
    let entries = map.entries()?;
    let mut amounts = Resources::with_capacity(entries.len());
    amounts.extend(entries.into_iter().filter_map(|(name, amount)| Some((text(name), quantity(amount)?))));
    Ok(amounts)
}

pub(crate) fn amount_of(resources: &Resources, name: &str) -> Option<f64> {
    resources.iter().find(|(own, _)| own == name).map(|(_, amount)| *amount)
}

/// An amount as a person would write it, after the name of its resource: `cpu 0.5`, `memory 7.5Gi`.
pub(crate) fn describe_amount(name: &str, amount: f64) -> String {
    const MEBI: f64 = 1024.0 * 1024.0;
    let is_bytes = name == "memory" || name == "ephemeral-storage" || name.starts_with("hugepages-");
    let (number, unit) = match amount {
        _ if !is_bytes => (amount, ""),
        bytes if bytes >= 1024.0 * MEBI => (bytes / 1024.0 / MEBI, "Gi"),
        bytes => (bytes / MEBI, "Mi"),
    };
    format!("{name} {}{unit}", (number * 100.0).round() / 100.0)
}

/// What is known of a pool's Nodes.
pub(crate) struct NodeTemplate {
    /// The labels that they all have.
    pub labels: Pairs,
    /// The choices that they have for other labels.
    pub requirements: Vec<Requirement>,
    /// Whether a label that neither of those names may be on them all the same.
    pub may_have_label: fn(&str) -> bool,
    pub taints: Vec<Taint>,
    /// The most that one has for Pods. A resource that is not named is unknown.
    pub allocatable: Resources,
}

/// Whether a pool gets more Nodes when Pods wait.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Growth {
    /// Its last attempt failed, and it waits before the next.
    BackingOff,
    Open,
    AtMaximum,
    /// Nothing that is in sight scales it.
    Fixed,
}

/// A pool, as a place where a waiting Pod might run.
pub(crate) struct Offer {
    pub pool: Id,
    /// The name by which its autoscaler's Events know it.
    pub name: String,
    /// Without one, only its Nodes show what it is like.
    pub template: Option<NodeTemplate>,
    pub growth: Growth,
    /// The most that all its Nodes may have together, and what is left of that.
    pub limits: Resources,
    pub room: Resources,
}

#[cfg(test)]
mod tests {
    use super::*;
    use Operator::*;

    fn rule(operator: Operator, values: &[&str]) -> Requirement {
        Requirement { key: "a".into(), operator, values: values.iter().map(|value| (*value).into()).collect() }
    }

    #[test]
    fn two_requirements_agree_when_some_value_or_none_meets_both() {
        for (one, other, agree) in [
            (rule(In, &["x", "y"]), rule(In, &["y"]), true),
            (rule(In, &["x"]), rule(NotIn, &["x"]), false),
            (rule(Exists, &[]), rule(NotIn, &["x"]), true),
            (rule(Exists, &[]), rule(DoesNotExist, &[]), false),
            (rule(NotIn, &["x"]), rule(DoesNotExist, &[]), true),
            (rule(Gt, &["4"]), rule(Lt, &["6"]), true),
            (rule(Gt, &["4"]), rule(Lt, &["5"]), false),
            (rule(Gte, &["4"]), rule(Lte, &["4"]), true),
            (rule(In, &["2", "4"]), rule(Gt, &["4"]), false),
        ] {
            assert_eq!(Requirement::can_all_be_met(&[&one, &other]), agree, "{one} and {other}");
        }
    }
}
