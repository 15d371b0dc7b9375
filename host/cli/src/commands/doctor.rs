//! `unwedge doctor`: tries each source.

use std::io::{self, Write};
use std::path::PathBuf;

use unwedge_daemon::Config;
use unwedge_model::Verdict;
use unwedge_report::terminal::{STRONG, inert, style};
use unwedge_report::{Exit, Output, print_data, print_text};
use unwedge_sources::{Health, Status, look};

use crate::clusters::Clusters;
use crate::flags::Format;

#[derive(clap::Args)]
pub struct Doctor {
    /// Also try the kinds of the mappings here
    #[arg(long, value_name = "PATH")]
    pub policies: Vec<PathBuf>,

    #[command(flatten)]
    pub format: Format,

    #[command(flatten)]
    pub clusters: Clusters,
}

pub async fn run(doctor: &Doctor, config: &Config) -> anyhow::Result<Exit> {
    let mut sources = doctor.clusters.sources_with(config)?;
    let policies = crate::flags::named_or_added(&doctor.policies);
    if !policies.is_empty() {
        let mut loader = crate::loading::loader(config)?;
        let (manifests, problems) = tokio::task::block_in_place(|| loader.load(&policies));
        if let Some(problem) = problems.into_iter().next() {
            return Err(problem.into());
        }
        sources = sources.iter().map(|source| source.with(&manifests.projection())).collect();
    }
    let (_, sources) = look(&sources, true).await;
    match doctor.format.output {
        Output::Json | Output::Yaml => print_data(doctor.format.output, &serde_json::json!({ "sources": sources }))?,
        Output::Text => print_text(|out| sources.iter().try_for_each(|source| describe(source, true, out)))?,
    }
    let is_well = |source: &Status| {
        source.state == Health::Fresh && source.listings.iter().all(|listing| listing.error.is_none())
    };
    Ok(if sources.iter().all(is_well) { Exit::Clean } else { Exit::Stuck })
}

/// A source, and below it all its listings or only those with something wrong.
pub fn describe(source: &Status, in_full: bool, out: &mut dyn Write) -> io::Result<()> {
    let mark = |health| {
        let (verdict, word) = match health {
            Health::Fresh => (Verdict::Ok, "fresh"),
            Health::Starting => (Verdict::Waiting, "starting"),
            Health::Partial => (Verdict::Warn, "partial"),
            Health::Stale => (Verdict::Wedged, "stale"),
        };
        format!("{0}{word:8}{0:#}", style(verdict))
    };
    let why = |error: &Option<String>| error.as_ref().map(|error| format!(": {}", inert(error))).unwrap_or_default();
    writeln!(
        out,
        "{} {STRONG}{}{STRONG:#} ({}){}",
        mark(source.state),
        inert(&source.name),
        inert(&source.kind),
        why(&source.error)
    )?;
    for listing in source.listings.iter().filter(|listing| in_full || listing.error.is_some()) {
        let found = if listing.error.is_some() { why(&listing.error) } else { format!(": {}", listing.objects) };
        writeln!(out, "  {} {}{found}", mark(listing.state), inert(&listing.name))?;
    }
    Ok(())
}
