//! The rules, written again from the manual. It sees the ledger as JSON and the fleet as plain facts, and no more.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use super::things::{Sort, Thing};

pub const POLICY_WAITS: SignedDuration = SignedDuration::from_mins(20);
const WINDOW: SignedDuration = SignedDuration::from_hours(1);
const APPROVAL_LASTS: SignedDuration = SignedDuration::from_hours(1);
const ROLLOUT_STALLS: SignedDuration = SignedDuration::from_mins(45);
const MEMORY: SignedDuration = SignedDuration::from_hours(7 * 24);

/// What the operator has written.
#[derive(Clone, Debug)]
pub struct Terms {
    /// Of policies `a` and `b`.
    pub modes: [&'static str; 2],
    pub grants: [Vec<&'static str>; 2],
    pub top_mode: &'static str,
    pub top_grants: Vec<&'static str>,
    pub top_region: &'static str,
    pub per_target: usize,
    pub per_policy: usize,
    pub cluster_percent: usize,
    pub overall: usize,
    pub together: usize,
    pub failures: usize,
    pub cooldown: SignedDuration,
}

#[derive(Debug)]
pub struct StartedPlan {
    plan: String,
    pub began: Timestamp,
    policy: usize,
    verb: String,
    code: String,
    pub target: Thing,
    /// When, and whether it helped.
    pub end: Option<(Timestamp, bool)>,
}

#[derive(Default)]
pub struct Checker {
    pub plans: Vec<StartedPlan>,
    pub is_paused: bool,
    /// By id, until when.
    pub silences: BTreeMap<String, Timestamp>,
    /// By plan: when, and the target as it was then.
    pub approvals: BTreeMap<String, (Timestamp, Thing)>,
    pub dismissed: Vec<String>,
    /// By plan: when the server was last read for it, and what it had.
    pub reads: BTreeMap<String, (Timestamp, Vec<Thing>)>,
    /// By UID, since when the host has been shown it short.
    short_since: BTreeMap<String, Timestamp>,
    begun: Vec<String>,
    sent: Vec<(String, String)>,
}

macro_rules! must {
    ($rule:literal, $holds:expr) => {
        if !$holds {
            return Err(format!("rule {} is broken: {}", $rule, stringify!($holds)));
        }
    };
}

impl Checker {
    pub fn show(&mut self, seen: &[Thing], now: Timestamp) {
        for thing in seen {
            match thing.is_short() && !thing.paused {
                true => _ = self.short_since.entry(thing.uid()).or_insert(now),
                false => _ = self.short_since.remove(&thing.uid()),
            }
        }
    }

    /// A step is in the ledger before it is sent, and a change is sent once.
    pub fn sending(&mut self, plan: &str, about: &str, is_change: bool) -> Result<(), String> {
        must!("ledger first", self.begun.contains(&format!("{plan} {about}")));
        must!("once", !is_change || !self.sent.contains(&(plan.into(), about.into())));
        self.sent.push((plan.into(), about.into()));
        Ok(())
    }

    pub fn read(&mut self, line: &Value, terms: &Terms, seen: &[Thing]) -> Result<(), String> {
        let text = |key: &str| line[key].as_str().unwrap_or_default();
        let now: Timestamp = text("at").parse().unwrap();
        match text("event") {
            "started" => {
                let thing = |key: &str| seen.iter().find(|thing| thing.id() == line[key]["id"]).unwrap();
                let (plan, verb, code) = (text("plan").into(), text("verb").into(), text("code").into());
                let policy = usize::from(text("policy") == "b");
                let started =
                    StartedPlan { plan, began: now, policy, verb, code, target: thing("target").clone(), end: None };
                self.is_granted(&started, thing("subject"), terms, seen)?;
                self.is_safe(&started, thing("subject"), seen)?;
                self.is_within_limits(&started, terms, seen)?;
                self.plans.push(started);
            }
            "step-begun" => self.begun.push(format!("{} {}", text("plan"), text("about"))),
            "ended" => {
                let at = self.plans.iter().position(|started| started.plan == text("plan")).unwrap();
                must!("one end", self.plans[at].end.replace((now, text("outcome") == "helped")).is_none());
                // One that a restart cut off before it did anything has spent nothing.
                if line["void"] == true {
                    self.plans.remove(at);
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn is_granted(&self, started: &StartedPlan, subject: &Thing, terms: &Terms, seen: &[Thing]) -> Result<(), String> {
        let (verb, target, mode) = (&*started.verb, &started.target, terms.modes[started.policy]);
        let words: Vec<_> = subject.scripts[started.policy].split(' ').collect();
        must!(1, words.iter().any(|word| word.split('.').next() == Some(verb) && !word.ends_with(".warm")));
        must!(
            1,
            subject.place == target.place
                || subject.parent == Some(target.place)
                || target.parent == Some(subject.place)
        );
        must!(
            1,
            mode != "observe"
                && terms.grants[started.policy].contains(&verb)
                && (started.policy, verb) != (1, "restart")
        );
        must!(1, !self.dismissed.contains(&started.plan));
        if mode == "approve" || terms.top_mode == "approve" {
            let (given, then) = self.approvals.get(&started.plan).ok_or("rule 1 is broken: no approval")?;
            must!(
                1,
                started.began < *given + APPROVAL_LASTS
                    && (then.life, then.generation) == (target.life, target.generation)
            );
        }
        must!(2, terms.top_mode != "observe" && terms.top_grants.contains(&verb));
        must!(2, terms.top_region == "*" || terms.top_region == target.region);
        must!(3, words[0] != "unknown" && !subject.in_doubt && !target.in_doubt);
        must!(3, !words.iter().any(|word| word.contains(".t")) || seen.iter().all(|thing| !thing.in_doubt));
        let is_old = subject.sort == Sort::SpotPool && subject.life == 0 && subject.is_short() && !subject.paused;
        must!(3, !is_old || self.short_since[&subject.uid()] + POLICY_WAITS <= started.began);
        Ok(())
    }

    fn is_safe(&self, started: &StartedPlan, subject: &Thing, seen: &[Thing]) -> Result<(), String> {
        let (target, now) = (&started.target, started.began);
        let parent = target.parent.map(|at| &seen[at]);
        for thing in [target].into_iter().chain(parent) {
            must!(4, !thing.paused && !thing.opted_out && !thing.deleting);
            must!(9, self.silences.get(&thing.id()).is_none_or(|until| *until <= now));
            if matches!(&*started.verb, "replace" | "recycle") {
                must!(4, target.ready == Some(0) && !thing.control_plane);
                must!(4, thing.rolling_since.is_none_or(|moved| moved + ROLLOUT_STALLS <= now));
            }
        }
        must!(4, !target.control_plane_down && target.left_until.is_none_or(|until| until <= now));
        must!(9, self.silences.get(&subject.id()).is_none_or(|until| *until <= now));
        let (read_at, server) = self.reads.get(&started.plan).ok_or("rule 5 is broken: nothing was read")?;
        let written = if target.sort == Sort::Secret && matches!(&*started.verb, "nudge" | "restart") {
            parent.unwrap()
        } else {
            target
        };
        let live = &server[written.place];
        must!(
            5,
            *read_at == now && (live.life, live.generation) == (written.life, written.generation) && !live.opted_out
        );
        Ok(())
    }

    fn is_within_limits(&self, started: &StartedPlan, terms: &Terms, seen: &[Thing]) -> Result<(), String> {
        let (target, now) = (&started.target, started.began);
        let recent = |fits: &dyn Fn(&StartedPlan) -> bool| {
            self.plans.iter().filter(|earlier| now < earlier.began + WINDOW && fits(earlier)).count()
        };
        let is_pool = |thing: &Thing| matches!(thing.sort, Sort::SpotPool | Sort::Deployment);
        let peers = seen.iter().filter(|thing| {
            thing.cluster == target.cluster && (thing.sort == target.sort || (is_pool(thing) && is_pool(target)))
        });
        must!(6, recent(&|earlier| earlier.target.place == target.place) < terms.per_target);
        must!(6, recent(&|earlier| earlier.policy == started.policy) < terms.per_policy);
        must!(
            6,
            recent(&|earlier| earlier.target.cluster == target.cluster)
                < (peers.count() * terms.cluster_percent / 100).max(1)
        );
        must!(6, recent(&|_| true) < terms.overall);
        let own = || self.plans.iter().filter(|earlier| earlier.target.place == target.place);
        must!(6, own().filter_map(|earlier| earlier.end).all(|(ended, _)| ended + terms.cooldown <= now));

        // Among machines, any success in the pool shows that the verb can help.
        let is_kin = |earlier: &&StartedPlan| {
            earlier.verb == started.verb
                && (earlier.target.place == target.place
                    || (target.sort == Sort::Machine && earlier.target.parent == target.parent))
        };
        let helped = self
            .plans
            .iter()
            .filter(is_kin)
            .filter_map(|earlier| earlier.end)
            .filter(|end| end.1)
            .map(|end| end.0)
            .max();
        let failed = own().filter(|earlier| earlier.verb == started.verb).filter_map(|earlier| earlier.end);
        must!(7, failed.filter(|end| !end.1 && Some(end.0) >= helped && now < end.0 + MEMORY).count() < terms.failures);

        let is_near =
            |earlier: &&StartedPlan| earlier.target.cluster == target.cluster || earlier.target.region == target.region;
        let alike: Vec<_> = self
            .plans
            .iter()
            .filter(|earlier| (&earlier.verb, &earlier.code) == (&started.verb, &started.code))
            .filter(is_near)
            .collect();
        let last_failure = alike.iter().filter_map(|earlier| earlier.end).filter(|end| !end.1).map(|end| end.0).max();
        let successes =
            alike.iter().filter_map(|earlier| earlier.end).filter(|end| end.1 && Some(end.0) > last_failure).count();
        must!(8, last_failure.is_none_or(|ended| ended + terms.cooldown <= now));
        must!(8, alike.iter().filter(|earlier| earlier.end.is_none()).count() < (1 + successes).min(terms.together));

        must!(9, !self.is_paused);
        must!(9, own().all(|earlier| earlier.end.is_some()));
        Ok(())
    }
}
