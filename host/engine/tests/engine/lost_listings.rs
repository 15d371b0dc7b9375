//! A listing that is lost is no recovery, no deletion and no failed attempt.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use unwedge_engine::{Engine, History, Pipeline, Policies};
use unwedge_guard::{PlanManager, Rules};
use unwedge_input::{InputText, documents};
use unwedge_loader::Loader;
use unwedge_model::Verdict;
use unwedge_providers::{Event, EventType, Normalizer};

use crate::fixtures::cluster_api::{VERSIONS, node_of};
use crate::fixtures::*;

/// Each with its name and the time at which it is judged.
fn samples() -> Vec<(String, &'static str, Vec<Value>)> {
    let dead = |node: Value| node.with(ready("Unknown", 120));
    let mut all = vec![
        vec![karpenter::pool(), karpenter::claim("n", 900, 3), dead(node("n", 898))],
        vec![
            deployment(1, json!({"replicas": 1, "readyReplicas": 1})),
            set("4", 900),
            joined("m", "4", 900),
            dead(node("m", 898)),
            secret("bootstrap", "4"),
            secret("provisioning", "4"),
        ],
        vec![cce("Cluster", "c", 900), cce_pool(2, 1, 900), cce_node("n", "Build", 90), cce_node("o", "Active", 90)],
    ];
    all.extend(VERSIONS.map(|v| [v.fleet([v.joined("m", 900)]), vec![dead(node_of("m", 898))]].concat()));
    let mut all = Vec::from_iter(all.into_iter().enumerate().map(|(at, it)| (format!("sample {at}"), NOW, it)));
    for (folder, now) in [("incidents", NOW), ("real-controllers", "2026-12-30T00:36:41Z")] {
        let paths = unwedge_dev::root().join("examples").join(folder).read_dir().unwrap().map(|it| it.unwrap().path());
        for path in paths.filter(|path| path.extension().is_some_and(|it| it == "yaml")) {
            let objects = documents(&InputText::open(&path).unwrap(), |it| it.to_json()).unwrap();
            all.push((path.display().to_string(), now, objects));
        }
    }
    all
}

/// One typed list for each kind.
fn listings(objects: &[Value]) -> Vec<Value> {
    let mut by_type = BTreeMap::<_, Vec<_>>::new();
    for object in objects {
        let (Some(version), Some(kind)) = (object["apiVersion"].as_str(), object["kind"].as_str()) else { continue };
        match kind.strip_suffix("List") {
            Some("") => return listings(object["items"].as_array().unwrap()),
            Some(kind) => by_type.entry((version, kind)).or_default().extend(object["items"].as_array().unwrap()),
            None => by_type.entry((version, kind)).or_default().push(object),
        }
    }
    let list = |((version, kind), items)| json!({"apiVersion": version, "kind": format!("{kind}List"), "items": items});
    by_type.into_iter().map(list).collect()
}

#[derive(Debug, Default, PartialEq)]
struct Seen {
    /// By subject and policy.
    verdicts: BTreeMap<(String, String), Verdict>,
    failed_attempts: usize,
    recoveries: usize,
}

/// What holds a minute after the loss, an hour later, and a minute after the listing is back.
fn play(policies: &mut Policies, start: &str, lists: &[Value], loss: &[Event]) -> [Seen; 3] {
    let engine = Engine::new(std::mem::take(policies), History::default(), PlanManager::dry_run(Rules::default()));
    let (mut pipeline, start) = (Pipeline::of(Normalizer::default(), engine), start.parse::<Timestamp>().unwrap());
    let listed = Vec::from_iter(lists.iter().map(|list| Event::new(EventType::Listed, "s", Some(list))));
    let mut recoveries = 0;
    let mut step = |minute, events: &[Event]| {
        let now = start + SignedDuration::from_mins(minute);
        pipeline.step(now, |_, _| ());
        for event in events {
            pipeline.normalizer.apply(event);
        }
        pipeline.step(now, |_, _| ());
        pipeline.step(now + SignedDuration::from_mins(9), |_, _| ());
        let records = std::mem::take(&mut pipeline.engine.memory().1.unsaved().records);
        let is_recovery = |line: &str| line.contains("No longer") || line.contains("Deleted while");
        recoveries += records.iter().filter(|it| is_recovery(&json!(it).to_string())).count();
        let graph = pipeline.engine.graph();
        let verdicts = pipeline.judgements().into_iter();
        Seen {
            verdicts: verdicts
                .map(|it| ((graph[it.index].id.to_string(), it.policy.to_string()), it.finding.verdict))
                .collect(),
            failed_attempts: graph.iter().map(|(_, subject)| subject.attempts.len()).sum(),
            recoveries,
        }
    };
    step(0, &listed);
    let seen = [step(10, loss), step(70, &[]), step(80, &listed)];
    *policies = pipeline.engine.into_policies();
    seen
}

#[test]
fn whichever_listing_of_whichever_sample_is_lost_nothing_turns_ok_recovers_or_counts_as_failed() {
    let mut policies = Loader::new(Default::default()).unwrap().load(&[]).0.policies;
    let mut blinding = BTreeSet::new();
    for (name, start, objects) in samples() {
        let lists = listings(&objects);
        let sighted = play(&mut policies, start, &lists, &[]);
        let emptied = lists.iter().map(|list| Some(list.clone().with(json!({"items": []}))));
        for lost in emptied.chain([None]) {
            let blind = play(&mut policies, start, &lists, &[Event::new(EventType::Stale, "s", lost.as_ref())]);
            for (sighted, blind) in sighted.iter().zip(&blind) {
                let about = format!("{name}, without {lost:?}");
                assert!(blind.recoveries <= sighted.recoveries, "{about}");
                assert!(blind.failed_attempts <= sighted.failed_attempts, "{about}");
                for (key, verdict) in sighted.verdicts.iter().filter(|(_, verdict)| **verdict > Verdict::Unknown) {
                    let instead = blind.verdicts.get(key).copied();
                    assert!(instead >= Some(Verdict::Unknown), "{about}: {key:?} is {instead:?} for {verdict:?}");
                    if instead == Some(Verdict::Unknown) {
                        blinding.extend(lost.as_ref().and_then(|it| it["kind"].as_str()).map(str::to_owned));
                    }
                }
                for (key, _) in blind.verdicts.iter().filter(|(_, verdict)| **verdict == Verdict::Ok) {
                    assert_eq!(sighted.verdicts.get(key), Some(&Verdict::Ok), "{about}: {key:?}");
                }
            }
            assert_eq!(blind[2].verdicts, sighted[2].verdicts, "{name}, with {lost:?} back");
        }
    }
    for kind in ["Node", "NodeClaim", "Machine", "Secret", "SpotNodePool", "Cluster"] {
        assert!(blinding.contains(&format!("{kind}List")), "{kind} is not among {blinding:?}");
    }
}
