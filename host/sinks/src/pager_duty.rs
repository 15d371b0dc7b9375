//! Events for PagerDuty's Events API v2. An alert is triggered and resolved under one key.

use jiff::Timestamp;
use reqwest::Url;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use unwedge_guard::AlertType;
use unwedge_input::{Invalid, unless_null};
use unwedge_model::{Notice, NoticeItem, NoticeReason};
use unwedge_net::{Credential, is_private};

use crate::address::Address;
use crate::error::SinkError;
use crate::kind::{Post, SinkKind};
use crate::text::{next_steps, sanitize, severity};

const EVENTS: &str = "https://events.pagerduty.com/v2/enqueue";
/// The API takes 1,024, and clipping adds a mark.
const LONGEST_SUMMARY: usize = 1000;

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Config {
    /// The integration key of a service.
    routing_key: Credential,
    /// For an account in the EU, https://events.eu.pagerduty.com/v2/enqueue.
    #[serde(default, deserialize_with = "unless_null")]
    url: Option<Address>,
}

impl SinkKind for Config {
    fn check(&self) -> Result<(), Invalid> {
        match &self.url {
            Some(Address::Plain(url)) if !is_private(url) => {
                Err(Invalid::new("would carry the routing key in the clear", "use https").under("url"))
            }
            _ => Ok(()),
        }
    }

    fn urls(&self) -> Result<Vec<Url>, SinkError> {
        let usual = || Url::parse(EVENTS).map_err(|_| SinkError::SecretUrl);
        Ok(vec![self.url.as_ref().map_or_else(usual, Address::url)?])
    }

    fn credential(&self) -> Option<&Credential> {
        Some(&self.routing_key)
    }

    /// Every event opens an incident, and a request for approval is no reason to wake someone.
    fn usual_types(&self) -> &'static [AlertType] {
        &[AlertType::Finding, AlertType::Attention, AlertType::Source]
    }

    fn needs_every_end(&self) -> bool {
        true
    }

    fn posts(&self, notice: &Notice, _: Timestamp) -> Result<Vec<Post>, SinkError> {
        let routing_key = self.routing_key.value()?;
        let event = |item| {
            let mut event =
                json!({"routing_key": routing_key, "dedup_key": dedup_key(item), "event_action": "resolve"});
            if notice.reason != NoticeReason::Recovery {
                event["event_action"] = "trigger".into();
                event["client"] = "unwedge".into();
                event["payload"] = payload(notice, item);
            }
            event.into()
        };
        Ok(notice.items.iter().map(event).collect())
    }
}

/// It has no verdict or code, so that an alert which grows worse stays one incident. An id can be longer than a key may.
fn dedup_key(item: &NoticeItem) -> String {
    let hash = Sha256::digest(json!([item.subject.id, item.policy, item.plan]).to_string());
    format!("unwedge-{hash:x}")
}

fn payload(notice: &Notice, item: &NoticeItem) -> Value {
    let subject = &item.subject;
    let mut summary = sanitize(&format!("{}: {}", subject.full_name(), item.message), LONGEST_SUMMARY);
    summary.truncate(summary.floor_char_boundary(LONGEST_SUMMARY));
    let evidence = item.evidence.iter().map(|fact| (sanitize(&fact.name, 100), sanitize(&fact.value, 1000)));
    json!({
        "summary": summary,
        "source": subject.source,
        "severity": severity(notice.reason, item, item.verdict),
        "timestamp": item.since.unwrap_or(notice.at),
        "component": sanitize(&format!("{} {}", subject.kind, subject.name), 250),
        "group": sanitize(subject.cluster.as_deref().unwrap_or(&subject.source), 250),
        "class": sanitize(&item.code, 250),
        "custom_details": {
            "verdict": item.verdict,
            "policy": item.policy,
            "message": sanitize(&item.message, 2000),
            "next": next_steps(item),
            "subject": subject,
            "labels": item.labels,
            "evidence": Value::from_iter(evidence.take(50)),
            "plan": item.plan,
        },
    })
}
