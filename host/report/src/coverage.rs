//! What a result rests on, and what it could not look at.

use std::collections::BTreeMap;

use serde::Serialize;
use unwedge_model::{Gap, SubjectGraph};

use crate::report::plural;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Coverage {
    /// The live sources that answered.
    pub sources: Vec<SourceRead>,
    /// Each is a sentence on what was not seen, and how to supply it.
    pub not_checked: Vec<String>,
    /// Whether what was not seen may be stuck itself, and does not just explain what is.
    #[serde(skip)]
    pub may_hide_findings: bool,
}

#[derive(Serialize)]
pub struct SourceRead {
    pub name: String,
    /// The one namespace that was read, if not all were.
    pub namespace: Option<String>,
    /// How many objects each listing had.
    pub listings: BTreeMap<String, usize>,
}

impl Coverage {
    /// Adds what the subjects themselves show to have been taken on trust.
    pub fn with_gaps_of(mut self, graph: &SubjectGraph) -> Self {
        let unseen = graph.iter().filter(|(_, subject)| subject.gaps.iter().any(|gap| gap.fact == Gap::NODE)).count();
        if unseen > 0 {
            let machines = plural(unseen, "machine");
            self.not_checked
                .push(format!("whether the Nodes of {machines} are still alive. Add the Nodes to the input."));
        }
        self
    }
}

impl std::fmt::Display for SourceRead {
    /// Nodes and waiting Pods are named even if there are none, since every cluster has them.
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut parts = Vec::new();
        for (listing, &count) in &self.listings {
            match listing.split(' ').next().unwrap_or_default() {
                "Node" => parts.insert(0, plural(count, "Node")),
                "Pod" if listing.starts_with("Pod with no Node") => {
                    parts.push(format!("{} with no Node", plural(count, "Pod")))
                }
                kind if count > 0 => parts.push(format!("{count} {kind}")),
                _ => {}
            }
        }
        let place = self.namespace.as_ref().map(|name| format!(", in the namespace {name}")).unwrap_or_default();
        let parts = if parts.is_empty() { "no objects".into() } else { parts.join(", ") };
        write!(out, "{}{place}: {parts}", self.name)
    }
}
