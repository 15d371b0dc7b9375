//! A message for an incoming webhook. All of it is `plain_text`, in which Slack reads no markup and no mention.

use jiff::Timestamp;
use reqwest::Url;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use unwedge_model::{Notice, NoticeItem};
use unwedge_net::Credential;

use crate::address::secret_url;
use crate::error::SinkError;
use crate::kind::{Post, SinkKind};
use crate::text::{clip, sanitize};

/// The subjects of one notice share a cause, so only a few are shown in full and the rest by name.
const IN_FULL: usize = 3;
const NAMED: usize = 20;
/// Slack refuses a section of more than 3,000 characters, and an escape takes five.
const LONGEST_TEXT: usize = 2900;

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Config {
    /// Anyone who knows the URL can post to the channel, so it is a credential.
    url: Credential,
}

impl SinkKind for Config {
    fn urls(&self) -> Result<Vec<Url>, SinkError> {
        Ok(vec![secret_url(&self.url)?])
    }

    fn credential(&self) -> Option<&Credential> {
        None
    }

    fn posts(&self, notice: &Notice, _: Timestamp) -> Result<Vec<Post>, SinkError> {
        Ok(vec![message(notice).into()])
    }
}

fn escaped(text: &str) -> String {
    let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    text.chars().take(LONGEST_TEXT).collect()
}

fn section(text: &str) -> Value {
    json!({"type": "section", "text": {"type": "plain_text", "text": escaped(text), "emoji": false}})
}

fn name(item: &NoticeItem) -> String {
    sanitize(&item.subject.full_name(), 200)
}

fn message(notice: &Notice) -> Value {
    let title = sanitize(&notice.title, 300);
    let mut blocks = vec![section(&title)];
    let (shown, rest) = notice.items.split_at(notice.items.len().min(IN_FULL));
    for item in shown {
        blocks.push(section(&format!("{}: {}", name(item), sanitize(&item.message, 1500))));
        let (in_words, commands): (Vec<_>, Vec<_>) = item.next.iter().partition(|hint| hint.command.is_empty());
        let hints = in_words.into_iter().chain(commands).take(6).map(|hint| match &*hint.command {
            "" => format!("First move: {}", sanitize(&hint.about, 1000)),
            command => format!("Next, {}:\n{}", sanitize(&hint.about, 300), clip(command, 1000)),
        });
        blocks.extend(hints.map(|hint| section(&hint)));
    }
    if !rest.is_empty() {
        let mut names: Vec<_> = rest.iter().take(NAMED).map(name).collect();
        if rest.len() > NAMED {
            names.push(format!("and {} more", rest.len() - NAMED));
        }
        blocks.push(section(&format!("Also: {}", names.join(", "))));
    }
    blocks.push(json!({"type": "context", "elements": [{"type": "plain_text", "text": format!("unwedge notice {}", notice.id)}]}));
    json!({"text": escaped(&title), "blocks": blocks, "mrkdwn": false, "unfurl_links": false, "unfurl_media": false})
}
