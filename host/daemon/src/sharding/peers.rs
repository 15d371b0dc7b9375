//! Asks another shard.

use std::time::Duration;

use axum::body::Bytes;
use reqwest::{Certificate, Method, StatusCode, Url};
use unwedge_input::Diagnostic;
use unwedge_net::{Credential, is_private};

use crate::config::Api;
use crate::config::ShardsConfig;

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

impl Peers {
    pub fn new(config: &ShardsConfig, api: &Api) -> anyhow::Result<Self> {
        if config.peers.len() > 1 && api.token.is_none() {
            let problem =
                Diagnostic::new(&api.file, "is needed, since shards ask each other", "give them all the same one");
            return Err(Diagnostic { field: Some("api.token".into()), ..problem }.into());
        }
        let read = |path: &std::path::PathBuf| {
            std::fs::read(path).map_err(|error| Diagnostic::unreadable(path.display(), error))
        };
        let roots = Certificate::from_pem_bundle(&config.ca_file.as_ref().map(read).transpose()?.unwrap_or_default())?;
        let client =
            reqwest::Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none()).tls_certs_only(roots);
        Ok(Self {
            client: client.connect_timeout(TIMEOUT).read_timeout(TIMEOUT).build()?,
            urls: config.peers.clone(),
            token: api.token.clone(),
            plain_http: api.plain_http,
        })
    }

    /// `path` is as a request had it, with its query. An error is a whole sentence.
    pub async fn ask(&self, shard: u32, method: Method, path: &str, body: Bytes) -> Result<Answer, String> {
        let url = self.urls.get(shard as usize).ok_or_else(|| format!("shard {shard} is not among the `peers`"))?;
        let request =
            self.client.request(method, format!("{}{path}", url.as_str().trim_end_matches('/'))).header(LOCAL, "1");
        if !self.plain_http && !is_private(url) {
            return Err(format!(
                "shard {shard} has no https URL among the `peers`, so its token would cross the network in the clear"
            ));
        }
        let token = self.token.as_ref().map_or(Err("is not set".into()), Credential::value);
        let token = token.map_err(|why| format!("shard {shard} cannot be asked, since `api.token` {why}"))?;
        let answer = async {
            let response = request.bearer_auth(token).body(body).send().await?;
            let (status, content_type) = (response.status(), response.headers().get("content-type").cloned());
            Ok(Answer { status, content_type, body: response.bytes().await? })
        };
        let answer = answer.await.map_err(|error: reqwest::Error| {
            format!("shard {shard} cannot be reached ({})", anyhow::Error::from(error).root_cause())
        })?;
        match answer.status {
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => {
                Err(format!("shard {shard} refuses this one's token or Host"))
            }
            _ => Ok(answer),
        }
    }

    /// The body of a success.
    pub async fn fetch(&self, shard: u32, method: Method, path: &str, body: Bytes) -> Result<Bytes, String> {
        let Answer { status, body, .. } = self.ask(shard, method, path, body).await?;
        if status.is_success() { Ok(body) } else { Err(format!("shard {shard} answered {status}")) }
    }
}
