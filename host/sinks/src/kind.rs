//! What each kind of sink has to provide.

use std::time::Duration;

use jiff::Timestamp;
use reqwest::{RequestBuilder, Url};
use unwedge_input::Invalid;
use unwedge_model::{Notice, NoticeItem};
use unwedge_net::Credential;

use crate::error::SinkError;

/// The config struct of each kind implements this.
pub(crate) trait SinkKind: Sync {
    /// Refuses a config whose fields do not fit together.
    fn check(&self) -> Result<(), Invalid> {
        Ok(())
    }

    /// Where requests are posted.
    fn url(&self) -> Result<Url, SinkError>;

    /// The secret that it needs besides its URL, so that a missing one is reported before a notice is due.
    fn credential(&self) -> Option<&Credential>;

    /// Adds the headers and the body for a notice.
    fn request(&self, post: RequestBuilder, notice: &Notice, now: Timestamp) -> Result<RequestBuilder, SinkError>;

    /// Set for a receiver that forgets an alert unless it is sent again.
    fn reminders(&self) -> Option<&dyn Reminders> {
        None
    }
}

pub(crate) trait Reminders: Sync {
    fn interval(&self) -> Duration;

    /// Adds the headers and the body for alerts that are still active.
    fn reminder(&self, post: RequestBuilder, items: &[NoticeItem], now: Timestamp)
    -> Result<RequestBuilder, SinkError>;
}
