//! The HTTP client with which one shard asks another.

use std::fmt;
use std::time::Duration;

use axum::body::Bytes;
use reqwest::{Certificate, Method, StatusCode, Url};
use unwedge_input::Diagnostic;
use unwedge_net::{Credential, Roots, client_builder, is_private, root_cause};

use crate::config::{Api, ShardsConfig};

/// A request with this header is answered for one shard alone.
pub const LOCAL: &str = "unwedge-local";
const TIMEOUT: Duration = Duration::from_secs(10);

pub struct Peers {
    client: reqwest::Client,
    urls: Vec<Url>,
    token: Option<Credential>,
    plain_http: bool,
}

pub struct Answer {
    pub status: StatusCode,
    pub content_type: Option<axum::http::HeaderValue>,
    pub body: Bytes,
}

/// Why another shard gave no answer that can be used. It is shown as a whole sentence.
#[derive(Debug)]
pub struct PeerError {
    shard: u32,
    cause: Cause,
}

#[derive(Debug)]
enum Cause {
    NotAPeer,
    NotHttps,
    NoToken { why: String },
    Unreachable(reqwest::Error),
    Unauthorized,
    Status(StatusCode),
}

impl fmt::Display for PeerError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "shard {} ", self.shard)?;
        match &self.cause {
            Cause::NotAPeer => f.write_str("is not among the `peers`"),
            Cause::NotHttps => {
                f.write_str("has no https URL among the `peers`, so its token would cross the network in the clear")
            }
            Cause::NoToken { why } => write!(f, "cannot be asked, since `api.token` {why}"),
            Cause::Unreachable(error) => write!(f, "cannot be reached ({})", root_cause(error)),
            Cause::Unauthorized => f.write_str("refuses this one's token or Host"),
            Cause::Status(status) => write!(f, "answered {status}"),
        }
    }
}

impl std::error::Error for PeerError {}

impl Peers {
    pub fn new(config: &ShardsConfig, api: &Api) -> anyhow::Result<Self> {
        if config.peers.len() > 1 && api.token.is_none() {
            let problem =
                Diagnostic::new(&api.file, "is needed, since shards ask each other", "give them all the same one");
            return Err(Diagnostic { field: Some("api.token".into()), ..problem }.into());
        }
        let pem = match &config.ca_file {
            Some(path) => std::fs::read(path).map_err(|error| Diagnostic::unreadable(path.display(), error))?,
            None => Vec::new(),
        };
        let client = client_builder(Roots::Only(Certificate::from_pem_bundle(&pem)?)).no_proxy();
        Ok(Self {
            client: client.connect_timeout(TIMEOUT).read_timeout(TIMEOUT).build()?,
            urls: config.peers.clone(),
            token: api.token.clone(),
            plain_http: api.plain_http,
        })
    }

    /// Gives the answer whatever its status, unless the token is refused. `path` includes the query.
    /// A caller's own token goes in place of the daemon's, so that the other shard proves their name for itself.
    pub async fn ask_as(
        &self,
        token: Option<&str>,
        shard: u32,
        method: Method,
        path: &str,
        body: Bytes,
    ) -> Result<Answer, PeerError> {
        self.send(token, shard, method, path, body).await.map_err(|cause| PeerError { shard, cause })
    }

    /// Gives the body of a successful answer.
    pub async fn fetch(&self, shard: u32, method: Method, path: &str, body: Bytes) -> Result<Bytes, PeerError> {
        let Answer { status, body, .. } = self.ask_as(None, shard, method, path, body).await?;
        if status.is_success() { Ok(body) } else { Err(PeerError { shard, cause: Cause::Status(status) }) }
    }

    async fn send(
        &self,
        caller: Option<&str>,
        shard: u32,
        method: Method,
        path: &str,
        body: Bytes,
    ) -> Result<Answer, Cause> {
        let base = self.urls.get(shard as usize).ok_or(Cause::NotAPeer)?;
        if !self.plain_http && !is_private(base) {
            return Err(Cause::NotHttps);
        }
        let credential = self.token.as_ref().ok_or_else(|| Cause::NoToken { why: "is not set".into() })?;
        let token = credential.value().map_err(|error| Cause::NoToken { why: error.to_string() })?;
        let url = format!("{}{path}", base.as_str().trim_end_matches('/'));
        let request =
            self.client.request(method, url).header(LOCAL, "1").bearer_auth(caller.unwrap_or(&token)).body(body);
        let response = request.send().await.map_err(Cause::Unreachable)?;
        let status = response.status();
        if matches!(status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) {
            return Err(Cause::Unauthorized);
        }
        let content_type = response.headers().get("content-type").cloned();
        Ok(Answer { status, content_type, body: response.bytes().await.map_err(Cause::Unreachable)? })
    }
}
