//! Words a notice for each kind of sink, and sends it once. The daemon keeps the outbox and tries again.

mod alertmanager;
mod config;
mod slack;
mod webhook;

use std::time::Duration;

use config::Kind;
pub use config::Sink;
use jiff::Timestamp;
use reqwest::{Client, RequestBuilder, StatusCode, header};
use unwedge_model::{Notice, NoticeItem};

/// Why a sink has not accepted something.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Undelivered {
    /// What happened. It never holds the URL, which can be a secret.
    pub message: String,
    /// Whether the sink is up and objects to this one notice, so that others may pass it.
    pub is_rejected: bool,
    /// How long it has asked to be left alone.
    pub retry_after: Option<Duration>,
}

impl From<String> for Undelivered {
    fn from(message: String) -> Self {
        Self { message, is_rejected: false, retry_after: None }
    }
}

impl Sink {
    /// Sends a notice.
    pub async fn send(&self, notice: &Notice, now: Timestamp) -> Result<(), Undelivered> {
        let request = self.request()?;
        accept(match &self.kind {
            Kind::Webhook { secret } => webhook::signed(request, notice, &secret.value()?, now)?,
            Kind::Slack => request.json(&slack::message(notice)),
            Kind::Alertmanager { repeat, .. } => request.json(&alertmanager::of_notice(notice, *repeat, now)),
        })
        .await
    }

    /// How often it has to hear again of what still holds.
    pub fn repeat(&self) -> Option<Duration> {
        if let Kind::Alertmanager { repeat, .. } = self.kind { Some(repeat) } else { None }
    }

    /// Tells it again of what still holds.
    pub async fn remind(&self, items: &[NoticeItem], now: Timestamp) -> Result<(), Undelivered> {
        let Some(repeat) = self.repeat() else { return Ok(()) };
        for items in items.chunks(500) {
            accept(self.request()?.json(&alertmanager::of_holding(items, repeat, now))).await?;
        }
        Ok(())
    }

    /// Credentials and certificates are read each time, so a new one needs no reload.
    fn request(&self) -> Result<RequestBuilder, String> {
        let mut url = self.url()?;
        let mut client = Client::builder().timeout(self.timeout).redirect(reqwest::redirect::Policy::none());
        if let Some(path) = &self.ca_file {
            let pinned = std::fs::read(path).ok().and_then(|pem| reqwest::Certificate::from_pem_bundle(&pem).ok());
            client =
                client.tls_certs_only(pinned.ok_or_else(|| format!("{} holds no certificate in PEM", path.display()))?);
        } else if url.scheme() == "http" {
            // Plain HTTP must work where the system has no roots.
            client = client.tls_certs_only([]);
        }
        let client = client.user_agent(concat!("unwedge/", env!("CARGO_PKG_VERSION"))).build().map_err(unreachable)?;
        let Kind::Alertmanager { token, .. } = &self.kind else { return Ok(client.post(url)) };
        url.set_path(&format!("{}/api/v2/alerts", url.path().trim_end_matches('/').trim_end_matches("/api/v2/alerts")));
        let token = token.as_ref().map(|token| token.value()).transpose()?;
        Ok(token.into_iter().fold(client.post(url), RequestBuilder::bearer_auth))
    }
}

fn unreachable(error: reqwest::Error) -> String {
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
    format!("cannot be reached: {}", causes.last().unwrap_or(&error))
}

async fn accept(request: RequestBuilder) -> Result<(), Undelivered> {
    let response = request.send().await.map_err(unreachable)?;
    let status = response.status();
    if status.is_success() {
        return Ok(());
    }
    let seconds =
        response.headers().get(header::RETRY_AFTER).and_then(|value| value.to_str().ok()?.trim().parse().ok());
    Err(Undelivered {
        message: format!("answered {status}"),
        is_rejected: [StatusCode::BAD_REQUEST, StatusCode::PAYLOAD_TOO_LARGE, StatusCode::UNPROCESSABLE_ENTITY]
            .contains(&status),
        retry_after: seconds.map(|seconds: u64| Duration::from_secs(seconds.min(3600))),
    })
}

/// At most so many characters, on one line.
fn clip(text: &str, most: usize) -> String {
    // A mark that turns the direction of writing could make one name read as another.
    let turns =
        |c| matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let mut chars = text.chars().map(|c| if c.is_control() || turns(c) { ' ' } else { c });
    let clipped: String = chars.by_ref().take(most).collect();
    if chars.next().is_some() { clipped + "…" } else { clipped }
}

/// Text that no chat service further on can take for a mention, a link or a code span.
fn defuse(text: &str, most: usize) -> String {
    let look_alike = |c| match c {
        '<' => '‹',
        '>' => '›',
        '@' => '＠',
        '`' => '\'',
        '[' => '［',
        ']' => '］',
        c => c,
    };
    clip(text, most).chars().map(look_alike).collect()
}
