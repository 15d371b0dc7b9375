//! Chooses a parser for a text, and explains the ways in which people save something else.

use std::sync::LazyLock;

use regex_lite::Regex;
use serde_json::error::Category;

use crate::json::{self, Failure};
use crate::relay::feed;
use crate::tape::Sink;
use crate::{Diagnostic, Field, InputText, yaml};

/// Reads each document that is not empty, whole.
pub fn documents<T>(source: &InputText, read: impl FnMut(Field<'_>) -> T) -> Result<Vec<T>, Diagnostic> {
    struct Documents<T, F>(Vec<T>, F);

    impl<T, F: FnMut(Field<'_>) -> T> Sink for Documents<T, F> {
        fn document(&mut self, document: Field<'_>) {
            if document.is_present() {
                self.0.push(self.1(document));
            }
        }

        fn restart(&mut self) {
            self.0.clear();
        }
    }

    let mut sink = Documents(Vec::new(), read);
    parse(source, &mut sink).map(|()| sink.0)
}

pub(crate) fn parse(source: &InputText, sink: &mut dyn Sink) -> Result<(), Diagnostic> {
    let (file, text) = (source.name(), source.text());
    // Checked first, because YAML would read `{ 4 items "id": …}` as a strange key and say nothing.
    if let Some(problem) = from_viewer(source, text.floor_char_boundary(64), &VIEWER_START) {
        return Err(problem);
    }
    let parsed = if looks_like_json(text) { as_json(file, text, sink) } else { feed(file, text, yaml::parse, sink) };
    parsed.map_err(|problem| from_viewer(source, text.floor_char_boundary(1 << 18), &VIEWER_FOLD).unwrap_or(problem))
}

fn is_comment(line: &str) -> bool {
    let line = line.trim_start();
    line.starts_with("//") || line.starts_with('#')
}

fn looks_like_json(text: &str) -> bool {
    let lines = text.lines().filter(|line| !is_comment(line));
    let mut start = lines.flat_map(str::chars).filter(|c| !c.is_whitespace());
    matches!(start.next(), Some('{' | '[')) && matches!(start.find(|c| !matches!(c, '{' | '[')), Some('"' | '}' | ']'))
}

fn as_json(file: &str, text: &str, sink: &mut dyn Sink) -> Result<(), Diagnostic> {
    let error = match feed(file, text, json::parse, sink) {
        Ok(()) => return Ok(()),
        Err(Failure::Refused(problem)) => return Err(problem),
        Err(Failure::Syntax(error)) => error,
    };
    if text.lines().any(is_comment) {
        // A JSON string cannot span lines, so these are comments. Blank lines keep the numbering.
        let lines: Vec<_> = text.lines().map(|line| if is_comment(line) { "" } else { line }).collect();
        sink.restart();
        return as_json(file, &lines.join("\n"), sink);
    }
    let line = text.lines().nth(error.line().saturating_sub(1)).unwrap_or_default();
    let culprit = line.as_bytes().get(error.column().saturating_sub(1));
    // YAML allows a comment after a value, `---` between documents and a comma before the closing bracket.
    let is_yaml = line.starts_with("---") || matches!(culprit, Some(b'#' | b'}' | b']'));
    if is_yaml && error.classify() != Category::Eof && !follows_colon(text, line, error.column()) {
        sink.restart();
        if feed(file, text, yaml::parse, sink).is_ok() {
            return Ok(());
        }
    }
    let fix = match error.classify() {
        Category::Eof => "the file is cut short: save it again, whole",
        _ if line.starts_with("apiVersion:") => "put a line with `---` between JSON and the YAML that follows it",
        _ => "check the commas, quotes and brackets on this line and the one before it",
    };
    Err(Diagnostic {
        line: Some(error.line() as u32),
        ..Diagnostic::new(file, format_args!("is not valid JSON: {error}"), fix)
    })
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
    let text = &source.text()[..within];
    let found = pattern.as_ref()?.find(text)?;
    let fix = "save the raw JSON instead: choose Raw Data in the viewer, fetch the URL with \
               `curl -H 'Accept: application/json'`, or use `kubectl get -o json`";
    let problem =
        Diagnostic::new(source.name(), "looks copied from a browser's JSON viewer, which folds parts away", fix);
    Some(Diagnostic { line: Some(text[..found.end()].lines().count() as u32), ..problem })
}

/// Why a document that is no object is none, as far as its text shows.
pub(crate) fn not_an_object(source: &InputText, document: Field<'_>) -> Diagnostic {
    from_viewer(source, source.text().floor_char_boundary(1 << 18), &VIEWER_FOLD).unwrap_or_else(|| {
        document.problem("is plain text, not an object", "if this is a table from kubectl, add `-o yaml`")
    })
}
