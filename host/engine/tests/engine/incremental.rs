//! Whatever happens, rebuilding and judging only what is due gives what doing it all again would.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use jiff::{SignedDuration, Timestamp};
use proptest::prelude::*;
use serde_json::{Value, json};
use unwedge_dev::fleets::{Change, Fleet, Shape};
use unwedge_engine::{Engine, History, Manifest, PluginRef, Policies, Policy};
use unwedge_input::InputText;
use unwedge_model::{Changes, Id, Subject};
use unwedge_providers::{Event, Normalizer, Redactor};
use unwedge_sandbox::{Limits, Plugin, Sandbox};

use crate::fixtures::*;

static PLUGINS: LazyLock<Vec<Plugin>> = LazyLock::new(|| {
    let sandbox = Sandbox::new(None).unwrap();
    let built_in = ["wedge", "disk-type", "stale-secret", "retry-loop", "stuck-deletion", "capacity", "demand"]
        .map(|name| std::fs::read(unwedge_dev::root().join(format!("host/loader/assets/{name}.wasm"))).unwrap());
    built_in
        .iter()
        .chain([&unwedge_dev::test_plugin("reads-everything")])
        .map(|wasm| sandbox.load(wasm, Limits::default()).unwrap())
        .collect()
});

/// The plugin that reads everything makes every subject due after most changes, which would hide a missed dependency.
fn policies(with_reader: bool) -> Policies {
    let mut policies = Policies::default();
    for plugin in PLUGINS.iter().take(PLUGINS.len() - usize::from(!with_reader)) {
        let manifest = Manifest::implied(&plugin.description().name, PluginRef::Builtin(String::new()), String::new());
        policies.add(Policy::new(manifest, plugin).unwrap()).unwrap();
    }
    policies
}

/// Few names, so that objects keep meeting.
fn any_object() -> impl Strategy<Value = Value> {
    (0..17_u8, 0..2_usize, 0..2_usize, 0..3_u32, -60..60_i64).prop_map(|(sort, a, b, count, age)| {
        let ([pool, other], home, name, revision) =
            ([["p", "q"][a], ["p", "q"][b]], ["cs", "other"][b], ["m", "n"][a], ["3", "4"][b]);
        match sort {
            0 => cloudspace(home, ["east", "west"][a]),
            1 | 2 => spot_pool(pool, home, 2, count, age),
            3 | 4 => spot_node(["x", "y", "z"][count as usize], other, age).with(ready(["True", "False"][a], age)),
            5 => node(name, age).with(ready(["True", "Unknown"][b], age - 9)),
            6 => deployment(count, [json!({}), json!({"replicas": 2, "readyReplicas": 1})][a].clone()),
            7 => set(revision, age),
            8 => machine(name, revision, age),
            9 => joined(name, revision, age),
            10 => secret(["bootstrap", "provisioning"][a], revision),
            11 => warning(name, "cloud config is not ready"),
            12 => {
                rancher(json!({"rootVolumeType": (["SATA", "SAS"][a])})).with([json!({}), failing(CONFLICT)][b].clone())
            }
            13 => steve_mirror(CONFLICT),
            14 => cce("Cluster", ["c-ab12c", "c"][a], age),
            15 => cce_pool(2, count, age),
            _ => cce_node(name, ["Active", "Build"][b], age),
        }
    })
}

fn any_event() -> impl Strategy<Value = (&'static str, Value)> {
    let list = |object: &Value, items: Value| json!({"apiVersion": object["apiVersion"], "kind": format!("{}List", object["kind"].as_str().unwrap()), "items": items});
    (any_object(), 0..20).prop_map(move |(object, sort)| match sort {
        0 => ("STALE", json!(null)),
        1 => ("STALE", list(&object, json!([]))),
        2 => ("LISTED", list(&object, json!([]))),
        3 | 4 => ("LISTED", list(&object, json!([object]))),
        5..8 => ("DELETED", object),
        _ => ("ADDED", object),
    })
}

fn event(happening: &str, object: &Value) -> Event {
    Event::from_line(&json!({"at": NOW, "type": happening, "object": object}).to_string()).unwrap().unwrap().1
}

fn by_id(subjects: Vec<Subject>) -> BTreeMap<Id, Subject> {
    subjects.into_iter().map(|subject| (subject.id.clone(), subject)).collect()
}

fn from_scratch<'a>(events: impl IntoIterator<Item = &'a Event>) -> BTreeMap<Id, Subject> {
    let mut fleet = Normalizer::default();
    events.into_iter().for_each(|event| assert_eq!(fleet.apply(event), []));
    by_id(fleet.settle().put)
}

/// An engine that takes changes, beside all that it takes to work out its state afresh.
struct Compared {
    fleet: Normalizer,
    engine: Engine,
    subjects: BTreeMap<Id, Subject>,
    seen: Vec<Event>,
    everything: Policies,
    now: Timestamp,
}

impl Compared {
    fn new(with_reader: bool) -> Self {
        Self {
            fleet: Normalizer::default(),
            engine: Engine::new(policies(with_reader), History::default(), Default::default()),
            subjects: BTreeMap::new(),
            seen: Vec::new(),
            everything: policies(with_reader),
            now: NOW.parse().unwrap(),
        }
    }

    /// Takes events after so many minutes, and asserts that subjects and findings equal fresh ones.
    fn step(&mut self, events: impl IntoIterator<Item = Event>, minutes: i64) {
        self.now += SignedDuration::from_mins(minutes);
        for event in events {
            self.fleet.apply(&event);
            self.seen.push(event);
        }
        let (subjects, engine, now) = (&mut self.subjects, &mut self.engine, self.now);
        let Changes { put, removed, whole_sources, is_incomplete } = self.fleet.settle();
        subjects.retain(|id, _| !removed.contains(id));
        subjects.extend(by_id(put.clone()));
        let fresh = from_scratch(&self.seen);
        assert_eq!(Vec::from_iter(subjects.keys()), Vec::from_iter(fresh.keys()));
        subjects.values().zip(fresh.values()).for_each(|(kept, fresh)| assert_eq!(kept, fresh));

        engine.step(Changes { put, removed, whole_sources, is_incomplete }, now);
        let graph = std::sync::Arc::new(unwedge_model::SubjectGraph::new(
            engine.graph().iter().map(|(_, it)| it.clone()).collect(),
        ));
        let mut wanted = self.everything.judge(&graph, now).into_iter().peekable();
        for (index, subject) in engine.graph().iter() {
            for (policy, kept) in engine.findings(index) {
                let Some(mut fresh) = wanted.next_if(|it| graph[it.index].id == subject.id && it.policy == *policy)
                else {
                    // Only the engine knows of an alarm that was raised before its facts went out of sight.
                    assert!(&*kept.code == "source-stale" && graph.iter().any(|(_, it)| it.stale));
                    continue;
                };
                // The engine dates what a policy does not, and the test plugin reports the time of its call.
                if &**policy == "reads-everything" {
                    (fresh.finding.since, fresh.finding.recheck) = (kept.since, kept.recheck);
                }
                fresh.finding.since = fresh.finding.since.or(kept.since);
                assert_eq!((&subject.id, policy, kept), (&graph[fresh.index].id, &fresh.policy, &fresh.finding));
            }
        }
        assert_eq!(wanted.next(), None);
    }
}

/// One of the things that happen to an object of a fleet.
fn disturbed(object: &Value, how: u8, at: Timestamp) -> Event {
    let mut object = object.clone();
    match how {
        0 | 1 => return event("DELETED", &object),
        2 => object["metadata"]["deletionTimestamp"] = json!(at),
        3 | 4 => {
            for condition in object["status"]["conditions"].as_array_mut().into_iter().flatten() {
                condition["status"] = json!(if condition["status"] == "True" { "False" } else { "True" });
                condition["lastTransitionTime"] = json!(at);
            }
        }
        5 => object["metadata"]["labels"] = json!({}),
        6 => object["status"] = json!({}),
        _ => {}
    }
    event("ADDED", &object)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(3), cases: 3, max_shrink_iters: 0, ..Default::default() })]

    /// These pools are large enough for their totals to be updated in parts.
    #[test]
    fn a_large_pool_that_is_updated_equals_one_that_is_built_afresh(
        steps in prop::collection::vec((prop::collection::vec((any::<prop::sample::Index>(), 0..9_u8), 1..6), 1..30_i64), 8),
    ) {
        let sizes = [(Shape::SpotOnePool, 5), (Shape::ClusterApiOnePool, 35), (Shape::Karpenter, 35), (Shape::Pods, 400)];
        for fleet in sizes.map(|(shape, size)| Fleet::new(shape, size)) {
            let mut run = Compared::new(false);
            let as_event = |change: Change| Event::from_line(&change.to_line(Timestamp::UNIX_EPOCH)).unwrap().unwrap().1;
            run.step(fleet.start().map(as_event), 0);
            let objects: Vec<_> = fleet.objects().collect();
            // Owners come first, and are few among their members.
            let pick = |at: &prop::sample::Index, how: u8| at.get(if how == 8 { &objects[..8] } else { &objects });
            for (round, (disturbances, minutes)) in steps.iter().enumerate() {
                let now = run.now;
                let usual = fleet.round_of_changes(round + 1, now).into_iter().take(1 + round % 3).map(as_event);
                let sort = |how: u8| if how == 8 { round as u8 } else { how };
                run.step(usual.chain(disturbances.iter().map(|(at, how)| disturbed(pick(at, *how), sort(*how), now))), *minutes);
            }
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(3), cases: 60, ..Default::default() })]

    #[test]
    fn incremental_evaluation_equals_evaluating_everything(
        steps in prop::collection::vec((prop::collection::vec(any_event(), 0..4), 1..30_i64), 30),
        with_reader in prop::bool::weighted(0.1),
    ) {
        let mut run = Compared::new(with_reader);
        // Two regions, one stuck and one delivering, so that what a pool's message rests on is there to be changed.
        let start = [
            no_nodes(), cloudspace("cs", "east"), spot_pool("p", "cs", 2, 2, 60),
            cloudspace("other", "west"), spot_pool("q", "other", 1, 1, 60), spot_node("x", "q", 9),
        ];
        let start = start.into_iter().zip(["LISTED"].into_iter().chain(["ADDED"; 5])).map(|(object, how)| (how, object));
        for (events, minutes) in [(start.collect(), 0)].into_iter().chain(steps) {
            run.step(events.iter().map(|(happening, object)| event(happening, object)), minutes);
        }
    }

    #[test]
    fn an_excerpt_gives_the_same_subjects_as_its_object(objects in prop::collection::vec(any_object(), 20)) {
        let excerpts = Redactor::default().redact(&InputText::new("", json!(objects).to_string()), None).objects;
        let excerpts: Vec<_> = excerpts.iter().map(|it| event("ADDED", &serde_json::from_str(&it.json).unwrap())).collect();
        let whole: Vec<_> = objects.iter().map(|object| event("ADDED", object)).collect();
        prop_assert_eq!(from_scratch(&excerpts), from_scratch(&whole));
    }
}

#[test]
fn a_change_judges_only_what_depends_on_it() {
    let mut policies = Policies::default();
    let manifest = Manifest::implied("wedge", PluginRef::Builtin(String::new()), String::new());
    policies.add(Policy::new(manifest, &PLUGINS[0]).unwrap()).unwrap();
    let (mut fleet, mut engine) =
        (Normalizer::default(), Engine::new(policies, History::default(), Default::default()));
    let mut step = |objects: &[Value], minute: i64| {
        objects.iter().for_each(|object| drop(fleet.apply(&event("ADDED", object))));
        let (before, changes) = (engine.evaluations(), fleet.settle());
        let rebuilt = changes.put.len();
        engine.step(changes, ago(-minute).parse().unwrap());
        (rebuilt, engine.evaluations() - before)
    };
    let served =
        |n: u32| [spot_pool(&format!("p{n}"), "cs", 1, 1, 99), spot_node(&format!("n{n}"), &format!("p{n}"), 90)];
    assert_eq!(step(&(0..200).flat_map(served).collect::<Vec<_>>(), 0), (400, 400), "each pool and each Node");
    assert_eq!(step(&[], 600), (0, 0));
    assert_eq!(step(&served(7), 601), (2, 0));
    assert_eq!(step(&[spot_node("n7", "p7", 90).with(ready("False", -602))], 602), (2, 2), "the Node and its pool");
    assert_eq!(step(&[], 999), (0, 2), "its two deadlines");
}
