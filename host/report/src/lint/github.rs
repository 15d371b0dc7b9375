//! GitHub Actions' workflow commands, which it shows as annotations on a pull request.

use std::io::{self, Write};

use super::{LintReport, problem_text};
use crate::terminal::inert;

/// `inert` leaves no line break, so no text can start a command of its own.
fn message(text: &str) -> String {
    inert(text).replace('%', "%25")
}

fn property(text: &str) -> String {
    message(text).replace(':', "%3A").replace(',', "%2C")
}

pub(super) fn write(report: &LintReport, out: &mut dyn Write) -> io::Result<()> {
    let mut annotate = |level: &str, file: &str, line: u32, title: &str, text: &str| {
        let file = property(file.trim_start_matches("./"));
        writeln!(out, "::{level} file={file},line={line},title={}::{}", property(title), message(text))
    };
    for own in &report.findings {
        annotate(if own.fails() { "error" } else { "warning" }, &own.file, own.line, &own.rule(), &own.text())?;
    }
    for problem in &report.problems {
        annotate("error", &problem.file, problem.line.unwrap_or(1), "unwedge", &problem_text(problem))?;
    }
    Ok(())
}
