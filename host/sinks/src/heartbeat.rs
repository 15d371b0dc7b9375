//! A sign of life for a dead man's switch, which raises its own alarm when the signs stop.

use std::time::Duration;

use jiff::Timestamp;
use reqwest::Url;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use unwedge_guard::AlertType;
use unwedge_input::{BoundedDuration, OrDefault};
use unwedge_model::Notice;
use unwedge_net::Credential;

use crate::address::Address;
use crate::error::SinkError;
use crate::kind::{Post, Reminder, Reminders, SinkKind};

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Config {
    url: Address,
    interval: Option<BoundedDuration>,
}

impl SinkKind for Config {
    fn urls(&self) -> Result<Vec<Url>, SinkError> {
        Ok(vec![self.url.url()?])
    }

    fn credential(&self) -> Option<&Credential> {
        None
    }

    fn usual_types(&self) -> &'static [AlertType] {
        &[]
    }

    fn posts(&self, _: &Notice, _: Timestamp) -> Result<Vec<Post>, SinkError> {
        Ok(Vec::new())
    }

    fn reminders(&self) -> Option<&dyn Reminders> {
        Some(self)
    }
}

impl Reminders for Config {
    fn interval(&self) -> Duration {
        self.interval.or_default_to(Duration::from_mins(1))
    }

    fn reminder(&self, reminder: &Reminder<'_>, now: Timestamp) -> Result<Vec<Post>, SinkError> {
        Ok(Vec::from_iter(reminder.is_ready.then(|| json!({"type": "heartbeat", "at": now}).into())))
    }
}
