//! Builds a NodePool's subject from its claims and its node class.

use unwedge_model::{Counts, Fault, Gap, Kind, Subject};

use super::kinds::{CLAIM, PROVIDER, pool_id};
use super::pool::Pool;
use super::{claim, class};
use crate::adapter::{FAULTS_KEPT, KnownTypes, Meta, Resource, View, Wanted, condition, count, fault};
use crate::adapters::kubernetes::faults_of_family;
use crate::adapters::machines::sum_up;
use crate::catalog::INFRASTRUCTURE;
use crate::key::IndexKey;

impl Pool {
    /// A claim that fails is soon deleted, so only events and the pool's conditions tell of it.
    fn add_faults(&self, meta: &Meta, pool: &mut Subject, claims: &[Subject], view: &View<'_>) {
        let failing = |name| condition(&self.conditions, name).filter(|condition| condition.status == Some(false));
        // Events outlive their cause by an hour, and a claim that has since been launched shows that it has passed.
        let newest = |has: fn(&Counts) -> Option<u32>| {
            claims.iter().filter(|machine| has(&machine.counts) == Some(1)).filter_map(|machine| machine.created).max()
        };
        let launched = newest(|counts| counts.launched);
        pool.faults = faults_of_family(meta, &CLAIM, view).into_iter().filter(|fault| fault.at > launched).collect();
        view.classify(pool);
        let is_no_type = |fault: &Fault| fault.code.as_deref() == Some("NoCompatibleInstanceTypes");
        // It also finds no compatible type when all that fit have just been marked as unavailable.
        let is_explained =
            pool.faults.iter().any(|fault| matches!(&*fault.class, "sold-out" | "quota") && !is_no_type(fault));
        // The other warnings are about claims that were launched, and tell nothing of the next.
        let is_of_a_launch = |fault: &Fault| {
            fault.known.is_some()
                || fault.code.as_deref().is_some_and(|code| code.contains("Launch") || code.contains("Capacity"))
        };
        pool.faults.retain(|fault| {
            is_of_a_launch(fault)
                && !matches!(&*fault.class, "in-use" | "pending")
                && !(is_explained && is_no_type(fault))
        });
        pool.faults.sort_by_key(|fault| fault.at);
        pool.faults.truncate(FAULTS_KEPT);
        let unhealthy = failing("NodeRegistrationHealthy")
            .filter(|condition| condition.since.is_none() || condition.since > newest(|counts| counts.ready));
        for (condition, class) in [(unhealthy, "launches-failing"), (failing("ValidationSucceeded"), "invalid")] {
            if let Some(condition) = condition {
                pool.faults.push(fault(&condition.reason, &condition.message, condition.since));
                view.classify(pool);
                if let Some(last) = pool.faults.last_mut() {
                    last.class = class.into();
                }
            }
        }
        // A claim counts toward the limits from its creation on. So they explain only claims that do not exist.
        if claims.iter().all(|machine| machine.shortfall.is_none() || machine.deletion.is_some()) {
            pool.faults.extend(self.room.iter().filter_map(|(name, left)| self.at_limit(meta, name, *left, view)));
        }
    }

    fn at_limit(&self, meta: &Meta, name: &str, left: f64, view: &View<'_>) -> Option<Fault> {
        let smallest = || self.least_cpus.or_else(|| claim::least_cpus(&meta.name, view)).filter(|_| name == "cpu");
        let message = match smallest() {
            _ if left <= 0.0 => format!("It has reached spec.limits.{name}."),
            Some(least) if left < least => {
                format!("It has {left} left of spec.limits.cpu, and its smallest machine takes {least}.")
            }
            _ => return None,
        };
        Some(Fault::new("at-limit", message))
    }
}

impl Resource for Pool {
    fn keys(&self, _: &Meta) -> Vec<IndexKey> {
        self.class.iter().map(|reference| class::used(&reference.kind, &reference.name)).collect()
    }

    fn wants(&self, _: &Meta, types: &KnownTypes) -> Vec<Wanted> {
        self.class.iter().filter_map(|reference| reference.wanted(types)).collect()
    }

    fn subjects(&self, meta: &Meta, view: &View<'_>) -> Vec<Subject> {
        let claims = claim::of_pool(&meta.name, view);
        let listing = view.listing(&CLAIM, None, "");
        // Some may have been fetched by name, which the pool's own count of its nodes gives away.
        let has_all =
            listing.is_declared_complete() || (listing.is_complete() && self.nodes <= Some(count(claims.iter())));
        let claimed = count(claims.iter().filter(|machine| machine.deletion.is_none()));
        let desired = self.replicas.or((has_all || claimed > 0).then_some(claimed));
        let mut pool = Subject {
            conditions: self.conditions.clone(),
            counts: Counts { desired, granted: desired, ..Counts::default() },
            ..meta.subject(pool_id(&meta.name, view), PROVIDER, Kind::Pool)
        };
        pool.note(INFRASTRUCTURE, self.class.as_ref().map(|class| &class.kind));
        self.add_faults(meta, &mut pool, &claims, view);
        let links = self.class.as_ref().map(|reference| class::follow(&mut pool, reference, view)).unwrap_or_default();
        class::inherit(&mut pool, &links);
        let seen = || self.class.as_ref()?.find("", view)?.1.generation;
        let generation =
            self.class_generation.or_else(seen).map(|generation| format!("; class generation {generation}"));
        pool.note("template", Some(self.template.clone() + &generation.unwrap_or_default()));
        pool.note("autoscaled", self.replicas.is_none().then_some(true));
        sum_up(&mut pool, &claims, has_all, None);
        let unknown = [("desired", pool.counts.desired), ("ready", pool.counts.ready)]
            .into_iter()
            .filter(|(_, count)| count.is_none());
        let of_nodes = claims.iter().flat_map(|claim| &claim.gaps).find(|gap| has_all && gap.fact == "ready");
        pool.gaps.extend(unknown.map(|(fact, _)| {
            of_nodes.cloned().unwrap_or_else(|| Gap {
                fact,
                message: format!("Its NodeClaims were not listed. {}", listing.advice()),
                command: Some(format!("kubectl get {} -o yaml", CLAIM.resource)),
            })
        }));
        links.into_iter().chain([pool]).collect()
    }
}
