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
use unwedge_input::{FilePath, Name};
use unwedge_net::{Backoff, Failure};

use crate::request::{Request, Response};
use crate::run_mode::RunMode;
use crate::sender::EventSender;
use crate::source::{Settings, Source, Transport, Writable};

pub(crate) use api::Api;
pub use follow::Namespaces;
use follow::follow_all;
pub use kubeconfig::{Context, Contexts, usual_kubeconfigs};

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(from = "Fields")]
#[schemars(with = "Fields")]
pub(crate) struct Config {
    /// With none, the Pod's own ServiceAccount or else the usual files.
    pub kubeconfigs: Vec<PathBuf>,
    pub context: Option<String>,
    pub namespaces: Namespaces,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Fields {
    kubeconfig: Option<FilePath>,
    context: Option<String>,
    /// Read only this namespace, and what has none
    namespace: Option<Name>,
}

impl From<Fields> for Config {
    fn from(fields: Fields) -> Self {
        Self {
            kubeconfigs: fields.kubeconfig.iter().map(FilePath::resolve).collect(),
            context: fields.context,
            namespaces: fields.namespace.map_or(Namespaces::All, |name| Namespaces::One(name.0)),
        }
    }
}

impl Config {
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
            Ok(api) => follow_all(&api, &cluster.namespaces, settings.interval, sender, mode).await,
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
