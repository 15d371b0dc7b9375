//! Reads the fields that objects of many kinds share.

use unwedge_input::{Diagnostic, Field};
use unwedge_model::{Condition, Conditions, Pairs, Text, text};

pub(crate) fn word(field: Field<'_>) -> Result<Text, Diagnostic> {
    Ok(field.text()?.map(text).unwrap_or_default())
}

pub(crate) fn labels(map: Field<'_>) -> Result<Pairs, Diagnostic> {
    let mut all = map
        .entries()?
        .into_iter()
        .map(|(key, value)| Ok((text(key), word(value)?)))
        .collect::<Result<Vec<_>, Diagnostic>>()?;
    all.sort();
    Ok(all.into())
}

/// Whether a vendor's word is this one, in any letter case.
pub(crate) fn is(value: &Option<String>, word: &str) -> bool {
    value.as_ref().is_some_and(|value| value.eq_ignore_ascii_case(word))
}

/// Those of the named values that are set.
pub(crate) fn named<const N: usize>(fields: [(&str, Field<'_>); N]) -> Result<Vec<(String, String)>, Diagnostic> {
    let read = |(name, field): (&str, Field<'_>)| Ok(field.string()?.map(|value| (name.to_owned(), value)));
    let mut all: Vec<_> = fields.into_iter().map(read).filter_map(Result::transpose).collect::<Result<_, _>>()?;
    all.shrink_to_fit();
    Ok(all)
}

pub(crate) fn conditions(list: Field<'_>) -> Result<Conditions, Diagnostic> {
    let read = |condition: Field<'_>| {
        Ok(Condition {
            name: word(condition.get("type"))?,
            status: condition.get("status").flag().unwrap_or_default(),
            reason: word(condition.get("reason"))?,
            message: word(condition.get("message"))?,
            // Rancher keeps only the second, and moves it only on a change.
            since: condition.get("lastTransitionTime").or(condition.get("lastUpdateTime")).time()?,
            is_error: match condition.get("severity").lowercase()?.as_deref() {
                Some("error") => Some(true),
                Some("info") => Some(false),
                _ => None,
            },
        })
    };
    list.items()?.map(read).collect()
}

pub(crate) fn condition<'a>(conditions: &'a [Condition], name: &str) -> Option<&'a Condition> {
    conditions.iter().find(|condition| condition.name.eq_ignore_ascii_case(name))
}

/// A length as a count. No input can hold more than a count does.
pub(crate) fn count(items: impl Iterator) -> u32 {
    items.count().try_into().unwrap_or(u32::MAX)
}

pub(crate) struct Owner {
    pub kind: String,
    pub name: String,
    pub uid: Option<String>,
}

/// The first owner of one of these kinds.
pub(crate) fn owner(object: Field<'_>, kinds: &[&str]) -> Result<Option<Owner>, Diagnostic> {
    for reference in object.get("metadata").get("ownerReferences").items()? {
        let kind = reference.get("kind").string()?;
        if let Some(kind) = kinds.iter().find(|known| is(&kind, known)) {
            let name = reference.required("name")?.into();
            let uid = reference.get("uid").string()?;
            return Ok(Some(Owner { kind: (*kind).into(), name, uid }));
        }
    }
    Ok(None)
}

/// The time on the line at which cluster-autoscaler dates its status, in either form.
pub(crate) fn status_time(line: &str) -> Option<jiff::Timestamp> {
    let time = line.strip_prefix("Cluster-autoscaler status at ").or(line.strip_prefix("time: "))?;
    unwedge_input::parse_time(time.trim().trim_matches([':', '"', '\'']))
}
