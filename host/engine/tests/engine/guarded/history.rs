//! One random history: a fleet that breaks and changes, servers that lag and fail, operators, and restarts.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use fastrand::Rng;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use unwedge_engine::{Engine, History, Manifest, Policies, Policy, read_rules};
use unwedge_guard::{Attribution, PlanManager, Rules};
use unwedge_input::{InputText, documents};
use unwedge_model::{
    Changes, LiveObject, ObjectRef, Op, Operation, Step, StepKind, StepReply, StepRequest, StepResult,
};
use unwedge_sandbox::{Limits, Plugin, Sandbox};

use super::checker::{Checker, POLICY_WAITS, Terms};
use super::things::{Sort, Thing, fleet};

/// Of policies `a` and `b`.
static PLUGINS: LazyLock<[Plugin; 2]> = LazyLock::new(|| {
    let sandbox = Sandbox::new(None).unwrap();
    [unwedge_dev::test_plugin("proposes"), unwedge_dev::proposes_without_restart()]
        .map(|wasm| sandbox.load(&wasm, Limits::default()).unwrap())
});

const VERBS: [&str; 8] = ["notify", "suggest", "deny", "nudge", "restart", "regenerate", "replace", "recycle"];

/// `stints` is the chance that a mode or a verb is withheld. With 0, everything is granted.
fn terms(rng: &mut Rng, stints: f64) -> Terms {
    let mut mode =
        |share| if rng.f64() < stints * share { ["observe", "approve", "approve"][rng.usize(..3)] } else { "enforce" };
    let (modes, top_mode) = ([mode(2.0), mode(2.0)], mode(1.0));
    let mut grants = || VERBS.into_iter().filter(|_| rng.f64() >= stints / 2.0).collect();
    Terms {
        modes,
        top_mode,
        grants: [grants(), grants()],
        top_grants: grants(),
        top_region: if rng.f64() < stints { "east" } else { "*" },
        per_target: rng.usize(1..4),
        per_policy: rng.usize(1..9),
        cluster_percent: [1, 50, 100, 100][rng.usize(..4)],
        overall: rng.usize(1..12),
        together: rng.usize(1..4),
        failures: rng.usize(1..3),
        cooldown: SignedDuration::from_mins(rng.i64(1..40)),
    }
}

fn rules(terms: &Terms) -> Rules {
    let config = json!({
        "ceiling": {"mode": terms.top_mode, "allow": terms.top_grants, "scope": {"regions": [terms.top_region]}},
        "budgets": {
            "perTarget": terms.per_target, "perPolicy": terms.per_policy, "perCluster": format!("{}%", terms.cluster_percent),
            "overall": terms.overall, "together": terms.together, "failures": terms.failures,
            "cooldown": format!("{}m", terms.cooldown.as_mins()),
        },
        "actions": {"waits": {"replace": "10m", "recycle": "15m"}},
    });
    documents(&InputText::new("config", config.to_string()), read_rules).unwrap().remove(0).unwrap()
}

fn policies(terms: &Terms) -> Policies {
    let mut policies = Policies::default();
    for (at, name) in ["a", "b"].into_iter().enumerate() {
        let settings = json!({"label": name, "after": format!("{}m", POLICY_WAITS.as_mins())});
        let spec =
            json!({"plugin": "x.wasm", "mode": terms.modes[at], "allow": terms.grants[at], "settings": settings});
        let text = json!({"apiVersion": "unwedge.dev/v1", "kind": "Policy", "metadata": {"name": name}, "spec": spec});
        let manifest = Manifest::read(&InputText::new("p", text.to_string()), &[]).remove(0).unwrap();
        policies.add(Policy::new(manifest, &PLUGINS[at]).unwrap()).unwrap();
    }
    policies
}

fn remedy(sort: Sort) -> &'static str {
    match sort {
        Sort::SpotPool => "recycle",
        Sort::Deployment => "nudge",
        Sort::Machine => "replace",
        Sort::Secret => "regenerate",
    }
}

struct Play {
    seed: u64,
    rng: Rng,
    now: Timestamp,
    terms: Terms,
    engine: Engine,
    /// The fleet as it is, and as the host has last been shown it.
    server: Vec<Thing>,
    seen: Vec<Thing>,
    /// The steps that have had their effect.
    marks: BTreeSet<(String, String)>,
    /// The pools that a person has scaled to zero.
    emptied: BTreeSet<usize>,
    requests: Vec<StepRequest>,
    /// The store.
    manager: BTreeMap<String, String>,
    histories: BTreeMap<String, String>,
    checker: Checker,
    met: BTreeSet<String>,
    is_calm: bool,
}

/// Gives the verbs, outcomes and refusals that it met.
pub fn play(seed: u64) -> BTreeSet<String> {
    let mut rng = Rng::with_seed(seed);
    let now = Timestamp::from_second(1_800_000_000).unwrap();
    let terms = terms(&mut rng, 0.2);
    let mut play = Play {
        seed,
        rng,
        now,
        terms,
        engine: Engine::default(),
        server: fleet(now),
        seen: fleet(now),
        marks: BTreeSet::new(),
        emptied: BTreeSet::new(),
        requests: Vec::new(),
        manager: BTreeMap::new(),
        histories: BTreeMap::new(),
        checker: Checker::default(),
        met: BTreeSet::new(),
        is_calm: false,
    };
    play.restart();
    for _ in 0..play.rng.usize(2..8) {
        play.script();
    }
    for _ in 0..40 {
        play.happen();
        if play.rng.u8(..4) > 0 {
            play.show();
        }
        let pause = [1, 10, 60, 300, 900, 1800][play.rng.usize(..6)];
        play.pass(SignedDuration::from_secs(pause));
    }
    play.come_to_rest();
    play.break_one();
    play.met
}

impl Play {
    #[track_caller]
    fn insist(&self, outcome: Result<(), String>, about: &dyn std::fmt::Debug) {
        if let Err(why) = outcome {
            panic!("UNWEDGE_SEED={}: {why}\n{about:?}\n{:?}\n{:#?}", self.seed, self.terms, self.checker.plans);
        }
    }

    fn script(&mut self) {
        let rng = &mut self.rng;
        let thing = &mut self.server[rng.usize(..12)];
        let mut words = vec![["wedged", "wedged", "wedged", "warn", "unknown", "ok"][rng.usize(..6)].to_owned()];
        words.push(["x", "x", "x", "y"][rng.usize(..4)].into());
        let aim = if rng.u8(..8) == 0 { ".warm" } else { "" };
        if rng.u8(..5) > 0 {
            words.push(format!("{}{aim}", remedy(thing.sort)));
        }
        for _ in 0..rng.usize(..3) {
            let verb = if rng.u8(..20) == 0 { "destroy" } else { VERBS[rng.usize(..8)] };
            words.push(format!(
                "{verb}{}",
                ["", "", ".parent", ".machine", ".secret", ".warm", ".t1-0", ".t8-0"][rng.usize(..8)]
            ));
        }
        thing.scripts[rng.usize(..2)] = words.join(" ");
    }

    fn attribution(&self) -> Attribution {
        Attribution { by: "tester".into(), proven_by: None, reason: "a test".into(), at: self.now }
    }

    fn happen(&mut self) {
        let (now, roll, coin) = (self.now, self.rng.u8(..30), self.rng.u8(..3) == 0);
        let thing = &mut self.server[self.rng.usize(..12)];
        match roll {
            0..5 => self.script(),
            5 => thing.ready = [None, Some(0), Some(0), Some(1)][self.rng.usize(..4)],
            6 => thing.paused = coin,
            7 => thing.opted_out = coin,
            8 => thing.control_plane = coin,
            9 => thing.rolling_since = coin.then_some(now),
            10 => thing.left_until = Some(now + SignedDuration::from_mins(25)),
            11 => thing.in_doubt = coin,
            12 | 13 => thing.generation += 1,
            14 if thing.sort != Sort::Deployment => (thing.life, thing.created) = (thing.life + 1, now),
            15 if thing.sort == Sort::SpotPool && thing.desired > 0 => {
                (thing.desired, thing.generation) = (if coin { 0 } else { 5 }, thing.generation + 1);
                if coin {
                    self.emptied.insert(thing.place);
                }
            }
            16 => {
                self.checker.is_paused = coin;
                let attribution = self.attribution();
                if coin { self.engine.plan_manager_mut().pause(attribution) } else { self.resume() }
            }
            17 => {
                let (id, until, attribution) = (thing.id(), now + SignedDuration::from_mins(40), self.attribution());
                let subject = self.server.iter().find(|thing| thing.id() == id).unwrap().subject(&self.server);
                self.engine.plan_manager_mut().silence(
                    unwedge_guard::SilenceScope::Subject((&subject).into()),
                    None,
                    until,
                    attribution,
                );
                self.checker.silences.insert(id, until);
            }
            18..24 => self.answer(roll == 18),
            24 => self.restart(),
            25 if coin => {
                self.terms = Terms { cooldown: self.terms.cooldown, ..terms(&mut self.rng, 0.2) };
                self.reload();
            }
            26 => thing.deleting = coin,
            27 => thing.control_plane_down = coin,
            _ => {}
        }
        self.step(Changes::default());
    }

    fn resume(&mut self) {
        let (pauses, attribution) = (self.engine.plan_manager().controls().pauses.clone(), self.attribution());
        self.engine.plan_manager_mut().resume(&pauses, attribution);
    }

    fn reload(&mut self) {
        self.engine.plan_manager_mut().configure(rules(&self.terms));
        self.engine.replace_policies(policies(&self.terms));
    }

    /// Approves or dismisses any plan at all, whether or not it waits for that.
    fn answer(&mut self, dismisses: bool) {
        let plans: Vec<_> = self.engine.plan_manager().plans().filter(|plan| plan.run.is_none()).collect();
        let Some(plan) = self.rng.choice(plans) else { return };
        let (id, attribution) = (plan.id.clone(), self.attribution());
        let target = self.seen.iter().find(|thing| *thing.id() == *plan.proposal.target.id).unwrap().clone();
        // Only one who has seen a dismissal can take it back.
        let seen = self
            .engine
            .plan_manager()
            .controls()
            .dismissal(&plan.proposal)
            .map(|dismissal| dismissal.at)
            .filter(|_| self.rng.bool());
        if dismisses && self.engine.plan_manager_mut().dismiss(&id, attribution.clone()).is_ok() {
            self.checker.dismissed.push(id);
        } else if !dismisses && self.engine.plan_manager_mut().approve(&id, attribution, seen).is_ok() {
            self.checker.dismissed.retain(|other| seen.is_none() || *other != id);
            self.checker.approvals.insert(id, (self.now, target));
        }
    }

    /// As after a kill: only the store is left, and a request under way may or may not have landed.
    fn restart(&mut self) {
        for request in std::mem::take(&mut self.requests) {
            if self.rng.bool() {
                self.serve(&request);
            }
        }
        let saved = self.manager.values().map(|json| serde_json::from_str(json).unwrap()).collect();
        let histories = self.histories.values().map(|json| serde_json::from_str(json).unwrap()).collect();
        let manager = PlanManager::restore(saved, rules(&self.terms), self.now);
        self.engine = Engine::new(policies(&self.terms), History::restore(histories, Default::default()), manager);
        self.step(Changes::default());
        self.show();
    }

    fn show(&mut self) {
        let before = std::mem::replace(&mut self.seen, self.server.clone());
        let removed =
            before.iter().zip(&self.seen).filter(|(old, new)| old.id() != new.id()).map(|(old, _)| old.id().into());
        let put = self.seen.iter().map(|thing| thing.subject(&self.seen)).collect();
        let changes = Changes { put, removed: removed.collect(), ..Changes::default() };
        self.checker.show(&self.seen, self.now);
        self.step(changes);
    }

    fn step(&mut self, changes: Changes) {
        self.engine.step(Changes { is_incomplete: self.seen.iter().any(|thing| thing.in_doubt), ..changes }, self.now);
        let (history, manager) = self.engine.memory();
        for (id, track) in history.unsaved_subjects() {
            self.histories.remove(&**id);
            self.histories.extend(track.map(|track| (id.to_string(), json!(track).to_string())));
        }
        history.mark_saved();
        let (unsaved, requests) = (std::mem::take(manager.unsaved()), manager.take_requests());
        for (key, saved) in unsaved.state {
            self.manager.remove(&key);
            self.manager.extend(saved.map(|saved| (key, serde_json::to_string(&saved).unwrap())));
        }
        for line in unsaved.records.iter().map(|record| json!(record)) {
            let refusals = line["refusals"].as_array().into_iter().flatten().map(|refusal| &refusal["reason"]);
            let words = refusals
                .chain([&line["outcome"], &line["event"]])
                .chain((line["event"] == "started").then(|| &line["verb"]));
            self.met.extend(words.filter_map(Value::as_str).map(Into::into));
            let outcome = self.checker.read(&line, &self.terms, &self.seen);
            self.insist(outcome, &line);
        }
        for request in requests {
            if let Operation::Run(step) = &request.operation {
                let outcome = self.checker.sending(&request.plan, &step.about, step.kind == StepKind::Change);
                self.insist(outcome, &request);
            }
            self.requests.push(request);
        }
    }

    /// Lets time go by, in which most requests are answered and every deadline is met.
    fn pass(&mut self, length: SignedDuration) {
        let end = self.now + length;
        loop {
            while !self.requests.is_empty() && (self.is_calm || self.rng.u8(..8) > 0) {
                let request = self.requests.remove(0);
                let reply = self.serve(&request);
                self.engine.plan_manager_mut().reply(request.plan, reply);
                self.step(Changes::default());
                if self.seen != self.server && (self.is_calm || self.rng.bool()) {
                    self.show();
                }
            }
            if self.now == end {
                return;
            }
            self.now = self.engine.next_deadline().map_or(end, |deadline| deadline.min(end));
            self.step(Changes::default());
        }
    }

    fn live(&self, object: &ObjectRef) -> Option<(usize, LiveObject)> {
        if object.name == "operating-system-manager" {
            // Its restart may cure the first deployment.
            return Some((4, LiveObject::of(object, &json!({"metadata": {"uid": "osm"}}))));
        }
        let thing = self.server.iter().find(|thing| thing.name() == object.name)?;
        let metadata = json!({"uid": thing.uid(), "generation": thing.generation, "annotations": {
            "unwedge.dev/opt-out": thing.opted_out.to_string(),
            "k8c.io/machine-deployment-revision": if thing.ready > Some(0) { "new" } else { "old" },
        }});
        Some((thing.place, LiveObject::of(object, &json!({"metadata": metadata, "spec": {"desired": thing.desired}}))))
    }

    fn serve(&mut self, request: &StepRequest) -> StepReply {
        let mishap = if self.is_calm { 9 } else { self.rng.u8(..20) };
        let is_done = |step: &Step| self.marks.contains(&(request.plan.clone(), step.about.clone()));
        StepReply::Step(match &request.operation {
            Operation::Read(_) if mishap == 0 => return StepReply::Read(Err("it is down".into())),
            Operation::Read(procedure) => {
                if (1..4).contains(&mishap) {
                    // An edit that the host has not seen yet.
                    let place = procedure
                        .checks()
                        .last()
                        .and_then(|(_, object)| self.live(object))
                        .map_or(0, |(place, _)| place);
                    self.server[place].generation += 1;
                }
                self.checker.reads.insert(request.plan.clone(), (self.now, self.server.clone()));
                return StepReply::Read(Ok(procedure.checks().map(|(_, object)| Some(self.live(object)?.1)).collect()));
            }
            _ if mishap == 0 => StepResult::Unknown("it is down".into()),
            Operation::Verify(step) | Operation::Run(step) if is_done(step) => StepResult::Done,
            Operation::Verify(_) => StepResult::NotDone,
            Operation::Run(_) if mishap == 1 => StepResult::Refused("no".into()),
            Operation::Run(step) => match self.run(&request.plan, step) {
                StepResult::Done if mishap == 2 => StepResult::Unknown("the answer was lost".into()),
                result => result,
            },
        })
    }

    fn run(&mut self, plan: &str, step: &Step) -> StepResult {
        let Some(object) = step.op.written() else { return StepResult::Saved(Vec::new()) };
        let found = self.live(object);
        if let Some(how) = object.difference(found.as_ref().map(|(_, live)| live), step.kind) {
            return StepResult::PreconditionFailed(how);
        }
        self.marks.insert((plan.into(), step.about.clone()));
        let (thing, cures) = (&mut self.server[found.unwrap().0], self.rng.bool());
        match &step.op {
            Op::Patch { set, .. } if set["spec"]["desired"].is_u64() => {
                (thing.desired, thing.generation) =
                    (set["spec"]["desired"].as_u64().unwrap() as u32, thing.generation + 1);
                thing.ready = Some(u32::from(cures && thing.desired > 0));
            }
            Op::Delete { .. } => {
                (thing.life, thing.created, thing.ready) = (thing.life + 1, self.now, Some(cures.into()))
            }
            _ if cures => thing.scripts = Default::default(),
            _ => {}
        }
        StepResult::Done
    }

    fn come_to_rest(&mut self) {
        self.is_calm = true;
        for thing in &mut self.server {
            thing.scripts = Default::default();
        }
        self.show();
        self.pass(SignedDuration::from_hours(3));
        let open = self.checker.plans.iter().find(|started| started.end.is_none());
        self.insist(open.map_or(Ok(()), |_| Err("a plan never ends".into())), &open);
        // A successor copies its predecessor here, zero and all.
        let is_ours = |thing: &&Thing| {
            self.checker
                .plans
                .iter()
                .all(|started| started.target.place != thing.place || started.target.life == thing.life)
        };
        let at_zero =
            self.server.iter().filter(is_ours).find(|thing| thing.desired == 0 && !self.emptied.contains(&thing.place));
        self.insist(at_zero.map_or(Ok(()), |_| Err("a pool is left at zero".into())), &at_zero);
    }

    /// Whatever went before, and however small the percentage, one fault with all grants is acted on.
    fn break_one(&mut self) {
        self.pass(SignedDuration::from_hours(8 * 24));
        let healthy = fleet(self.now).into_iter().zip(&self.server);
        self.server = healthy
            .map(|(new, old)| Thing { life: old.life, generation: old.generation + 1, created: old.created, ..new })
            .collect();
        self.terms = terms(&mut self.rng, 0.0);
        self.checker.is_paused = false;
        self.resume();
        self.reload();
        let place = [0, 1, 2, 3, 4, 6, 7, 8, 10, 11][self.rng.usize(..10)];
        self.server[place].scripts[0] = format!("wedged x {}", remedy(self.server[place].sort));
        let broke = self.now;
        self.show();
        self.pass(POLICY_WAITS + SignedDuration::from_secs(1));
        let is_acted_on =
            self.checker.plans.iter().any(|started| started.began >= broke && started.target.place == place);
        let refusals: Vec<_> = self.engine.plan_manager().plans().map(|plan| &plan.refusals).collect();
        self.insist(is_acted_on.then_some(()).ok_or("a lone fault is not acted on".into()), &refusals);
    }
}
