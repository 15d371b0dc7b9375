//! One Kubernetes cluster: whichever of the adapters' types it serves, and what their objects refer to.

mod api;
mod discovery;
mod follow;
mod kubeconfig;
mod pods;
mod reflector;

use std::path::PathBuf;
use std::time::Duration;

use futures_util::future::BoxFuture;
use schemars::JsonSchema;
use serde::Deserialize;
use tokio::time::{Instant, sleep};
use unwedge_input::{FilePath, Invalid, Name, OneOrMany, known_word};
use unwedge_model::KubeContext;
use unwedge_net::{Backoff, Failure};
use unwedge_providers::provider_names;

use crate::request::{Request, Response};
use crate::run_mode::RunMode;
use crate::sender::EventSender;
use crate::source::{Settings, Source, Transport, Writable};

pub(crate) use api::Api;
pub use follow::Namespaces;
use follow::follow_all;
pub use kubeconfig::{Context, Contexts, usual_kubeconfigs};

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(try_from = "Fields")]
#[schemars(with = "Fields")]
pub(crate) struct Config {
    /// With none, the Pod's own ServiceAccount or else the usual files.
    pub kubeconfigs: Vec<PathBuf>,
    pub context: Option<String>,
    pub namespaces: Namespaces,
    /// The providers to watch, if not all.
    pub providers: Option<Vec<String>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Fields {
    kubeconfig: Option<FilePath>,
    context: Option<String>,
    /// Read only this namespace, and what has none
    namespace: Option<Name>,
    /// Watch only the kinds of these providers, beside Kubernetes' own and those of your Mappings
    providers: Option<OneOrMany<String>>,
}

impl TryFrom<Fields> for Config {
    type Error = Invalid;

    fn try_from(fields: Fields) -> Result<Self, Invalid> {
        let known = |name: String| known_word(&name, &provider_names()).map(str::to_owned);
        let providers = fields.providers.map(|names| names.try_map(known)).transpose();
        Ok(Self {
            kubeconfigs: fields.kubeconfig.iter().map(FilePath::resolve).collect(),
            context: fields.context,
            namespaces: fields.namespace.map_or(Namespaces::All, |name| Namespaces::One(name.0)),
            providers: providers.map_err(|invalid| invalid.under("providers"))?,
        })
    }
}

impl Config {
    /// A file is named unless kubectl would find it by itself.
    pub fn kube_context(&self) -> KubeContext {
        let file = match &self.kubeconfigs[..] {
            [file] if self.context.is_none() || self.kubeconfigs != usual_kubeconfigs() => {
                std::path::absolute(file).ok()
            }
            _ => None,
        };
        KubeContext { kubeconfig: file.map(|file| file.display().to_string()), name: self.context.clone() }
    }

    pub async fn api(&self, timeout: Duration) -> Result<Api, Failure> {
        Api::connect(&self.kubeconfigs, self.context.as_deref(), timeout).await
    }
}

impl Source for Config {
    fn run<'a>(&'a self, settings: &'a Settings, sender: &'a EventSender, mode: RunMode) -> BoxFuture<'a, ()> {
        Box::pin(run(self, settings, sender, mode))
    }

    fn files(&self) -> Vec<PathBuf> {
        self.kubeconfigs.clone()
    }

    fn reads_mapped_kinds(&self) -> bool {
        true
    }

    fn writable(&self) -> Option<&dyn Writable> {
        Some(self)
    }
}

impl Writable for Config {
    fn connect<'a>(
        &'a self,
        timeout: Duration,
        _sender: &'a EventSender,
    ) -> BoxFuture<'a, Result<Box<dyn Transport>, Failure>> {
        Box::pin(async move { Ok(Box::new(self.api(timeout).await?) as Box<dyn Transport>) })
    }
}

impl Transport for Api {
    fn send<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Response, Failure>> {
        Box::pin(self.call(request))
    }

    fn has_access_reviews(&self) -> bool {
        true
    }
}

async fn run(cluster: &Config, settings: &Settings, sender: &EventSender, mode: RunMode) {
    let mut backoff = Backoff::default();
    loop {
        let started = Instant::now();
        let outcome = match cluster.api(settings.timeout).await {
            Ok(api) => {
                follow_all(&api, &cluster.namespaces, cluster.providers.as_deref(), settings.interval, sender, mode)
                    .await
            }
            Err(failure) => Err(failure),
        };
        let Err(failure) = outcome else { return };
        sender.lock().lost(&failure);
        sender.flush().await;
        if mode != RunMode::Forever {
            return;
        }
        if started.elapsed() > settings.interval + settings.timeout {
            backoff.reset();
        }
        sleep(backoff.after(&failure)).await;
    }
}
