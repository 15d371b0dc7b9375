//! A subject's timeline as Markdown, for a provider's support.

use std::fmt::Write;

use unwedge_model::{Attempt, Counts};
use unwedge_store::{StoredEntry, StoredEvent, StoredSubject};

use crate::terminal::inert;

/// Text that Markdown shows as it is: no markup, link, mention or new cell.
fn plain(text: &str) -> String {
    let is_special = |c| "\\`*_[]<>|#!~&@".contains(c);
    let mut escaped = String::new();
    for c in inert(text).chars() {
        if is_special(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

fn tally(counts: &Counts) -> String {
    let Counts { desired, granted, launched, registered, ready } = *counts;
    let stages = [
        ("desired", desired),
        ("granted", granted),
        ("launched", launched),
        ("registered", registered),
        ("ready", ready),
    ];
    stages.into_iter().filter_map(|(name, count)| Some(format!("{name} {}", count?))).collect::<Vec<_>>().join(", ")
}

fn describe(what: &StoredEvent) -> String {
    let part = |lead: &str, value: Option<String>| value.map(|value| format!("{lead}{value}")).unwrap_or_default();
    match what {
        StoredEvent::Seen { created, uid } => {
            format!("First seen{}{}", part(", created ", created.map(|at| at.to_string())), part(", UID ", uid.clone()))
        }
        StoredEvent::Counts { counts, phase } => {
            let parts = [
                Some(tally(counts)).filter(|text| !text.is_empty()),
                phase.as_ref().map(|phase| format!("provider says {phase}")),
            ];
            format!("Status: {}", parts.into_iter().flatten().collect::<Vec<_>>().join("; "))
        }
        StoredEvent::Fault { fault } => format!("Error{}: {}", part(" ", fault.code.clone()), fault.message),
        StoredEvent::FirstNode { seconds } => format!("First node ready, after {}m{}s", seconds / 60, seconds % 60),
        StoredEvent::Verdict { policy, verdict, message, evidence, .. } => {
            let evidence: String = evidence.iter().map(|item| format!(" ({}: {})", item.name, item.value)).collect();
            format!("{} by {policy}: {message}{evidence}", verdict.name().to_uppercase())
        }
        StoredEvent::Action { plan, verb, outcome } => {
            format!("unwedge's {verb} (plan {plan}): {}", outcome.map_or("started".into(), crate::plans::outcome))
        }
        StoredEvent::Gone => "Deleted".into(),
    }
}

pub fn markdown(known: &StoredSubject, attempts: &[Attempt], timeline: &[StoredEntry]) -> String {
    let subject = &known.subject;
    let mut page = format!("# {} {}\n\n| | |\n|---|---|\n", plain(&subject.kind), plain(&subject.name));
    let gone = known.gone_at.map(|at| format!("{at:.0}"));
    let facts = [
        ("Provider", Some(subject.provider.as_str())),
        ("Region", subject.region.as_deref()),
        ("Cluster", subject.cluster.as_deref()),
        ("Namespace", subject.namespace.as_deref()),
        ("UID", subject.uid.as_deref()),
        ("Id in unwedge", Some(&subject.id)),
        ("Deleted", gone.as_deref()),
    ];
    // Writing to a string cannot fail.
    for (name, value) in facts {
        if let Some(value) = value {
            let _ = writeln!(page, "| {name} | {} |", plain(value));
        }
    }
    if !attempts.is_empty() {
        page += "\n## Earlier attempts\n\n| Began | Ended | Subject | First error |\n|---|---|---|---|\n";
    }
    for Attempt { subject, began, ended, fault, .. } in attempts {
        let error = fault.as_ref().map_or("", |fault| &fault.message);
        let _ = writeln!(page, "| {began:.0} | {ended:.0} | {} | {} |", plain(subject), plain(error));
    }
    page += "\n## Timeline\n\n| Time (UTC) | What happened |\n|---|---|\n";
    for past in timeline {
        let _ = writeln!(page, "| {:.0} | {} |", past.at, plain(&describe(&past.what)));
    }
    page
}
