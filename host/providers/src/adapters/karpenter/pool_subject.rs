//! Builds a NodePool's subject from its claims and its node class.

use unwedge_model::{Counts, Fault, Gap, Kind, Subject};

use super::kinds::{CLAIM, PROVIDER, pool_id};
use super::pool::Pool;
use super::{claim, class};
use crate::adapter::{FAULTS_KEPT, KnownTypes, Meta, Resource, View, Wanted, condition, fault};
use crate::adapters::kubernetes::warnings_of_family;
use crate::adapters::machine_totals::Machines;
use crate::adapters::machines::sum_up;
use crate::catalog::INFRASTRUCTURE;
use crate::key::IndexKey;

/// The other warnings are about claims that were launched, and tell nothing of the next.
fn is_of_a_launch(fault: &Fault) -> bool {
    let is_named = |code: &str| code.contains("Launch") || code.contains("Capacity");
    (fault.known.is_some() || fault.code.as_deref().is_some_and(is_named))
        && !matches!(&*fault.class, "in-use" | "pending")
}

impl Pool {
    /// A claim that fails is soon deleted, so only events and the pool's conditions tell of it.
    fn add_faults(&self, meta: &Meta, pool: &mut Subject, claims: &Machines, view: &View<'_>) {
        let failing = |name| condition(&self.conditions, name).filter(|condition| condition.status == Some(false));
        let warnings = warnings_of_family(meta, &CLAIM, pool, is_of_a_launch, view);
        // Events outlive their cause by an hour, and a claim that has since been launched shows that it has passed.
        let mut faults = warnings.after(claims.newest_launched);
        let is_no_type = |fault: &Fault| fault.code.as_deref() == Some("NoCompatibleInstanceTypes");
        // It also finds no compatible type when all that fit have just been marked as unavailable.
        if faults.iter().any(|fault| matches!(&*fault.class, "sold-out" | "quota") && !is_no_type(fault)) {
            faults.retain(|fault| !is_no_type(fault));
        }
        faults.sort_by_key(|fault| fault.at);
        pool.faults = faults.into_iter().take(FAULTS_KEPT).cloned().collect();
        let unhealthy = failing("NodeRegistrationHealthy")
            .filter(|condition| condition.since.is_none() || condition.since > claims.newest_ready);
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
        if claims.count.lacking == 0 {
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
        let has_all = listing.is_declared_complete() || (listing.is_complete() && self.nodes <= Some(claims.count.all));
        let claimed = claims.count.staying;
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
        let of_nodes = claims.ready_gap.as_deref().filter(|_| has_all);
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
