use unwedge_input::{Diagnostic, Field};
use unwedge_model::{Pairs, lookup};

use crate::adapter::is;

/// A label selector.
pub(crate) struct Selector(Vec<Rule>);

struct Rule {
    key: String,
    /// `None` matches any value.
    values: Option<Vec<String>>,
    /// Whether the label must match, or must not.
    must: bool,
}

impl Selector {
    pub fn read(selector: Field<'_>) -> Result<Self, Diagnostic> {
        let labels = selector.get("matchLabels").pairs()?.into_iter();
        let mut rules: Vec<_> =
            labels.map(|(key, value)| Rule { key, values: Some(vec![value]), must: true }).collect();
        for rule in selector.get("matchExpressions").items()? {
            let operator = rule.get("operator").string()?;
            let values =
                (is(&operator, "In") || is(&operator, "NotIn")).then(|| rule.get("values").words(None)).transpose()?;
            let must = is(&operator, "In") || is(&operator, "Exists");
            rules.push(Rule { key: rule.required("key")?.into(), values, must });
        }
        Ok(Self(rules))
    }

    pub fn selects(&self, labels: &Pairs) -> bool {
        self.0.iter().all(|Rule { key, values, must }| {
            let value = lookup(labels, key);
            *must
                == value
                    .is_some_and(|value| values.as_ref().is_none_or(|all| all.iter().any(|allowed| allowed == value)))
        })
    }
}
