//! JUnit XML. Each object is a test case, and so is each file that could not be read.

use std::io::{self, Write};

use super::{LintFinding, LintReport, problem_text};
use crate::terminal::inert;

/// XML has no way to write a control character, so those are spelt out first.
fn escaped(text: &str) -> String {
    quick_xml::escape::escape(inert(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")).into_owned()
}

fn lines(findings: &[&LintFinding]) -> String {
    findings
        .iter()
        .map(|own| escaped(&format!("{}:{}: {} [{}]", own.file, own.line, own.text(), own.rule())) + "\n")
        .collect()
}

pub(super) fn write(report: &LintReport, out: &mut dyn Write) -> io::Result<()> {
    let mut cases = String::new();
    let mut add = |file: &str, name: &str, body: String| {
        let file = escaped(file);
        cases += &format!(
            "    <testcase classname=\"{file}\" file=\"{file}\" name=\"{}\">{body}</testcase>\n",
            escaped(name)
        );
    };
    let mut failures = 0;
    for object in &report.objects {
        let own = report.findings.iter().filter(|own| own.object == *object);
        let (failing, warnings): (Vec<_>, Vec<_>) = own.partition(|own| own.fails());
        let mut body = String::new();
        if let Some(first) = failing.first() {
            failures += 1;
            let (message, rule) = (escaped(&first.finding.message), escaped(&first.rule()));
            body += &format!("<failure message=\"{message}\" type=\"{rule}\">{}</failure>", lines(&failing));
        }
        if !warnings.is_empty() {
            body += &format!("<system-out>{}</system-out>", lines(&warnings));
        }
        add(&object.location.file, &object.title, body);
    }
    for problem in &report.problems {
        add(&problem.file, "can be read", format!("<error message=\"{}\"/>", escaped(&problem_text(problem))));
    }
    let errors = report.problems.len();
    let counts = format!(r#"tests="{}" failures="{failures}" errors="{errors}""#, report.objects.len() + errors);
    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    writeln!(
        out,
        "<testsuites {counts}>\n  <testsuite name=\"unwedge lint\" {counts}>\n{cases}  </testsuite>\n</testsuites>"
    )
}
