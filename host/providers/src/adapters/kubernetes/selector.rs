use unwedge_input::{Diagnostic, Field};
use unwedge_model::{Pairs, lookup};

use crate::adapter::is;

/// A label selector. Each rule is a key, the values that it may have (or any), and whether it must or must not.
pub(crate) struct Selector(Vec<(String, Option<Vec<String>>, bool)>);

impl Selector {
    pub fn read(selector: Field<'_>) -> Result<Self, Diagnostic> {
        let labels = selector.get("matchLabels").pairs()?.into_iter();
        let mut rules: Vec<_> = labels.map(|(key, value)| (key, Some(vec![value]), true)).collect();
        for rule in selector.get("matchExpressions").items()? {
            let operator = rule.get("operator").string()?;
            let values =
                (is(&operator, "In") || is(&operator, "NotIn")).then(|| rule.get("values").words(None)).transpose()?;
            rules.push((rule.required("key")?.into(), values, is(&operator, "In") || is(&operator, "Exists")));
        }
        Ok(Self(rules))
    }

    pub fn selects(&self, labels: &Pairs) -> bool {
        self.0.iter().all(|(key, values, must)| {
            let value = lookup(labels, key);
            *must == value.is_some_and(|value| values.as_ref().is_none_or(|all| all.iter().any(|it| it == value)))
        })
    }
}
