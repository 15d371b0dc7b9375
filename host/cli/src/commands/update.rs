//! `unwedge update`: moves policies to a newer version.

use std::path::PathBuf;

use jiff::Timestamp;
use semver::Version;
use unwedge_daemon::Config;
use unwedge_engine::{Manifest, PluginRef};
use unwedge_input::Diagnostic;
use unwedge_loader::{Bundle, Loader};
use unwedge_registry::{Pin, Reference, RegistryClient, Verified, version_of};
use unwedge_report::terminal::inert;
use unwedge_report::{Exit, Output, fail, print_problems, print_text};

use crate::commands::replay;
use crate::flags::time;
use crate::loading::registry_client;
use crate::market::changes;
use crate::market::describe::about;
use crate::market::fetch::{Versioned, fetch_version, moved};
use crate::market::indexes::{IndexCache, Indexes};
use crate::market::installed::{self, Folder};
use crate::market::newer::{follows_versions, newer};
use crate::market::switch::Current;
use crate::recording::Recording;

#[derive(clap::Args)]
pub struct Update {
    /// A policy [default: all that come from a registry]
    pub name: Option<String>,

    /// Take this version or tag, even if it is older or has moved
    #[arg(long, value_name = "VERSION", requires = "name")]
    pub to: Option<String>,

    /// Show the changes, and make none
    #[arg(long)]
    pub dry_run: bool,

    /// As --dry-run, and compare old and new on this recording, a file or a folder. Exit 1 if they differ
    #[arg(long, value_name = "FILE")]
    pub replay: Option<PathBuf>,

    /// Run the recording's clock to this time [default: that of the last event]
    #[arg(long, value_name = "TIME", value_parser = time, requires = "replay")]
    pub until: Option<Timestamp>,

    #[command(flatten)]
    pub folder: Folder,
}

struct Target {
    reference: Reference,
    /// The version that an index lists it as.
    listed_as: Option<Version>,
}

fn named(to: &str, plugin: &Reference, indexes: &Indexes) -> Result<Target, Diagnostic> {
    indexes.warn();
    let tagged = plugin.tagged(to)?;
    // Naming the policy's current tag means taking whatever that tag has now, so the index is not asked.
    let is_meant = |listed: &Versioned| Some(&listed.version) == version_of(to).as_ref() && Some(to) != plugin.tag();
    Ok(match indexes.versions_beside(plugin).into_iter().find(is_meant) {
        Some(Versioned { version, reference }) => Target { reference, listed_as: Some(version) },
        None => Target { reference: tagged, listed_as: None },
    })
}

fn newest(current: &Current, indexes: &Indexes, registry: &RegistryClient) -> Result<Option<Target>, Diagnostic> {
    let Pin { plugin, digest } = &current.pin;
    let name = &current.manifest.name;
    // An index that cannot be read may have withdrawn it.
    if let Some(problem) = indexes.problems.first() {
        return Err(problem.clone());
    }
    registry.config.trust.knows(plugin)?;
    if follows_versions(plugin) {
        let own =
            current.about.as_ref().and_then(|about| about.version.parse().ok()).or_else(|| version_of(plugin.tag()?));
        let own = own.ok_or_else(|| plugin_has_no_version(&current.manifest))?;
        if let Some(Versioned { version, reference }) = newer(plugin, &own, indexes, registry)? {
            return Ok(Some(Target { reference, listed_as: indexes.is_its_own.then_some(version) }));
        }
    }
    match plugin.tag() {
        Some(tag) if registry.resolve(plugin)? != *digest => Err(moved(
            plugin,
            "it was pinned",
            format!("if you expect that, take what it has now with `unwedge update {name} --to {tag}`"),
        )),
        _ => Ok(None),
    }
}

fn plugin_has_no_version(manifest: &Manifest) -> Diagnostic {
    manifest.plugin_problem(
        "has no version to compare with",
        format!("name one, as in `unwedge update {} --to 1.0.0`", manifest.name),
    )
}

/// `to` is the version or tag that was asked for.
fn stays(current: &Current, to: Option<&str>, indexes: &Indexes) -> anyhow::Result<Exit> {
    let Pin { plugin, digest } = &current.pin;
    let name = &current.manifest.name;
    let state = match (to, plugin.tag().filter(|_| !follows_versions(plugin))) {
        (Some(to), _) => format!("is at {to} already"),
        (None, Some(tag)) => format!("is up to date with its tag, {tag}"),
        (None, None) => format!("is up to date with its {}", if indexes.is_its_own { "index" } else { "registry" }),
    };
    let (exit, text) = match indexes.check_not_withdrawn(&plugin.at(Some(digest))) {
        _ if current.about.is_none() => (Exit::Failed, format!("{state}, and does not load.")),
        Err(withdrawal) => (Exit::Stuck, format!("{}. Use `rollback`, `update --to` or `remove`.", withdrawal.message)),
        Ok(()) => (Exit::Clean, format!("{state}.")),
    };
    print_text(|out| writeln!(out, "{name} {}", inert(&text))).map(|()| exit)
}

struct Updater<'a> {
    args: &'a Update,
    config: &'a Config,
    index_cache: IndexCache,
    recording: Option<Recording>,
    loader: Loader,
}

impl Updater<'_> {
    fn update(&mut self, manifest: Manifest) -> anyhow::Result<Exit> {
        let registry = registry_client(self.config);
        let args = self.args;
        let current = Current::load(manifest, &mut self.loader)?;
        let own = &current.pin;
        let indexes = self.index_cache.of(&current.manifest, self.config);
        let target = match &args.to {
            Some(to) => Some(named(to, &own.plugin, indexes)?),
            None => newest(&current, indexes, &registry)?,
        };
        let taken = target
            .map(|to| fetch_version(&to.reference, to.listed_as.as_ref(), &registry, &mut self.loader))
            .transpose()?;
        let is_new =
            |verified: &Verified| *verified.digest() != own.digest || verified.reference.tag() != own.plugin.tag();
        let Some((verified, plugin)) = taken.filter(|(verified, _)| is_new(verified)) else {
            return stays(&current, args.to.as_deref(), indexes);
        };
        indexes.check_not_withdrawn(&verified.reference)?;
        let new = about(&plugin)?;
        current.show(&new, &verified)?;
        let is_by_digest = own.plugin.digest().is_some() || verified.reference.tag().is_none();
        let written = verified.reference.at(is_by_digest.then(|| verified.digest()));
        let switch = current.prepare(written, &verified, &args.folder.path, &mut self.loader)?;
        let withdrawal = indexes.check_not_withdrawn(&own.plugin.at(Some(&own.digest))).err();
        let mut exit = Exit::Clean;
        if let Some(recording) = &mut self.recording {
            let folders = std::slice::from_ref(&args.folder.path);
            let baseline = self.loader.load_only(folders, &Bundle::default());
            let candidate = self.loader.load_only(folders, &switch.edits);
            exit = replay::compare(recording, baseline, candidate, args.until, self.config, Output::Text)?;
        }
        changes::grants_no_more(current.about.as_ref(), &new, &current.manifest)?;
        if args.dry_run || self.recording.is_some() {
            let left =
                withdrawal.as_ref().map(|withdrawal| format!(" The version in use {}.", inert(&withdrawal.message)));
            print_text(|out| writeln!(out, "Nothing was changed.{}", left.unwrap_or_default()))?;
            return Ok(if withdrawal.is_some() && exit == Exit::Clean { Exit::Stuck } else { exit });
        }
        current.apply(switch)?;
        print_text(|out| writeln!(out, "Updated. `unwedge rollback {}` goes back.", current.manifest.name))
            .map(|()| Exit::Clean)
    }
}

pub fn run(args: &Update, config: &Config) -> anyhow::Result<Exit> {
    let mut loader = crate::loading::loader(config)?;
    let (mut manifests, problems) = match &args.name {
        Some(name) => (vec![installed::one(name, &args.folder, &mut loader)?], Vec::new()),
        None => installed::all(&args.folder, &mut loader)?,
    };
    manifests.retain(|manifest| args.name.is_some() || matches!(manifest.plugin, PluginRef::Remote(_)));
    if manifests.is_empty() && problems.is_empty() {
        print_text(|out| writeln!(out, "No policy there comes from a registry."))?;
    }
    let recording = args.replay.as_deref().map(Recording::open_to_repeat).transpose()?;
    let mut updater = Updater { args, config, index_cache: IndexCache::default(), recording, loader };
    let exits = manifests.into_iter().map(|manifest| updater.update(manifest).unwrap_or_else(|error| fail(&error)));
    let worst = exits.max_by_key(|exit| *exit as u8).unwrap_or(Exit::Clean);
    print_problems(&problems);
    Ok(if problems.is_empty() { worst } else { Exit::Failed })
}
