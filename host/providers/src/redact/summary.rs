//! Finds the part of a long error that matters.

use std::sync::LazyLock;

use regex_lite::Regex;

/// What fits into a headline.
const LONGEST: usize = 320;
/// How much of the words that lead up to a code is kept.
const LEAD: usize = 70;
/// The same, where that is what it takes to start with a whole clause.
const LONGEST_LEAD: usize = 180;

type Pattern = LazyLock<Option<Regex>>;

/// What differs from one try to the next, or is meant for the vendor's support.
static NOISE: Pattern = LazyLock::new(|| {
    let parts = [
        r"[,;]?\s*(status code: \d+, )?\(?(x-[a-z-]+-)?request[ _-]?id: [\w-]+\)?",
        r"\s*Encoded authorization failure message: \S+",
        r"-{5,}",
    ];
    Regex::new(&format!("(?i){}", parts.join("|"))).ok()
});

/// A provider's code, as in `api error InvalidAMIID.NotFound: ` or `ERROR CODE: QuotaExceeded`.
static CODE: Pattern = LazyLock::new(|| {
    let code = r"[A-Z][a-z0-9]+(\.?[A-Z][A-Za-z0-9]*)+|[A-Z]{2,}(_[A-Z0-9]+)+";
    Regex::new(&format!(r#"(?i:code)"?\s*[:=]\s*"?({code})|api error \w|[:,] ({code}): "#)).ok()
});

/// The message on one line and within a headline's length, around the `phrase` by which a catalog knew it.
pub(crate) fn summary(message: &str, phrase: Option<&str>) -> Option<String> {
    let is_plain = message.len() <= LONGEST && !message.contains(['\n', ';']) && !message.contains("equest");
    if is_plain {
        return None;
    }
    let quiet = NOISE.as_ref()?.replace_all(message, "");
    let line = quiet.split_whitespace().collect::<Vec<_>>().join(" ");
    // A controller that tried for several machines repeats itself.
    let mut parts: Vec<&str> = Vec::new();
    for part in line.split("; ") {
        if !parts.iter().rev().take(4).any(|earlier| earlier.ends_with(part)) {
            parts.push(part);
        }
    }
    Some(shorten(&parts.join("; "), phrase)).filter(|short| short != message)
}

fn shorten(text: &str, phrase: Option<&str>) -> String {
    if text.len() <= LONGEST {
        return text.into();
    }
    let by_phrase = phrase.and_then(|phrase| text.to_ascii_lowercase().find(&phrase.to_ascii_lowercase()));
    let by_code = || Some(CODE.as_ref()?.find_iter(text).last()?.start() + 1);
    // Each caller puts its own words in front, so the error itself comes last.
    let innermost = || text.rfind(": ").map_or(0, |at| at + 2).min(text.len() - LONGEST + LEAD);
    let anchor = text.floor_char_boundary(by_phrase.or_else(by_code).unwrap_or_else(innermost));
    let clauses = || {
        [0].into_iter()
            .chain(text[..anchor].match_indices([':', ';']).map(|(at, _)| at + 2))
            .filter(|at| *at <= anchor && (*at == 0 || text.as_bytes()[at - 1] == b' '))
    };
    let by_clause = clauses().find(|at| anchor - at <= LEAD).or(clauses().rfind(|at| anchor - at <= LONGEST_LEAD));
    let start = by_clause.unwrap_or_else(|| {
        let earliest = text.ceil_char_boundary(anchor.saturating_sub(LEAD));
        earliest + text[earliest..anchor].find(' ').map_or(0, |at| at + 1)
    });
    let rest = &text[start..];
    let before = if start > 0 { "…" } else { "" };
    if rest.len() <= LONGEST {
        return format!("{before}{rest}");
    }
    // With no sign of where the point is, it is as likely at the end.
    let tail = if by_phrase.is_some() { 0 } else { LEAD };
    let head = &rest[..rest.floor_char_boundary(LONGEST - tail)];
    let end = &rest[rest.ceil_char_boundary(rest.len() - tail)..];
    let head = head.rsplit_once(' ').map_or(head, |(words, _)| words);
    let end = end.split_once(' ').map_or(end, |(_, words)| words);
    format!("{before}{head}…{end}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_error_stands_as_it_is() {
        assert_eq!(summary("no free slot in rack 7", None), None);
    }

    #[test]
    fn request_ids_and_repeats_are_left_out() {
        let text = "failed: the vpc has dependencies.\n\tstatus code: 400, request id: 0a-1b";
        assert_eq!(summary(text, None).unwrap(), "failed: the vpc has dependencies.");
        assert_eq!(summary("sync: type not found; type not found", None).unwrap(), "sync: type not found");
    }

    #[test]
    fn the_point_of_a_long_error_is_kept_wherever_it_stands() {
        let wrapping = "failed to reconcile the thing: ".repeat(60);
        let advice = "Please see the manual. ".repeat(60);
        for (text, phrase) in [
            (format!("{wrapping}rack 7 is full"), None),
            (format!("{wrapping}RackFull: rack 7 is full. {advice}"), None),
            (format!("{wrapping}rack 7 is full. {advice}"), None),
            (format!("{advice}rack 7 is full"), None),
            (format!(r#"{wrapping}{{"code": "RackFull", "message": "rack 7 is full", "help": "{advice}"}}"#), None),
            (format!("{advice}é rack 7 is full. {wrapping}"), Some("Rack 7")),
        ] {
            let short = summary(&text, phrase).unwrap();
            assert!(short.contains("rack 7 is full") && short.len() <= LONGEST + 6, "{short}");
        }
    }
}
