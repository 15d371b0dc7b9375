//! One `Catalog` document, and how its entries are matched. Matching takes time in proportion to the error's length.

use std::sync::Arc;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use regex_lite::{Regex, RegexBuilder};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use unwedge_input::{Diagnostic, Field, Invalid, ManifestOf, Name, OneOrMany, expect_type, known_word};
use unwedge_model::{KnownError, Text};
use wildmatch::WildMatch;

/// What an entry can say that an error is.
const CLASSES: [&str; 20] = [
    "not-offered",
    "invalid",
    "denied",
    "quota",
    "outbid",
    "sold-out",
    "at-limit",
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

const LONGEST_SENTENCE: usize = 400;
const LARGEST_PATTERN: usize = 1 << 16;

/// A Catalog manifest, which says what errors mean.
pub type CatalogDocument = ManifestOf<CatalogSpec>;

// Doc comments on the fields of this type and the next become descriptions in the Catalog CRD.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("required" = ["errors"]))]
pub struct CatalogSpec {
    // A missing list gets the same error as an empty one.
    #[serde(default)]
    errors: Vec<WrittenEntry>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct WrittenEntry {
    name: Name,
    /// One of these is in the reason or the message, in any letter case
    #[serde(default)]
    phrases: OneOrMany<String>,
    /// The reason or the code is one of these
    #[serde(default)]
    reasons: OneOrMany<String>,
    /// A regular expression that the message matches
    pattern: Option<String>,
    /// Only for these adapters
    #[serde(default)]
    providers: OneOrMany<String>,
    /// Only for these infrastructure kinds or clouds. Globs are allowed
    #[serde(default)]
    infrastructure: OneOrMany<String>,
    /// What an error means across providers
    #[serde(default)]
    #[schemars(schema_with = "class_schema")]
    class: Option<String>,
    /// Whether waiting can cure it. It is true unless you say otherwise
    transient: Option<bool>,
    /// The cause, in one sentence
    cause: String,
    /// What to do first
    #[serde(rename = "move")]
    first_move: String,
    /// A link to read more
    runbook: Option<String>,
    /// An error as a controller writes it. The entry has to fit it
    example: String,
}

fn class_schema(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"enum": CLASSES})
}

/// Errors with their meanings.
#[derive(Debug)]
pub struct Catalog {
    pub name: String,
    /// The file that it was read from.
    pub file: String,
    /// The policy that added its package, while that has no grant for it.
    pub added_by: Option<Text>,
    pub(super) entries: Vec<Entry>,
    /// Finds the phrases of all entries in one pass.
    phrases: AhoCorasick,
    /// For each of those phrases: its entry, and what that says with the phrase filled in.
    owners: Vec<(usize, Arc<KnownError>)>,
    definition: serde_json::Value,
}

impl PartialEq for Catalog {
    fn eq(&self, other: &Self) -> bool {
        (&self.name, &self.added_by, &self.definition) == (&other.name, &other.added_by, &other.definition)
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

fn sentence(written: &str) -> Result<String, Invalid> {
    let text = written.split_whitespace().collect::<Vec<_>>().join(" ");
    if text.chars().count() > LONGEST_SENTENCE {
        let message = format!("is longer than {LONGEST_SENTENCE} characters");
        return Err(Invalid::new(message, "shorten it, and link to the rest with `runbook`"));
    }
    Ok(if text.ends_with(['.', '!', '?']) { text } else { text + "." })
}

fn pattern(text: &str) -> Result<Regex, Invalid> {
    let built =
        RegexBuilder::new(text).case_insensitive(true).dot_matches_new_line(true).size_limit(LARGEST_PATTERN).build();
    built.map_err(|error| {
        let fix = "correct it, or use `phrases` for plain text. There is no look-around and no back-reference";
        Invalid::new(format!("is not a regular expression: {error}"), fix)
    })
}

fn link(text: String) -> Result<String, Invalid> {
    if !["https://", "http://"].iter().any(|scheme| text.starts_with(scheme)) || text.contains(' ') {
        return Err(Invalid::new("must be a link", "start it with https://"));
    }
    Ok(text)
}

fn any_glob(globs: &[String], value: Option<&str>) -> bool {
    globs.is_empty()
        || value.is_some_and(|value| globs.iter().any(|glob| WildMatch::new_case_insensitive(glob).matches(value)))
}

impl Entry {
    fn new(written: WrittenEntry) -> Result<Self, Invalid> {
        let known = KnownError {
            entry: written.name.0,
            phrase: None,
            cause: sentence(&written.cause).map_err(|invalid| invalid.under("cause"))?,
            first_move: sentence(&written.first_move).map_err(|invalid| invalid.under("move"))?,
            transient: written.transient.unwrap_or(true),
            runbook: written.runbook.map(link).transpose().map_err(|invalid| invalid.under("runbook"))?,
        };
        let class = written.class.as_deref().unwrap_or("other");
        let entry = Self {
            class: known_word(class, &CLASSES).map_err(|invalid| invalid.under("class"))?,
            known: known.into(),
            phrases: written.phrases.into_vec(),
            reasons: written.reasons.into_vec(),
            pattern: written.pattern.as_deref().map(pattern).transpose().map_err(|invalid| invalid.under("pattern"))?,
            providers: written.providers.into_vec(),
            infrastructure: written.infrastructure.into_vec(),
            example: written.example,
        };
        if entry.phrases.is_empty() && entry.reasons.is_empty() && entry.pattern.is_none() {
            return Err(Invalid::new("would fit every error", "add `phrases`, `reasons` or `pattern`"));
        }
        Ok(entry)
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
        expect_type(document, "Catalog")?;
        let CatalogDocument { metadata, spec: CatalogSpec { errors }, .. } = document.read()?;
        let spec = document.get("spec");
        let in_entry = |at: usize, invalid: Invalid| spec.get("errors").locate(invalid.under(at));
        let mut entries = Vec::new();
        for (at, written) in errors.into_iter().enumerate() {
            entries.push(Entry::new(written).map_err(|invalid| in_entry(at, invalid))?);
        }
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
            name: metadata.name.0,
            file: document.place().file,
            added_by: None,
            phrases: finder.map_err(|error| spec.problem(format_args!("has too many phrases: {error}"), "split it"))?,
            owners: phrases().map(with_phrase).collect(),
            definition: spec.to_json(),
            entries,
        };
        for at in 0..catalog.size() {
            catalog.check(at).map_err(|invalid| in_entry(at, invalid))?;
        }
        Ok(catalog)
    }

    fn check(&self, at: usize) -> Result<(), Invalid> {
        let entry = &self.entries[at];
        if self.entries[..at].iter().any(|earlier| earlier.name() == entry.name()) {
            return Err(Invalid::new("is the name of an earlier entry", "rename one of them").under("name"));
        }
        let invalid = match entry.with_example(|report| self.find(report).map(|hit| &*hit.known.entry)) {
            Some(name) if name == entry.name() => return Ok(()),
            Some(earlier) => Invalid::new(
                format!("is taken by the earlier entry {earlier}"),
                "move this entry above that one, or narrow that one",
            ),
            None => Invalid::new(
                "does not fit its own entry",
                "correct `phrases` or `pattern`, or paste the error as the controller wrote it",
            ),
        };
        Err(invalid.under("example"))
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
