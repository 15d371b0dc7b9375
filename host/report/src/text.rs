//! The report for a person: the worst first, and what is fine in one line.

use std::collections::BTreeMap;
use std::io::{self, Write};

use unwedge_engine::Judgement;
use unwedge_model::{Action, Basis, Kind, Role, SubjectRef, Verdict};
use unwedge_providers::next_hints;

use crate::fold::{Group, groups, names};
use crate::plans::write_hint;
use crate::report::{Report, describe_unjudged, plural};
use crate::terminal::{FAINT, STRONG, ago, inert, style};

/// A shorter value, such as a count, may be in a message by chance.
const SHORTEST_QUOTE: usize = 15;
const WAITING_SHOWN: usize = 10;
const POLICIES_SHOWN: usize = 20;

pub fn write(report: &Report<'_>, out: &mut dyn Write, width: Option<usize>) -> io::Result<()> {
    if let Some(timeline) = &report.timeline {
        timeline.write(out)?;
    }
    let mut page = Page { report, out, width };
    let groups = groups(report.graph, &report.judgements);
    let waiting = groups.iter().filter(|group| group.verdict == Verdict::Waiting).count();
    let hidden = waiting.saturating_sub(WAITING_SHOWN);
    groups[..groups.len() - hidden].iter().try_for_each(|group| page.group(group))?;
    if hidden > 0 {
        writeln!(page.out, "{FAINT}{hidden} more are waiting; `-o json` lists them.{FAINT:#}\n")?;
    }
    if report.is_an_answer { page.answer(groups.is_empty()) } else { page.summary() }
}

struct Page<'a> {
    report: &'a Report<'a>,
    out: &'a mut dyn Write,
    width: Option<usize>,
}

impl Page<'_> {
    fn group(&mut self, &Group { lead, verdict: worst, ref also, ref folded }: &Group<'_>) -> io::Result<()> {
        let Judgement { index, policy, finding } = lead;
        let subject = &self.report.graph[*index];
        let colour = style(worst);
        let verdict = worst.name().to_uppercase();
        let mut reference = SubjectRef::from(subject);
        let title = match reference.namespace.take_if(|_| subject.kind == Kind::Workload) {
            Some(namespace) => subject.title().replacen(' ', &format!(" {namespace}/"), 1),
            None => subject.title(),
        };
        let identity = Some(reference.place()).filter(|place| !place.is_empty());
        let display_name =
            subject.attribute("display-name").filter(|_| subject.cluster.as_ref() == Some(&subject.name));
        let place = [Some(&*subject.provider), subject.region.as_deref(), display_name, identity.as_deref()];
        let place = place.into_iter().flatten().collect::<Vec<_>>().join(", ");
        writeln!(self.out, "{colour}{verdict}{colour:#} {STRONG}{}{STRONG:#} ({})", inert(&title), inert(&place))?;
        self.prose("  ", &finding.message)?;

        // A path of one step says nothing that the message has not.
        if let Some(cause) = &finding.cause
            && cause.path.len() > 1
        {
            self.fact("path", &cause.to_string())?;
        }
        if let Some(since) = finding.since {
            let basis = if since.basis == Basis::Assumed { ", assumed" } else { "" };
            self.fact("since", &format!("{:.0} ({}{basis})", since.at, ago(self.report.now.duration_since(since.at))))?;
        }
        finding
            .evidence
            .iter()
            .filter(|(_, value)| !is_quoted(value, &finding.message))
            .try_for_each(|(name, value)| self.fact(name, value))?;
        self.fact("also", &names(self.report.graph, also))?;
        if worst != Verdict::Waiting {
            let proposals: Vec<_> = folded
                .iter()
                .chain([&lead])
                .flat_map(|judgement| &judgement.finding.actions)
                .filter_map(|action| self.proposal(action))
                .collect();
            self.fact("proposes", &proposals.join("; "))?;
            self.fact("policy", &format!("{policy} ({})", finding.code))?;
            for Judgement { policy, finding, .. } in folded {
                // The rest of a symptom's message guesses at what the lead knows.
                let first =
                    finding.message.split_inclusive(". ").next().filter(|_| finding.role == Some(Role::Symptom));
                self.fact(
                    &format!("{} from {policy}", finding.verdict.name()),
                    first.unwrap_or(&finding.message).trim_end(),
                )?;
            }
        }
        if let Some(text) = &finding.first_move {
            self.prose("  ", &format!("First move: {text}"))?;
        }
        let hints = next_hints(self.report.graph, *index, finding);
        hints.iter().filter(|hint| !hint.command.is_empty()).try_for_each(|hint| write_hint(hint, self.out))?;
        writeln!(self.out)
    }

    /// An action in words. `notify` is left out, because the report itself is the notice.
    fn proposal(&self, action: &Action) -> Option<String> {
        let graph = self.report.graph;
        let target =
            action.target.as_ref().and_then(|id| graph.find(id)).map(|index| format!(" {}", graph[index].name));
        match &action.change {
            Some(change) => Some(format!("set {} to {}", change.field, change.to)),
            None => (action.verb != "notify").then(|| format!("{}{}", action.verb, target.unwrap_or_default())),
        }
    }

    fn fact(&mut self, name: &str, value: &str) -> io::Result<()> {
        if value.is_empty() { Ok(()) } else { self.prose("  - ", &format!("{name}: {value}")) }
    }

    fn prose(&mut self, lead: &str, text: &str) -> io::Result<()> {
        let Some(width) = self.width else { return writeln!(self.out, "{lead}{}", inert(text)) };
        let indent = " ".repeat(lead.len());
        let options = textwrap::Options::new(width).initial_indent(lead).subsequent_indent(&indent);
        // Names and flags stay whole, to be copied.
        let options = options.break_words(false).word_splitter(textwrap::WordSplitter::NoHyphenation);
        writeln!(self.out, "{}", textwrap::fill(&inert(text), options))
    }

    /// What an `ok` finding says, for someone who has asked about its subject.
    fn answer(&mut self, is_all_well: bool) -> io::Result<()> {
        let colour = style(Verdict::Ok);
        for Judgement { index, finding, .. } in self.report.judgements.iter().filter(|_| is_all_well) {
            let title = self.report.graph[*index].title();
            writeln!(
                self.out,
                "{colour}OK{colour:#} {STRONG}{}{STRONG:#}: {}",
                inert(&title),
                inert(&finding.message)
            )?;
        }
        self.coverage()
    }

    fn coverage(&mut self) -> io::Result<()> {
        let coverage = &self.report.coverage;
        for source in &coverage.sources {
            self.prose("", &format!("Looked at {source}."))?;
        }
        coverage.not_checked.iter().try_for_each(|text| self.prose("", &format!("Not checked: {text}")))
    }

    /// Each subject counts once, by its worst verdict.
    fn summary(&mut self) -> io::Result<()> {
        let report = self.report;
        if report.judgements.is_empty() && !report.problems.is_empty() {
            return Ok(());
        }
        let mut verdicts = BTreeMap::<_, usize>::new();
        let mut fine = BTreeMap::<_, usize>::new();
        for findings in report.judgements.chunk_by(|a, b| a.index == b.index) {
            match findings.iter().map(|judgement| judgement.finding.verdict).max() {
                Some(Verdict::Ok) | None => *fine.entry(report.graph[findings[0].index].kind).or_default() += 1,
                Some(worst) => *verdicts.entry(worst).or_default() += 1,
            }
        }
        let counted =
            |(verdict, count): (&Verdict, &usize)| format!("{0}{count} {1}{0:#}", style(*verdict), verdict.name());
        let open: Vec<_> = verdicts.iter().rev().map(counted).collect();
        let fine: Vec<_> = fine
            .iter()
            .map(|(kind, count)| plural(*count, if *kind == Kind::Prerequisite { "other object" } else { kind.name() }))
            .collect();
        if report.graph.is_empty() && report.coverage.may_hide_findings {
            write!(self.out, "It cannot be told whether anything waits for a Node. ")?;
        } else if report.graph.is_empty() {
            write!(self.out, "Nothing that was seen waits for a Node. ")?;
        } else if report.judgements.is_empty() {
            write!(self.out, "No policy had anything to say. ")?;
        }
        if !open.is_empty() {
            write!(self.out, "{}. ", open.join(", "))?;
        }
        if !fine.is_empty() {
            write!(self.out, "{0}Fine:{0:#} {1}. ", style(Verdict::Ok), fine.join(", "))?;
        }
        let ignored = report.ignored_kinds().map(|kinds| format!("; ignored {}", inert(&kinds))).unwrap_or_default();
        let partial =
            if report.problems.is_empty() { "" } else { " There were errors, so this is not the whole picture." };
        let unjudged = describe_unjudged(&report.unjudged());
        writeln!(self.out, "Read {}{ignored}.{unjudged}{partial}", plural(report.objects, "object"))?;
        self.coverage()?;
        let mut names: Vec<_> =
            report.policies.iter().take(POLICIES_SHOWN).map(|name| inert(name).into_owned()).collect();
        if report.policies.len() > POLICIES_SHOWN {
            names.push(format!("and {} more", report.policies.len() - POLICIES_SHOWN));
        }
        let names = if names.is_empty() { "none".into() } else { names.join(", ") };
        writeln!(self.out, "{FAINT}Time: {:.0} ({}).{FAINT:#}", report.now, report.origin.words())?;
        writeln!(self.out, "{FAINT}Policies: {names}.{FAINT:#}")
    }
}

/// Whether a message has the end of an error already. Its start may name the object that reported it.
fn is_quoted(error: &str, message: &str) -> bool {
    let end = error.trim_end_matches('.').split_once(": ").map_or(error.trim_end_matches('.'), |(_, end)| end);
    end.len() > SHORTEST_QUOTE && message.contains(end)
}
