//! What each kind of source has to provide.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use futures_util::future::BoxFuture;
use reqwest::Url;
use schemars::JsonSchema;
use serde::Deserialize;
use unwedge_input::Invalid;
use unwedge_model::KubeContext;
use unwedge_net::{Failure, is_private};
use unwedge_providers::Projection;

use crate::request::{Request, Response};
use crate::run_mode::RunMode;
use crate::sender::EventSender;

/// The settings that every kind of source has.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Settings {
    /// The time between polls, and the length of one watch request.
    pub interval: Duration,
    pub timeout: Duration,
    pub projection: Projection,
    /// Labels for all of its subjects.
    pub labels: BTreeMap<String, String>,
    /// What printed commands carry to reach it.
    pub context: Option<KubeContext>,
}

/// The config struct of each kind implements this.
pub(crate) trait Source: Sync {
    /// Lists its objects through `sender`. With [`RunMode::Forever`] it keeps them up to date and does not return.
    fn run<'a>(&'a self, settings: &'a Settings, sender: &'a EventSender, mode: RunMode) -> BoxFuture<'a, ()>;

    /// The files of credentials and certificates that it reads. It is restarted when one of them changes.
    fn files(&self) -> Vec<PathBuf>;

    /// Whether it can hold objects of any kind, and so those that a Mapping describes.
    fn reads_mapped_kinds(&self) -> bool;

    /// Set if actions can go through it.
    fn writable(&self) -> Option<&dyn Writable>;
}

pub(crate) trait Writable: Sync {
    /// Logs in. `sender` is given so that the credentials can be masked in messages.
    fn connect<'a>(
        &'a self,
        timeout: Duration,
        sender: &'a EventSender,
    ) -> BoxFuture<'a, Result<Box<dyn Transport>, Failure>>;
}

/// Carries single requests, and never repeats one.
pub(crate) trait Transport: Send + Sync {
    fn send<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Response, Failure>>;

    /// Whether the server answers a SelfSubjectAccessReview.
    fn has_access_reviews(&self) -> bool;
}

/// An https URL. Plain http is for loopback only, since a credential is sent there.
#[derive(Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub(crate) struct Endpoint(pub Url);

impl TryFrom<String> for Endpoint {
    type Error = Invalid;

    fn try_from(text: String) -> Result<Self, Invalid> {
        let url = Url::parse(&text).ok().filter(|url| is_private(url) && url.password().is_none());
        let fix = "write it as https://HOST; plain http is for loopback only";
        url.map(Self).ok_or_else(|| Invalid::new("must be an https URL", fix))
    }
}
