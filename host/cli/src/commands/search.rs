//! `unwedge search`: finds policies in the indexes.

use serde_json::json;
use unwedge_daemon::Config;
use unwedge_registry::{Listing, Release};
use unwedge_report::plugin::{sees, verbs};
use unwedge_report::terminal::{FAINT, STRONG, inert};
use unwedge_report::{Exit, Output, print_json, print_problems, print_text};

use crate::flags::Format;
use crate::market::indexes::Indexes;

#[derive(clap::Args)]
pub struct Search {
    /// Words that its name, summary, match or verbs must all have [default: list all]
    pub words: Vec<String>,

    #[command(flatten)]
    pub format: Format,
}

pub fn run(args: &Search, config: &Config) -> anyhow::Result<Exit> {
    let indexes = Indexes::fetch(config, None).with_builtins(&mut crate::loading::loader(config)?)?;
    let words = args.words.join(" ").to_lowercase();
    let has_all = |text: String| words.split_whitespace().all(|word| text.to_lowercase().contains(word));
    let mut found: Vec<_> =
        indexes.listings().filter_map(|(name, index, listing)| Some((name, index.best(listing)?, listing))).collect();
    found.retain(|(name, Release { about, .. }, _)| {
        has_all(format!("{name} {} {} {}", about.summary, sees(about), about.verbs.join(" ")))
    });
    found.sort_by_key(|(name, ..)| !has_all(name.clone()));
    match args.format.output {
        Output::Json => {
            let entry = |(name, best, listing): &(String, &Release, &Listing)| {
                json!({
                    "name": name, "version": best.about.version, "versions": listing.versions,
                })
            };
            print_json(&json!({"policies": Vec::from_iter(found.iter().map(entry)), "errors": indexes.problems}))?;
        }
        Output::Text => print_text(|out| {
            for (name, Release { about, plugin, signer }, _) in &found {
                writeln!(out, "{STRONG}{name}{STRONG:#} {}\n  {}", inert(&about.version), inert(&about.summary))?;
                let signed = signer.as_ref().map_or("unsigned".into(), |signer| format!("signed by {signer}"));
                let place = plugin
                    .as_ref()
                    .map(|plugin| format!("; in {}, listed as {signed}", plugin.repository()))
                    .unwrap_or_default();
                writeln!(out, "  {FAINT}{}{FAINT:#}", inert(&format!("asks for {}{place}", verbs(&about.verbs))))?;
            }
            match (found.is_empty(), config.market.indexes.is_empty()) {
                (false, _) => writeln!(out, "\nTake one with `unwedge add NAME`."),
                (true, false) => writeln!(out, "No policy has all those words."),
                (true, true) => writeln!(
                    out,
                    "No built-in policy has all those words. To search others, list `indexes` in a --config."
                ),
            }
        })?,
    }
    print_problems(&indexes.problems);
    Ok(if indexes.problems.is_empty() { Exit::Clean } else { Exit::Failed })
}
