//! One `Catalog` document, and how its entries are matched. Matching takes time in proportion to the error's length.

use std::sync::Arc;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use regex_lite::{Regex, RegexBuilder};
use unwedge_input::{Diagnostic, Field};
use unwedge_model::KnownError;
use wildmatch::WildMatch;

/// What an entry can say that an error is.
pub const CLASSES: [&str; 19] = [
    "not-offered",
    "invalid",
    "denied",
    "quota",
    "outbid",
    "sold-out",
    "throttled",
    "unreachable",
    "in-use",
    "node-not-ready",
    "control-plane-unhealthy",
    "join-failed",
    "version-skew",
    "prerequisite-not-ready",
    "bootstrap-not-ready",
    "duplicate-name",
    "volume-quota",
    "pending",
    "other",
];

const KEYS: [&str; 12] = [
    "name",
    "phrases",
    "reasons",
    "pattern",
    "providers",
    "infrastructure",
    "class",
    "transient",
    "cause",
    "move",
    "runbook",
    "example",
];
const LONGEST_SENTENCE: usize = 400;
const LARGEST_PATTERN: usize = 1 << 16;

/// Errors with their meanings.
#[derive(Debug)]
pub struct Catalog {
    pub name: String,
    /// The file that it was read from.
    pub file: String,
    pub(super) entries: Vec<Entry>,
    /// Finds the phrases of all entries in one pass.
    phrases: AhoCorasick,
    /// For each of those phrases: its entry, and what that says with the phrase filled in.
    owners: Vec<(usize, Arc<KnownError>)>,
    definition: serde_json::Value,
}

impl PartialEq for Catalog {
    fn eq(&self, other: &Self) -> bool {
        (&self.name, &self.definition) == (&other.name, &other.definition)
    }
}

impl Eq for Catalog {}

#[derive(Debug)]
pub(super) struct Entry {
    class: &'static str,
    known: Arc<KnownError>,
    phrases: Vec<String>,
    reasons: Vec<String>,
    pattern: Option<Regex>,
    providers: Vec<String>,
    infrastructure: Vec<String>,
    example: String,
}

pub(super) struct Hit<'a> {
    pub class: &'static str,
    pub known: &'a Arc<KnownError>,
}

fn sentence(entry: Field<'_>, key: &str) -> Result<String, Diagnostic> {
    let text = entry.required(key)?.split_whitespace().collect::<Vec<_>>().join(" ");
    if text.chars().count() > LONGEST_SENTENCE {
        let message = format!("is longer than {LONGEST_SENTENCE} characters");
        return Err(entry.get(key).problem(message, "shorten it, and link to the rest with `runbook`"));
    }
    Ok(if text.ends_with(['.', '!', '?']) { text } else { text + "." })
}

fn pattern(field: Field<'_>) -> Result<Option<Regex>, Diagnostic> {
    let compile = |text| {
        let built = RegexBuilder::new(text)
            .case_insensitive(true)
            .dot_matches_new_line(true)
            .size_limit(LARGEST_PATTERN)
            .build();
        built.map_err(|error| {
            let fix = "correct it, or use `phrases` for plain text. There is no look-around and no back-reference";
            field.problem(format_args!("is not a regular expression: {error}"), fix)
        })
    };
    field.text()?.map(compile).transpose()
}

fn any_glob(globs: &[String], value: Option<&str>) -> bool {
    globs.is_empty()
        || value.is_some_and(|value| globs.iter().any(|glob| WildMatch::new_case_insensitive(glob).matches(value)))
}

impl Entry {
    fn read(entry: Field<'_>) -> Result<Self, Diagnostic> {
        entry.only(&KEYS)?;
        let is_link =
            |text: &str| ["https://", "http://"].iter().any(|scheme| text.starts_with(scheme)) && !text.contains(' ');
        let runbook = entry.get("runbook");
        let known = KnownError {
            entry: entry.name("name")?.into(),
            phrase: None,
            cause: sentence(entry, "cause")?,
            first_move: sentence(entry, "move")?,
            transient: entry.get("transient").flag()?.unwrap_or(true),
            runbook: runbook
                .parsed("a link", "start it with https://", |value| is_link(value).then(|| value.into()))?,
        };
        let read = Self {
            class: entry.get("class").one_of(&CLASSES)?.unwrap_or("other"),
            known: known.into(),
            phrases: entry.get("phrases").words(None)?,
            reasons: entry.get("reasons").words(None)?,
            pattern: pattern(entry.get("pattern"))?,
            providers: entry.get("providers").words(None)?,
            infrastructure: entry.get("infrastructure").words(None)?,
            example: entry.required("example")?.into(),
        };
        if read.phrases.is_empty() && read.reasons.is_empty() && read.pattern.is_none() {
            return Err(entry.problem("would fit every error", "add `phrases`, `reasons` or `pattern`"));
        }
        Ok(read)
    }

    pub fn name(&self) -> &str {
        &self.known.entry
    }

    /// Whether all but its phrases fit.
    fn fits(&self, report: &ReportedError<'_>) -> bool {
        (self.reasons.is_empty() || self.reasons.iter().any(|reason| reason.eq_ignore_ascii_case(report.reason)))
            && any_glob(&self.providers, Some(report.provider))
            && any_glob(&self.infrastructure, report.infrastructure)
            && self
                .pattern
                .as_ref()
                .is_none_or(|pattern| pattern.is_match(&report.text) || pattern.is_match(report.message()))
    }

    /// Shows its example, as reported by the first of those that the entry is limited to.
    pub fn with_example<T>(&self, look: impl FnOnce(&ReportedError<'_>) -> T) -> T {
        let [reason, provider, infrastructure] = [&self.reasons, &self.providers, &self.infrastructure]
            .map(|all| all.first().map(|glob| glob.replace('*', "")).unwrap_or_default());
        look(&ReportedError::new(&reason, &self.example, &provider, Some(&infrastructure)))
    }
}

impl ReportedError<'_> {
    /// The text without the reason, for a pattern that starts with `^`.
    fn message(&self) -> &str {
        self.text.get(self.reason.len() + 1..).unwrap_or_default()
    }
}

impl Catalog {
    /// Reads a document, and tries each entry on its own example.
    pub fn read(document: Field<'_>) -> Result<Self, Diagnostic> {
        let (metadata, spec) = document.manifest("Catalog", &["errors"])?;
        let fields: Vec<_> = spec.get("errors").items()?.collect();
        let entries = fields.iter().copied().map(Entry::read).collect::<Result<Vec<_>, _>>()?;
        if entries.is_empty() {
            return Err(spec.problem("has no entries", "add some under `errors`"));
        }
        let phrases =
            || entries.iter().enumerate().flat_map(|(at, entry)| entry.phrases.iter().map(move |phrase| (at, phrase)));
        let with_phrase = |(at, phrase): (usize, &String)| {
            (at, KnownError { phrase: Some(phrase.clone()), ..(*entries[at].known).clone() }.into())
        };
        let finder = AhoCorasick::builder()
            .ascii_case_insensitive(true)
            .kind(Some(AhoCorasickKind::NoncontiguousNFA))
            .build(phrases().map(|(_, phrase)| phrase));
        let catalog = Self {
            name: metadata.name("name")?.into(),
            file: document.problem("", "").file,
            phrases: finder.map_err(|error| spec.problem(format_args!("has too many phrases: {error}"), "split it"))?,
            owners: phrases().map(with_phrase).collect(),
            definition: spec.to_json(),
            entries,
        };
        for (at, field) in fields.into_iter().enumerate() {
            catalog.check(at, field)?;
        }
        Ok(catalog)
    }

    fn check(&self, at: usize, field: Field<'_>) -> Result<(), Diagnostic> {
        let entry = &self.entries[at];
        if self.entries[..at].iter().any(|earlier| earlier.name() == entry.name()) {
            return Err(field.get("name").problem("is the name of an earlier entry", "rename one of them"));
        }
        match entry.with_example(|report| self.find(report).map(|hit| &*hit.known.entry)) {
            Some(name) if name == entry.name() => Ok(()),
            Some(earlier) => Err(field.get("example").problem(
                format_args!("is taken by the earlier entry {earlier}"),
                "move this entry above that one, or narrow that one",
            )),
            None => Err(field.get("example").problem(
                "does not fit its own entry",
                "correct `phrases` or `pattern`, or paste the error as the controller wrote it",
            )),
        }
    }

    /// The number of entries.
    pub fn size(&self) -> usize {
        self.entries.len()
    }

    /// The first entry that fits.
    pub(super) fn find(&self, report: &ReportedError<'_>) -> Option<Hit<'_>> {
        let text = report.text.as_bytes();
        let mut found = Vec::new();
        for occurrence in self.phrases.find_overlapping_iter(text) {
            // Beside a hyphen it is a part of somebody's name, as in `quota-service-7f9`.
            if !text[..occurrence.start()].ends_with(b"-") && !text[occurrence.end()..].starts_with(b"-") {
                found.push(occurrence.pattern().as_usize());
            }
        }
        found.sort_unstable();
        found.dedup();
        self.entries.iter().enumerate().find_map(|(at, entry)| {
            let known = if entry.phrases.is_empty() {
                &entry.known
            } else {
                &found.iter().map(|&phrase| &self.owners[phrase]).find(|(owner, _)| *owner == at)?.1
            };
            entry.fits(report).then_some(Hit { class: entry.class, known })
        })
    }
}

/// An error, with who reported it.
pub(super) struct ReportedError<'a> {
    reason: &'a str,
    /// The reason and the message.
    text: String,
    provider: &'a str,
    infrastructure: Option<&'a str>,
}

impl<'a> ReportedError<'a> {
    pub(super) fn new(reason: &'a str, message: &str, provider: &'a str, infrastructure: Option<&'a str>) -> Self {
        // machine-controller's providers wrap any error in this, a 503 too.
        let text = format!("{reason} {message}").replace("error of type = InvalidConfiguration", "");
        // Text that was copied from a web page has no-break spaces.
        let text = text.replace('\u{a0}', " ");
        Self { reason, text, provider, infrastructure }
    }
}
