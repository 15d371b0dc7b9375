//! What a run came to, for a person or for a program.

pub mod against;
mod exit;
pub mod explanation;
pub mod facts;
pub mod fold;
mod format;
pub mod json;
pub mod plans;
pub mod plugin;
pub mod progress;
pub mod terminal;
mod text;
pub mod ticket;
mod time_origin;
mod timeline;

use std::collections::{BTreeMap, HashSet};
use std::io::{self, BufWriter, Write};
use std::sync::Arc;

use anyhow::Context;
use jiff::Timestamp;
use unwedge_engine::Judgement;
use unwedge_input::Diagnostic;
use unwedge_model::{Kind, SubjectGraph, SubjectIndex};

pub use exit::Exit;
pub use format::Output;
use terminal::{ALARM, InertJson, inert};
pub use time_origin::TimeOrigin;
pub use timeline::Timeline;

/// More would bury the findings. JSON has them all.
const PROBLEMS_SHOWN: usize = 20;
const KINDS_SHOWN: usize = 6;

pub struct Report<'a> {
    pub graph: &'a SubjectGraph,
    /// In order of subject, then of policy.
    pub judgements: Vec<Judgement>,
    /// The names of those that ran.
    pub policies: Vec<Arc<str>>,
    pub now: Timestamp,
    pub origin: TimeOrigin,
    pub objects: usize,
    pub ignored: BTreeMap<String, usize>,
    pub problems: Vec<Diagnostic>,
    /// For a replay, how it came to this.
    pub timeline: Option<Timeline>,
}

impl Report<'_> {
    /// Results go to stdout, and problems to stderr after them, where they are seen.
    pub fn finish(&self, output: Output) -> anyhow::Result<Exit> {
        let printed = match output {
            Output::Text => print_text(|out| text::write(self, out, terminal::width())),
            Output::Json => print_json(&json::document(self)),
        };
        complain_of(&self.problems);
        let verdicts = self.judgements.iter().map(|judgement| judgement.finding.verdict);
        printed.map(|()| if self.problems.is_empty() { Exit::of(verdicts) } else { Exit::Failed })
    }

    pub fn unjudged(&self) -> BTreeMap<String, usize> {
        let judged: HashSet<_> = self.judgements.iter().map(|judgement| judgement.index).collect();
        unjudged(self.graph, |index| judged.contains(&index))
    }

    /// The commonest of the kinds that no adapter reads, with their counts.
    pub fn ignored_kinds(&self) -> Option<String> {
        let mut kinds: Vec<_> = self.ignored.iter().collect();
        kinds.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
        let mut named: Vec<_> = kinds.iter().take(KINDS_SHOWN).map(|(kind, count)| format!("{count} {kind}")).collect();
        named.extend((kinds.len() > KINDS_SHOWN).then(|| format!("and {} more kinds", kinds.len() - KINDS_SHOWN)));
        (!named.is_empty()).then(|| named.join(", "))
    }
}

/// How many clusters, pools and machines have no finding, by kind. Nodes and prerequisites are judged through those.
pub fn unjudged(graph: &SubjectGraph, has_finding: impl Fn(SubjectIndex) -> bool) -> BTreeMap<String, usize> {
    let mut counts = BTreeMap::new();
    for (index, subject) in graph.iter().filter(|(_, it)| !matches!(it.kind, Kind::Node | Kind::Prerequisite)) {
        if !has_finding(index) {
            *counts.entry(subject.kind.name().to_owned()).or_default() += 1;
        }
    }
    counts
}

/// A sentence about them, after a space, if there are any.
pub fn say_unjudged(counts: &BTreeMap<String, usize>) -> String {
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

fn print<W: Write>(out: W, write: impl FnOnce(&mut BufWriter<W>) -> io::Result<()>) -> anyhow::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, out);
    match write(&mut out).and_then(|()| out.flush()) {
        // As under `| head`. The exit status still tells the verdict.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        printed => printed.context("cannot write the result"),
    }
}

pub fn print_text(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> anyhow::Result<()> {
    print(anstream::stdout().lock(), |out| write(out))
}

pub fn print_json(value: &impl serde::Serialize) -> anyhow::Result<()> {
    // The buffer passes on whole writes, so no character is cut in two.
    print(InertJson(io::stdout().lock()), |out| {
        serde_json::to_writer_pretty(&mut *out, value)?;
        writeln!(out)
    })
}

pub fn complain_of(problems: &[Diagnostic]) {
    problems.iter().take(PROBLEMS_SHOWN).for_each(|problem| complain(&problem.to_string()));
    if let Some(more @ 1..) = problems.len().checked_sub(PROBLEMS_SHOWN) {
        complain(&format!("and {more} more, which `-o json` lists"));
    }
}

fn complain(text: &str) {
    // With stderr closed there is nobody left to tell.
    let _ = writeln!(anstream::stderr(), "{ALARM}error:{ALARM:#} {}", inert(text));
}

/// Reports what kept a command from running at all.
pub fn fail(error: &anyhow::Error) -> Exit {
    complain(&format!("{error:#}"));
    Exit::Failed
}
