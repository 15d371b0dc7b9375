//! An item of the `sources` of the operator's config.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use unwedge_input::{Invalid, OrDefault};
use unwedge_model::KubeContext;
use unwedge_providers::{Listed, Projection};

use crate::kubernetes::Namespaces;
use crate::registry::{Kind, SourceFields};
use crate::source::Settings;
use crate::{folder, kubernetes};

/// One place to watch.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(try_from = "SourceFields")]
#[schemars(with = "SourceFields")]
pub struct SourceConfig {
    /// Its name, which is a part of its subjects' ids.
    pub name: String,
    /// The shard that is to run it, if the operator has chosen one.
    pub shard: Option<u32>,
    pub(crate) kind: Kind,
    pub(crate) settings: Settings,
}

impl TryFrom<SourceFields> for SourceConfig {
    type Error = Invalid;

    fn try_from(mut fields: SourceFields) -> Result<Self, Invalid> {
        let kind = fields.take_kind()?;
        let mut source = Self::new(&fields.name.0, kind);
        source.shard = fields.shard;
        if let Some(name) = fields.kubectl_context {
            source.settings.context = Some(KubeContext { kubeconfig: None, name: Some(name) });
        }
        source.settings.labels = fields.labels.into_iter().flatten().map(|(key, value)| (key, value.0)).collect();
        source.settings.interval = fields.interval.or_default_to(source.settings.interval);
        source.settings.timeout = fields.timeout.or_default_to(source.settings.timeout);
        Ok(source)
    }
}

impl SourceConfig {
    fn new(name: &str, kind: Kind) -> Self {
        let settings = Settings {
            interval: Duration::from_secs(30),
            timeout: Duration::from_secs(20),
            projection: Projection::default(),
            labels: Default::default(),
            context: match &kind {
                Kind::Kubernetes(cluster) => Some(cluster.kube_context()),
                _ => None,
            },
        };
        Self { name: name.into(), shard: None, kind, settings }
    }

    /// A copy that keeps the declared paths, and also reads the mapped kinds if its kind can hold any.
    pub fn with(&self, projection: &Projection) -> Self {
        let mut source = self.clone();
        source.settings.projection.paths = projection.paths.clone();
        if self.kind.as_dyn().reads_mapped_kinds() {
            source.settings.projection.mappings = projection.mappings.clone();
        }
        source
    }

    /// The source that one context of a kubeconfig stands for.
    pub fn cluster(name: &str, kubeconfigs: Vec<PathBuf>, context: Option<String>, namespaces: Namespaces) -> Self {
        Self::new(
            name,
            Kind::Kubernetes(Box::new(kubernetes::Config { kubeconfigs, context, namespaces, providers: None })),
        )
    }

    /// For a daemon in a Pod, whose files the reader of a command does not have.
    pub fn hide_kubeconfig(&mut self) {
        if let Some(context) = &mut self.settings.context {
            context.kubeconfig = None;
        }
    }

    /// The source that `--files` stands for.
    pub fn folder(path: PathBuf, listed: Vec<Listed>) -> Self {
        Self::new(unwedge_providers::FILES, Kind::Folder(Box::new(folder::Config { path, listed })))
    }

    /// The key that names its kind in the config.
    pub fn kind(&self) -> &'static str {
        self.kind.key()
    }

    /// The providers that it is limited to, if it is.
    pub fn providers(&self) -> Option<&[String]> {
        let Kind::Kubernetes(cluster) = &self.kind else { return None };
        cluster.providers.as_deref()
    }

    /// Whether an action can go through it.
    pub fn is_writable(&self) -> bool {
        self.kind.as_dyn().writable().is_some()
    }

    /// The files of credentials and certificates that it reads.
    pub fn files(&self) -> Vec<PathBuf> {
        self.kind.as_dyn().files()
    }

    /// Changes when one of those files does.
    pub(crate) fn files_hash(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        for path in self.files() {
            std::fs::read(path).ok().hash(&mut hasher);
        }
        hasher.finish()
    }
}
