//! The outcomes of tests, for a person and as JUnit XML.

use std::io::{self, Write};
use std::time::Duration;

use serde::Serialize;
use unwedge_input::Diagnostic;
use unwedge_model::Verdict;
use unwedge_report::terminal::{ALARM, FAINT, inert, style};

use super::expect::Row;

#[derive(Serialize)]
pub struct Outcome<'a> {
    pub name: &'a str,
    pub file: &'a str,
    pub line: u32,
    pub failures: Vec<Failure>,
    #[serde(skip)]
    pub took: Duration,
}

#[derive(Serialize)]
pub struct Failure {
    pub line: u32,
    pub about: String,
    pub diff: Vec<Row>,
    /// The whole finding, in a line.
    pub said: Option<String>,
}

struct DiffLine {
    /// A `-` for what is expected, a `+` for what is so, and a space for context.
    mark: char,
    text: String,
}

impl Failure {
    fn lines(&self, file: &str) -> Vec<DiffLine> {
        let mut lines = Vec::new();
        let mut add = |mark: char, text: String| lines.push(DiffLine { mark, text: inert(&text).into_owned() });
        add(' ', format!("{file}:{}: {}", self.line, self.about));
        for Row { key, expected, actual } in &self.diff {
            if expected == actual {
                add(' ', format!("  {key}: {actual}"));
            } else {
                add('-', format!("  {key}: {expected}"));
                add('+', format!("  {key}: {actual}"));
            }
        }
        if let Some(said) = &self.said {
            add(' ', format!("It said: {said}"));
        }
        lines
    }
}

pub fn write(outcomes: &[Outcome<'_>], out: &mut dyn Write) -> io::Result<()> {
    let good = style(Verdict::Ok);
    for Outcome { name, file, failures, .. } in outcomes {
        let (colour, word) = if failures.is_empty() { (good, "ok") } else { (ALARM, "FAILED") };
        writeln!(out, "{colour}{word:6}{colour:#} {} {FAINT}({}){FAINT:#}", inert(name), inert(file))?;
        for DiffLine { mark, text } in failures.iter().flat_map(|failure| failure.lines(file)) {
            let colour = match mark {
                '-' => good,
                '+' => ALARM,
                _ => anstyle::Style::new(),
            };
            writeln!(out, "     {colour}{mark} {text}{colour:#}")?;
        }
    }
    match outcomes.iter().filter(|outcome| !outcome.failures.is_empty()).count() {
        _ if outcomes.is_empty() => Ok(()),
        0 => writeln!(out, "\n{} passed, warm and fresh.", outcomes.len()),
        failed => writeln!(
            out,
            "\n{} passed, {failed} failed. In a diff, - is expected and + is actual.",
            outcomes.len() - failed
        ),
    }
}

/// XML 1.0 has no way at all to write most control characters.
fn xml(text: &str) -> String {
    let text = inert(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

/// A problem is a test case too, or a report could be green although its tests never ran.
pub fn junit(outcomes: &[Outcome<'_>], problems: &[Diagnostic]) -> String {
    let tests = outcomes.iter().map(|Outcome { name, file, failures, took, .. }| {
        let lines = failures
            .iter()
            .flat_map(|failure| failure.lines(file))
            .map(|DiffLine { mark, text }| format!("{mark} {}\n", xml(&text)));
        let failure = failures
            .first()
            .map(|first| format!("<failure message=\"{}\">{}</failure>", xml(&first.about), lines.collect::<String>()));
        let name = xml(name);
        let file = xml(file);
        let seconds = took.as_secs_f64();
        format!(
            "<testcase name=\"{name}\" classname=\"{file}\" time=\"{seconds:.3}\">{}</testcase>\n",
            failure.unwrap_or_default()
        )
    });
    let errors = problems.iter().map(|problem| {
        format!(
            "<testcase name=\"input\" classname=\"{}\"><error message=\"{}\"/></testcase>\n",
            xml(&problem.file),
            xml(&problem.to_string())
        )
    });
    let failed = outcomes.iter().filter(|outcome| !outcome.failures.is_empty()).count();
    let counts =
        format!("tests=\"{}\" failures=\"{failed}\" errors=\"{}\"", outcomes.len() + problems.len(), problems.len());
    let cases: String = tests.chain(errors).collect();
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n<testsuite name=\"unwedge\" {counts}>\n{cases}</testsuite>\n</testsuites>\n"
    )
}

impl Outcome<'_> {
    pub fn has_passed(&self) -> bool {
        self.failures.is_empty()
    }
}
