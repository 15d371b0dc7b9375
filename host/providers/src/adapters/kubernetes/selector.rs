use unwedge_input::{Diagnostic, Field};
use unwedge_model::{Pairs, lookup};

use crate::adapter::Requirement;

/// A label selector.
pub(crate) struct Selector(Vec<Requirement>);

impl Selector {
    pub fn read(selector: Field<'_>) -> Result<Self, Diagnostic> {
        let mut rules = Requirement::read_labels(selector.get("matchLabels"))?;
        rules.extend(Requirement::read_list(selector.get("matchExpressions"))?);
        Ok(Self(rules))
    }

    pub fn selects(&self, labels: &Pairs) -> bool {
        self.0.iter().all(|rule| rule.allows(lookup(labels, &rule.key)))
    }
}
