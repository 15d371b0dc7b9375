//! The operator's indexes, side by side.

use std::collections::HashMap;

use semver::Version;
use unwedge_daemon::Config;
use unwedge_engine::Manifest;
use unwedge_input::{Diagnostic, did_you_mean};
use unwedge_loader::{builtin_names, package_names};
use unwedge_registry::{About, BUILTIN_INDEX, Index, Listing, Lock, Reference, Release};
use unwedge_report::terminal::inert;

use crate::market::fetch::Versioned;
use crate::market::installed::folder_of;

pub struct Indexes {
    all: Vec<(String, Index)>,
    /// The problems of the indexes that could not be read.
    pub problems: Vec<Diagnostic>,
    /// Whether it is the one index that a policy was added from.
    pub is_its_own: bool,
}

/// A listing, with the index that has it.
pub struct IndexedListing<'a> {
    /// `INDEX/NAME`.
    pub full_name: String,
    pub index: &'a Index,
    pub listing: &'a Listing,
}

/// The indexes that apply to each policy. Each selection is fetched once.
#[derive(Default)]
pub struct IndexCache(HashMap<Option<String>, Indexes>);

impl IndexCache {
    /// The index that a policy was added from. Without one, any index may withdraw a version, and none offers one.
    pub fn of(&mut self, manifest: &Manifest, config: &Config) -> &Indexes {
        let own = Lock::read(folder_of(manifest)).ok().and_then(|lock| lock.index(&manifest.name).map(str::to_owned));
        let own = own.filter(|name| config.market.indexes.iter().any(|index| index.name == *name));
        self.0.entry(own).or_insert_with_key(|own| Indexes::fetch(config, own.as_deref()))
    }
}

impl Indexes {
    /// Those of the config, or only the one of this name.
    pub fn fetch(config: &Config, only: Option<&str>) -> Self {
        let mut all = Vec::new();
        let mut problems = Vec::new();
        for own in config.market.indexes.iter().filter(|index| only.is_none_or(|name| name == index.name)) {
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
        for problem in &self.problems {
            tracing::warn!("{}", inert(&problem.to_string()));
        }
    }

    /// Adds the built-in policies and the library. `about` describes one by its name.
    pub fn with_builtins(
        mut self,
        mut about: impl FnMut(&str) -> Result<About, Diagnostic>,
    ) -> Result<Self, Diagnostic> {
        let listing = |name: &str| {
            Ok(Listing {
                name: name.into(),
                versions: vec![Release { plugin: None, signer: None, about: about(name)? }],
            })
        };
        let policies =
            builtin_names().into_iter().chain(package_names()).map(listing).collect::<Result<_, Diagnostic>>()?;
        self.all.insert(0, (BUILTIN_INDEX.into(), Index { policies, ..Index::default() }));
        Ok(self)
    }

    pub fn listings(&self) -> impl Iterator<Item = IndexedListing<'_>> {
        self.all.iter().flat_map(|(own, index)| {
            index.policies.iter().map(move |listing| IndexedListing {
                full_name: format!("{own}/{}", listing.name),
                index,
                listing,
            })
        })
    }

    /// Refuses a plugin that any of them has withdrawn.
    pub fn check_not_withdrawn(&self, plugin: &Reference) -> Result<(), Diagnostic> {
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

    /// The versions that a policy's own index lists in the same repository as its plugin, the oldest first.
    pub fn versions_beside(&self, plugin: &Reference) -> Vec<Versioned> {
        if !self.is_its_own {
            return Vec::new();
        }
        let releases = self.listings().flat_map(|indexed| &indexed.listing.versions);
        let versioned =
            |release: &Release| Some(Versioned { version: release.version()?, reference: release.plugin.clone()? });
        let mut all: Vec<_> = releases.filter_map(versioned).collect();
        all.retain(|listed| listed.reference.repository() == plugin.repository());
        all.sort_by(|one, other| one.version.cmp(&other.version));
        all
    }

    /// The newest of `versions` that is newer than `own` and not withdrawn. Only a pre-release leads to a pre-release.
    pub fn newest(&self, versions: Vec<Versioned>, own: Option<&Version>) -> Option<Versioned> {
        let is_newer = |version: &Version| {
            own.is_none_or(|own| version > own)
                && (version.pre.is_empty() || own.is_some_and(|own| !own.pre.is_empty()))
        };
        versions
            .into_iter()
            .rfind(|listed| is_newer(&listed.version) && self.check_not_withdrawn(&listed.reference).is_ok())
    }

    /// The one policy of a name. It is an error if two indexes have that name.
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
            self.listings().filter(|indexed| indexed.full_name == name || indexed.listing.name == name).collect();
        let IndexedListing { full_name, index, listing } = match &found[..] {
            [one] => one,
            [] => {
                let known: Vec<_> = self
                    .listings()
                    .map(|indexed| if name.contains('/') { indexed.full_name } else { indexed.listing.name.clone() })
                    .collect();
                let near = Some(did_you_mean(name, &Vec::from_iter(known.iter().map(String::as_str))))
                    .filter(|fix| fix.ends_with('?'));
                return Err(Diagnostic::new(
                    name,
                    "is in no index",
                    near.unwrap_or("see `unwedge search`, and `indexes` in the config".into()),
                ));
            }
            _ => {
                let names: Vec<_> = found.iter().map(|indexed| indexed.full_name.as_str()).collect();
                return Err(Diagnostic::new(
                    name,
                    "is in more than one index",
                    format!("name one of {}", names.join(", ")),
                ));
            }
        };
        let release = match version {
            Some(version) => {
                listing.versions.iter().find(|release| release.about.version == version.trim_start_matches('v'))
            }
            None => index.best(listing).or(listing.versions.first()),
        };
        let known: Vec<_> = listing.versions.iter().map(|release| release.about.version.as_str()).collect();
        let release = release.ok_or_else(|| {
            Diagnostic::new(full_name, "has no such version", format!("use one of: {}", known.join(", ")))
        })?;
        Ok((full_name.clone(), release))
    }
}
