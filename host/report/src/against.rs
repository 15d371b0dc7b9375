//! What a candidate set of policies would have changed. Programs rely on the JSON: add to it, and change nothing.

use std::io::{self, Write};

use jiff::Timestamp;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};
use unwedge_input::Diagnostic;

use crate::comparison::{Answer, Comparison, Decision, Difference, SIDES, words};
use crate::exit::Exit;
use crate::format::Output;
use crate::print::{print_data, print_problems, print_text};
use crate::spool::serialize_all;
use crate::terminal::{FAINT, STRONG, inert, style};

/// Its keys are in alphabetical order at every depth.
#[derive(Serialize)]
struct Document<'a> {
    errors: Value,
    #[serde(serialize_with = "ledger")]
    ledger: &'a Comparison,
    now: Timestamp,
    totals: Value,
    #[serde(serialize_with = "verdicts")]
    verdicts: &'a Comparison,
}

fn sorted(item: io::Result<impl Serialize>) -> io::Result<Value> {
    Ok(serde_json::to_value(item?)?)
}

fn ledger<S: Serializer>(comparison: &Comparison, serializer: S) -> Result<S::Ok, S::Error> {
    serialize_all(comparison.decisions.read().map(|all| all.map(sorted)), serializer)
}

fn verdicts<S: Serializer>(comparison: &Comparison, serializer: S) -> Result<S::Ok, S::Error> {
    serialize_all(comparison.read_differences().map(|all| all.map(sorted)), serializer)
}

pub fn finish(
    comparison: &Comparison,
    now: Timestamp,
    note: Option<String>,
    problems: &[Diagnostic],
    output: Output,
) -> anyhow::Result<Exit> {
    let [before, after] = &comparison.totals;
    let is_same = comparison.differences.is_empty() && comparison.decisions.is_empty();
    match output {
        Output::Json | Output::Yaml => {
            let totals = json!({"baseline": before, "candidate": after});
            let errors = json!(problems);
            print_data(output, &Document { errors, ledger: comparison, now, totals, verdicts: comparison })?;
        }
        // Half a comparison would mislead.
        Output::Text if !problems.is_empty() => {}
        Output::Text => print_text(|out| {
            if is_same {
                writeln!(out, "The candidate changes no verdict and no action.")?;
            } else {
                write(comparison, out)?;
            }
            let changed = before
                .iter()
                .filter(|(name, count)| **count + after[*name] > 0)
                .map(|(name, count)| format!("{name} {count} → {}", after[name]));
            writeln!(
                out,
                "{STRONG}In all:{STRONG:#} {}.",
                Some(changed.collect::<Vec<_>>().join(", "))
                    .filter(|text| !text.is_empty())
                    .unwrap_or("no alarms".into())
            )?;
            if let Some(note) = note {
                writeln!(out, "{note}")?;
            }
            Ok(())
        })?,
    }
    print_problems(problems);
    if !problems.is_empty() || before["error"] + after["error"] > 0 {
        return Ok(Exit::Failed);
    }
    Ok(if is_same { Exit::Clean } else { Exit::Stuck })
}

fn write(comparison: &Comparison, out: &mut dyn Write) -> io::Result<()> {
    let show = |answer: Option<Answer>| match answer {
        Some(Answer { verdict, code }) => {
            format!("{0}{1}{0:#} {FAINT}({2}){FAINT:#}", style(verdict), verdict.name(), inert(&code))
        }
        None => "ok or silent".into(),
    };
    writeln!(out, "{STRONG}Verdicts{STRONG:#}, baseline → candidate")?;
    for difference in comparison.read_differences()? {
        let Difference { from, to, subject, policy, baseline, candidate } = difference?;
        let length = to.map(|to| {
            humantime::format_duration(std::time::Duration::from_secs(to.duration_since(from).as_secs().unsigned_abs()))
        });
        let length = length.map_or("to the end".into(), |length| format!("for {length}"));
        let who = format!("{} {}, {policy}", subject.kind, subject.name);
        writeln!(out, "{from:.0}  {}: {} → {}, {length}", inert(&who), show(baseline), show(candidate))?;
    }
    if !comparison.decisions.is_empty() {
        writeln!(out, "\n{STRONG}Actions{STRONG:#}, - baseline only, + candidate only")?;
    }
    for decision in comparison.decisions.read()? {
        let Decision { only, record } = decision?;
        writeln!(out, "{:.0}  {} {}", record.at, if only == SIDES[0] { '-' } else { '+' }, inert(&words(&record)))?;
    }
    writeln!(out)
}
