//! Rackspace Spot: its own API for cloudspaces and pools, and each cloudspace's API server for Nodes.

use std::path::PathBuf;
use std::time::Duration;

use base64::prelude::*;
use futures_util::future::BoxFuture;
use futures_util::{StreamExt, stream};
use reqwest::{Client, Url};
use schemars::JsonSchema;
use serde::Deserialize;
use tokio::time::Instant;
use unwedge_input::{FilePath, Invalid};
use unwedge_net::{Credential, Failure, Roots};
use unwedge_providers::{Redacted, TypeName};

use crate::http::{self, AT_ONCE, ListingBackoffs, MOST_PAGES, Poll};
use crate::listing_key::ListingKey;
use crate::request::{Request, Response};
use crate::run_mode::RunMode;
use crate::sender::EventSender;
use crate::source::{Endpoint, Settings, Source, Transport, Writable};

const GROUP: &str = "ngpc.rxt.io";
const NODE: TypeName = ("v1", "Node");
/// Rackspace publishes this id for every client to use.
const CLIENT_ID: &str = "mwG3lUMV8KyeMqHe4fJ5Bb3nM1vBvRNa";

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(try_from = "Fields")]
#[schemars(with = "Fields")]
pub(crate) struct Config {
    refresh_token: Credential,
    api: Url,
    login: Url,
    client_id: String,
    nodes_ca: Option<PathBuf>,
    nodes_unverified: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Fields {
    refresh_token: Credential,
    endpoint: Option<Endpoint>,
    login: Option<Endpoint>,
    client_id: Option<String>,
    #[serde(default)]
    nodes: NodesFields,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct NodesFields {
    ca_file: Option<FilePath>,
    insecure_skip_tls_verify: Option<bool>,
}

impl TryFrom<Fields> for Config {
    type Error = Invalid;

    fn try_from(fields: Fields) -> Result<Self, Invalid> {
        let nodes_unverified = fields.nodes.insecure_skip_tls_verify.unwrap_or(false);
        if nodes_unverified && fields.nodes.ca_file.is_some() {
            return Err(Invalid::new("both pins a CA and skips verification", "keep `caFile` alone").under("nodes"));
        }
        let url_or = |written: Option<Endpoint>, default: &str| match written {
            Some(endpoint) => Ok(endpoint.0),
            None => Endpoint::try_from(default.to_owned()).map(|endpoint| endpoint.0),
        };
        Ok(Self {
            refresh_token: fields.refresh_token,
            api: url_or(fields.endpoint, "https://spot.rackspace.com")?,
            login: url_or(fields.login, "https://login.spot.rackspace.com")?,
            client_id: fields.client_id.unwrap_or_else(|| CLIENT_ID.into()),
            nodes_ca: fields.nodes.ca_file.as_ref().map(FilePath::resolve),
            nodes_unverified,
        })
    }
}

impl Source for Config {
    fn run<'a>(&'a self, settings: &'a Settings, sender: &'a EventSender, mode: RunMode) -> BoxFuture<'a, ()> {
        Box::pin(http::poll(Poller::new(self, settings.timeout), settings, sender, mode))
    }

    fn files(&self) -> Vec<PathBuf> {
        self.refresh_token.file().into_iter().chain(&self.nodes_ca).cloned().collect()
    }

    fn reads_mapped_kinds(&self) -> bool {
        false
    }

    fn writable(&self) -> Option<&dyn Writable> {
        Some(self)
    }
}

impl Writable for Config {
    fn connect<'a>(
        &'a self,
        timeout: Duration,
        sender: &'a EventSender,
    ) -> BoxFuture<'a, Result<Box<dyn Transport>, Failure>> {
        Box::pin(async move { Ok(Box::new(self.log_in(timeout, sender).await?) as Box<dyn Transport>) })
    }
}

impl Transport for Session {
    fn send<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Response, Failure>> {
        Box::pin(self.call(request))
    }

    fn has_access_reviews(&self) -> bool {
        false
    }
}

#[derive(Clone)]
pub(crate) struct Session {
    base: Url,
    api: Client,
    nodes: Result<Client, Failure>,
    token: String,
    namespace: String,
    renew_at: Instant,
}

pub(crate) struct Poller<'a> {
    config: &'a Config,
    timeout: Duration,
    session: Option<Session>,
    backoffs: ListingBackoffs,
}

#[derive(Deserialize)]
struct Cloudspace {
    metadata: Named,
    #[serde(default)]
    status: Option<CloudspaceStatus>,
}

#[derive(Deserialize)]
struct Named {
    name: String,
}

#[derive(Deserialize)]
struct CloudspaceStatus {
    #[serde(rename = "APIServerEndpoint")]
    endpoint: Option<String>,
    #[serde(rename = "firstReadyTimestamp")]
    first_ready: Option<String>,
}

impl<'a> Poller<'a> {
    pub fn new(config: &'a Config, timeout: Duration) -> Self {
        if config.nodes_unverified {
            tracing::warn!(
                "TLS is not verified for Spot's cloudspaces, and the token sent there controls the organization"
            );
        }
        Self { config, timeout, session: None, backoffs: ListingBackoffs::default() }
    }
}

impl Config {
    pub async fn log_in(&self, timeout: Duration, sender: &EventSender) -> Result<Session, Failure> {
        #[derive(Deserialize)]
        struct Tokens {
            id_token: String,
            expires_in: Option<u32>,
        }
        let refresh_token =
            self.refresh_token.value().map_err(|why| Failure::new(format!("has no refresh token: {why}")))?;
        sender.lock().redactor.hide(&refresh_token);
        let api = http::client(Roots::System, timeout)?;
        let url = http::url(&self.login, &["oauth", "token"])?;
        let form = [("grant_type", "refresh_token"), ("client_id", &self.client_id), ("refresh_token", &refresh_token)];
        let answer = http::send(|| api.post(url.clone()).form(&form)).await.map_err(|failure| {
            let failure = Failure { message: format!("its login {}", failure.message), ..failure };
            if failure.is_any(&[400, 401, 403]) { failure.with_fix("supply a current refresh token") } else { failure }
        })?;
        // The access token is of no use: the API wants the id token, whose claims name the organization.
        let tokens = serde_json::from_slice::<Tokens>(&answer.body).ok();
        let known = tokens.and_then(|tokens| Some((namespace(&tokens.id_token)?, tokens)));
        let (namespace, tokens) =
            known.ok_or_else(|| Failure::new("its login gave no id token that names an organization"))?;
        sender.lock().redactor.hide(&tokens.id_token);
        let nodes = match &self.nodes_ca {
            Some(path) => http::certificates(path).and_then(|pinned| http::client(Roots::Only(pinned), timeout)),
            None if self.nodes_unverified => http::client(Roots::Unverified, timeout),
            None => http::client(Roots::System, timeout),
        };
        let renew_at = Instant::now() + Duration::from_secs(tokens.expires_in.unwrap_or(3600).into()).mul_f64(0.9);
        Ok(Session { base: self.api.clone(), api, nodes, token: tokens.id_token, namespace, renew_at })
    }
}

fn namespace(id_token: &str) -> Option<String> {
    let claims = BASE64_URL_SAFE_NO_PAD.decode(id_token.split('.').nth(1)?.trim_end_matches('=')).ok()?;
    let claims: serde_json::Value = serde_json::from_slice(&claims).ok()?;
    Some(claims["org_id"].as_str()?.to_lowercase().replace('_', "-"))
}

impl Session {
    /// One request, never repeated, with its answer whatever the status.
    pub async fn call(&self, call: &Request) -> Result<Response, Failure> {
        let url = http::url(&self.base, &call.path.iter().map(String::as_str).collect::<Vec<_>>())?;
        let request = self.api.request(call.method.clone(), url).bearer_auth(&self.token);
        let request = request.header("Accept", "application/json").header("Content-Type", call.content_type());
        let response = request.body(call.bytes()).send().await?;
        Ok(Response::new(response.status(), &http::body(response).await?))
    }

    async fn list(
        &self,
        client: &Client,
        url: Url,
        of: TypeName,
        sender: &EventSender,
        mut see: impl FnMut(&[u8]),
    ) -> Result<Redacted, Failure> {
        let mut list = Redacted::default();
        let mut next = None::<String>;
        for _ in 0..MOST_PAGES {
            let query: Vec<_> = next.iter().map(|token| ("continue", token)).collect();
            let body = http::send(|| client.get(url.clone()).query(&query).bearer_auth(&self.token)).await?.body;
            next = sender.page(of, &body, &mut list)?.next;
            see(&body);
            if next.is_none() {
                return Ok(list);
            }
        }
        Err(Failure::new("gave a list whose pages never end"))
    }

    async fn nodes(&self, cloudspace: &Cloudspace, sender: &EventSender) -> Result<Redacted, Failure> {
        let status = cloudspace.status.as_ref();
        let Some(host) = status.and_then(|status| status.endpoint.as_deref()).filter(|host| !host.is_empty()) else {
            // Without an API server there is nowhere for a Node to be.
            let is_new = status.is_none_or(|status| status.first_ready.as_deref().is_none_or(str::is_empty));
            return if is_new { Ok(Redacted::default()) } else { Err(Failure::new("has no API server endpoint")) };
        };
        let base = Url::parse(&format!("https://{}", host.trim_start_matches("https://")));
        let url =
            http::url(&base.map_err(|_| Failure::new("has an endpoint that is no host"))?, &["api", "v1", "nodes"])?;
        self.list(&self.nodes.clone()?, url, NODE, sender, |_| ()).await.map_err(|failure| {
            if failure.is_bad_certificate {
                failure.with_fix("add the cloudspace's kube-root-ca.crt to the file that `nodes.caFile` names")
            } else {
                failure
            }
        })
    }
}

impl Poll for Poller<'_> {
    async fn poll(&mut self, sender: &EventSender) -> Result<(), Failure> {
        let session = match self.session.clone().filter(|session| Instant::now() < session.renew_at) {
            Some(session) => session,
            None => self.config.log_in(self.timeout, sender).await?,
        };
        self.session = Some(session.clone());
        let own =
            |plural| http::url(&self.config.api, &["apis", GROUP, "v1", "namespaces", &session.namespace, plural]);

        #[derive(Deserialize)]
        struct Page {
            items: Option<Vec<Box<serde_json::value::RawValue>>>,
        }
        let mut cloudspaces = Vec::new();
        let note = |body: &[u8]| {
            let items = serde_json::from_slice::<Page>(body).ok().and_then(|page| page.items).unwrap_or_default();
            cloudspaces.extend(items.iter().filter_map(|item| serde_json::from_str::<Cloudspace>(item.get()).ok()));
        };
        let list = session.list(&session.api, own("cloudspaces")?, (GROUP, "CloudSpace"), sender, note).await?;
        let mut lists = vec![(ListingKey::of((GROUP, "CloudSpace"), None), Ok(list))];
        let classes = http::url(&self.config.api, &["apis", GROUP, "v1", "serverclasses"])?;
        for (kind, url) in [
            ("SpotNodePool", own("spotnodepools")?),
            ("OnDemandNodePool", own("ondemandnodepools")?),
            ("ServerClass", classes),
        ] {
            let listing_key = ListingKey::of((GROUP, kind), None);
            if self.backoffs.is_due(&listing_key) {
                match session.list(&session.api, url, listing_key.of, sender, |_| ()).await {
                    // These are about the login, not about one list.
                    Err(failure) if failure.is(401) || failure.is(429) => return Err(failure),
                    list => lists.push((listing_key, list)),
                }
            }
        }
        let listing_keys =
            cloudspaces.iter().map(|cloudspace| (ListingKey::of(NODE, Some(&cloudspace.metadata.name)), cloudspace));
        let asks: Vec<_> = listing_keys
            .filter(|(listing_key, _)| self.backoffs.is_due(listing_key))
            .map(|(listing_key, cloudspace)| {
                let session = &session;
                async move { (listing_key, session.nodes(cloudspace, sender).await) }
            })
            .collect();
        lists.extend(stream::iter(asks).buffered(AT_ONCE).collect::<Vec<_>>().await);

        for (listing_key, list) in lists {
            self.backoffs.record(sender, listing_key, list);
        }
        self.backoffs.keep_clusters(
            sender,
            &cloudspaces.iter().map(|cloudspace| &*cloudspace.metadata.name).collect::<Vec<_>>(),
        );
        Ok(())
    }

    fn log_out(&mut self) {
        self.session = None;
    }
}
