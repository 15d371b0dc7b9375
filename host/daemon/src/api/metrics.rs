//! Prometheus metrics. Every label comes from the config or from a closed set, and none from an object.

use std::collections::BTreeMap;
use std::fmt::Write;

use unwedge_sources::{Health, Status};

use super::queries::verdicts;
use crate::state::{DaemonState, Part};

struct Page(String);

impl Page {
    /// The name's ending gives the type, as Prometheus's conventions have it.
    fn family(&mut self, name: &str, help: &str, samples: impl IntoIterator<Item = (String, u64)>) {
        let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
        // Writing to a string cannot fail.
        let _ = writeln!(self.0, "# HELP unwedge_{name} {help}\n# TYPE unwedge_{name} {kind}");
        samples.into_iter().for_each(|(labels, value)| _ = writeln!(self.0, "unwedge_{name}{labels} {value}"));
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

pub fn page(state: &DaemonState, sources: &[Status], admissions: BTreeMap<&str, u64>) -> String {
    let engine = state.engine();
    let mut subjects = BTreeMap::<_, u64>::new();
    engine.graph().iter().for_each(|(_, it)| *subjects.entry((&*it.provider, it.kind.name())).or_default() += 1);
    let findings = verdicts(state).into_iter().flat_map(|(policy, counts)| {
        counts.into_iter().map(move |(verdict, count)| (labels([("policy", policy), ("verdict", verdict)]), count))
    });
    let subjects =
        subjects.into_iter().map(|((provider, kind), count)| (labels([("provider", provider), ("kind", kind)]), count));
    let errors = Part::ALL.map(|part| (labels([("part", &part.name())]), state.errors_of(part).len() as u64));
    let by_source = |value: fn(&Status) -> u64| {
        sources.iter().map(move |source| (labels([("source", &source.name)]), value(source)))
    };

    let mut page = Page(String::new());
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
        by_source(|it| (it.state == Health::Fresh).into()),
    );
    let stale = by_source(|it| it.listings.iter().filter(|listing| listing.state != Health::Fresh).count() as u64);
    page.family("source_stale_listings", "Listings that are stale or partial.", stale);
    let plans = super::queries::census(engine.plan_manager()).map(|(state, count)| (labels([("state", state)]), count));
    page.family("plans", "Plans that are open, under way or remembered.", plans);
    let outbox =
        state.sinks.iter().map(|sink| (labels([("sink", sink)]), state.store.outbox.waiting(sink).count() as u64));
    page.family("outbox", "Notices that a sink has yet to accept.", outbox);
    let admissions = admissions.into_iter().map(|(outcome, count)| (labels([("outcome", outcome)]), count));
    page.family("admissions_total", "Admission requests.", admissions);
    page.one(
        "dropped_events_total",
        "Kubernetes Events that were refused, or came too fast to write.",
        state.event_queue.dropped,
    );
    page.one(
        "paused",
        "Whether all actions are paused.",
        engine.plan_manager().controls().pauses.first().map_or(0, |_| 1),
    );
    page.one("ready", "Whether /readyz succeeds.", state.unready().is_none().into());
    page.one("events_total", "Events from all sources.", state.event_count);
    page.one("evaluations_total", "Times that a policy was asked about a subject.", engine.evaluations());
    page.one("policy_loads_total", "Times that a set of policies took effect.", state.reload_count);
    page.0
}
