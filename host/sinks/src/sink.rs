//! What is the same for every kind of sink: its name, its HTTP client and the meaning of an answer.

use std::path::PathBuf;
use std::time::Duration;

use jiff::Timestamp;
use reqwest::{Certificate, RequestBuilder, StatusCode};
use schemars::JsonSchema;
use serde::Deserialize;
use unwedge_input::{FilePath, Invalid, OrDefault};
use unwedge_model::{Notice, NoticeItem};
use unwedge_net::{Roots, client_builder, retry_after};

use crate::error::{SinkError, Undelivered};
use crate::registry::{Kind, SinkFields};

const ALERTS_PER_REMINDER: usize = 500;

/// One place to send notices.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(try_from = "SinkFields")]
#[schemars(with = "SinkFields")]
pub struct Sink {
    /// Its notices wait in the outbox under this name.
    pub name: String,
    kind: Kind,
    timeout: Duration,
    ca_file: Option<PathBuf>,
}

impl TryFrom<SinkFields> for Sink {
    type Error = Invalid;

    fn try_from(mut fields: SinkFields) -> Result<Self, Invalid> {
        let kind = fields.take_kind()?;
        kind.as_dyn().check().map_err(|invalid| invalid.under(kind.key()))?;
        Ok(Self {
            name: fields.name.0,
            kind,
            timeout: fields.timeout.or_default_to(Duration::from_secs(10)),
            ca_file: fields.ca_file.as_ref().map(FilePath::resolve),
        })
    }
}

impl Sink {
    pub async fn send(&self, notice: &Notice, now: Timestamp) -> Result<(), Undelivered> {
        deliver(self.kind.as_dyn().request(self.post()?, notice, now)?).await
    }

    /// How often the active alerts have to be sent again, if the receiver would forget them.
    pub fn repeat(&self) -> Option<Duration> {
        self.kind.as_dyn().reminders().map(|reminders| reminders.interval())
    }

    /// Sends the active alerts again.
    pub async fn remind(&self, items: &[NoticeItem], now: Timestamp) -> Result<(), Undelivered> {
        let Some(reminders) = self.kind.as_dyn().reminders() else { return Ok(()) };
        for batch in items.chunks(ALERTS_PER_REMINDER) {
            deliver(reminders.reminder(self.post()?, batch, now)?).await?;
        }
        Ok(())
    }

    /// Checks that its URL and its credential can be read, without sending anything.
    pub fn check_credentials(&self) -> Result<(), SinkError> {
        let kind = self.kind.as_dyn();
        kind.url()?;
        if let Some(credential) = kind.credential() {
            credential.value()?;
        }
        Ok(())
    }

    /// Credentials and certificates are read each time, so a new one needs no reload.
    fn post(&self) -> Result<RequestBuilder, SinkError> {
        let url = self.kind.as_dyn().url()?;
        let roots = match &self.ca_file {
            Some(path) => {
                let pinned = std::fs::read(path).ok().and_then(|pem| Certificate::from_pem_bundle(&pem).ok());
                Roots::Only(pinned.ok_or_else(|| SinkError::NoCertificate(path.clone()))?)
            }
            None => Roots::default_for(&url),
        };
        Ok(client_builder(roots).timeout(self.timeout).build()?.post(url))
    }
}

async fn deliver(request: RequestBuilder) -> Result<(), Undelivered> {
    let response = request.send().await.map_err(SinkError::from)?;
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
