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
        let failing = |name| condition(&self.conditions, name).filter(|it| it.status == Some(false));
        // Events outlive their cause by an hour, and a claim that has since been launched shows that it has passed.
        let newest = |has: fn(&Counts) -> Option<u32>| {
            claims.iter().filter(|it| has(&it.counts) == Some(1)).filter_map(|it| it.created).max()
        };
        let launched = newest(|it| it.launched);
        pool.faults = faults_of_family(meta, &CLAIM, view).into_iter().filter(|fault| fault.at > launched).collect();
        view.classify(pool);
        let is_no_type = |fault: &Fault| fault.code.as_deref() == Some("NoCompatibleInstanceTypes");
        // It also finds no compatible type when all that fit have just been marked as unavailable.
        let is_explained = pool.faults.iter().any(|it| matches!(&*it.class, "sold-out" | "quota") && !is_no_type(it));
        // The other warnings are about claims that were launched, and tell nothing of the next.
        let is_of_a_launch = |it: &Fault| {
            it.known.is_some()
                || it.code.as_deref().is_some_and(|code| code.contains("Launch") || code.contains("Capacity"))
        };
        pool.faults.retain(|it| {
            is_of_a_launch(it) && !matches!(&*it.class, "in-use" | "pending") && !(is_explained && is_no_type(it))
        });
        pool.faults.sort_by_key(|fault| fault.at);
        pool.faults.truncate(FAULTS_KEPT);
        let unhealthy =
            failing("NodeRegistrationHealthy").filter(|it| it.since.is_none() || it.since > newest(|it| it.ready));
        for (condition, class) in [(unhealthy, "launches-failing"), (failing("ValidationSucceeded"), "invalid")] {
            if let Some(it) = condition {
                pool.faults.push(fault(&it.reason, &it.message, it.since));
                view.classify(pool);
                pool.faults.last_mut().into_iter().for_each(|it| it.class = class.into());
            }
        }
        // A claim counts toward the limits from its creation on. So they explain only claims that do not exist.
        if claims.iter().all(|it| it.shortfall.is_none() || it.deletion.is_some()) {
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
        self.class.iter().map(|it| class::used(&it.kind, &it.name)).collect()
    }

    fn wants(&self, _: &Meta, types: &KnownTypes) -> Vec<Wanted> {
        self.class.iter().filter_map(|reference| reference.wanted(types)).collect()
    }

    fn subjects(&self, meta: &Meta, view: &View<'_>) -> Vec<Subject> {
        let (claims, listing) = (claim::of_pool(&meta.name, view), view.listing(&CLAIM, None, ""));
        // Some may have been fetched by name, which the pool's own count of its nodes gives away.
        let has_all =
            listing.is_declared_complete() || (listing.is_complete() && self.nodes <= Some(count(claims.iter())));
        let claimed = count(claims.iter().filter(|it| it.deletion.is_none()));
        let desired = self.replicas.or((has_all || claimed > 0).then_some(claimed));
        let mut pool = Subject {
            conditions: self.conditions.clone(),
            counts: Counts { desired, granted: desired, ..Counts::default() },
            ..meta.subject(pool_id(&meta.name, view), PROVIDER, Kind::Pool)
        };
        pool.note(INFRASTRUCTURE, self.class.as_ref().map(|it| &it.kind));
        self.add_faults(meta, &mut pool, &claims, view);
        let links = self.class.as_ref().map(|it| class::follow(&mut pool, it, view)).unwrap_or_default();
        class::inherit(&mut pool, &links);
        let seen = || self.class.as_ref()?.find("", view)?.1.generation;
        let generation = self.class_generation.or_else(seen).map(|it| format!("; class generation {it}"));
        pool.note("template", Some(self.template.clone() + &generation.unwrap_or_default()));
        pool.note("autoscaled", self.replicas.is_none().then_some(true));
        sum_up(&mut pool, &claims, has_all, None);
        let unknown =
            [("desired", pool.counts.desired), ("ready", pool.counts.ready)].into_iter().filter(|it| it.1.is_none());
        let of_nodes = claims.iter().flat_map(|it| &it.gaps).find(|gap| has_all && gap.fact == "ready");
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
