//! What each kind of sink has to provide.

use std::time::Duration;

use jiff::Timestamp;
use reqwest::Url;
use serde_json::Value;
use unwedge_guard::AlertType;
use unwedge_input::Invalid;
use unwedge_model::{Notice, NoticeItem};
use unwedge_net::Credential;

use crate::error::SinkError;

/// One request to a sink.
#[derive(Default)]
pub(crate) struct Post {
    pub headers: Vec<(&'static str, String)>,
    /// JSON.
    pub body: String,
}

impl From<Value> for Post {
    fn from(body: Value) -> Self {
        Self { headers: Vec::new(), body: body.to_string() }
    }
}

/// The config struct of each kind implements this.
pub(crate) trait SinkKind: Sync {
    /// Refuses a config whose fields do not fit together.
    fn check(&self) -> Result<(), Invalid> {
        Ok(())
    }

    /// Where requests are posted. Each URL gets all of them.
    fn urls(&self) -> Result<Vec<Url>, SinkError>;

    /// Whether every address of a host is a replica that has to be told by itself.
    fn has_replicas(&self) -> bool {
        false
    }

    /// The secret that it needs besides its URL, so that a missing one is reported before a notice is due.
    fn credential(&self) -> Option<&Credential>;

    /// What it takes unless its config says otherwise.
    fn usual_types(&self) -> &'static [AlertType] {
        &[AlertType::Finding, AlertType::Approval, AlertType::Attention, AlertType::Source]
    }

    /// Whether it keeps an alert open for ever unless it is told of the end.
    fn needs_every_end(&self) -> bool {
        false
    }

    /// The requests for a notice. All are sent again if one fails.
    fn posts(&self, notice: &Notice, now: Timestamp) -> Result<Vec<Post>, SinkError>;

    /// Set for a receiver that has to hear from the daemon again and again.
    fn reminders(&self) -> Option<&dyn Reminders> {
        None
    }
}

/// What a receiver may have forgotten or missed.
pub struct Reminder<'a> {
    pub firing: &'a [NoticeItem],
    /// The notices that were sent a short while ago.
    pub recent: &'a [std::sync::Arc<Notice>],
    /// Whether the daemon is judging all that it should. If not, it gives no sign of life.
    pub is_ready: bool,
}

pub(crate) trait Reminders: Sync {
    fn interval(&self) -> Duration;

    fn reminder(&self, reminder: &Reminder<'_>, now: Timestamp) -> Result<Vec<Post>, SinkError>;
}
