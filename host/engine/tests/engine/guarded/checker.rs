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
pub struct Deed {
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
    pub deeds: Vec<Deed>,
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
                let thing = |key: &str| seen.iter().find(|it| it.id() == line[key]["id"]).unwrap();
                let (plan, verb, code) = (text("plan").into(), text("verb").into(), text("code").into());
                let policy = usize::from(text("policy") == "b");
                let deed = Deed { plan, began: now, policy, verb, code, target: thing("target").clone(), end: None };
                self.is_granted(&deed, thing("subject"), terms, seen)?;
                self.is_safe(&deed, thing("subject"), seen)?;
                self.is_within_brakes(&deed, terms, seen)?;
                self.deeds.push(deed);
            }
            "step-begun" => self.begun.push(format!("{} {}", text("plan"), text("about"))),
            "ended" => {
                let at = self.deeds.iter().position(|deed| deed.plan == text("plan")).unwrap();
                must!("one end", self.deeds[at].end.replace((now, text("outcome") == "helped")).is_none());
                // One that a restart cut off before it did anything has spent nothing.
                if line["void"] == true {
                    self.deeds.remove(at);
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn is_granted(&self, deed: &Deed, subject: &Thing, terms: &Terms, seen: &[Thing]) -> Result<(), String> {
        let (verb, target, mode) = (&*deed.verb, &deed.target, terms.modes[deed.policy]);
        let words: Vec<_> = subject.scripts[deed.policy].split(' ').collect();
        must!(1, words.iter().any(|word| word.split('.').next() == Some(verb) && !word.ends_with(".warm")));
        must!(
            1,
            subject.place == target.place
                || subject.parent == Some(target.place)
                || target.parent == Some(subject.place)
        );
        must!(
            1,
            mode != "observe" && terms.grants[deed.policy].contains(&verb) && (deed.policy, verb) != (1, "restart")
        );
        must!(1, !self.dismissed.contains(&deed.plan));
        if mode == "approve" || terms.top_mode == "approve" {
            let (given, then) = self.approvals.get(&deed.plan).ok_or("rule 1 is broken: no approval")?;
            must!(
                1,
                deed.began < *given + APPROVAL_LASTS
                    && (then.life, then.generation) == (target.life, target.generation)
            );
        }
        must!(2, terms.top_mode != "observe" && terms.top_grants.contains(&verb));
        must!(2, terms.top_region == "*" || terms.top_region == target.region);
        must!(3, words[0] != "unknown" && !subject.in_doubt && !target.in_doubt);
        must!(3, !words.iter().any(|word| word.contains(".t")) || seen.iter().all(|it| !it.in_doubt));
        let is_old = subject.sort == Sort::SpotPool && subject.life == 0 && subject.is_short() && !subject.paused;
        must!(3, !is_old || self.short_since[&subject.uid()] + POLICY_WAITS <= deed.began);
        Ok(())
    }

    fn is_safe(&self, deed: &Deed, subject: &Thing, seen: &[Thing]) -> Result<(), String> {
        let (target, now) = (&deed.target, deed.began);
        let parent = target.parent.map(|at| &seen[at]);
        for it in [target].into_iter().chain(parent) {
            must!(4, !it.paused && !it.opted_out && !it.deleting);
            must!(9, self.silences.get(&it.id()).is_none_or(|until| *until <= now));
            if matches!(&*deed.verb, "replace" | "recycle") {
                must!(4, target.ready == Some(0) && !it.control_plane);
                must!(4, it.rolling_since.is_none_or(|moved| moved + ROLLOUT_STALLS <= now));
            }
        }
        must!(4, !target.control_plane_down && target.left_until.is_none_or(|until| until <= now));
        must!(9, self.silences.get(&subject.id()).is_none_or(|until| *until <= now));
        let (read_at, server) = self.reads.get(&deed.plan).ok_or("rule 5 is broken: nothing was read")?;
        let written = if target.sort == Sort::Secret && matches!(&*deed.verb, "nudge" | "restart") {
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

    fn is_within_brakes(&self, deed: &Deed, terms: &Terms, seen: &[Thing]) -> Result<(), String> {
        let (target, now) = (&deed.target, deed.began);
        let recent =
            |fits: &dyn Fn(&Deed) -> bool| self.deeds.iter().filter(|it| now < it.began + WINDOW && fits(it)).count();
        let is_pool = |it: &Thing| matches!(it.sort, Sort::SpotPool | Sort::Deployment);
        let peers = seen
            .iter()
            .filter(|it| it.cluster == target.cluster && (it.sort == target.sort || (is_pool(it) && is_pool(target))));
        must!(6, recent(&|it| it.target.place == target.place) < terms.per_target);
        must!(6, recent(&|it| it.policy == deed.policy) < terms.per_policy);
        must!(
            6,
            recent(&|it| it.target.cluster == target.cluster) < (peers.count() * terms.cluster_percent / 100).max(1)
        );
        must!(6, recent(&|_| true) < terms.overall);
        let own = || self.deeds.iter().filter(|it| it.target.place == target.place);
        must!(6, own().filter_map(|it| it.end).all(|(ended, _)| ended + terms.cooldown <= now));

        // Among machines, any success in the pool shows that the verb can help.
        let is_kin = |it: &&Deed| {
            it.verb == deed.verb
                && (it.target.place == target.place
                    || (target.sort == Sort::Machine && it.target.parent == target.parent))
        };
        let helped =
            self.deeds.iter().filter(is_kin).filter_map(|it| it.end).filter(|end| end.1).map(|end| end.0).max();
        let failed = own().filter(|it| it.verb == deed.verb).filter_map(|it| it.end);
        must!(7, failed.filter(|end| !end.1 && Some(end.0) >= helped && now < end.0 + MEMORY).count() < terms.failures);

        let is_near = |it: &&Deed| it.target.cluster == target.cluster || it.target.region == target.region;
        let alike: Vec<_> =
            self.deeds.iter().filter(|it| (&it.verb, &it.code) == (&deed.verb, &deed.code)).filter(is_near).collect();
        let last_failure = alike.iter().filter_map(|it| it.end).filter(|end| !end.1).map(|end| end.0).max();
        let successes = alike.iter().filter_map(|it| it.end).filter(|end| end.1 && Some(end.0) > last_failure).count();
        must!(8, last_failure.is_none_or(|ended| ended + terms.cooldown <= now));
        must!(8, alike.iter().filter(|it| it.end.is_none()).count() < (1 + successes).min(terms.together));

        must!(9, !self.is_paused);
        must!(9, own().all(|it| it.end.is_some()));
        Ok(())
    }
}
