//! Chooses the JSON or the YAML parser for a text, and explains why a text is neither.

use std::sync::LazyLock;

use regex_lite::Regex;
use serde_json::error::Category;

use crate::builder::{DocumentBuilder, Unread};
use crate::diagnostic::Diagnostic;
use crate::field::Field;
use crate::json::{self, Failure};
use crate::text::InputText;
use crate::visitor::{Visit, Visitor};
use crate::yaml;

/// Reads each document that is not empty, whole.
pub fn documents<T>(source: &InputText, read: impl FnMut(Field<'_>) -> T) -> Result<Vec<T>, Diagnostic> {
    struct Documents<T, F> {
        results: Vec<T>,
        read: F,
    }

    impl<T, F: FnMut(Field<'_>) -> T> Visitor for Documents<T, F> {
        fn document(&mut self, document: Field<'_>) {
            if document.is_present() {
                self.results.push((self.read)(document));
            }
        }

        fn restart(&mut self) {
            self.results.clear();
        }
    }

    let mut visitor = Documents { results: Vec::new(), read };
    parse(source, &[], &mut visitor).map(|()| visitor.results)
}

pub(crate) fn parse(source: &InputText, unread: Unread<'_>, visitor: &mut dyn Visitor) -> Result<(), Diagnostic> {
    let text = source.text();
    let visit = &mut Visit { source, unread, visitor };
    // Checked first, because YAML would read `{ 4 items "id": …}` as a strange key and say nothing.
    if let Some(problem) = from_viewer(source, text.floor_char_boundary(64), &VIEWER_START) {
        return Err(problem);
    }
    let parsed = if looks_like_json(text) { as_json(text, visit) } else { as_yaml(text, visit) };
    let parsed = parsed.map_err(|problem| problem.further_down(source.lines_before()));
    parsed.map_err(|problem| from_viewer(source, text.floor_char_boundary(1 << 18), &VIEWER_FOLD).unwrap_or(problem))
}

fn line_at(text: &str, offset: usize) -> u32 {
    text[..offset].matches('\n').count() as u32 + 1
}

fn as_yaml(text: &str, visit: &mut Visit<'_>) -> Result<(), Diagnostic> {
    let file = visit.source.name();
    // The parser would take these invisible characters as a part of a key or a value.
    for (stray, name) in [("\u{1a}", "a Ctrl-Z character"), ("\u{feff}", "a byte order mark after its start")] {
        if let Some(offset) = memchr::memmem::find(text.as_bytes(), stray.as_bytes()) {
            let problem = Diagnostic::new(file, format_args!("has {name}"), "remove that invisible character");
            return Err(Diagnostic { line: Some(line_at(text, offset)), ..problem });
        }
    }
    yaml::parse(text, DocumentBuilder::new(file, &[], visit))
}

fn is_yaml_comment(line: &str) -> bool {
    line.trim_start().starts_with('#')
}

/// Whether a line of JSON has a `//` that starts a word outside a string.
fn has_slash_comment(line: &str) -> bool {
    let mut is_in_string = false;
    let mut previous = ' ';
    let mut chars = line.chars();
    while let Some(next) = chars.next() {
        match next {
            '"' => is_in_string = !is_in_string,
            '\\' if is_in_string => _ = chars.next(),
            _ if is_in_string => {}
            '#' => return false,
            '/' if chars.as_str().starts_with('/') && previous != ':' => return true,
            _ => {}
        }
        previous = next;
    }
    false
}

/// A leading `//` comment is skipped too, so that [`as_json`] can refuse it by name.
fn looks_like_json(text: &str) -> bool {
    let lines = text.lines().filter(|line| !is_yaml_comment(line) && !line.trim_start().starts_with("//"));
    let mut start = lines.flat_map(str::chars).filter(|c| !c.is_whitespace());
    matches!(start.next(), Some('{' | '[')) && matches!(start.find(|c| !matches!(c, '{' | '[')), Some('"' | '}' | ']'))
}

fn as_json(text: &str, visit: &mut Visit<'_>) -> Result<(), Diagnostic> {
    let file = visit.source.name();
    let error = match json::parse(text, DocumentBuilder::new(file, visit.unread, visit)) {
        Ok(()) => return Ok(()),
        Err(Failure::Refused(problem)) => return Err(problem),
        Err(Failure::Syntax(error)) => error,
    };
    // YAML would read such a comment as a part of the next key or value, so the text must not get that far.
    if let Some(index) = text.lines().position(has_slash_comment) {
        let problem = Diagnostic::new(file, "has a `//` comment, which JSON does not allow", "remove the comment");
        return Err(Diagnostic { line: Some(index as u32 + 1), ..problem });
    }
    if text.lines().any(is_yaml_comment) {
        // A JSON string cannot span lines, so these are comments. Blank lines keep the numbering.
        let lines: Vec<_> = text.lines().map(|line| if is_yaml_comment(line) { "" } else { line }).collect();
        visit.visitor.restart();
        return as_json(&lines.join("\n"), visit);
    }
    let line = text.lines().nth(error.line().saturating_sub(1)).unwrap_or_default();
    let culprit = line.as_bytes().get(error.column().saturating_sub(1));
    // YAML allows a comment after a value, `---` between documents and a comma before the closing bracket.
    let is_yaml = line.starts_with("---") || matches!(culprit, Some(b'#' | b'}' | b']'));
    if is_yaml && error.classify() != Category::Eof && !follows_colon(text, line, error.column()) {
        visit.visitor.restart();
        if as_yaml(text, visit).is_ok() {
            return Ok(());
        }
    }
    let fix = match error.classify() {
        Category::Eof => "the file is cut short: save it again, whole",
        _ if line.starts_with("apiVersion:") => "put a line with `---` between JSON and the YAML that follows it",
        _ => "check the commas, quotes and brackets on this line and the one before it",
    };
    let [own, in_file] =
        [0, visit.source.lines_before()].map(|before| format!("line {}", error.line() as u32 + before));
    let message = format!("is not valid JSON: {error}").replace(&own, &in_file);
    Err(Diagnostic { line: Some(error.line() as u32), ..Diagnostic::new(file, message, fix) })
}

/// Whether the error is a key with no value, which YAML would quietly read as null.
fn follows_colon(text: &str, line: &str, column: usize) -> bool {
    let offset = line.as_ptr().addr().wrapping_sub(text.as_ptr().addr()).saturating_add(column.saturating_sub(1));
    text.get(..offset).is_some_and(|before| before.trim_end().ends_with(':'))
}

type Pattern = LazyLock<Option<Regex>>;

/// How a folding viewer's copy begins: a count after the first bracket, or the names of its tabs.
static VIEWER_START: Pattern = LazyLock::new(|| {
    Regex::new(r"\A\s*(?:[-+▶▼▸▾]?\s*[\[{]\s*\d+ (?:items?|keys?|properties)\b|JSON\s+Raw Data|Pretty.print)").ok()
});

/// What such a viewer leaves further down: counts, ellipses, or a tab between key and value.
static VIEWER_FOLD: Pattern = LazyLock::new(|| {
    Regex::new(r#"(?m)[\[{]\s*(?:\d+ (?:items?|keys?|properties)\b|(?:…|\.\.\.)\s*[\]}])|^\s*(?:[▶▼▸▾]|\w+:?\t")"#).ok()
});

fn from_viewer(source: &InputText, within: usize, pattern: &Pattern) -> Option<Diagnostic> {
    if !source.may_be_pasted() {
        return None;
    }
    let text = &source.text()[..within];
    let found = pattern.as_ref()?.find(text)?;
    let fix = "save the raw JSON instead: choose Raw Data in the viewer, fetch the URL with \
               `curl -H 'Accept: application/json'`, or use `kubectl get -o json`";
    let problem =
        Diagnostic::new(source.name(), "looks copied from a browser's JSON viewer, which folds parts away", fix);
    Some(Diagnostic { line: Some(text[..found.end()].lines().count() as u32 + source.lines_before()), ..problem })
}

/// The diagnostic for a document that is a scalar.
pub(crate) fn not_an_object(source: &InputText, document: Field<'_>) -> Diagnostic {
    from_viewer(source, source.text().floor_char_boundary(1 << 18), &VIEWER_FOLD).unwrap_or_else(|| {
        document.problem("is plain text, not an object", "if this is a table from kubectl, add `-o yaml`")
    })
}
