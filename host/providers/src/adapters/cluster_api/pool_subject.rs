//! Builds a pool's subject from its machines, its sets and its controller's counts.

use unwedge_model::{Basis, Counts, Gap, Hold, Kind, Moment, Shortfall, Subject};

use super::cluster::Cluster;
use super::control_plane::ClusterState;
use super::fields::{Roles, roles};
use super::kinds::{CONTROL_PLANE, DEPLOYMENT, MACHINE, MACHINE_POOL, PROVIDER, cluster_id, pool_id};
use super::pool::{Pool, control_plane_of, naming_control_plane, within};
use super::set::Set;
use super::{machine_subject, set};
use crate::adapter::{KnownTypes, Meta, Resource, View, Wanted, hold, kubectl};
use crate::adapters::machine_totals::Machines;
use crate::adapters::machines::{pause, sum_up};
use crate::key::IndexKey;

impl Pool {
    /// Sets its counts and its clock from its machines, its current set and its controller's word.
    fn measure(
        &self,
        meta: &Meta,
        pool: &mut Subject,
        machines: &Machines,
        current: Option<(&Meta, &Set)>,
        view: &View<'_>,
    ) {
        let listing = view.listing(&MACHINE, None, &meta.namespace);
        // Most MachinePools have no Machines, whatever their size.
        let has_objects = meta.of.id() != MACHINE_POOL.id() || !machines.is_empty();
        let is_all = self.report.as_ref().is_none_or(|report| report.machines <= machines.count.all);
        let reported = self.report.as_ref().map(|report| report.ready).or((!has_objects).then_some(0));
        sum_up(pool, machines, has_objects && is_all && listing.is_complete(), reported);
        // The old machines keep the count full while the new set cannot make its first.
        let made = machines.current(pool).all;
        let cannot_make_machines = |set: &Pool| {
            made.max(set.report.as_ref().map_or(0, |report| report.machines)) < set.desired
                && (set.report.is_some() || listing.is_complete())
        };
        let is_mixed = made < machines.count.staying;
        let stalled_set = current.filter(|(_, set)| is_mixed && cannot_make_machines(&set.pool));
        // A control plane takes each step of a rollout only once all its machines are well, and has no deadline for that.
        let under_way =
            self.status.change_under_way().filter(|_| meta.of.id() == CONTROL_PLANE.id() && !machines.is_busy);
        let moved = machines.newest.as_ref().and_then(|newest| newest.created).max(pool.last_joined);
        let blocked = under_way.map(|condition| Shortfall::since(condition.since.max(moved).map(Moment::reported)));
        pool.shortfall = pool.shortfall.or(stalled_set.map(|_| Shortfall::since(None))).or(blocked);
        if pool.shortfall.is_none() {
            // A machine that is ready speaks for its own errors.
            pool.links.clear();
        }
        if let Some(shortfall) = &mut pool.shortfall {
            // With no machine to date it, the controller's own word on when it began to scale is the best there is.
            let scaling =
                current.and_then(|(_, set)| set.pool.scaling_since(true)).or(self.scaling_since(!machines.is_empty()));
            let scaling = scaling
                .filter(|_| machines.is_empty() || shortfall.since.is_none())
                .and_then(|at| pool.last_joined.max(Some(at)));
            let is_unmade = (machines.is_empty() && !pool.has_served) || (stalled_set.is_some() && made == 0);
            let revised = current.and_then(|(set, _)| set.created).filter(|_| is_unmade);
            shortfall.since = scaling.map(Moment::reported).or(revised.map(Moment::assumed)).or(shortfall.since);
            // Its controller has not noticed the latest edit, which may be a moment old.
            let is_new = self.is_unobserved || self.status.any(&["ReplicasReady"], true).is_some();
            shortfall.since = shortfall.since.filter(|since| since.basis != Basis::Assumed || !is_new);
        }
        if pool.counts.ready.is_none() {
            pool.gaps.push(Gap {
                fact: "ready",
                message: format!(
                    "Its status has no counts, and its Machines were not listed or give no word of their Nodes. {}",
                    listing.advice()
                ),
                command: Some(format!("{} get {} -o yaml", kubectl(Some(&meta.namespace)), MACHINE.resource)),
            });
        }
    }
}

impl Resource for Pool {
    fn keys(&self, meta: &Meta) -> Vec<IndexKey> {
        let Some(cluster) = &self.cluster else { return Vec::new() };
        let own = (meta.of.id() == CONTROL_PLANE.id()).then(|| control_plane_of(&meta.namespace, cluster));
        own.into_iter().chain([within(&meta.namespace, cluster)]).collect()
    }

    fn wants(&self, _: &Meta, types: &KnownTypes) -> Vec<Wanted> {
        self.template.references.iter().filter_map(|reference| reference.wanted(types)).collect()
    }

    fn subjects(&self, meta: &Meta, view: &View<'_>) -> Vec<Subject> {
        // In a manifest, a control plane lacks the label and the owner that its controller will give it.
        let named_by = || {
            let mut clusters = view.find::<Cluster>(naming_control_plane(&meta.namespace, &meta.name));
            clusters.next().filter(|_| meta.of.id() == CONTROL_PLANE.id()).map(|(cluster, _)| cluster.name.to_string())
        };
        let cluster = self.cluster.clone().or_else(named_by);
        let mut pool = Subject {
            parent: cluster.as_ref().map(|name| cluster_id(&meta.namespace, name, view)),
            cluster: cluster.map(Into::into),
            phase: self.phase.as_deref().map(Into::into),
            conditions: self.status.conditions.clone(),
            counts: Counts { desired: Some(self.desired), granted: Some(self.desired), ..Counts::default() },
            ..meta.subject(pool_id(meta.of, &meta.namespace, &meta.name, view), PROVIDER, Kind::Pool)
        };
        let machines = machine_subject::of_pool(&pool.id, view);
        let Roles { serves_api, holds_etcd } = roles(&self.template.labels);
        pool.control_plane =
            meta.of.id() == CONTROL_PLANE.id() || serves_api || holds_etcd || machines.has_control_plane;
        let sets = if meta.of.id() == DEPLOYMENT.id() { set::of_deployment(meta, view) } else { Vec::new() };
        let current = sets.last().copied();
        let newest = || machines.newest.as_ref()?.revision.as_deref();
        pool.note("revision", current.map(|(set, _)| &*set.name).or_else(newest));
        pool.note("template", Some(&self.template.fingerprint));
        pool.note("autoscaled", self.autoscaled.then_some(true));
        pool.spec.versions.extend(self.version().map(|version| ("kubernetes".into(), version.into())));
        let count = machines.count;
        let is_mixed = machines.current(&pool).staying < count.staying;
        hold(&mut pool, Hold::Rollout, is_mixed || self.is_updating());
        // A pause below it explains its shortfall, unless a machine that is not paused is missing or lacking too.
        let is_held = count.all >= self.desired && count.lacking > 0 && count.paused == count.lacking;
        hold(&mut pool, Hold::Paused, self.paused || is_held || current.is_some_and(|(_, set)| set.pool.paused));

        self.measure(meta, &mut pool, &machines, current, view);
        let cluster_state = ClusterState::of(&meta.namespace, self.cluster.as_deref(), view);
        cluster_state.apply(&mut pool);
        let links = self.explain(meta, &mut pool, &machines, &sets, &cluster_state, view);
        if self.is_rollout_paused {
            pause(&mut pool, count.lacking > 0);
        }
        links.into_iter().chain([pool]).collect()
    }
}
