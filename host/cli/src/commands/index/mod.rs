//! `unwedge index`: builds an index of published policies.

mod artifact_hub;
mod page;

use std::collections::HashMap;
use std::path::PathBuf;

use unwedge_daemon::Config;
use unwedge_input::{Diagnostic, InputText, write_whole};
use unwedge_loader::Loader;
use unwedge_model::Content;
use unwedge_registry::{Index, Listing, Reference, RegistryClient, Release, Withdrawal, is_listed_name};
use unwedge_report::terminal::inert;
use unwedge_report::{Exit, print_problems, print_text};

use crate::market::describe;
use crate::market::fetch::{Keys, moved, open, open_with, versions_in};
use crate::snapshot;

#[derive(clap::Subcommand)]
pub enum IndexCommand {
    /// Verify a list of references, and write index.json, a page to browse and Artifact Hub's metadata
    Build(IndexBuild),
}

#[derive(clap::Args)]
pub struct IndexBuild {
    /// A file with a reference on each line, or - for standard input. One with no tag stands for all its versions, and
    /// `REF withdrawn REASON` withdraws one
    pub list: PathBuf,

    /// The folder to write
    #[arg(long, value_name = "DIR", default_value = "site")]
    pub out: PathBuf,

    /// The page's heading
    #[arg(long, value_name = "TEXT", default_value = "Policies for unwedge")]
    pub title: String,

    #[command(flatten)]
    pub keys: Keys,
}

struct Builder {
    registry: RegistryClient,
    loader: Loader,
    /// What the folder held.
    earlier: Index,
    index: Index,
    /// By reference.
    readmes: HashMap<String, String>,
}

enum Line {
    Listed(Reference),
    Withdrawn { plugin: Reference, reason: String },
}

/// Gives `None` for a blank line or a comment.
fn read_line(line: &str) -> Result<Option<Line>, Diagnostic> {
    let mut words = line.split_whitespace();
    let Some(first) = words.next().filter(|word| !word.starts_with('#')) else { return Ok(None) };
    let reference: Reference = first.parse()?;
    match words.next().filter(|word| !word.starts_with('#')) {
        None => Ok(Some(Line::Listed(reference))),
        Some(word) if word.trim_end_matches(':').eq_ignore_ascii_case("withdrawn") => {
            Ok(Some(Line::Withdrawn { plugin: reference, reason: Vec::from_iter(words).join(" ") }))
        }
        Some(_) => Err(Diagnostic::new(
            reference,
            "is followed by other words",
            "give each reference a line, or write `REF withdrawn REASON`",
        )),
    }
}

impl Builder {
    fn listed_before(&self, reference: &Reference) -> Option<&Reference> {
        let mut all = self
            .earlier
            .policies
            .iter()
            .flat_map(|listing| &listing.versions)
            .filter_map(|release| release.plugin.as_ref());
        all.find(|listed| listed.tag().is_some() && listed.at(None) == reference.at(None))
    }

    /// It is not verified, since it may be gone or its key distrusted. Its digest catches it under other tags too.
    fn withdraw(&mut self, plugin: Reference, reason: String) {
        let withdrawn = self
            .earlier
            .withdrawn
            .iter()
            .map(|withdrawal| &withdrawal.plugin)
            .find(|earlier| earlier.tag().is_some() && earlier.at(None) == plugin);
        let mut known = self.listed_before(&plugin).or(withdrawn).filter(|_| plugin.digest().is_none()).cloned();
        if known.is_none() && plugin.tag().is_some() && plugin.digest().is_none() {
            match self.registry.resolve(&plugin) {
                Ok(digest) => known = Some(plugin.at(Some(&digest))),
                Err(problem) => tracing::warn!("{}", inert(&format!("withdrawn by its tag alone, since {problem}"))),
            }
        }
        self.index.withdrawn.push(Withdrawal { plugin: known.unwrap_or(plugin), reason });
    }

    fn add_all(&mut self, reference: &Reference) -> Result<(), Diagnostic> {
        if reference.tag().is_some() || reference.digest().is_some() {
            return self.add(reference);
        }
        let versions = versions_in(&self.registry, reference)?;
        if versions.is_empty() {
            return Err(Diagnostic::new(
                reference,
                "has no tag that is a version",
                "push one such as 1.0.0, or name a tag",
            ));
        }
        versions.iter().try_for_each(|tagged| self.add(&tagged.reference))
    }

    fn add(&mut self, reference: &Reference) -> Result<(), Diagnostic> {
        if self.index.withdrawal(reference).is_some() {
            return Ok(());
        }
        let verified = self.registry.download(reference)?;
        let resolved = open(&verified, &mut self.loader)?;
        let wrong = |message: String, fix: &str| Err(Diagnostic::new(reference, message, fix));
        let name = describe::name(&resolved).to_lowercase();
        let repository = reference.repository();
        let release = Release {
            plugin: Some(verified.reference.clone()),
            signer: verified.signer,
            about: describe::about(&resolved)?,
        };
        let version = &release.about.version;
        if !is_listed_name(&name) || release.version().is_none() {
            return wrong(
                format!("calls itself {name} {version}"),
                "give the plugin a plain name, and a version such as 1.0.0",
            );
        }
        let is_versioned =
            reference.tag().and_then(unwedge_registry::version_of).is_some() && reference.digest().is_none();
        if is_versioned && self.listed_before(reference).is_some_and(|before| *before != verified.reference) {
            return Err(moved(
                reference,
                "the index was last built",
                "withdraw it or, if that was meant, list it with its new digest",
            ));
        }
        let at = self.index.policies.iter().position(|listing| listing.name == name).unwrap_or_else(|| {
            self.index.policies.push(Listing { name: name.clone(), versions: Vec::new() });
            self.index.policies.len() - 1
        });
        let versions = &mut self.index.policies[at].versions;
        for (other, own) in
            versions.iter().filter_map(|release| Some((release.plugin.as_ref()?, &release.about.version)))
        {
            if other.repository() != repository {
                return wrong(
                    format!("has the name {name}, and so has {}", other.repository()),
                    "list only one of them",
                );
            }
            if other.digest() == verified.reference.digest() {
                return Ok(());
            }
            if own == version {
                let message = format!("is version {version}, and so is {}", other.at(None));
                return wrong(message, "raise the plugin's version, or withdraw one");
            }
        }
        if let Content::Package(package) = &verified.content
            && let Some(readme) = package.files.get("README.md")
            // One package's README must not stop the index. Its summary then stands in.
            && let Ok(text) = InputText::decode("README.md", readme.to_vec())
        {
            self.readmes.insert(verified.reference.to_string(), Vec::from_iter(text.lines()).join("\n"));
        }
        versions.push(release);
        Ok(())
    }
}

pub fn run(args: &IndexBuild, config: &Config) -> anyhow::Result<Exit> {
    let list = snapshot::open(&args.list)?;
    let path = args.out.join(Index::FILE);
    let earlier =
        if path.exists() { InputText::open(&path).and_then(|text| Index::read(&text)) } else { Ok(Index::default()) };
    let earlier = earlier
        .map_err(|problem| Diagnostic { fix: "delete it, or name another folder with --out".into(), ..problem })?;
    let registry = open_with(&args.keys, config)?;
    let index = Index { title: args.title.clone(), ..Index::default() };
    let mut builder =
        Builder { registry, loader: crate::loading::loader(config)?, earlier, index, readmes: HashMap::new() };
    let mut wanted = Vec::new();
    let mut problems = Vec::new();
    let mut complain = |line, problem: Diagnostic| {
        problems.push(Diagnostic {
            line: Some(line),
            ..Diagnostic::new(list.name(), format_args!("{} {}", problem.file, problem.message), problem.fix)
        })
    };
    for (line, text) in (1..).zip(list.lines()) {
        match read_line(text) {
            Ok(Some(Line::Withdrawn { plugin, reason })) => builder.withdraw(plugin, reason),
            Ok(Some(Line::Listed(reference))) => wanted.push((line, reference)),
            Ok(None) => {}
            Err(problem) => complain(line, problem),
        }
    }
    for (line, reference) in &wanted {
        if let Err(problem) = builder.add_all(reference) {
            complain(*line, problem);
        }
    }
    let mut index = builder.index;
    if wanted.is_empty() && index.withdrawn.is_empty() && problems.is_empty() {
        problems.push(Diagnostic::new(
            list.name(),
            "holds no reference",
            "write one on each line, as in registry.example/team/policy",
        ));
    }
    // Half an index would read as if the rest had never been published.
    if !problems.is_empty() {
        print_problems(&problems);
        return Ok(Exit::Failed);
    }
    index.sort();
    write_whole(&args.out.join("index.html"), page::of(&index).as_bytes())?;
    artifact_hub::write(&index, &builder.earlier, &builder.readmes, &args.out)?;
    write_whole(&path, index.to_json().as_bytes())?;
    let versions = index.policies.iter().map(|listing| listing.versions.len()).sum::<usize>();
    let withdrawn = index.withdrawn.len();
    let counts = format!("policies {}, versions {versions}, withdrawn {withdrawn}", index.policies.len());
    print_text(|out| {
        writeln!(out, "Wrote {}, index.html and artifacthub/: {counts}.", inert(&path.to_string_lossy()))
    })?;
    Ok(Exit::Clean)
}
