//! `unwedge index`: builds an index of published policies.

mod page;

use std::path::PathBuf;

use unwedge_daemon::Config;
use unwedge_input::{Diagnostic, InputText, write_whole};
use unwedge_loader::Loader;
use unwedge_registry::{Index, Listing, Reference, RegistryClient, Release, Withdrawal, is_listed_name};
use unwedge_report::plugin::about;
use unwedge_report::terminal::inert;
use unwedge_report::{Exit, complain_of, print_text};

use crate::market::fetch::{Keys, compile, moved, open_with, versions_in};
use crate::snapshot;

#[derive(clap::Subcommand)]
pub enum IndexCommand {
    /// Verify a list of references, and write index.json and a page to browse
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
    market: RegistryClient,
    loader: Loader,
    /// What the folder held.
    earlier: Index,
    index: Index,
}

/// A reference, and why it is withdrawn if it is.
fn read_line(line: &str) -> Result<Option<(Reference, Option<String>)>, Diagnostic> {
    let mut words = line.split_whitespace();
    let Some(first) = words.next().filter(|word| !word.starts_with('#')) else { return Ok(None) };
    let reference: Reference = first.parse()?;
    match words.next().filter(|word| !word.starts_with('#')) {
        None => Ok(Some((reference, None))),
        Some(word) if word.trim_end_matches(':').eq_ignore_ascii_case("withdrawn") => {
            Ok(Some((reference, Some(Vec::from_iter(words).join(" ")))))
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
        let mut all = self.earlier.policies.iter().flat_map(|it| &it.versions).filter_map(|it| it.plugin.as_ref());
        all.find(|it| it.tag().is_some() && it.at(None) == reference.at(None))
    }

    /// It is not verified, since it may be gone or its key distrusted. Its digest catches it under other tags too.
    fn withdraw(&mut self, plugin: Reference, reason: String) {
        let withdrawn =
            self.earlier.withdrawn.iter().map(|it| &it.plugin).find(|it| it.tag().is_some() && it.at(None) == plugin);
        let known = self.listed_before(&plugin).or(withdrawn).filter(|_| plugin.digest().is_none()).cloned();
        let resolve = || {
            let digest = self
                .market
                .resolve(&plugin)
                .inspect_err(|it| tracing::warn!("{}", inert(&format!("withdrawn by its tag alone, since {it}"))));
            Some(plugin.at(Some(&digest.ok()?)))
        };
        let known = known.or_else(|| (plugin.tag().is_some() && plugin.digest().is_none()).then(resolve).flatten());
        self.index.withdrawn.push(Withdrawal { plugin: known.unwrap_or(plugin), reason });
    }

    fn add_all(&mut self, reference: &Reference) -> Result<(), Diagnostic> {
        if reference.tag().is_some() || reference.digest().is_some() {
            return self.add(reference);
        }
        let versions = versions_in(&self.market, reference)?;
        if versions.is_empty() {
            return Err(Diagnostic::new(
                reference,
                "has no tag that is a version",
                "push one such as 1.0.0, or name a tag",
            ));
        }
        versions.iter().try_for_each(|(_, reference)| self.add(reference))
    }

    fn add(&mut self, reference: &Reference) -> Result<(), Diagnostic> {
        if self.index.withdrawal(reference).is_some() {
            return Ok(());
        }
        let verified = self.market.download(reference)?;
        let (plugin, wrong) = (compile(&verified, &mut self.loader)?, |message: String, fix: &str| {
            Err(Diagnostic::new(reference, message, fix))
        });
        let (name, repository) = (plugin.description().name.to_lowercase(), reference.repository());
        let release =
            Release { plugin: Some(verified.reference.clone()), signer: verified.signer, about: about(&plugin) };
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
        let at = self.index.policies.iter().position(|it| it.name == name).unwrap_or_else(|| {
            self.index.policies.push(Listing { name: name.clone(), versions: Vec::new() });
            self.index.policies.len() - 1
        });
        let versions = &mut self.index.policies[at].versions;
        for (other, own) in versions.iter().filter_map(|it| Some((it.plugin.as_ref()?, &it.about.version))) {
            match other.digest() == verified.reference.digest() {
                _ if other.repository() != repository => {
                    return wrong(
                        format!("has the name {name}, and so has {}", other.repository()),
                        "list only one of them",
                    );
                }
                true => return Ok(()),
                false if own == version => {
                    return wrong(
                        format!("is version {version}, and so is {}", other.at(None)),
                        "raise the plugin's version, or withdraw one",
                    );
                }
                false => {}
            }
        }
        versions.push(release);
        Ok(())
    }
}

pub fn run(args: &IndexBuild, config: &Config) -> anyhow::Result<Exit> {
    let (list, path) = (snapshot::open(&args.list)?, args.out.join(Index::FILE));
    let earlier = path.exists().then(|| Index::read(&InputText::open(&path)?)).transpose();
    let earlier = earlier
        .map_err(|problem| Diagnostic { fix: "delete it, or name another folder with --out".into(), ..problem })?;
    let (market, index) = (open_with(&args.keys, config)?, Index { title: args.title.clone(), ..Index::default() });
    let mut builder =
        Builder { market, loader: crate::loading::loader(config)?, earlier: earlier.unwrap_or_default(), index };
    let (mut wanted, mut problems) = (Vec::new(), Vec::new());
    let mut complain = |line, it: Diagnostic| {
        problems.push(Diagnostic {
            line: Some(line),
            ..Diagnostic::new(list.name(), format_args!("{} {}", it.file, it.message), it.fix)
        })
    };
    for (line, text) in (1..).zip(list.lines()) {
        match read_line(text) {
            Ok(Some((plugin, Some(reason)))) => builder.withdraw(plugin, reason),
            Ok(read) => wanted.extend(read.map(|(reference, _)| (line, reference))),
            Err(problem) => complain(line, problem),
        }
    }
    for (line, reference) in &wanted {
        builder.add_all(reference).unwrap_or_else(|problem| complain(*line, problem));
    }
    let mut index = builder.index;
    if wanted.is_empty() && index.withdrawn.is_empty() && problems.is_empty() {
        problems.push(Diagnostic::new(
            list.name(),
            "holds no reference",
            "write one on each line, as in ghcr.io/team/policy",
        ));
    }
    // Half an index would read as if the rest had never been published.
    if !problems.is_empty() {
        complain_of(&problems);
        return Ok(Exit::Failed);
    }
    index.sort();
    write_whole(&args.out.join("index.html"), page::of(&index).as_bytes())?;
    write_whole(&path, index.to_json().as_bytes())?;
    let (versions, withdrawn) =
        (index.policies.iter().map(|it| it.versions.len()).sum::<usize>(), index.withdrawn.len());
    let counts = format!("policies {}, versions {versions}, withdrawn {withdrawn}", index.policies.len());
    print_text(|out| writeln!(out, "Wrote {} and index.html: {counts}.", inert(&path.to_string_lossy())))?;
    Ok(Exit::Clean)
}
