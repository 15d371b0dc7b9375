//! The HTTP client of the commands that ask a running daemon.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, anyhow, bail, ensure};
use reqwest::header::{HeaderMap, HeaderName};
use reqwest::{Certificate, Method, StatusCode, Url};
use serde_json::Value;
use unwedge_daemon::{Config, TOKEN_FILE};
use unwedge_net::{Roots, client_builder, root_cause};

use crate::flags::{Server, state_folder};

const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);

pub struct Response {
    pub status: StatusCode,
    pub body: String,
}

pub struct Client {
    http: reqwest::Client,
    base: Url,
    token: Option<String>,
}

impl Client {
    pub fn new(server: &Server, config: &Config) -> anyhow::Result<Self> {
        let api = &config.api;
        let host = if api.listen.ip().is_unspecified() {
            format!("localhost:{}", api.listen.port())
        } else {
            api.listen.to_string()
        };
        let base = server
            .url
            .clone()
            .map_or_else(|| format!("{}://{host}", if api.tls.is_some() { "https" } else { "http" }).parse(), Ok)?;
        ensure!(
            matches!(base.scheme(), "http" | "https"),
            "--server: must be a URL. Fix: write it as http://HOST:PORT"
        );
        let roots = match &server.ca_file {
            Some(path) => {
                let pem = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
                Roots::Only(Certificate::from_pem_bundle(&pem)?)
            }
            None => Roots::default_for(&base),
        };
        let mut headers = HeaderMap::new();
        if server.local {
            headers.insert(HeaderName::from_static(unwedge_daemon::LOCAL), 1.into());
        }
        let http = client_builder(roots).timeout(REQUEST_TIMEOUT).no_proxy().default_headers(headers);
        let token = std::env::var("UNWEDGE_TOKEN")
            .ok()
            .filter(|token| !token.is_empty())
            .or_else(|| api.token.as_ref()?.value().ok());
        ensure!(
            token.is_none() || server.plain_http || api.plain_http || unwedge_net::is_private(&base),
            "--server: would carry the token across the network in the clear. Fix: use https or, if something else \
             encrypts the connection, pass --plain-http"
        );
        Ok(Self { http: http.build()?, base, token })
    }

    /// Without a token of its own, uses the one in a daemon's state folder. That token goes only to this machine.
    pub fn fall_back_to_local_token(&mut self, state: Option<&PathBuf>) {
        if self.token.is_none() && unwedge_net::is_loopback(&self.base) {
            let kept = state_folder(state).and_then(|state| std::fs::read_to_string(state.join(TOKEN_FILE)).ok());
            self.token = kept.map(|token| token.trim().to_owned());
        }
    }

    pub async fn send(&self, path: &[&str], query: &[(&str, &str)]) -> anyhow::Result<Response> {
        self.call(Method::GET, path, |request| request.query(query)).await
    }

    pub async fn call(
        &self,
        method: Method,
        path: &[&str],
        complete: impl FnOnce(reqwest::RequestBuilder) -> reqwest::RequestBuilder,
    ) -> anyhow::Result<Response> {
        ensure!(path.iter().all(|part| !matches!(*part, "" | "." | "..")), "that is no name or id");
        let mut url = self.base.clone();
        url.path_segments_mut().map_err(|()| anyhow!("--server has no host"))?.pop_if_empty().push("v1").extend(path);
        let mut request = complete(self.http.request(method, url));
        if let Some(token) = &self.token {
            request = request.bearer_auth(token);
        }
        let answer = async {
            let response = request.send().await?;
            Ok(Response { status: response.status(), body: response.text().await? })
        };
        answer.await.map_err(|error: reqwest::Error| {
            let cause = root_cause(&error);
            anyhow!(
                "cannot reach a daemon at {}: {cause}. Fix: start `unwedge run`, or name it with --server",
                self.base.origin().ascii_serialization()
            )
        })
    }

    pub async fn json(&self, path: &[&str], query: &[(&str, &str)]) -> anyhow::Result<Value> {
        serde_json::from_str(&accept(self.send(path, query).await?)?).context("the server is no unwedge daemon")
    }
}

/// The body of a success. Any other response becomes an error with the daemon's message.
pub fn accept(Response { status, body }: Response) -> anyhow::Result<String> {
    if !status.is_success() {
        let error = serde_json::from_str::<Value>(&body).ok().and_then(|body| Some(body["error"].as_str()?.to_owned()));
        bail!(error.unwrap_or_else(|| format!("the server answered {status}")));
    }
    Ok(body)
}
