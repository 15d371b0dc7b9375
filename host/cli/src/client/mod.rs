//! The commands that ask a running daemon.

pub mod actions;
mod status;

use std::time::Duration;

use anyhow::{Context, anyhow, bail, ensure};
use reqwest::header::{HeaderMap, HeaderName};
use reqwest::{Certificate, Method, StatusCode, Url};
use serde_json::Value;
pub use status::status;

use crate::args::{Report, Server, Wait};
use unwedge_daemon::Config;
use unwedge_net::{Roots, client_builder, root_cause};
use unwedge_report::terminal::inert;
use unwedge_report::{Exit, print_text};

const POLL: Duration = Duration::from_millis(250);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);
/// Long enough for a daemon to restart under a `wait`.
const PATIENCE: Duration = Duration::from_secs(60);

struct Client {
    http: reqwest::Client,
    base: Url,
    token: Option<String>,
}

impl Client {
    fn new(server: &Server, config: &Config) -> anyhow::Result<Self> {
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

    async fn send(&self, path: &[&str], query: &[(&str, &str)]) -> anyhow::Result<(StatusCode, String)> {
        self.call(Method::GET, path, |request| request.query(query)).await
    }

    async fn call(
        &self,
        method: Method,
        path: &[&str],
        complete: impl FnOnce(reqwest::RequestBuilder) -> reqwest::RequestBuilder,
    ) -> anyhow::Result<(StatusCode, String)> {
        ensure!(path.iter().all(|part| !matches!(*part, "" | "." | "..")), "that is no name or id");
        let mut url = self.base.clone();
        url.path_segments_mut().map_err(|()| anyhow!("--server has no host"))?.pop_if_empty().push("v1").extend(path);
        let request = self
            .token
            .iter()
            .fold(complete(self.http.request(method, url)), |request, token| request.bearer_auth(token));
        let answer = async {
            let response = request.send().await?;
            Ok((response.status(), response.text().await?))
        };
        answer.await.map_err(|error: reqwest::Error| {
            let cause = root_cause(&error);
            anyhow!(
                "cannot reach a daemon at {}: {cause}. Fix: start `unwedge run`, or name it with --server",
                self.base.origin().ascii_serialization()
            )
        })
    }

    async fn json(&self, path: &[&str], query: &[(&str, &str)]) -> anyhow::Result<Value> {
        serde_json::from_str(&accept(self.send(path, query).await?)?).context("the server is no unwedge daemon")
    }
}

fn accept((status, body): (StatusCode, String)) -> anyhow::Result<String> {
    if !status.is_success() {
        let error = serde_json::from_str::<Value>(&body).ok().and_then(|body| Some(body["error"].as_str()?.to_owned()));
        bail!(error.unwrap_or_else(|| format!("the server answered {status}")));
    }
    Ok(body)
}

pub async fn report(report: &Report, config: &Config) -> anyhow::Result<Exit> {
    let page = accept(Client::new(&report.server, config)?.send(&["reports", &report.subject], &[]).await?)?;
    print_text(|out| page.lines().try_for_each(|line| writeln!(out, "{}", inert(line))))?;
    Ok(Exit::Clean)
}

pub async fn explanation(subject: &str, server: &Server, config: &Config) -> anyhow::Result<Value> {
    Client::new(server, config)?.json(&["explanations", subject], &[]).await
}

pub async fn wait(wait: &Wait, config: &Config) -> anyhow::Result<Exit> {
    let client = Client::new(&wait.server, config)?;
    let mut last = format!("no subject named {} has been seen", wait.subject);
    let mut exit = Exit::Unknown;
    let watch = async {
        let mut heard = None::<tokio::time::Instant>;
        loop {
            match client.send(&["subjects", &wait.subject], &[]).await {
                Err(error) if heard.is_none_or(|heard| heard.elapsed() > PATIENCE) => return Err(error),
                Err(_) | Ok((StatusCode::SERVICE_UNAVAILABLE | StatusCode::TOO_MANY_REQUESTS, _)) => {}
                Ok((StatusCode::NOT_FOUND, _)) => heard = Some(tokio::time::Instant::now()),
                Ok(answer) => {
                    heard = Some(tokio::time::Instant::now());
                    (exit, last) = outcome(&serde_json::from_str(&accept(answer)?)?);
                    if exit != Exit::Unknown {
                        return Ok(());
                    }
                }
            }
            tokio::time::sleep(POLL).await;
        }
    };
    let ended = tokio::time::timeout(wait.timeout.unwrap_or(Duration::MAX), watch).await.ok().transpose()?;
    print_text(|out| writeln!(out, "{}{}", if ended.is_some() { "" } else { "Timed out: " }, inert(&last)))?;
    Ok(exit)
}

fn outcome(state: &Value) -> (Exit, String) {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let title = format!("{} {}", text(&state["subject"]["kind"]), text(&state["subject"]["name"]));
    let with_verdict =
        |verdict: &Value| state["findings"].as_array()?.iter().find(|finding| finding["verdict"] == *verdict);
    let says = |finding: &Value| {
        let state = match finding["verdict"].as_str().unwrap_or_default() {
            "reject" => "rejected",
            "warn" | "error" | "ok" => "not ready",
            other => other,
        };
        format!("{title} is {state}: {}", text(&finding["message"]))
    };
    match ["reject", "wedged"].iter().find_map(|verdict| with_verdict(&(*verdict).into())) {
        Some(finding) => (Exit::Stuck, says(finding)),
        None if state["ready"] == true => (Exit::Clean, format!("{title} is ready.")),
        None if !state["goneAt"].is_null() => (Exit::Unknown, format!("{title} was deleted.")),
        None => (Exit::Unknown, with_verdict(&state["verdict"]).map_or(format!("{title} is not ready."), says)),
    }
}
