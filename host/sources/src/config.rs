//! The `sources` of the operator's config.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::Duration;

use reqwest::Url;
use unwedge_input::{Diagnostic, Field};
use unwedge_providers::{Listed, Mappings};

use crate::{cce, spot};
use unwedge_net::is_private;

/// One place to watch.
#[derive(Clone, Debug, PartialEq)]
pub struct SourceConfig {
    /// Its name, which is a part of its subjects' ids.
    pub name: String,
    /// The shard that is to run it, if the operator has chosen one.
    pub shard: Option<u32>,
    pub(crate) kind: Kind,
    /// The time between polls, and the length of one watch request.
    pub(crate) interval: Duration,
    pub(crate) timeout: Duration,
    pub(crate) mappings: Mappings,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Kind {
    Kubernetes { kubeconfig: Option<PathBuf>, context: Option<String> },
    Spot(Box<spot::Config>),
    Cce(Box<cce::Config>),
    Folder { path: PathBuf, listed: Vec<Listed> },
}

const KINDS: [&str; 4] = ["kubernetes", "rackspaceSpot", "otcCce", "files"];

impl SourceConfig {
    fn new(name: &str, kind: Kind) -> Self {
        let [interval, timeout] = [30, 20].map(Duration::from_secs);
        Self { name: name.into(), shard: None, kind, interval, timeout, mappings: Mappings::default() }
    }

    /// The same, reading the mapped kinds too if it can hold any.
    pub fn with(&self, mappings: &Mappings) -> Self {
        let is_open = matches!(self.kind, Kind::Kubernetes { .. } | Kind::Folder { .. });
        Self { mappings: if is_open { mappings.clone() } else { Mappings::default() }, ..self.clone() }
    }

    /// The source that `--kubeconfig` stands for.
    pub fn kubeconfig(path: PathBuf, context: Option<String>) -> Self {
        Self::new("kubernetes", Kind::Kubernetes { kubeconfig: Some(path), context })
    }

    /// The source that `--files` stands for.
    pub fn folder(path: PathBuf, listed: Vec<Listed>) -> Self {
        Self::new(unwedge_providers::FILES, Kind::Folder { path, listed })
    }

    /// Reads the list, with paths relative to `base`.
    pub fn read_all(list: Field<'_>, base: &Path) -> Result<Vec<Self>, Diagnostic> {
        let mut sources: Vec<Self> = Vec::new();
        for field in list.items()? {
            let source = Self::read(field, base)?;
            if sources.iter().any(|other| other.name == source.name) {
                return Err(field.get("name").problem("is also the name of another source", "rename one of the two"));
            }
            sources.push(source);
        }
        Ok(sources)
    }

    fn read(field: Field<'_>, base: &Path) -> Result<Self, Diagnostic> {
        field.only(&[&["name", "interval", "timeout", "shard"][..], &KINDS].concat())?;
        let name = field.name("name")?;
        let kinds: Vec<_> = KINDS.into_iter().filter(|kind| field.has(kind)).collect();
        let [key] = kinds[..] else {
            return Err(field.problem("must be of exactly one kind", format!("give it one of: {}", KINDS.join(", "))));
        };
        let own = field.get(key);
        let kind = match key {
            "kubernetes" => Kind::Kubernetes {
                kubeconfig: own.only(&["kubeconfig", "context"])?.get("kubeconfig").text()?.map(|path| base.join(path)),
                context: own.get("context").string()?,
            },
            "rackspaceSpot" => Kind::Spot(spot::Config::read(own, base)?.into()),
            "otcCce" => Kind::Cce(cce::Config::read(own, base)?.into()),
            _ => {
                let kind = |item: Field<'_>| {
                    item.text()?
                        .unwrap_or_default()
                        .parse()
                        .map_err(|fix: String| item.problem("is not a kind to list", fix))
                };
                let listed =
                    own.only(&["path", "listed"])?.get("listed").items()?.map(kind).collect::<Result<_, _>>()?;
                Kind::Folder { path: base.join(own.required("path")?), listed }
            }
        };
        let default = Self::new(name, kind);
        let interval = field.get("interval").bounded_duration()?.unwrap_or(default.interval);
        Ok(Self {
            interval,
            shard: field.get("shard").count()?,
            timeout: field.get("timeout").bounded_duration()?.unwrap_or(default.timeout),
            ..default
        })
    }

    /// The key that names its kind in the config.
    pub fn kind(&self) -> &'static str {
        KINDS[match self.kind {
            Kind::Kubernetes { .. } => 0,
            Kind::Spot(_) => 1,
            Kind::Cce(_) => 2,
            Kind::Folder { .. } => 3,
        }]
    }

    /// Whether an action can go through it.
    pub fn is_writable(&self) -> bool {
        matches!(self.kind, Kind::Kubernetes { .. } | Kind::Spot(_))
    }

    /// The files of credentials and certificates that it reads.
    pub fn files(&self) -> Vec<PathBuf> {
        match &self.kind {
            Kind::Kubernetes { kubeconfig, .. } => kubeconfig.iter().cloned().collect(),
            Kind::Spot(spot) => spot.files(),
            Kind::Cce(cce) => cce.files(),
            Kind::Folder { .. } => Vec::new(),
        }
    }

    /// Changes when one of those files does.
    pub(crate) fn files_hash(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.files().iter().for_each(|path| std::fs::read(path).ok().hash(&mut hasher));
        hasher.finish()
    }
}

/// An endpoint that a credential may be sent to.
pub(crate) fn endpoint(field: Field<'_>) -> Result<Option<Url>, Diagnostic> {
    field.parsed("an https URL", "write it as https://HOST; plain http is for loopback only", |text| {
        Url::parse(text).ok().filter(|url| is_private(url) && url.password().is_none())
    })
}
