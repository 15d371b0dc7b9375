//! SARIF 2.1.0, which code scanning services take.

use std::collections::BTreeSet;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{LintFinding, LintReport, problem_text};

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

fn locations(file: &str, line: u32) -> Value {
    let path = utf8_percent_encode(file.trim_start_matches("./"), IN_PATH);
    let uri = format!("{}{path}", if file.starts_with('/') { "file://" } else { "" });
    json!([{"physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": line.max(1)}}}])
}

/// In a SARIF message, braces mark a placeholder and brackets a link.
fn message(text: &str) -> Value {
    json!({"text": text.replace('{', "{{").replace('}', "}}").replace("](", "\\](")})
}

pub(super) fn log(report: &LintReport) -> Value {
    let rules: BTreeSet<_> = report.findings.iter().map(LintFinding::rule).collect();
    let result = |own: &LintFinding| {
        json!({
            "ruleId": own.rule(),
            "level": if own.fails() { "error" } else { "warning" },
            "message": message(&own.text()),
            "locations": locations(&own.file, own.line),
        })
    };
    let notifications = report.problems.iter().map(|problem| {
        let locations = locations(&problem.file, problem.line.unwrap_or(1));
        json!({"level": "error", "message": message(&problem_text(problem)), "locations": locations})
    });
    json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "unwedge",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": Value::from_iter(rules.iter().map(|id| json!({"id": id}))),
            }},
            "invocations": [{
                "executionSuccessful": report.problems.is_empty(),
                "toolExecutionNotifications": Value::from_iter(notifications),
            }],
            "results": Value::from_iter(report.findings.iter().map(result)),
        }],
    })
}
