//! The result of `check` or `replay`, before it is rendered.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use jiff::Timestamp;
use unwedge_engine::Judgement;
use unwedge_input::Diagnostic;
use unwedge_model::{Kind, SubjectGraph, SubjectIndex};

use crate::coverage::Coverage;
use crate::time_origin::TimeOrigin;
use crate::timeline::Timeline;

const KINDS_SHOWN: usize = 6;

pub struct Report<'a> {
    pub graph: &'a SubjectGraph,
    /// In order of subject, then of policy.
    pub judgements: Vec<Judgement>,
    /// The names of the policies that ran.
    pub policies: Vec<Arc<str>>,
    pub now: Timestamp,
    pub origin: TimeOrigin,
    pub objects: usize,
    pub ignored: BTreeMap<String, usize>,
    pub problems: Vec<Diagnostic>,
    pub coverage: Coverage,
    /// Set where someone has asked about one subject. Its findings are then all that is shown, `ok` ones too.
    pub is_an_answer: bool,
    /// Only a replay has one.
    pub timeline: Option<Timeline>,
}

impl Report<'_> {
    pub fn unjudged(&self) -> BTreeMap<String, usize> {
        if self.is_an_answer {
            return BTreeMap::new();
        }
        let judged: HashSet<_> = self.judgements.iter().map(|judgement| judgement.index).collect();
        unjudged(self.graph, |index| judged.contains(&index))
    }

    /// The commonest of the kinds that no adapter reads, with their counts.
    pub fn ignored_kinds(&self) -> Option<String> {
        let mut kinds: Vec<_> = self.ignored.iter().collect();
        kinds.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
        let mut named: Vec<_> = kinds.iter().take(KINDS_SHOWN).map(|(kind, count)| format!("{count} {kind}")).collect();
        if kinds.len() > KINDS_SHOWN {
            named.push(format!("and {} more kinds", kinds.len() - KINDS_SHOWN));
        }
        (!named.is_empty()).then(|| named.join(", "))
    }
}

/// How many clusters, pools and machines have no finding, by kind. Nodes and prerequisites are judged through those.
pub fn unjudged(graph: &SubjectGraph, has_finding: impl Fn(SubjectIndex) -> bool) -> BTreeMap<String, usize> {
    let mut counts = BTreeMap::new();
    for (index, subject) in
        graph.iter().filter(|(_, subject)| matches!(subject.kind, Kind::Cluster | Kind::Pool | Kind::Machine))
    {
        if !has_finding(index) {
            *counts.entry(subject.kind.name().to_owned()).or_default() += 1;
        }
    }
    counts
}

/// A sentence about the subjects that no policy judged, with a leading space. It is empty if there are none.
pub fn describe_unjudged(counts: &BTreeMap<String, usize>) -> String {
    let each = Kind::ALL.iter().filter_map(|kind| Some(plural(*counts.get(kind.name())?, kind.name())));
    if counts.is_empty() {
        String::new()
    } else {
        format!(" No policy judged {}.", each.collect::<Vec<_>>().join(", "))
    }
}

pub fn plural(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
