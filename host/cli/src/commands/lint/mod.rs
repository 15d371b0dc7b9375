//! `unwedge lint`: judges manifests that were never applied, as a gate for pull requests.

mod files;
mod references;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;
use unwedge_daemon::Config;
use unwedge_engine::{Judgement, Policies, Policy};
use unwedge_model::{Kind, Location, Subject, SubjectGraph, Verdict};
use unwedge_providers::{Options, Reading, Snapshot};
use unwedge_report::lint::{LintFinding, LintOutput, LintReport, LintedObject};
use unwedge_report::{Exit, json};

use self::files::ManifestFile;
use crate::flags;

pub const EXAMPLES: &str = "\
Examples:
  unwedge lint clusters/ --policies rules/             each folder is one cluster's
  unwedge lint . --policies rules/ -o github           annotations on a pull request
  kustomize build overlays/prod | unwedge lint - --policies rules/
  helm template ./nodes | unwedge lint - --policies rules/";

#[derive(clap::Args)]
pub struct Lint {
    /// YAML or JSON files, folders of them, or - for standard input
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,

    #[command(flatten)]
    policies: flags::Policies,

    /// How to print the result
    #[arg(short, long, value_enum, ignore_case = true, default_value = "text", value_name = "FORMAT")]
    output: LintOutput,
}

pub fn run(lint: &Lint, config: &Config) -> anyhow::Result<Exit> {
    let (manifests, problems) =
        crate::loading::loader_for(config, &lint.policies)?.load(&crate::flags::named_or_added(&lint.policies.paths));
    let options = Options { is_linting: true, ..manifests.options(&config.providers) };
    let mut policies = manifests.policies.linting();
    let repository = files::read(&lint.paths, &options.mappings);
    let own = manifests.policies.iter().map(Policy::manifest).filter(|manifest| !manifest.is_default);
    let mut report = LintReport {
        problems: [problems, repository.problems].concat(),
        patches: repository.patches,
        idle: own.map(|manifest| manifest.name.to_string()).collect(),
        ..LintReport::default()
    };
    for set in &repository.sets {
        judge(set, &repository.sets, &options, &mut policies, &mut report);
    }
    report.finish(lint.output)
}

fn location(subject: &Subject) -> Option<&Location> {
    subject.object.as_ref()?.location.as_ref()
}

/// A set, together with the files of other sets that its objects refer to.
fn read(set: &[ManifestFile], all: &[Vec<ManifestFile>], options: &Options) -> Reading {
    let read_files = |files: &[&ManifestFile]| {
        let mut snapshot = Snapshot::new(options.clone(), Vec::new());
        for file in files {
            snapshot.add(&file.text);
        }
        snapshot.finish()
    };
    let mut files = Vec::from_iter(set);
    let alone = read_files(&files);
    for other in alone.subjects.iter().filter_map(|link| references::elsewhere(link, set, all)) {
        // A file with a namesake is of another cluster.
        if !files.iter().flat_map(|file| &file.objects).any(|own| other.objects.contains(own)) {
            files.push(other);
        }
    }
    if files.len() == set.len() {
        return alone;
    }
    // The other files are judged in their own sets, and are here only to be linked to.
    let mut joined = read_files(&files);
    let is_foreign = |at: &Location| set.iter().all(|file| file.text.name() != &*at.file);
    joined.subjects.retain(|subject| {
        !location(subject).is_some_and(is_foreign) || (subject.kind == Kind::Prerequisite && subject.parent.is_some())
    });
    Reading { problems: alone.problems, ..joined }
}

fn judge(
    set: &[ManifestFile],
    all: &[Vec<ManifestFile>],
    options: &Options,
    policies: &mut Policies,
    report: &mut LintReport,
) {
    let text_of = |name: &str| all.iter().flatten().map(|file| &file.text).find(|text| text.name() == name);
    let mut reading = read(set, all, options);
    for problem in reading.problems {
        report.problems.push(match text_of(&problem.file) {
            Some(text) => files::as_template(text, problem),
            None => problem,
        });
    }
    // An object that another one names is judged as that one's link, and not again by itself.
    let linked = reading.subjects.iter().filter(|subject| subject.parent.is_some());
    let linked: BTreeSet<_> =
        linked.filter_map(|subject| Some((location(subject)?.clone(), subject.title()))).collect();
    reading.subjects.retain(|subject| {
        subject.parent.is_some() || location(subject).is_none_or(|at| !linked.contains(&(at.clone(), subject.title())))
    });
    let graph = Arc::new(SubjectGraph::new(reading.subjects));
    for (_, subject) in graph.iter() {
        report.objects.extend(location(subject).map(|at| LintedObject::new(subject, at)));
    }

    // A policy that does not know of linting takes a manifest for an object that no controller has answered.
    let linters = policies.iter().filter(|policy| policy.plugin().description().lints);
    let linters: BTreeSet<_> = linters.map(|policy| policy.manifest().name.clone()).collect();
    let is_about_spec = |Judgement { policy, finding, .. }: &Judgement| match finding.verdict {
        Verdict::Reject | Verdict::Error => true,
        Verdict::Ok | Verdict::Waiting => false,
        _ => linters.contains(policy),
    };
    let mut found = Vec::new();
    let judgements = policies.judge(&graph, Timestamp::now());
    report.idle.retain(|name| judgements.iter().all(|judgement| *judgement.policy != **name));
    for judgement in judgements.into_iter().filter(is_about_spec) {
        let change = judgement.finding.actions.iter().find_map(|action| action.change.as_ref());
        found.push((change.map(|change| change.field.clone()), judgement));
    }
    for (index, link) in graph.iter() {
        if let Some((index, finding)) = graph.parent(index).zip(references::dangling(link, set, all)) {
            let judgement = Judgement { index, policy: references::POLICY.into(), finding };
            found.push((link.attribute("field").map(str::to_owned), judgement));
        }
    }
    for (field, Judgement { index, policy, finding }) in found {
        let Some(at) = location(&graph[index]) else { continue };
        let line = field.zip(text_of(&at.file)).and_then(|(field, text)| files::line_of(text, at.line, &field));
        report.findings.push(LintFinding {
            file: at.file.to_string(),
            line: line.unwrap_or(at.line),
            object: LintedObject::new(&graph[index], at),
            // The commands are for a cluster, and these objects are in none.
            finding: json::Finding { next: Vec::new(), ..json::finding(&graph, index, &policy, &finding) },
        });
    }
}
