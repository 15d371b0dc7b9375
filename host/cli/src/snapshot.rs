//! Reads objects from files or from one listing of the sources, as `check` and `explain` do.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use unwedge_daemon::Config;
use unwedge_input::{Diagnostic, Input, InputStream, InputText};
use unwedge_loader::Manifests;
use unwedge_providers::{Listed, Normalizer, Projection, Reading, Snapshot};
use unwedge_report::{Coverage, SourceRead};
use unwedge_sources::{Status, WAITING_PODS, look, mapping_problem};

use crate::clusters::Clusters;
use crate::flags::{Format, Policies, time};
use crate::must_gather::{is_must_gather, object_files};

#[derive(clap::Args)]
pub struct Check {
    /// YAML or JSON files, folders of them, or - for standard input [default: the sources of --config, or the current context]
    #[arg(value_name = "PATH", conflicts_with_all = ["kubeconfig", "context", "all_contexts"])]
    pub paths: Vec<PathBuf>,

    /// Judge as at this time [default: when the files were taken; now for a pipe or a live look]
    #[arg(long, value_name = "TIME", value_parser = time)]
    pub now: Option<Timestamp>,

    /// The files hold every object of this kind, so one that is absent does not exist
    #[arg(long, value_name = "KIND[@CLUSTER]", value_delimiter = ',', requires = "paths")]
    pub listed: Vec<Listed>,

    #[command(flatten)]
    pub policies: Policies,

    #[command(flatten)]
    pub format: Format,

    #[command(flatten)]
    pub clusters: Clusters,
}

/// What was read, and how much of all there is that was.
pub struct Seen {
    pub reading: Reading,
    pub coverage: Coverage,
}

pub const STDIN: &str = "(stdin)";

/// A file, or standard input for `-`.
pub fn open(path: &Path) -> Result<InputText, Diagnostic> {
    if path == Path::new("-") { InputText::read(STDIN, std::io::stdin().lock()) } else { InputText::open(path) }
}

/// The files that are named. Each is opened in its turn, and read in pieces.
fn streams(check: &Check) -> impl Iterator<Item = Result<InputStream, Diagnostic>> {
    let open = |path: PathBuf| {
        if path == Path::new("-") { InputStream::of_pipe(STDIN, std::io::stdin()) } else { InputStream::open(&path) }
    };
    check.paths.iter().flat_map(|path| object_files(path)).map(move |path| open(path?))
}

/// Reads these files or, if none are named, lists the sources once.
pub fn read(check: &Check, mut config: Config, manifests: &Manifests) -> anyhow::Result<Seen> {
    config.providers = manifests.options(&config.providers);
    if check.paths.is_empty() {
        read_live(check, config, &manifests.projection())
    } else {
        Ok(read_files(check, config))
    }
}

fn read_files(check: &Check, config: Config) -> Seen {
    let mut snapshot = Snapshot::new(config.providers, check.listed.clone());
    let mut problems = Vec::new();
    let is_gathered = check.paths.iter().any(|path| is_must_gather(path));
    for stream in streams(check) {
        match stream.map(Input::Stream) {
            Ok(source) => {
                let is_namespaced = is_gathered && source.name().contains("namespaces/");
                snapshot.add_input(source, !is_namespaced);
            }
            Err(problem) => problems.push(problem),
        }
    }
    let mut coverage = Coverage::default();
    if is_gathered {
        coverage.not_checked.push("the Pods of your own namespaces, which a must-gather does not hold.".into());
    }
    let reading = snapshot.finish();
    Seen { reading: Reading { problems: [problems, reading.problems].concat(), ..reading }, coverage }
}

fn read_live(check: &Check, config: Config, projection: &Projection) -> anyhow::Result<Seen> {
    let sources = check.clusters.sources_with(&config)?;
    let sources: Vec<_> = sources.iter().map(|source| source.with(projection)).collect();
    let (events, statuses) = crate::runtime::block_on(async { Ok(look(&sources, false).await) })?;
    let unmapped: Vec<_> =
        config.providers.mappings.iter().filter_map(|mapping| mapping_problem(mapping, &statuses)).collect();
    let mut normalizer = Normalizer::of_excerpts(config.providers);
    let mut problems: Vec<_> = events.iter().flat_map(|event| normalizer.apply(event)).chain(unmapped).collect();
    let mut coverage = Coverage::default();
    for source in &statuses {
        problems.extend(account_for(source, &mut coverage));
    }
    let subjects = normalizer.settle().put;
    let reading =
        Reading { subjects, objects: normalizer.objects, ignored: normalizer.ignored, problems, ..Reading::default() };
    Ok(Seen { reading, coverage })
}

/// Notes what a source has shown. One that is missing in whole or in part may hide anything, so that is an error. But
/// someone who reads one namespace is expected to lack the other rights, and is only told of them.
fn account_for(source: &Status, coverage: &mut Coverage) -> Vec<Diagnostic> {
    let problem = |field, error: &str| {
        let fix = "see that it is up and that its config is right";
        Diagnostic { field, ..Diagnostic::worded(format_args!("source {}", source.name), error, fix) }
    };
    if let Some(error) = &source.error {
        return vec![problem(None, error)];
    }
    let mut problems = Vec::new();
    let mut read =
        SourceRead { name: source.name.clone(), namespace: source.namespace.clone(), listings: BTreeMap::new() };
    let mut forbidden = Vec::new();
    for listing in &source.listings {
        let is_excused = listing.optional || (listing.forbidden && source.namespace.is_some());
        match &listing.error {
            None => _ = read.listings.insert(listing.name.clone(), listing.objects),
            Some(_) if listing.mapping.is_some() => {}
            Some(error) if is_excused => {
                coverage.may_hide_findings |= !listing.optional || listing.name.starts_with(WAITING_PODS);
                if listing.forbidden && source.namespace.is_some() {
                    forbidden.push(&*listing.name);
                } else {
                    coverage.not_checked.push(format!("{} in {}: {error}.", listing.name, source.name));
                }
            }
            Some(error) => problems.push(problem(Some(listing.name.clone()), error)),
        }
    }
    if !forbidden.is_empty() {
        let advice = "which you may not list. Ask someone who may, or see `unwedge doctor` for the rights";
        coverage.not_checked.push(format!("{} in {}, {advice}.", forbidden.join(", "), source.name));
    }
    coverage.sources.push(read);
    problems
}
