//! Reads objects from files or from one listing of the sources, as `check` and `explain` do.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use unwedge_daemon::Config;
use unwedge_input::{Diagnostic, InputText, files};
use unwedge_loader::Manifests;
use unwedge_providers::{Listed, Normalizer, Reading, Snapshot};
use unwedge_sources::{look, mapping_problem};

use crate::flags::{Cluster, Format, Policies, time};

#[derive(clap::Args)]
pub struct Check {
    /// YAML or JSON files, folders of them, or - for standard input [default: the sources of --config]
    #[arg(value_name = "PATH", conflicts_with = "kubeconfig")]
    pub paths: Vec<PathBuf>,

    #[command(flatten)]
    pub cluster: Cluster,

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
}

pub const STDIN: &str = "(stdin)";

type Text = Result<InputText, Diagnostic>;

/// A file, or standard input for `-`.
pub fn open(path: &Path) -> Text {
    if path == Path::new("-") { InputText::read(STDIN, std::io::stdin().lock()) } else { InputText::open(path) }
}

/// The files that are named. Each is opened in its turn, so that only one is in memory.
pub fn texts(check: &Check) -> impl Iterator<Item = Text> + Send {
    check.paths.iter().flat_map(|path| files(path)).map(|path| open(&path?))
}

/// Reads these files or, if none are named, lists the sources once.
pub fn read(
    check: &Check,
    texts: impl Iterator<Item = Text>,
    mut config: Config,
    manifests: &Manifests,
) -> anyhow::Result<Reading> {
    config.providers = manifests.options(&config.providers);
    if check.paths.is_empty() { read_live(check, config) } else { Ok(read_files(check, texts, config)) }
}

fn read_files(check: &Check, texts: impl Iterator<Item = Text>, config: Config) -> Reading {
    let mut snapshot = Snapshot::new(config.providers, check.listed.clone());
    let mut problems = Vec::new();
    for text in texts {
        match text {
            Ok(source) => snapshot.add(&source),
            Err(problem) => problems.push(problem),
        }
    }
    let reading = snapshot.finish();
    Reading { problems: [problems, reading.problems].concat(), ..reading }
}

/// A source that is missing in whole or in part may hide anything, so each one is an error.
fn read_live(check: &Check, config: Config) -> anyhow::Result<Reading> {
    let sources = config.sources_and(check.cluster.source())?;
    let sources: Vec<_> = sources.iter().map(|source| source.with(&config.providers.mappings)).collect();
    let (events, statuses) = crate::runtime::block_on(async { Ok(look(&sources, false).await) })?;
    let unmapped: Vec<_> =
        config.providers.mappings.iter().filter_map(|mapping| mapping_problem(mapping, &statuses)).collect();
    let mut normalizer = Normalizer::new(config.providers);
    let mut problems: Vec<_> = events.iter().flat_map(|event| normalizer.apply(event)).chain(unmapped).collect();
    for source in &statuses {
        let (optional, needed): (Vec<_>, Vec<_>) =
            source.listings.iter().filter(|listing| listing.mapping.is_none()).partition(|listing| listing.optional);
        for (name, error) in optional.iter().filter_map(|listing| Some((&listing.name, listing.error.as_ref()?))) {
            tracing::warn!("findings may lack their causes: source {}, {name}: {error}", source.name);
        }
        let parts =
            needed.into_iter().filter_map(|listing| Some((Some(listing.name.clone()), listing.error.as_ref()?)));
        for (field, error) in source.error.iter().map(|error| (None, error)).chain(parts) {
            let fix = "see that it is up and that its config is right";
            problems
                .push(Diagnostic { field, ..Diagnostic::worded(format_args!("source {}", source.name), error, fix) });
        }
    }
    Ok(Reading {
        subjects: normalizer.settle().put,
        objects: normalizer.objects,
        ignored: normalizer.ignored,
        problems,
        times: Default::default(),
    })
}
