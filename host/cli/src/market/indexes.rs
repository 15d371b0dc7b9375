//! The operator's indexes, side by side.

use std::collections::HashMap;

use semver::Version;
use unwedge_daemon::Config;
use unwedge_engine::Manifest;
use unwedge_input::{Diagnostic, did_you_mean};
use unwedge_loader::{Loader, builtin_names};
use unwedge_registry::{BUILTIN_INDEX, Index, Listing, Lock, Reference, Release};
use unwedge_report::plugin::about;
use unwedge_report::terminal::inert;

use crate::market::installed::folder_of;

pub struct Indexes {
    all: Vec<(String, Index)>,
    /// Of those that could not be read.
    pub problems: Vec<Diagnostic>,
    /// Whether it is the one index that a policy was added from.
    pub is_its_own: bool,
}

/// The indexes that have a say about each policy, each read once.
#[derive(Default)]
pub struct Advisers(HashMap<Option<String>, Indexes>);

impl Advisers {
    /// Only the index that it was added from. Where there is none, any may withdraw a version, and none offers one.
    pub fn of(&mut self, manifest: &Manifest, config: &Config) -> &Indexes {
        let own = Lock::read(folder_of(manifest)).ok().and_then(|lock| lock.index(&manifest.name).map(str::to_owned));
        let own = own.filter(|name| config.market.indexes.iter().any(|it| it.name == *name));
        self.0.entry(own).or_insert_with_key(|own| Indexes::fetch(config, own.as_deref()))
    }
}

impl Indexes {
    /// Those of the config, or only the one of this name.
    pub fn fetch(config: &Config, only: Option<&str>) -> Self {
        let (mut all, mut problems) = (Vec::new(), Vec::new());
        for own in config.market.indexes.iter().filter(|it| only.is_none_or(|name| name == it.name)) {
            match Index::fetch(own) {
                Ok(index) => all.push((own.name.clone(), index)),
                Err(problem) => problems.push(problem),
            }
        }
        Self { all, problems, is_its_own: only.is_some() }
    }

    pub fn only(mut self, name: &str) -> Self {
        self.all.retain(|(own, _)| own == name);
        self
    }

    pub fn warn(&self) {
        self.problems.iter().for_each(|problem| tracing::warn!("{}", inert(&problem.to_string())));
    }

    pub fn with_builtins(mut self, loader: &mut Loader) -> Result<Self, Diagnostic> {
        let listing = |name: &str| {
            let about = about(&crate::loading::load_plugin(&format!("builtin:{name}"), loader)?.0);
            Ok(Listing { name: name.into(), versions: vec![Release { plugin: None, signer: None, about }] })
        };
        let policies = builtin_names().into_iter().map(listing).collect::<Result<_, Diagnostic>>()?;
        self.all.insert(0, (BUILTIN_INDEX.into(), Index { policies, ..Index::default() }));
        Ok(self)
    }

    /// Each with its whole name.
    pub fn listings(&self) -> impl Iterator<Item = (String, &Index, &Listing)> {
        self.all
            .iter()
            .flat_map(|(own, index)| index.policies.iter().map(move |it| (format!("{own}/{}", it.name), index, it)))
    }

    /// Refuses a plugin that any of them has withdrawn.
    pub fn stands(&self, plugin: &Reference) -> Result<(), Diagnostic> {
        let Some((index, reason)) = self.all.iter().find_map(|(name, index)| Some((name, index.withdrawal(plugin)?)))
        else {
            return Ok(());
        };
        let reason = if reason.is_empty() { "it gives no reason" } else { reason.trim_end_matches('.') };
        Err(Diagnostic::new(
            plugin.at(None),
            format_args!("is withdrawn by the index {index}: {reason}"),
            "take another version",
        ))
    }

    /// The versions that its own index lists in a plugin's repository, the oldest first. None can lead to another.
    pub fn versions_beside(&self, plugin: &Reference) -> Vec<(Version, Reference)> {
        let releases = self.listings().flat_map(|(_, _, listing)| &listing.versions);
        let mut all: Vec<_> = releases.filter_map(|it| it.version().zip(it.plugin.clone())).collect();
        all.retain(|(_, it)| self.is_its_own && it.repository() == plugin.repository());
        all.sort_by(|a, b| a.0.cmp(&b.0));
        all
    }

    /// The newest of `versions` that stands and is newer than `own`. Only a pre-release leads to a pre-release.
    pub fn newest(&self, versions: Vec<(Version, Reference)>, own: Option<&Version>) -> Option<(Version, Reference)> {
        let is_newer = |it: &Version| {
            own.is_none_or(|own| it > own) && (it.pre.is_empty() || own.is_some_and(|own| !own.pre.is_empty()))
        };
        versions.into_iter().rfind(|(version, plugin)| is_newer(version) && self.stands(plugin).is_ok())
    }

    /// The one policy of a name. A name that two have is nobody's.
    pub fn find(&self, name: &str, version: Option<&str>) -> Result<(String, &Release), Diagnostic> {
        if let Some(problem) = self.problems.first() {
            let fix = if name.contains('/') {
                problem.fix.clone()
            } else {
                format!("{}; or name another index, as in INDEX/{name}", problem.fix)
            };
            return Err(Diagnostic { fix, ..problem.clone() });
        }
        let found: Vec<_> =
            self.listings().filter(|(whole, _, listing)| whole == name || listing.name == name).collect();
        let (whole, index, listing) = match &found[..] {
            [one] => one,
            [] => {
                let known: Vec<_> = self
                    .listings()
                    .map(|(whole, _, it)| if name.contains('/') { whole } else { it.name.clone() })
                    .collect();
                let near = Some(did_you_mean(name, &Vec::from_iter(known.iter().map(String::as_str))))
                    .filter(|it| it.ends_with('?'));
                return Err(Diagnostic::new(
                    name,
                    "is in no index",
                    near.unwrap_or("see `unwedge search`, and `indexes` in the config".into()),
                ));
            }
            _ => {
                let names: Vec<_> = found.iter().map(|it| it.0.as_str()).collect();
                return Err(Diagnostic::new(
                    name,
                    "is in more than one index",
                    format!("name one of {}", names.join(", ")),
                ));
            }
        };
        let release = match version {
            Some(version) => listing.versions.iter().find(|it| it.about.version == version.trim_start_matches('v')),
            None => index.best(listing).or(listing.versions.first()),
        };
        let known: Vec<_> = listing.versions.iter().map(|it| it.about.version.as_str()).collect();
        let release = release.ok_or_else(|| {
            Diagnostic::new(whole, "has no such version", format!("use one of: {}", known.join(", ")))
        })?;
        Ok((whole.clone(), release))
    }
}
