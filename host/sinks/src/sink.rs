//! What is the same for every kind of sink: its name, its route, its HTTP client and the meaning of an answer.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use futures_util::future::join_all;
use jiff::Timestamp;
use reqwest::{Certificate, Client, StatusCode, Url};
use schemars::JsonSchema;
use serde::Deserialize;
use unwedge_guard::{MatchFields, Route};
use unwedge_input::{FilePath, Invalid, OneOrMany, OrDefault};
use unwedge_model::Notice;
use unwedge_net::{Roots, client_builder, retry_after};

use crate::error::{SinkError, Undelivered};
use crate::kind::{Post, Reminder};
use crate::registry::{Kind, SinkFields};

/// One place to send notices.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(try_from = "SinkFields")]
#[schemars(with = "SinkFields")]
pub struct Sink {
    /// Its notices wait in the outbox under this name.
    pub name: String,
    /// `None` for one that takes no notices.
    pub route: Option<Route>,
    /// How long a notice that it refuses as malformed is tried again.
    pub give_up_after: Duration,
    kind: Kind,
    timeout: Duration,
    ca_file: Option<PathBuf>,
}

impl TryFrom<SinkFields> for Sink {
    type Error = Invalid;

    fn try_from(mut fields: SinkFields) -> Result<Self, Invalid> {
        let kind = fields.take_kind()?;
        let own = kind.as_dyn();
        own.check().map_err(|invalid| invalid.under(kind.key()))?;
        let is_routed = fields.r#match.is_some() || fields.verdicts.is_some() || fields.types.is_some();
        if is_routed && own.usual_types().is_empty() {
            return Err(Invalid::new("takes no notices", "remove `match`, `verdicts` and `types`").under(kind.key()));
        }
        if let Some(key) = fields.r#match.as_ref().and_then(MatchFields::empty_key) {
            return Err(Invalid::new("is empty, and so would take everything", "remove it").under(key).under("match"));
        }
        let matches =
            fields.r#match.unwrap_or_default().into_any_provider().map_err(|invalid| invalid.under("match"))?;
        let route = Route {
            sink: fields.name.0.clone(),
            matches,
            verdicts: fields.verdicts.unwrap_or_default().into_vec(),
            types: fields.types.map_or(own.usual_types().into(), OneOrMany::into_vec),
            tenants: fields.tenants.unwrap_or_default().into_vec(),
            needs_every_end: own.needs_every_end(),
        };
        Ok(Self {
            name: fields.name.0,
            route: (!own.usual_types().is_empty()).then_some(route),
            give_up_after: fields.give_up_after.or_default_to(Duration::from_mins(15)),
            kind,
            timeout: fields.timeout.or_default_to(Duration::from_secs(10)),
            ca_file: fields.ca_file.as_ref().map(FilePath::resolve),
        })
    }
}

/// What has gone wrong with a request that at least one replica accepted.
pub type Missed = Option<String>;

impl Sink {
    pub async fn send(&self, notice: &Notice, now: Timestamp) -> Result<Missed, Undelivered> {
        self.post_to_all(&self.kind.as_dyn().posts(notice, now)?).await
    }

    /// How often it has to hear from the daemon, if the receiver would otherwise forget or take alarm.
    pub fn repeat(&self) -> Option<Duration> {
        self.kind.as_dyn().reminders().map(|reminders| reminders.interval())
    }

    pub async fn remind(&self, reminder: &Reminder<'_>, now: Timestamp) -> Result<Missed, Undelivered> {
        let Some(reminders) = self.kind.as_dyn().reminders() else { return Ok(None) };
        self.post_to_all(&reminders.reminder(reminder, now)?).await
    }

    /// Checks that its URL and its credential can be read, without sending anything.
    pub fn check_credentials(&self) -> Result<(), SinkError> {
        let kind = self.kind.as_dyn();
        kind.urls()?;
        if let Some(credential) = kind.credential() {
            credential.value()?;
        }
        Ok(())
    }

    /// One replica is enough, so that a dead one holds up no notice. It catches up by the reminders.
    async fn post_to_all(&self, posts: &[Post]) -> Result<Missed, Undelivered> {
        let mut replicas = Vec::new();
        for url in self.kind.as_dyn().urls()? {
            replicas.extend(self.addresses(&url).await.into_iter().map(|address| (url.clone(), address)));
        }
        let outcomes = join_all(replicas.iter().map(|(url, address)| self.post_to(url, *address, posts))).await;
        let failures: Vec<_> = outcomes.into_iter().filter_map(Result::err).collect();
        match failures.first() {
            None => Ok(None),
            Some(first) if failures.len() == replicas.len() => Err(first.clone()),
            Some(first) => Ok(Some(format!(
                "has {} of {} replicas failing: one {}",
                failures.len(),
                replicas.len(),
                first.message
            ))),
        }
    }

    /// `None` leaves the address to the client, which may have a proxy that knows the name.
    async fn addresses(&self, url: &Url) -> Vec<Option<SocketAddr>> {
        let Some(host) = url.domain().filter(|_| self.kind.as_dyn().has_replicas()) else { return vec![None] };
        let found = tokio::net::lookup_host((host, url.port_or_known_default().unwrap_or_default())).await;
        let mut all: Vec<_> = found.into_iter().flatten().collect();
        // A replica with an address of each family is still one replica.
        if all.iter().any(SocketAddr::is_ipv4) {
            all.retain(SocketAddr::is_ipv4);
        }
        if all.len() > 1 { all.into_iter().map(Some).collect() } else { vec![None] }
    }

    async fn post_to(&self, url: &Url, address: Option<SocketAddr>, posts: &[Post]) -> Result<(), Undelivered> {
        let client = self.client(url, address)?;
        for post in posts {
            let mut request = client.post(url.clone()).header("content-type", "application/json");
            for (name, value) in &post.headers {
                request = request.header(*name, value);
            }
            accepted(&request.body(post.body.clone()).send().await.map_err(SinkError::from)?)?;
        }
        Ok(())
    }

    /// Certificates are read each time, as credentials are, so a new one needs no reload.
    fn client(&self, url: &Url, address: Option<SocketAddr>) -> Result<Client, SinkError> {
        let roots = match &self.ca_file {
            Some(path) => {
                let pinned = std::fs::read(path).ok().and_then(|pem| Certificate::from_pem_bundle(&pem).ok());
                Roots::Only(pinned.ok_or_else(|| SinkError::NoCertificate(path.clone()))?)
            }
            None => Roots::default_for(url),
        };
        let builder = client_builder(roots).timeout(self.timeout);
        Ok(match url.domain().zip(address) {
            Some((host, address)) => builder.resolve(host, address).build()?,
            None => builder.build()?,
        })
    }
}

fn accepted(response: &reqwest::Response) -> Result<(), Undelivered> {
    let status = response.status();
    if status.is_success() {
        return Ok(());
    }
    Err(Undelivered {
        message: format!("answered {status}"),
        is_rejected: matches!(
            status,
            StatusCode::BAD_REQUEST | StatusCode::PAYLOAD_TOO_LARGE | StatusCode::UNPROCESSABLE_ENTITY
        ),
        retry_after: retry_after(response.headers()).map(|wait| wait.min(Duration::from_hours(1))),
    })
}
