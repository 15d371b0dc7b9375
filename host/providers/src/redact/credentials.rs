//! Keeps credentials out of the one kind of free text that is copied from objects: error messages.

use std::collections::{HashMap, VecDeque};
use std::hash::Hash;
use std::sync::Arc;

use serde_json::Value;
use unwedge_input::Field;
use unwedge_model::Subject;

use super::shapes::{MASK, mask_by_shape};
use super::summary::summary;
use crate::key::{IndexKey, KeyMap, index_key};

/// The keys whose values are a provider's free text.
const FREE_TEXT_KEYS: [&str; 7] =
    ["failureMessage", "message", "note", "error", "errorMessage", "reason", "transitioningMessage"];
/// Anything shorter would turn up in ordinary words.
const SHORTEST: usize = 6;
/// A message is cut here, so that no object can push a policy past its result limit.
const LONGEST_MESSAGE: usize = 1000;
/// A recording keeps more, since a provider's code may come late in a message.
const LONGEST_TEXT: usize = 16 << 10;
/// An Event can quote a credential for some time after its object has gone.
const RETIRED_KEPT: usize = 10_000;

/// What is kept of a credential in place of its value.
struct Fingerprint {
    /// The hash of its first bytes.
    start: IndexKey,
    whole: Digest,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Digest {
    length: usize,
    hash: IndexKey,
}

/// Fingerprints of the credentials that objects hold. A provider's error may quote one, even in another object.
#[derive(Default)]
pub(crate) struct Credentials {
    /// Each with the number of its holders.
    known: HashMap<IndexKey, HashMap<Digest, u32>>,
    /// Those of the object that is being read.
    unassigned: Vec<Fingerprint>,
    by_holder: KeyMap<Vec<Fingerprint>>,
    last_holder: Option<IndexKey>,
    retired: VecDeque<Fingerprint>,
    /// Grows with each new credential, so that a text which was masked before can be masked again.
    pub generation: u64,
}

fn ends_with_any(key: &str, endings: &[&str]) -> bool {
    let key = key.to_ascii_lowercase();
    endings.iter().any(|ending| key.ends_with(ending))
}

pub(super) fn is_credential(key: &str) -> bool {
    ends_with_any(key, &["password", "passwd", "secret", "token", "key", "keyid", "credentials", "serviceaccount"])
}

/// Whether a field holds a script or a file for a server, in which anything may be a credential.
pub(super) fn is_user_data(key: &str) -> bool {
    ends_with_any(key, &["userdata", "content", "commands", "cloudinit", "cloudconfig"])
}

/// Whether a key of a Secret holds what an error has to be able to name, such as a region.
pub(crate) fn is_harmless(key: &str) -> bool {
    let places = [
        "region",
        "zone",
        "host",
        "server",
        "endpoint",
        "auth_url",
        "domain",
        "project",
        "tenant",
        "name",
        "namespace",
    ];
    let of_a_token = ["expiration", "description", "token-id", "groups", "format", "type", "user"];
    ends_with_any(key, &places) || ends_with_any(key, &of_a_token)
}

impl Credentials {
    pub fn add(&mut self, value: &[u8]) {
        let value = value.trim_ascii();
        let Some(start) = value.get(..SHORTEST) else { return };
        let print =
            Fingerprint { start: index_key(start), whole: Digest { length: value.len(), hash: index_key(value) } };
        let holders = self.known.entry(print.start).or_default().entry(print.whole).or_default();
        self.generation += u64::from(*holders == 0);
        *holders += 1;
        self.unassigned.push(print);
    }

    /// Adds a file, and each value in it that is set as `token: …` or `PASSWORD=…` is.
    pub fn add_file(&mut self, file: &[u8]) {
        self.add(file);
        for (key, value) in
            str::from_utf8(file).unwrap_or_default().lines().filter_map(|line| line.split_once([':', '=']))
        {
            if is_credential(key.trim_matches([' ', '"']))
                && !key.trim_matches([' ', '-', '"']).eq_ignore_ascii_case("key")
            {
                self.add(value.trim_matches([' ', '"', '\'', ',']).as_bytes());
            }
        }
    }

    /// Notes every value, at any depth, whose key sounds like a credential's or like user data.
    pub fn collect(&mut self, field: Field<'_>) {
        self.collect_under("", field.untracked(), false);
    }

    fn collect_under(&mut self, key: &str, field: Field<'_>, is_in_list: bool) {
        if field.is_list() {
            for item in field.items().into_iter().flatten() {
                self.collect_under(key, item, true);
            }
        } else if field.is_map() && !key.ends_with("Ref") {
            // machine-controller takes `token: {value: …}`, and a variable is `{name: TOKEN, value: …}`.
            let name = field.get("name").text().ok().flatten();
            for (own, value) in field.entries().unwrap_or_default() {
                // In a selector, a taint or a reference, a key is only a name.
                let is_a_name = own == "topologyKey" || (own == "key" && (is_in_list || name.is_some()));
                let own = if own == "value" { name.unwrap_or(key) } else { own };
                self.collect_under(if is_a_name { "" } else { own }, value, false);
            }
        } else if let Ok(Some(value)) = field.text() {
            if is_user_data(key) {
                self.add_file(value.as_bytes());
            } else if is_credential(key) {
                self.add(value.as_bytes());
            }
        }
    }

    /// Gives an object those that were added since the last call, in place of those that it had.
    pub fn assign(&mut self, holder: impl FnOnce() -> IndexKey) {
        if self.unassigned.is_empty() {
            self.last_holder = None;
            return;
        }
        let holder = holder();
        let new = std::mem::take(&mut self.unassigned);
        self.last_holder = Some(holder);
        let old = self.by_holder.insert(holder, new);
        self.retire(old.unwrap_or_default());
    }

    /// Keeps for ever those that were added since the last call.
    pub fn keep(&mut self) {
        self.unassigned.clear();
    }

    /// Says that the object which was read last has been deleted.
    pub fn release_last(&mut self) {
        let old = self.last_holder.take().and_then(|holder| self.by_holder.remove(&holder));
        self.retire(old.unwrap_or_default());
    }

    fn retire(&mut self, prints: Vec<Fingerprint>) {
        for print in prints {
            match self.known.get_mut(&print.start).and_then(|alike| alike.get_mut(&print.whole)) {
                Some(holders @ 2..) => *holders -= 1,
                _ => self.retired.push_back(print),
            }
        }
        for Fingerprint { start, whole } in self.retired.drain(..self.retired.len().saturating_sub(RETIRED_KEPT)) {
            let Some(alike) = self.known.get_mut(&start) else { continue };
            alike.entry(whole).and_modify(|holders| *holders -= 1);
            alike.retain(|_, holders| *holders > 0);
            if alike.is_empty() {
                self.known.remove(&start);
            }
        }
    }

    pub fn mask_subject(&self, subject: &mut Subject) {
        if let Some(object) = subject.object.as_mut().filter(|object| object.json.get("status").is_some()) {
            self.mask_free_text(&mut Arc::make_mut(object).json);
        }
        for fault in &mut subject.faults {
            let whole = self.mask(&fault.message);
            fault.summary = summary(&whole, fault.known.as_ref().and_then(|known| known.phrase.as_deref()));
            fault.message = cut(whole);
            fault.code = fault.code.as_deref().map(|code| self.mask_message(code));
        }
        let blockers =
            subject.deletion.iter_mut().flat_map(|deletion| &mut deletion.blockers).map(|blocker| &mut blocker.about);
        for message in blockers.filter(|text| text.len() >= SHORTEST) {
            *message = self.mask_message(message);
        }
        // Spot's `reason` is free text too.
        if let Some(phase) = subject.phase.as_mut().filter(|text| text.len() >= SHORTEST) {
            *phase = self.mask_message(phase).into();
        }
        for at in 0..subject.conditions.len() {
            if subject.conditions[at].message.is_empty() {
                continue;
            }
            let masked = self.mask_message(&subject.conditions[at].message);
            // They stay shared with the record unless one has to change.
            if subject.conditions[at].message != masked {
                Arc::make_mut(&mut subject.conditions)[at].message = masked.into();
            }
        }
    }

    /// Masks the values that are a provider's free text, at any depth.
    pub fn mask_free_text(&self, json: &mut Value) {
        for (key, value) in json.as_object_mut().into_iter().flatten() {
            match value {
                Value::String(text) if FREE_TEXT_KEYS.iter().any(|known| known.eq_ignore_ascii_case(key)) => {
                    *text = self.mask(text)
                }
                // cluster-autoscaler writes a whole document here, which may be longer than a message is allowed to be.
                Value::String(text) if key == "status" && text.contains('\n') => {
                    *text = text.lines().map(|line| self.mask(line) + "\n").collect();
                }
                Value::Array(items) => {
                    for item in items {
                        self.mask_free_text(item);
                    }
                }
                _ => self.mask_free_text(value),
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
                Some(after) => {
                    masked.push_str(MASK);
                    rest = after;
                }
                None => {
                    masked.push(next);
                    rest = &rest[next.len_utf8()..];
                }
            }
        }
        mask_by_shape(masked)
    }

    fn known_prefix(&self, text: &[u8]) -> Option<usize> {
        let candidates = self.known.get(&index_key(text.get(..SHORTEST).filter(|_| !self.known.is_empty())?))?;
        let found = candidates
            .keys()
            .filter(|Digest { length, hash }| text.get(..*length).is_some_and(|part| index_key(part) == *hash));
        found.map(|digest| digest.length).max()
    }
}

fn cut(mut text: String) -> String {
    if text.len() > LONGEST_MESSAGE {
        text.truncate(text.floor_char_boundary(LONGEST_MESSAGE));
        text.push('…');
    }
    text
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
    fn a_credential_is_forgotten_some_time_after_its_last_holder() {
        let mut credentials = Credentials::default();
        let mut hold = |holder: usize, value: &str, is_deleted: bool| {
            credentials.add(value.as_bytes());
            credentials.assign(|| index_key(holder));
            if is_deleted {
                credentials.release_last();
            }
            credentials.mask("of-the-living of-the-deleted")
        };
        hold(0, "of-the-living", false);
        hold(1, "of-the-living", true);
        assert_eq!(hold(2, "of-the-deleted", true), "*** ***");
        let later = (3..RETIRED_KEPT + 3).map(|holder| hold(holder, &format!("token-{holder}"), true));
        assert_eq!(later.fold(String::new(), |_, last| last), "*** of-the-deleted");
    }
}
