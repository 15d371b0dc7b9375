//! Open Telekom Cloud's CCE: the clusters of one project, with their pools and nodes.

mod sign;

use std::path::PathBuf;
use std::time::Duration;

use futures_util::future::BoxFuture;
use futures_util::{StreamExt, stream};
use reqwest::{Client, Url};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use unwedge_input::{Invalid, Scalar, did_you_mean, unless_null};
use unwedge_net::{Credential, Failure, Roots};
use unwedge_providers::Redacted;

use crate::http::{self, AT_ONCE, ListingBackoffs, Poll};
use crate::listing_key::ListingKey;
use crate::run_mode::RunMode;
use crate::sender::EventSender;
use crate::source::{Endpoint, Settings, Source, Writable};

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(try_from = "Fields")]
#[schemars(with = "Fields")]
pub(crate) struct Config {
    endpoint: Url,
    project: String,
    login: Login,
}

#[derive(Clone, Debug, PartialEq)]
enum Login {
    Password { iam: Url, domain: String, user: String, password: Credential },
    Token(Credential),
    Keys { access: Credential, secret: Credential, security_token: Option<Credential> },
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Fields {
    endpoint: Endpoint,
    project_id: Scalar,
    iam: Option<Endpoint>,
    domain: Option<String>,
    username: Option<String>,
    #[serde(default, deserialize_with = "unless_null")]
    password: Option<Credential>,
    #[serde(default, deserialize_with = "unless_null")]
    token: Option<Credential>,
    #[serde(default, deserialize_with = "unless_null")]
    access_key: Option<Credential>,
    #[serde(default, deserialize_with = "unless_null")]
    secret_key: Option<Credential>,
    #[serde(default, deserialize_with = "unless_null")]
    security_token: Option<Credential>,
}

impl Fields {
    /// Refuses the keys of the other ways to log in.
    fn expect_login_keys(&self, allowed: &[&str]) -> Result<(), Invalid> {
        let keys = [
            ("iam", self.iam.is_some()),
            ("domain", self.domain.is_some()),
            ("username", self.username.is_some()),
            ("password", self.password.is_some()),
            ("token", self.token.is_some()),
            ("securityToken", self.security_token.is_some()),
        ];
        for (key, is_written) in keys {
            if is_written && !allowed.contains(&key) {
                let known = [&["endpoint", "projectId"], allowed].concat();
                return Err(Invalid::new("is not a known field", did_you_mean(key, &known)).under(key));
            }
        }
        Ok(())
    }
}

impl TryFrom<Fields> for Config {
    type Error = Invalid;

    fn try_from(fields: Fields) -> Result<Self, Invalid> {
        let required = |credential: Option<Credential>, key| {
            credential.ok_or_else(|| Invalid::missing(key).with_example(Credential::EXAMPLE))
        };
        let login = if fields.access_key.is_some() || fields.secret_key.is_some() {
            fields.expect_login_keys(&["accessKey", "secretKey", "securityToken"])?;
            Login::Keys {
                access: required(fields.access_key, "accessKey")?,
                secret: required(fields.secret_key, "secretKey")?,
                security_token: fields.security_token,
            }
        } else if fields.token.is_some() {
            fields.expect_login_keys(&["token"])?;
            Login::Token(required(fields.token, "token")?)
        } else {
            fields.expect_login_keys(&["iam", "domain", "username", "password", "token", "accessKey", "secretKey"])?;
            Login::Password {
                password: required(fields.password, "password")?,
                iam: fields.iam.ok_or_else(|| Invalid::missing("iam"))?.0,
                domain: fields.domain.ok_or_else(|| Invalid::missing("domain"))?,
                user: fields.username.ok_or_else(|| Invalid::missing("username"))?,
            }
        };
        Ok(Self { endpoint: fields.endpoint.0, project: fields.project_id.0, login })
    }
}

impl Source for Config {
    fn run<'a>(&'a self, settings: &'a Settings, sender: &'a EventSender, mode: RunMode) -> BoxFuture<'a, ()> {
        Box::pin(http::poll(Poller::new(self, settings.timeout), settings, sender, mode))
    }

    fn reads_mapped_kinds(&self) -> bool {
        false
    }

    fn writable(&self) -> Option<&dyn Writable> {
        None
    }

    fn files(&self) -> Vec<PathBuf> {
        let credentials = match &self.login {
            Login::Password { password: one, .. } | Login::Token(one) => vec![one],
            Login::Keys { access, secret, security_token } => {
                [access, secret].into_iter().chain(security_token).collect()
            }
        };
        credentials.into_iter().filter_map(Credential::file).cloned().collect()
    }
}

#[derive(Clone)]
enum Proof {
    Token(String),
    Keys { access: String, secret: String, security_token: Option<String> },
}

#[derive(Clone)]
struct Session {
    client: Client,
    proof: Proof,
}

pub(crate) struct Poller<'a> {
    config: &'a Config,
    timeout: Duration,
    session: Option<Session>,
    backoffs: ListingBackoffs,
}

impl<'a> Poller<'a> {
    pub fn new(config: &'a Config, timeout: Duration) -> Self {
        Self { config, timeout, session: None, backoffs: ListingBackoffs::default() }
    }

    async fn log_in(&self, sender: &EventSender) -> Result<Session, Failure> {
        let client = http::client(Roots::System, self.timeout)?;
        let value = |credential: &Credential| {
            let value = credential.value().map_err(|why| Failure::new(format!("lacks a credential: {why}")))?;
            sender.lock().redactor.hide(&value);
            Ok::<_, Failure>(value)
        };
        let proof = match &self.config.login {
            Login::Token(token) => Proof::Token(value(token)?),
            Login::Keys { access, secret, security_token } => Proof::Keys {
                access: value(access)?,
                secret: value(secret)?,
                security_token: security_token.as_ref().map(value).transpose()?,
            },
            Login::Password { iam, domain, user, password } => {
                let user = json!({"name": user, "password": value(password)?, "domain": {"name": domain}});
                let identity = json!({"methods": ["password"], "password": {"user": user}});
                let body = json!({"auth": {"identity": identity, "scope": {"project": {"id": self.config.project}}}});
                let url = http::url(iam, &["auth", "tokens"])?;
                let answer = http::send(|| client.post(url.clone()).json(&body)).await.map_err(|failure| {
                    // IAM locks an account after a few wrong passwords, so a refused one is not tried again soon.
                    let retry_after =
                        if failure.is(401) { Some(Duration::from_secs(900)) } else { failure.retry_after };
                    Failure { retry_after, ..Failure::new(format!("its login {}", failure.message)) }
                })?;
                let token = answer.headers.get("x-subject-token").and_then(|token| token.to_str().ok());
                let token = token.ok_or_else(|| Failure::new("its login gave no token"))?;
                sender.lock().redactor.hide(token);
                Proof::Token(token.into())
            }
        };
        Ok(Session { client, proof })
    }

    async fn list(
        &self,
        Session { client, proof }: &Session,
        listing_key: &ListingKey,
        path: &[&str],
        sender: &EventSender,
    ) -> Result<Redacted, Failure> {
        let project = self.config.project.as_str();
        let url = http::url(&self.config.endpoint, &[&["api", "v3", "projects", project, "clusters"], path].concat())?;
        let request = || {
            // CCE wants this even on a GET.
            let request = client.get(url.clone()).header("Content-Type", "application/json");
            match proof {
                Proof::Token(token) => request.header("X-Auth-Token", token),
                Proof::Keys { access, secret, security_token } => {
                    let (time, authorization) = sign::sign(&url, access, secret, jiff::Timestamp::now());
                    let request = request
                        .header("X-Sdk-Date", time)
                        .header("Authorization", authorization)
                        .header("X-Project-Id", project);
                    match security_token {
                        Some(token) => request.header("X-Security-Token", token),
                        None => request,
                    }
                }
            }
        };
        let mut list = Redacted::default();
        sender.page(listing_key.of, &http::send(request).await?.body, &mut list)?;
        Ok(list)
    }
}

impl Poll for Poller<'_> {
    async fn poll(&mut self, sender: &EventSender) -> Result<(), Failure> {
        let session = match self.session.clone() {
            Some(session) => session,
            None => self.log_in(sender).await?,
        };
        self.session = Some(session.clone());
        let all = ListingKey::of(("v3", "Cluster"), None);
        let clusters = self.list(&session, &all, &[], sender).await?;
        let ids: Vec<String> = clusters.objects.iter().filter_map(|cluster| cluster.uid.clone()).collect();

        let this = &*self;
        let session = &session;
        let listing_keys = ids.iter().flat_map(|id| {
            [("NodePool", "nodepools"), ("Node", "nodes")]
                .map(|(kind, plural)| (ListingKey::of(("v3", kind), Some(id)), [id, plural]))
        });
        let asks: Vec<_> = listing_keys
            .filter(|(listing_key, _)| this.backoffs.is_due(listing_key))
            .map(|(listing_key, path)| async move {
                let list = this.list(session, &listing_key, &path, sender).await;
                (listing_key, list)
            })
            .collect();
        let lists: Vec<_> = stream::iter(asks).buffered(AT_ONCE).collect().await;
        // These are about the account, not about one list.
        if let Some(failure) =
            lists.iter().filter_map(|(_, list)| list.as_ref().err()).find(|failure| failure.is_any(&[401, 429]))
        {
            return Err(failure.clone());
        }
        for (listing_key, list) in lists.into_iter().chain([(all, Ok(clusters))]) {
            self.backoffs.record(sender, listing_key, list);
        }
        self.backoffs.keep_clusters(sender, &ids.iter().map(String::as_str).collect::<Vec<_>>());
        Ok(())
    }

    fn log_out(&mut self) {
        self.session = None;
    }
}
