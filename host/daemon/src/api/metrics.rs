//! Prometheus metrics. Every label comes from the config or from a closed set, and none from an object.

use std::collections::BTreeMap;
use std::fmt::Write;

use axum::extract::State;
use axum::http::header;
use axum::response::IntoResponse;
use unwedge_model::{Verdict, source_of};
use unwedge_sources::{Health, Status};

use super::context::{AdmissionLabel, Daemon};
use super::error::Answer;
use super::queries::plans_by_state;
use crate::state::{DaemonState, Part};

struct Page {
    text: String,
}

impl Page {
    /// The name's ending gives the type, as Prometheus's conventions have it.
    fn family(&mut self, name: &str, help: &str, samples: impl IntoIterator<Item = (String, u64)>) {
        let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
        // Writing to a string cannot fail.
        let _ = writeln!(self.text, "# HELP unwedge_{name} {help}\n# TYPE unwedge_{name} {kind}");
        for (labels, value) in samples {
            let _ = writeln!(self.text, "unwedge_{name}{labels} {value}");
        }
    }

    fn one(&mut self, name: &str, help: &str, value: u64) {
        self.family(name, help, [(String::new(), value)]);
    }
}

fn labels<const N: usize>(pairs: [(&str, &str); N]) -> String {
    let pair = |(name, value): (&str, &str)| {
        format!("{name}=\"{}\"", value.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n"))
    };
    format!("{{{}}}", pairs.map(pair).join(","))
}

pub async fn serve(State(daemon): State<Daemon>) -> Answer<impl IntoResponse> {
    let sources = daemon.sources.lock().await.statuses();
    let admissions = AdmissionLabel::ALL.map(|label| (label.name(), daemon.admission_count(label))).into();
    let page = daemon.state.read(move |state| render(state, &sources, admissions)).await?;
    Ok(([(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], page))
}

fn render(state: &DaemonState, sources: &[Status], admissions: BTreeMap<String, u64>) -> String {
    let engine = state.engine();
    let mut subjects = BTreeMap::<_, u64>::new();
    // Every series is there from the start, so that a rule sees it rise from zero.
    let mut findings = BTreeMap::<_, u64>::new();
    for (source, policy) in
        sources.iter().flat_map(|source| engine.policies().iter().map(move |policy| (source, policy)))
    {
        findings.extend(Verdict::ALL.map(|verdict| ((&*policy.manifest().name, &*source.name, verdict.name()), 0)));
    }
    for (index, subject) in engine.graph().iter() {
        let source = source_of(&subject.id);
        *subjects.entry((&*subject.provider, subject.kind.name(), source)).or_default() += 1;
        for (policy, finding) in engine.findings(index) {
            *findings.entry((policy, source, finding.verdict.name())).or_default() += 1;
        }
    }
    let findings = findings.into_iter().map(|((policy, source, verdict), count)| {
        (labels([("policy", policy), ("verdict", verdict), ("source", source)]), count)
    });
    let subjects = subjects.into_iter().map(|((provider, kind, source), count)| {
        (labels([("provider", provider), ("kind", kind), ("source", source)]), count)
    });
    let errors = Part::ALL.map(|part| (labels([("part", &part.name())]), state.errors_of(part).len() as u64));
    let by_source = |value: fn(&Status) -> u64| {
        sources.iter().map(move |source| (labels([("source", &source.name)]), value(source)))
    };

    let mut page = Page { text: String::new() };
    page.family("findings", "Findings in force.", findings);
    let mut behind = BTreeMap::<_, u64>::new();
    for queue in engine.policies().queues() {
        *behind.entry(labels([("policy", &queue.policy.manifest().name)])).or_default() += queue.behind() as u64;
    }
    page.family("policy_backlog", "Subjects that wait for a policy's answer.", behind);
    page.family("subjects", "Subjects that exist.", subjects);
    page.family("errors", "Problems that need attention, such as a policy that does not load.", errors);
    page.family(
        "source_fresh",
        "Whether every listing of a source is up to date.",
        by_source(|source| (source.state == Health::Fresh).into()),
    );
    let stale =
        by_source(|source| source.listings.iter().filter(|listing| listing.state != Health::Fresh).count() as u64);
    page.family("source_stale_listings", "Listings that are stale or partial.", stale);
    let plans = plans_by_state(engine.plan_manager()).map(|(state, count)| (labels([("state", state)]), count as u64));
    page.family("plans", "Plans that are open, under way or remembered.", plans);
    let outbox =
        state.sinks.iter().map(|sink| (labels([("sink", sink)]), state.store.outbox.waiting(sink).count() as u64));
    page.family("outbox", "Notices that a sink has yet to accept.", outbox);
    let given_up = state.sinks.iter().map(|sink| (labels([("sink", sink)]), *state.given_up.get(sink).unwrap_or(&0)));
    page.family("notices_given_up_total", "Notices that a sink refused until they were given up.", given_up);
    page.one("unrouted_alerts", "Alerts that no sink takes.", engine.plan_manager().unrouted() as u64);
    let admissions = admissions.into_iter().map(|(outcome, count)| (labels([("outcome", &outcome)]), count));
    page.family("admissions_total", "Admission requests.", admissions);
    page.one(
        "dropped_events_total",
        "Kubernetes Events that were refused, or came too fast to write.",
        state.event_queue.dropped,
    );
    page.one("paused", "Whether all actions are paused.", (!engine.plan_manager().controls().pauses.is_empty()).into());
    page.one("ready", "Whether /readyz succeeds.", state.unready().is_none().into());
    page.one("events_total", "Events from all sources.", state.event_count);
    page.one("evaluations_total", "Times that a policy was asked about a subject.", engine.evaluations());
    page.one("policy_loads_total", "Times that a set of policies took effect.", state.reload_count);
    page.text
}
