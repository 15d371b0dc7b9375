//! A message for an incoming webhook. All of it is `plain_text`, in which Slack reads no markup and no mention.

use serde_json::{Value, json};
use unwedge_model::{Notice, NoticeItem};

use crate::{clip, defuse};

/// Subjects of one notice have one cause, so a few stand for all.
const IN_FULL: usize = 3;
const NAMED: usize = 20;
/// Slack refuses a section of more than 3,000 characters, and an escape takes five.
const LONGEST_TEXT: usize = 2900;

fn escaped(text: &str) -> String {
    let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    text.chars().take(LONGEST_TEXT).collect()
}

fn section(text: &str) -> Value {
    json!({"type": "section", "text": {"type": "plain_text", "text": escaped(text), "emoji": false}})
}

fn name(item: &NoticeItem) -> String {
    defuse(&format!("{} {}", item.subject.kind, item.subject.name), 100)
}

pub(crate) fn message(notice: &Notice) -> Value {
    let title = defuse(&notice.title, 300);
    let mut blocks = vec![section(&title)];
    let (shown, rest) = notice.items.split_at(notice.items.len().min(IN_FULL));
    for item in shown {
        blocks.push(section(&format!("{}: {}", name(item), defuse(&item.message, 1500))));
        let (in_words, commands): (Vec<_>, Vec<_>) = item.next.iter().partition(|hint| hint.command.is_empty());
        let hints = in_words.into_iter().chain(commands).take(6).map(|hint| match &*hint.command {
            "" => format!("First move: {}", defuse(&hint.about, 1000)),
            command => format!("Next, {}:\n{}", defuse(&hint.about, 300), clip(command, 1000)),
        });
        blocks.extend(hints.map(|hint| section(&hint)));
    }
    if !rest.is_empty() {
        let more = rest.len().checked_sub(NAMED).filter(|more| *more > 0).map(|more| format!("and {more} more"));
        blocks.push(section(&format!(
            "Also: {}",
            rest.iter().take(NAMED).map(name).chain(more).collect::<Vec<_>>().join(", ")
        )));
    }
    blocks.push(json!({"type": "context", "elements": [{"type": "plain_text", "text": format!("unwedge notice {}", notice.id)}]}));
    json!({"text": escaped(&title), "blocks": blocks, "mrkdwn": false, "unfurl_links": false, "unfurl_media": false})
}
