//! Spoiled inputs for each parser that is our own. None may panic, and each refusal has to name its fix.

use std::cell::RefCell;

use fastrand::Rng;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use unwedge_dev::fuzz::{PIECES, one_of, rounds, spoil};
use unwedge_engine::{Engine, History, Manifest, Pipeline, Policies, Policy};
use unwedge_guard::{PlanManager, Rules};
use unwedge_input::{Diagnostic, InputText, documents, parse_time};
use unwedge_loader::Loader;
use unwedge_model::Verdict;
use unwedge_providers::{Event, EventType, Normalizer, Options, Redactor, Snapshot};

use crate::fixtures::cluster_api::VERSIONS;
use crate::fixtures::*;

fn files(folder: &str) -> Vec<Vec<u8>> {
    let all = walkdir::WalkDir::new(unwedge_dev::root().join(folder)).sort_by_file_name().into_iter().flatten();
    all.filter_map(|entry| std::fs::read(entry.path()).ok()).collect()
}

fn is_clean(problems: &[Diagnostic]) -> bool {
    problems.iter().for_each(|it| assert!(!it.message.is_empty() && !it.fix.is_empty(), "{it}"));
    problems.is_empty()
}

/// Plays events through the built-in policies and the guard, and a day on. No policy may fail on what it is shown.
fn judge(events: impl IntoIterator<Item = (Timestamp, Event)>) -> bool {
    thread_local!(static POLICIES: RefCell<Policies> = Loader::new(Default::default()).unwrap().load(&[]).0.policies.into());
    let engine = Engine::new(POLICIES.take(), History::default(), PlanManager::dry_run(Rules::default()));
    let (mut pipeline, mut problems, mut last) =
        (Pipeline::of(Normalizer::default(), engine), Vec::new(), Timestamp::MIN);
    let look = |_: &_, entries: Vec<unwedge_engine::TimelineEntry>| {
        let is_error = |it: &&unwedge_engine::TimelineEntry| matches!(&it.what, unwedge_engine::TimelineEvent::Verdict { finding, .. } if finding.verdict == Verdict::Error);
        assert_eq!(entries.iter().find(is_error), None);
    };
    for (at, event) in events {
        problems.extend(pipeline.normalizer.apply(&event));
        pipeline.step(at, look);
        last = at;
    }
    pipeline.step(last.saturating_add(SignedDuration::from_hours(24)).unwrap(), look);
    POLICIES.set(pipeline.engine.into_policies());
    is_clean(&problems)
}

#[test]
fn any_bytes_are_detected_and_read_or_refused() {
    let seeds = [files("examples/incidents"), vec![stream(&laden()).into()]].concat();
    rounds(400, one_of(seeds), |bytes| {
        let mut snapshot = Snapshot::new(Options::default(), Vec::new());
        let unread = InputText::read("in", bytes).map(|source| snapshot.add(&source)).err();
        is_clean(&[Vec::from_iter(unread), snapshot.finish().problems].concat())
    });
}

fn leaves(value: &mut Value) -> Vec<&mut Value> {
    match value {
        Value::Array(all) => all.iter_mut().flat_map(leaves).collect(),
        Value::Object(all) => all.values_mut().flat_map(leaves).collect(),
        leaf => vec![leaf],
    }
}

#[test]
fn any_value_in_any_field_is_judged_or_refused() {
    let going = json!({"metadata": {"deletionTimestamp": ago(70)}});
    let mut seeds = vec![
        laden(),
        [empty_pool(90), vec![spot_node("n", "p", 9), rancher(json!({})).with(failing(CONFLICT))]].concat(),
    ];
    seeds.push(vec![
        karpenter::pool(),
        karpenter::class(false, 9),
        karpenter::claim("n", 50, 1),
        karpenter::claim("m", 90, 3).with(going),
    ]);
    seeds.push(vec![cce("Cluster", "c", 90), cce_pool(2, 1, 90), cce_node("n", "Build", 50)]);
    seeds.extend(
        VERSIONS.map(|v| [v.fleet([v.launched("a", 70), v.joined("b", 900)]), vec![v.health_check("md", 20)]].concat()),
    );
    let make = |rng: &mut Rng| {
        let mut all = Value::from(seeds[rng.usize(..seeds.len())].clone());
        let mut leaves = leaves(&mut all);
        for _ in 0..rng.usize(1..5) {
            let leaf = leaves.swap_remove(rng.usize(..leaves.len()));
            let fitting: Vec<_> = PIECES
                .iter()
                .filter(|it| parse_time(it).is_some() == leaf.as_str().and_then(parse_time).is_some())
                .collect();
            *leaf = match leaf.as_str().filter(|_| rng.bool()) {
                Some(text) => String::from_utf8_lossy(&spoil(text.as_bytes(), rng)).into(),
                None if leaf.is_number() && rng.bool() => json!([0, 1, u32::MAX - 1, u32::MAX][rng.usize(..4)]),
                None => (*fitting[rng.usize(..fitting.len())]).into(),
            };
        }
        all.to_string().into_bytes()
    };
    rounds(400, make, |bytes| {
        let all = serde_json::from_slice(bytes).unwrap();
        judge([(NOW.parse().unwrap(), Event::new(EventType::Added, "a", Some(&all)))])
    });
}

#[test]
fn any_fault_message_is_classed_and_keeps_no_known_secret() {
    let seeds = [
        CONFLICT,
        "Drain not completed:\n* Pod a/b: disruption budget",
        "https://me:pw@cce.eu-de.otc.t-systems.com Bearer a1",
    ];
    rounds(1000, one_of(seeds.map(Into::into).to_vec()), |bytes| {
        let text = String::from_utf8_lossy(bytes);
        let message = format!("{text} {CANARY} {text}");
        let all = stream(&[rancher(json!({})).with(failing(&message)), machine("m", "4", 9), warning("m", &message)]);
        let (source, mut snapshot) = (InputText::new("in", all), Snapshot::new(Options::default(), Vec::new()));
        snapshot.add(&source);
        let kept = format!("{:?} {:?}", snapshot.finish(), Redactor::default().redact(&source, None));
        assert!(!kept.contains(CANARY), "{kept}");
        kept.contains("duplicate-name")
    });
}

#[test]
fn any_time_reads_back_as_itself_and_any_duration_that_loads_can_be_judged_with() {
    let times = [NOW, "2020-02-02 07:37:24.005071325 +0000 UTC", "2026-08-22T03:20:00+02:00"];
    rounds(5000, one_of(times.map(Into::into).to_vec()), |bytes| {
        parse_time(&String::from_utf8_lossy(bytes))
            .inspect(|time| assert_eq!(parse_time(&time.to_string()), Some(*time)))
            .is_some()
    });
    let wedge = Loader::new(Default::default()).unwrap().load(&[]).0.policies.iter().last().unwrap().plugin().clone();
    let mut snapshot = Snapshot::new(Options::default(), Vec::new());
    snapshot.add(&InputText::new("in", stream(&empty_pool(90))));
    let graph = std::sync::Arc::new(unwedge_model::SubjectGraph::new(snapshot.finish().subjects));
    rounds(500, one_of(["45m", "1h 30m", "2d", "500ms"].map(Into::into).to_vec()), |bytes| {
        let text = json!(String::from_utf8_lossy(bytes));
        let own = documents(&InputText::new("in", json!({"a": text}).to_string()), |it| {
            it.get("a").read::<Option<unwedge_input::BoundedDuration>>().err()
        });
        is_clean(&Vec::from_iter(own.unwrap().into_iter().flatten()));
        let source =
            InputText::new("in", manifest("p", "builtin:wedge", &format!("warnAfter: 1ms, wedgedAfter: {text}")));
        let mut policies = Policies::default();
        let refusal =
            Manifest::read(&source, &[]).remove(0).and_then(|it| policies.add(Policy::new(it, &wedge)?)).err();
        assert!(policies.judge(&graph, NOW.parse().unwrap()).iter().all(|it| it.finding.verdict != Verdict::Error));
        is_clean(refusal.as_slice())
    });
}

#[test]
fn any_recording_is_played_as_far_as_it_can_be_read() {
    let seeds = files("examples/recordings");
    let make = |rng: &mut Rng| {
        let mut lines: Vec<_> = seeds[rng.usize(..seeds.len())].split(|byte| *byte == b'\n').map(Vec::from).collect();
        let (at, other) = (rng.usize(..lines.len()), rng.usize(..lines.len()));
        if rng.bool() {
            lines.swap(at, other)
        } else {
            lines[at] = spoil(&lines[at], rng)
        }
        lines.join(&b'\n')
    };
    rounds(200, make, |bytes| {
        let read: Vec<_> =
            String::from_utf8_lossy(bytes).lines().filter_map(|it| Event::from_line(it).transpose()).collect();
        judge(read.iter().flatten().cloned()) & is_clean(&Vec::from_iter(read.into_iter().filter_map(Result::err)))
    });
}
