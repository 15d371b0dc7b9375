//! The result of `unwedge lint`, for a person and for the tools that review pull requests.

mod github;
mod junit;
mod sarif;

use std::collections::BTreeSet;
use std::io::{self, Write};

use serde::Serialize;
use serde_json::json;
use unwedge_input::Diagnostic;
use unwedge_model::{Location, Subject, Verdict};

use crate::exit::Exit;
use crate::format::Output;
use crate::json;
use crate::print::{print_data, print_problems, print_text};
use crate::report::plural;
use crate::terminal::{FAINT, STRONG, inert};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum LintOutput {
    Text,
    Json,
    Yaml,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// JUnit XML, with a test case for each object
    Junit,
    /// Annotations for GitHub Actions
    Github,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct LintedObject {
    location: Location,
    /// Its kind and name, as the manifest has them.
    title: String,
}

impl LintedObject {
    pub fn new(subject: &Subject, location: &Location) -> Self {
        let kind = subject.object_kind.as_deref().unwrap_or(subject.kind.name());
        Self { location: location.clone(), title: format!("{kind} {}", subject.name) }
    }
}

#[derive(Serialize)]
pub struct LintFinding {
    pub file: String,
    /// That of the wrong field where it is known, and else the object's first.
    pub line: u32,
    #[serde(skip)]
    pub object: LintedObject,
    #[serde(flatten)]
    pub finding: json::Finding,
}

impl LintFinding {
    fn rule(&self) -> String {
        format!("{}/{}", self.finding.policy, self.finding.code)
    }

    fn text(&self) -> String {
        format!("{}: {}", self.object.title, self.finding.message)
    }

    /// Whether it makes the command fail.
    fn fails(&self) -> bool {
        self.finding.verdict != Verdict::Warn
    }
}

#[derive(Default)]
pub struct LintReport {
    pub findings: Vec<LintFinding>,
    pub objects: BTreeSet<LintedObject>,
    /// The kustomize patches that were passed over.
    pub patches: Vec<String>,
    /// The user's own policies that have judged nothing.
    pub idle: Vec<String>,
    pub problems: Vec<Diagnostic>,
}

/// A problem without its file and line, which these formats give apart.
fn problem_text(Diagnostic { field, message, fix, .. }: &Diagnostic) -> String {
    format!("{} {message}. Fix: {fix}", field.as_deref().unwrap_or("The file"))
}

impl LintReport {
    pub fn finish(mut self, output: LintOutput) -> anyhow::Result<Exit> {
        // A node class that two pools name is two subjects and one object.
        let key = |own: &LintFinding| (own.file.clone(), own.line, own.rule(), own.text());
        self.findings.sort_by_cached_key(key);
        self.findings.dedup_by_key(|own| key(own));
        let data = || {
            let summary = json!({"objects": self.objects.len(), "patches": self.patches, "idle": self.idle});
            json!({"findings": self.findings, "problems": self.problems, "summary": summary})
        };
        let printed = match output {
            LintOutput::Text => print_text(|out| self.write(out)),
            LintOutput::Json => print_data(Output::Json, &data()),
            LintOutput::Yaml => print_data(Output::Yaml, &data()),
            LintOutput::Sarif => print_data(Output::Json, &sarif::log(&self)),
            LintOutput::Junit => print_text(|out| junit::write(&self, out)),
            LintOutput::Github => print_text(|out| github::write(&self, out).and_then(|()| self.write_summary(out))),
        };
        print_problems(&self.problems);
        let verdicts = self.findings.iter().map(|own| own.finding.verdict);
        printed.map(|()| if self.problems.is_empty() { Exit::of(verdicts) } else { Exit::Failed })
    }

    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        for own in &self.findings {
            let verdict = own.finding.verdict.name();
            write!(out, "{STRONG}{}:{}:{STRONG:#} {verdict}: {}", inert(&own.file), own.line, inert(&own.text()))?;
            writeln!(out, " {FAINT}[{}]{FAINT:#}", inert(&own.rule()))?;
        }
        self.write_summary(out)
    }

    fn write_summary(&self, out: &mut dyn Write) -> io::Result<()> {
        let files: BTreeSet<_> = self.objects.iter().map(|object| &object.location.file).collect();
        if !files.is_empty() {
            let objects = plural(self.objects.len(), "object");
            writeln!(
                out,
                "Linted {objects} in {}: {}.",
                plural(files.len(), "file"),
                plural(self.findings.len(), "finding")
            )?;
        } else if self.problems.is_empty() {
            writeln!(out, "There is no cluster, pool or template to lint.")?;
        }
        if !self.idle.is_empty() && !files.is_empty() {
            let names = inert(&self.idle.join(", ")).to_string();
            writeln!(out, "Judged nothing, since no object fits their match or they need a status: {names}.")?;
        }
        if !self.patches.is_empty() {
            let patches = inert(&self.patches.join(", ")).to_string();
            writeln!(
                out,
                "Not linted, since a patch is only a part of an object: {patches}. Lint what `kustomize build` prints."
            )?;
        }
        Ok(())
    }
}
