//! `update` and `rollback`. Both change a manifest's `plugin` and its pin, and nothing else.

use std::path::PathBuf;

use semver::Version;
use unwedge_embed::loading::{Bundle, Loader, Piece};
use unwedge_engine::{Manifest, Origin, PluginRef};
use unwedge_input::{Problem, Source};
use unwedge_market::{About, Lock, Market, Pin, Reference, Verified, version_of, write_whole};

use super::indexes::{Indexes, take};
use super::installed::{self, folder_of};
use super::{changes, compile, moved, versions_in};
use crate::args::{Named, Output, Update};
use crate::config::Config;
use crate::exit::Exit;
use crate::report::plugin::about;
use crate::report::terminal::{STRONG, inert};
use crate::report::{complain_of, print_text};
use crate::{check, replay};

/// A policy from a registry, as it is now.
struct Current {
    manifest: Manifest,
    /// Its `plugin`, letter for letter.
    written: String,
    pin: Pin,
    /// `None` if it no longer loads, which must not keep it from being replaced.
    about: Option<About>,
}

/// A change of plugin that is known to load.
struct Switch {
    pin: Pin,
    edits: Bundle,
}

impl Current {
    fn load(mut manifest: Manifest, loader: &mut Loader) -> Result<Self, Problem> {
        let PluginRef::Remote(written) = manifest.plugin.clone() else {
            return Err(manifest.plugin_problem(
                "is not in a registry",
                "a built-in policy changes with unwedge, and a file when you build it",
            ));
        };
        let (folder, plugin) = (folder_of(&manifest).to_owned(), written.parse::<Reference>()?);
        let loaded = loader.plugin(&mut manifest, &folder, &mut Bundle::default());
        let fetched = manifest.origin.as_ref().and_then(|it| it.reference.parse::<Reference>().ok());
        let lock = Lock::read(&folder)?;
        let digest = fetched.as_ref().unwrap_or(&plugin).digest().or(lock.digest(&manifest.name, &plugin)).cloned();
        match (digest, loaded) {
            (Some(digest), loaded) => {
                let about = loaded
                    .inspect_err(|problem| tracing::warn!("{}", inert(&problem.to_string())))
                    .ok()
                    .as_ref()
                    .map(about);
                Ok(Self { manifest, written, pin: Pin { plugin, digest }, about })
            }
            (None, loaded) => {
                Err(loaded.err().unwrap_or_else(|| manifest.plugin_problem("has no pin", "run `unwedge list`")))
            }
        }
    }

    fn version(&self) -> Option<Version> {
        self.about.as_ref().and_then(|it| it.version.parse().ok()).or_else(|| version_of(self.pin.plugin.tag()?))
    }

    /// Where to go, and the version that it is offered as.
    fn target(
        &self,
        to: Option<&str>,
        indexes: &Indexes,
        market: &Market,
    ) -> Result<Option<(Option<Version>, Reference)>, Problem> {
        let Pin { plugin, digest } = &self.pin;
        let listed = indexes.versions_beside(plugin);
        if let Some(to) = to {
            let named = listed
                .into_iter()
                .find(|(version, _)| Some(version) == version_of(to).as_ref() && Some(to) != plugin.tag());
            return Ok(Some(named.map_or((None, plugin.tagged(to)?), |(version, listed)| (Some(version), listed))));
        }
        market.config.trust.knows(plugin)?;
        // A tag such as `stable` was chosen in place of a version.
        if plugin.tag().is_none_or(|tag| version_of(tag).is_some()) {
            let versions = if listed.is_empty() { versions_in(market, plugin)? } else { listed };
            if let Some((version, newest)) = indexes.newest(versions, self.version().as_ref()) {
                return Ok(Some((Some(version), newest)));
            }
        }
        match plugin.tag() {
            Some(tag) if market.resolve(plugin)? != *digest => {
                let fix = format!(
                    "if you expect that, take what it has now with `unwedge update {} --to {tag}`",
                    self.manifest.name
                );
                Err(moved(plugin, "it was pinned", fix))
            }
            _ => Ok(None),
        }
    }

    fn show(&self, new: &About, verified: &Verified) -> anyhow::Result<()> {
        let (was, Origin { signer, .. }) = (
            self.about.as_ref().map_or("a version that does not load", |it| &it.version),
            super::remote::origin(verified),
        );
        let mut lines = changes::between(&self.about.clone().unwrap_or_default(), new, &self.manifest);
        if lines.is_empty() {
            lines.push("The same verbs, match and settings.".into());
        }
        if let Some(old) = self.manifest.origin.as_ref().filter(|old| old.signer != signer) {
            let [old, new] = [&old.signer, &signer].map(|it| it.as_deref().unwrap_or("nobody"));
            lines.push(format!("~ signer: {old} → {new}"));
        }
        print_text(|out| {
            writeln!(out, "{STRONG}{}{STRONG:#} {}", self.manifest.name, inert(&format!("{was} → {}", new.version)))?;
            lines.iter().try_for_each(|line| writeln!(out, "  {}", inert(line)))
        })
    }

    /// Replaces the reference where it stands, so that comments and layout stay, and sees that the result loads.
    fn prepare(&self, plugin: Reference, verified: &Verified, loader: &mut Loader) -> Result<Switch, Problem> {
        let (path, reference) = (PathBuf::from(&self.manifest.file), plugin.to_string());
        let by_hand = || {
            self.manifest.plugin_problem(
                "cannot be changed in place",
                format!("save the file as UTF-8, or write {reference} there by hand"),
            )
        };
        let mut bytes = std::fs::read(&path).map_err(|error| Problem::unreadable(path.display(), error))?;
        let above = self.manifest.plugin_problem("", "").line.unwrap_or(1) as usize - 1;
        let start: usize = bytes.split_inclusive(|byte| *byte == b'\n').take(above).map(<[u8]>::len).sum();
        let at = start
            + bytes[start..]
                .windows(self.written.len())
                .position(|it| it == self.written.as_bytes())
                .ok_or_else(by_hand)?;
        bytes.splice(at..at + self.written.len(), reference.bytes());

        let parcel = (Bundle::remote_key(&self.manifest.name, &reference), verified.parcel.pack().into());
        let edits = Bundle([(path.clone(), bytes.into()), parcel].into());
        let mend = |problem: Problem| Problem {
            fix: format!("{}, and write {reference} as its plugin in the same edit", problem.fix.trim_end_matches('?')),
            ..problem
        };
        let (loaded, problems): (Vec<_>, Vec<_>) =
            loader.file(&path, &mut edits.clone()).into_iter().partition(Result::is_ok);
        let is_changed = |piece: &Piece| matches!(piece, Piece::Policy(it) if it.manifest().name == self.manifest.name && it.manifest().plugin == PluginRef::Remote(reference.clone()));
        match loaded.iter().flatten().any(is_changed) {
            true => Ok(Switch { pin: Pin { plugin, digest: verified.digest().clone() }, edits }),
            false => Err(problems.into_iter().find_map(Result::err).map_or_else(by_hand, mend)),
        }
    }

    /// The lock first. It keeps the old pin too, so a daemon that looks between the two writes finds either.
    fn apply(&self, Switch { pin, edits }: Switch) -> Result<(), Problem> {
        Lock::change(folder_of(&self.manifest), |lock| {
            [self.pin.clone(), pin].map(|pin| lock.pin(&self.manifest.name, pin))
        })?;
        edits.files().try_for_each(|path| write_whole(path, &edits.0[path]))
    }
}

struct Updater<'a> {
    args: &'a Update,
    config: &'a Config,
    indexes: Indexes,
    recording: Option<Source>,
    loader: Loader,
}

impl Updater<'_> {
    fn update(&mut self, manifest: Manifest) -> anyhow::Result<Exit> {
        let (market, args) = (super::open(self.config), self.args);
        let current = Current::load(manifest, &mut self.loader)?;
        let (name, own) = (&current.manifest.name, &current.pin);
        let target = current.target(args.to.as_deref(), &self.indexes, &market)?;
        let taken = target.map(|(version, to)| take(&to, version.as_ref(), &market, &mut self.loader)).transpose()?;
        let is_new = |it: &Verified| *it.digest() != own.digest || it.reference.tag() != own.plugin.tag();
        let Some((verified, plugin)) = taken.filter(|(verified, _)| is_new(verified)) else {
            let withdrawn = self.indexes.stands(&own.plugin.at(Some(&own.digest))).err();
            print_text(|out| match &withdrawn {
                Some(it) => writeln!(
                    out,
                    "{name} {}. No newer version stands: use `rollback`, `update --to` or `remove`.",
                    inert(&it.message)
                ),
                None => writeln!(out, "{name} is up to date."),
            })?;
            return Ok(if current.about.is_none() {
                Exit::Failed
            } else if withdrawn.is_some() {
                Exit::Stuck
            } else {
                Exit::Clean
            });
        };
        self.indexes.stands(&verified.reference)?;
        let new = about(&plugin);
        current.show(&new, &verified)?;
        let is_by_digest = own.plugin.digest().is_some() || verified.reference.tag().is_none();
        let written = verified.reference.at(is_by_digest.then(|| verified.digest()));
        let switch = current.prepare(written, &verified, &mut self.loader)?;
        let mut exit = Exit::Clean;
        if let Some(recording) = &self.recording {
            let sides = [&Bundle::default(), &switch.edits]
                .map(|edits| self.loader.load_only(std::slice::from_ref(&args.folder.path), edits));
            exit = replay::compare(recording, sides, args.until, self.config, Output::Text)?;
        }
        changes::grants_no_more(&current.about.clone().unwrap_or_default(), &new, &current.manifest)?;
        if args.dry_run || self.recording.is_some() {
            return print_text(|out| writeln!(out, "Nothing was changed.")).map(|()| exit);
        }
        current.apply(switch)?;
        print_text(|out| writeln!(out, "Updated. `unwedge rollback {name}` goes back.")).map(|()| Exit::Clean)
    }
}

pub fn update(args: &Update, config: &Config) -> anyhow::Result<Exit> {
    let (mut loader, indexes) = (config.loader()?, Indexes::fetch(config, None));
    let (mut manifests, mut problems) = match &args.name {
        Some(name) => (vec![installed::one(name, &args.folder, &mut loader)?], Vec::new()),
        None => installed::all(&args.folder, &mut loader)?,
    };
    manifests.retain(|it| args.name.is_some() || matches!(it.plugin, PluginRef::Remote(_)));
    match args.to {
        // An index that cannot be read may have withdrawn the newest.
        None if !indexes.problems.is_empty() => (manifests, problems) = (Vec::new(), indexes.problems.clone()),
        _ => indexes.problems.iter().for_each(|problem| tracing::warn!("{}", inert(&problem.to_string()))),
    }
    if manifests.is_empty() && problems.is_empty() {
        print_text(|out| writeln!(out, "No policy there comes from a registry."))?;
    }
    let mut updater =
        Updater { args, config, indexes, recording: args.replay.as_deref().map(check::open).transpose()?, loader };
    let exits: Vec<_> = manifests
        .into_iter()
        .map(|it| updater.update(it).unwrap_or_else(|error| crate::report::fail(&error)))
        .collect();
    complain_of(&problems);
    Ok(if problems.is_empty() {
        exits.into_iter().max_by_key(|exit| *exit as u8).unwrap_or(Exit::Clean)
    } else {
        Exit::Failed
    })
}

/// It asks no index, and no registry while the cache has the plugin.
pub fn rollback(args: &Named, config: &Config) -> anyhow::Result<Exit> {
    let mut loader = config.loader()?;
    let current = Current::load(installed::one(&args.name, &args.folder, &mut loader)?, &mut loader)?;
    let (name, lock) = (&current.manifest.name, Lock::read(folder_of(&current.manifest))?);
    let none = || {
        current.manifest.plugin_problem(
            "is the first that this policy has had",
            format!("name a version, as in `unwedge update {name} --to 1.0.0`"),
        )
    };
    let Pin { plugin, digest } = lock.before(name, &current.pin).ok_or_else(none)?;
    let verified = super::open(config).get(&plugin.at(Some(digest)))?;
    current.show(&about(&compile(&verified, &mut loader)?), &verified)?;
    current.apply(current.prepare(plugin.clone(), &verified, &mut loader)?)?;
    print_text(|out| writeln!(out, "Rolled back. The same command goes forward again.")).map(|()| Exit::Clean)
}
