//! Keeps credentials out of the one kind of free text that is copied from objects: error messages.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, LazyLock};

use regex_lite::{Captures, Regex};
use unwedge_input::Field;
use unwedge_model::Subject;

use crate::summary::summary;
use crate::view::{Tag, tag};

const MASK: &str = "***";
/// Anything shorter would turn up in ordinary words.
const SHORTEST: usize = 6;
/// A message is cut here, so that no object can push a policy past its result limit.
const LONGEST_MESSAGE: usize = 1000;
/// A recording keeps more, since a provider's code may come late in a message.
const LONGEST_TEXT: usize = 16 << 10;

/// Fingerprints of the credentials that objects held. A provider's error may quote one, even in another object.
#[derive(Default)]
pub(crate) struct Credentials {
    /// By the hash of their first bytes: their lengths and hashes.
    known: HashMap<Tag, HashSet<(usize, Tag)>>,
}

pub(crate) fn is_credential(key: &str) -> bool {
    let key = key.to_ascii_lowercase();
    ["password", "secret", "token", "key", "keyid", "serviceaccount"].iter().any(|ending| key.ends_with(ending))
}

impl Credentials {
    pub fn add(&mut self, value: &[u8]) {
        let value = value.trim_ascii();
        if let Some(start) = value.get(..SHORTEST) {
            self.known.entry(tag(start)).or_default().insert((value.len(), tag(value)));
        }
    }

    /// Notes every value in a mapping whose key sounds like a credential's.
    pub fn collect(&mut self, map: Field<'_>) {
        for (key, field) in map.off_the_record().entries().unwrap_or_default() {
            // machine-controller also takes `token: {value: …}`.
            let value = if field.is_map() { field.get("value") } else { field };
            if let (true, Ok(Some(value))) = (is_credential(key), value.text()) {
                self.add(value.as_bytes());
            } else if field.is_map() && !key.ends_with("Ref") {
                self.collect(field);
            }
        }
    }

    pub fn mask_subject(&self, subject: &mut Subject) {
        for fault in &mut subject.faults {
            let whole = self.mask(&fault.message);
            fault.summary = summary(&whole, fault.known.as_ref().and_then(|known| known.phrase.as_deref()));
            fault.message = cut(whole);
            fault.code = fault.code.as_deref().map(|code| self.mask_message(code));
        }
        let blockers = subject.deletion.iter_mut().flat_map(|it| &mut it.blockers).map(|it| &mut it.about);
        // Spot's `reason` is free text too.
        for message in blockers.chain(&mut subject.phase).filter(|text| text.len() >= SHORTEST) {
            *message = self.mask_message(message);
        }
        for at in 0..subject.conditions.len() {
            let masked = self.mask_message(&subject.conditions[at].message);
            // They stay shared with the record unless one has to change.
            if subject.conditions[at].message != masked {
                Arc::make_mut(&mut subject.conditions)[at].message = masked.into();
            }
        }
    }

    /// Masked first and cut after, so that no part of a credential is left at the cut.
    pub fn mask_message(&self, text: &str) -> String {
        cut(self.mask(text))
    }

    pub fn mask(&self, text: &str) -> String {
        if self.known.is_empty() {
            return mask_by_shape(text[..text.ceil_char_boundary(LONGEST_TEXT)].into());
        }
        let mut masked = String::new();
        let mut rest = text;
        while let Some(next) = rest.chars().next().filter(|_| masked.len() < LONGEST_TEXT) {
            match self.known_prefix(rest.as_bytes()).and_then(|length| rest.get(length..)) {
                Some(after) => (masked, rest) = (masked + MASK, after),
                None => {
                    masked.push(next);
                    rest = &rest[next.len_utf8()..];
                }
            }
        }
        mask_by_shape(masked)
    }

    fn known_prefix(&self, text: &[u8]) -> Option<usize> {
        let candidates = self.known.get(&tag(text.get(..SHORTEST).filter(|_| !self.known.is_empty())?))?;
        let found =
            candidates.iter().filter(|(length, hash)| text.get(..*length).is_some_and(|part| tag(part) == *hash));
        found.map(|(length, _)| *length).max()
    }
}

fn cut(mut text: String) -> String {
    if text.len() > LONGEST_MESSAGE {
        text.truncate(text.floor_char_boundary(LONGEST_MESSAGE));
        text.push('…');
    }
    text
}

/// Masks what looks like a credential, whether or not any object held it.
fn mask_by_shape(text: String) -> String {
    static SHAPES: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let key =
            r"(?:password|passwd|token|(?:access|secret|api|private)[-_]?key|client[-_]?secret|signature|credential)";
        let shapes = [
            format!(r#"(?i:({key}\\?["']?\s*[:=]\s*\\?["'])[^"']+)"#),
            format!(r#"(?i:({key}=)[^\s"',;&]+)"#),
            // After a bare colon, a plain word is more likely prose: "bad token: expired".
            format!(r#"(?i:({key}:\s*|\b(?:bearer|basic) )[a-z]*[^a-z\s"',;.:)][^\s"',;]*)"#),
            r"(://[^/\s:@]+:)[^/\s@]+".into(),
            r"\b([a-z0-9]{6}\.)[a-z0-9]{16}\b".into(),
            r"\b()eyJ[\w-]{8,}\.[\w.-]*".into(),
        ];
        Regex::new(&shapes.join("|")).ok()
    });
    // Every shape has one of these, and most texts have none. The expression is slow to build and to run.
    let has_scheme = |word: &str| ["bearer", "basic"].iter().any(|it| word.to_ascii_lowercase().ends_with(it));
    let has_token = |rest: &str| rest.bytes().take_while(u8::is_ascii_alphanumeric).count() == 16;
    if !(text.contains([':', '='])
        || text.contains("eyJ")
        || text.split('.').skip(1).any(has_token)
        || text.split(' ').any(has_scheme))
    {
        return text;
    }
    let keep_lead = |found: &Captures<'_>| {
        let lead = found.iter().skip(1).flatten().next().map_or("", |lead| lead.as_str());
        format!("{lead}{MASK}")
    };
    SHAPES.as_ref().map_or_else(|| MASK.into(), |shapes| shapes.replace_all(&text, keep_lead).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_known_value_is_masked_wherever_it_stands() {
        let mut credentials = Credentials::default();
        credentials.add(b"hunter-two");
        credentials.add(b"hunter-two-and-more");
        assert_eq!(credentials.mask("é[hunter-two] hunter-two-and-more hunter-one"), "é[***] *** hunter-one");
    }

    #[test]
    fn a_value_across_the_cut_leaves_no_part_behind() {
        let mut credentials = Credentials::default();
        credentials.add(b"hunter-two");
        let padding = "x".repeat(LONGEST_MESSAGE - 4);
        assert_eq!(credentials.mask_message(&format!("{padding}hunter-two and more")), format!("{padding}*** …"));
    }

    #[test]
    fn the_shapes_of_credentials_are_masked_and_prose_is_not() {
        for (text, masked) in [
            (r#"{"password": "open sesame", "user": "a"}"#, r#"{"password": "***", "user": "a"}"#),
            ("GET /x?token=abc&page=2", "GET /x?token=***&page=2"),
            ("X-Auth-Token: MIIE3gYJ", "X-Auth-Token: ***"),
            ("sent Bearer abc123", "sent Bearer ***"),
            ("https://admin:sesame@proxy/x", "https://admin:***@proxy/x"),
            ("join with abcdef.0123456789abcdef failed", "join with abcdef.*** failed"),
            ("got eyJhbGciOiJSUzI1NiJ9.e30.c2ln back", "got *** back"),
            ("bad token: expired, basic checks failed", "bad token: expired, basic checks failed"),
        ] {
            assert_eq!(Credentials::default().mask(text), masked);
        }
    }
}
