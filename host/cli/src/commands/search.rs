//! `unwedge search`: finds policies in the indexes.

use serde_json::json;
use unwedge_daemon::Config;
use unwedge_registry::Release;
use unwedge_report::plugin::{asks, verbs};
use unwedge_report::terminal::{FAINT, STRONG, inert};
use unwedge_report::{Exit, Output, print_data, print_problems, print_text};

use crate::flags::Format;
use crate::market::describe::about;
use crate::market::indexes::{IndexedListing, Indexes};

#[derive(clap::Args)]
pub struct Search {
    /// Words that its name, summary, match, verbs or kinds must all have [default: list all]
    pub words: Vec<String>,

    #[command(flatten)]
    pub format: Format,
}

struct Found<'a> {
    /// Its full name, `INDEX/NAME`.
    name: String,
    best: &'a Release,
    versions: &'a [Release],
}

pub fn run(args: &Search, config: &Config) -> anyhow::Result<Exit> {
    let mut loader = crate::loading::loader(config)?;
    let describe = |name: &str| about(&crate::loading::load_plugin(&format!("builtin:{name}"), &mut loader)?.0);
    let indexes = Indexes::fetch(config, None).with_builtins(describe)?;
    let words = args.words.join(" ").to_lowercase();
    let has_all = |text: String| words.split_whitespace().all(|word| text.to_lowercase().contains(word));
    let mut found = Vec::new();
    for IndexedListing { full_name: name, index, listing } in indexes.listings() {
        let Some(best) = index.best(listing) else { continue };
        let about = &best.about;
        let asked: Vec<_> = asks(about).into_iter().map(|(_, value)| value).collect();
        if has_all(format!("{name} {} {}", about.summary, asked.join(" "))) {
            found.push(Found { name, best, versions: &listing.versions });
        }
    }
    found.sort_by_key(|policy| !has_all(policy.name.clone()));
    match args.format.output {
        Output::Json | Output::Yaml => {
            let entry = |Found { name, best, versions }: &Found<'_>| json!({"name": name, "version": best.about.version, "versions": versions});
            print_data(
                args.format.output,
                &json!({"policies": Vec::from_iter(found.iter().map(entry)), "errors": indexes.problems}),
            )?;
        }
        Output::Text => print_text(|out| {
            for Found { name, best: Release { about, plugin, signer }, .. } in &found {
                writeln!(out, "{STRONG}{name}{STRONG:#} {}\n  {}", inert(&about.version), inert(&about.summary))?;
                let signed = signer.as_ref().map_or("unsigned".into(), |signer| format!("signed by {signer}"));
                let place = plugin
                    .as_ref()
                    .map(|plugin| format!("; in {}, listed as {signed}", plugin.repository()))
                    .unwrap_or_default();
                let asked = [
                    (!about.has_no_policy).then(|| format!("asks for {}", verbs(&about.verbs))),
                    (!about.watches.is_empty()).then(|| format!("maps {}", about.watches.join(", "))),
                    (!about.catalogs.is_empty()).then(|| "has a catalog".into()),
                ];
                let asked = Vec::from_iter(asked.into_iter().flatten()).join("; ");
                writeln!(out, "  {FAINT}{}{FAINT:#}", inert(&format!("{asked}{place}")))?;
            }
            if !found.is_empty() {
                writeln!(out, "\nTake one with `unwedge add NAME`.")
            } else if config.market.indexes.is_empty() {
                writeln!(out, "No built-in policy has all those words. To search others, list `indexes` in a --config.")
            } else {
                writeln!(out, "No policy has all those words.")
            }
        })?,
    }
    print_problems(&indexes.problems);
    Ok(if indexes.problems.is_empty() { Exit::Clean } else { Exit::Failed })
}
