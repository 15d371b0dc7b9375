//! Makes text from plugins and providers safe to show in a chat.

use unwedge_model::{NoticeItem, NoticeReason, SubjectRef, Verdict};

/// Shortens text to `limit` characters on one line.
pub(crate) fn clip(text: &str, limit: usize) -> String {
    // A mark that turns the direction of writing could make one name read as another.
    let is_direction_mark =
        |c| matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let mut chars = text.chars().map(|c| if c.is_control() || is_direction_mark(c) { ' ' } else { c });
    let clipped: String = chars.by_ref().take(limit).collect();
    if chars.next().is_some() { clipped + "…" } else { clipped }
}

/// Shortens text, and replaces each character that a chat service could take for a mention, a link or a code span.
pub(crate) fn sanitize(text: &str, limit: usize) -> String {
    let look_alike = |c| match c {
        '<' => '‹',
        '>' => '›',
        '@' => '＠',
        '`' => '\'',
        '[' => '［',
        ']' => '］',
        c => c,
    };
    clip(text, limit).chars().map(look_alike).collect()
}

/// The commands and the first move, as one text for a receiver that may paste it into a chat.
pub(crate) fn next_steps(item: &NoticeItem) -> String {
    let each = item
        .next
        .iter()
        .map(|hint| format!("# {}\n{}", sanitize(&hint.about, 1000), clip(&hint.command, 1000)).trim_end().to_owned());
    each.collect::<Vec<_>>().join("\n").replace('<', "‹").replace('@', "＠").replace("](", "] (")
}

/// Alertmanager's usual words, which are also PagerDuty's.
pub(crate) fn severity(reason: NoticeReason, item: &NoticeItem, verdict: Verdict) -> &'static str {
    match (reason, verdict) {
        (NoticeReason::Approval, _) => "info",
        (NoticeReason::Attention, _) | (_, Verdict::Wedged | Verdict::Reject) => "critical",
        _ if item.subject.kind == SubjectRef::SOURCE => "critical",
        _ => "warning",
    }
}
