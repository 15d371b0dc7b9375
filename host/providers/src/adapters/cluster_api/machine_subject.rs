//! Builds a Machine's subject.

use jiff::Timestamp;
use unwedge_model::{Hold, Kind, Link, Subject, Verb, lookup};

use super::control_plane::ClusterState;
use super::health;
use super::kinds::{PROVIDER, SET, cluster_id, machine_id, pool_id};
use super::machine::{Machine, controlling, joined, listed_key, unplanned};
use super::owner::OwningPool;
use crate::adapter::{
    KnownTypes, Meta, NODE, PROVIDER_ID, Resource, View, Wanted, drop_repeats, hold, inherit_errors, progress,
};
use crate::adapters::kubernetes::recent_faults;
use crate::adapters::linked::{Linked, NO_STATUS, OwnerState, Reference, infrastructure_machine_key};
use crate::adapters::machine_totals::Machines;
use crate::adapters::machines::{Stages, stage};
use crate::adapters::planner::{ROLES, role_key};
use crate::catalog::INFRASTRUCTURE;
use crate::key::{IndexKey, index_key};

pub(super) fn of_pool(pool: &str, view: &View<'_>) -> Machines {
    view.fold(index_key(("capi machine of", pool)), |meta, machine: &Machine, view| {
        Machines::of(machine.build(meta, view).0)
    })
}

impl Machine {
    /// The subjects of its bootstrap config and its infrastructure. A machine that is not ready takes on their errors.
    fn follow(&self, meta: &Meta, machine: &mut Subject, view: &View<'_>) -> Vec<Subject> {
        // In a manifest that was cut down for a report, the name that the two share has to do.
        let by_name = || {
            let (own, _) = view.only::<Linked>(infrastructure_machine_key(&meta.namespace, &meta.name))?;
            let kind = own.of.kind.into();
            let name = own.name.clone();
            let api_version = Some(own.of.group.into());
            Some(Reference {
                role: "infrastructure",
                field: String::new(),
                kind,
                name: name.to_string(),
                namespace: None,
                api_version,
            })
        };
        let infrastructure = self.infrastructure.clone().or_else(by_name);
        machine.note(INFRASTRUCTURE, infrastructure.as_ref().map(|reference| &reference.kind));
        let is_short = machine.shortfall.is_some() && meta.deleted.is_none();
        let steps = [
            (&self.config, &["BootstrapConfigReady", "BootstrapReady"][..], !self.is_bootstrapped),
            (&infrastructure, &["InfrastructureReady"][..], true),
        ];
        let mut all = Vec::new();
        let mut waiting = None;
        for (reference, mirrors, is_needed) in steps {
            let owner_state = OwnerState {
                is_awaited: is_short && is_needed,
                mirror: self.status.first(mirrors),
                owner_conditions: &self.status.conditions,
            };
            let Some(reference) = reference else {
                let stated =
                    owner_state.mirror.filter(|condition| condition.status != Some(true) && owner_state.is_awaited);
                machine.faults.extend(stated.map(progress));
                continue;
            };
            let mut links = reference.follow(machine, owner_state, view);
            // A server that runs shows that its object has a controller, whatever was cut from the input.
            if self.is_launched {
                for link in &mut links {
                    link.faults.retain(|fault| fault.code.as_deref() != Some(NO_STATUS));
                }
            }
            if reference.role == "bootstrap-config" {
                describe_config(&mut links, machine, self.is_bootstrapped);
            }
            waiting = waiting.or_else(|| links.first()?.faults.iter().find(|fault| !fault.is_error()).cloned());
            all.extend(links);
        }
        if is_short {
            inherit_errors(machine, &all);
            machine.faults.extend(waiting);
        }
        all
    }

    /// What its health checks mean for a machine that is not ready. They count from `from`.
    fn apply_checks(&self, meta: &Meta, machine: &mut Subject, from: Option<Timestamp>, view: &View<'_>) {
        let checks = health::selecting(&meta.namespace, self.cluster.as_deref(), &meta.labels, view);
        let is_silent = self.node.as_ref().map(|_| self.is_silent(meta, view));
        let from = from.filter(|_| !self.skips_remediation);
        machine.left_until = checks.iter().filter_map(|(_, check)| check.deadline(is_silent, from?)).max();
        machine.expected_by = machine.left_until;
        for (check, _) in &checks {
            machine.link(Link::CHECKED_BY, &health::id(check, view));
        }
        let is_marked = self.status.any(&["HealthCheckSucceeded", "OwnerRemediated"], false).is_some()
            || self.status.first(&["ExternallyRemediated"]).is_some();
        hold(machine, Hold::HealthCheck, is_marked || checks.iter().any(|(_, check)| check.forbids_replacing()));
    }

    /// Its subject, and the subjects that it is linked to.
    fn build(&self, meta: &Meta, view: &View<'_>) -> (Subject, Vec<Subject>) {
        let progress = self.progress(meta, view);
        let pool = self.pool(meta, view);
        let set = self.set(meta, view);
        let namespace = &*meta.namespace;
        let cluster = self.cluster.as_deref();
        let pool_id = pool.as_ref().map(|(of, name)| pool_id(of, namespace, name, view));
        let mut machine = Subject {
            parent: pool_id.or(cluster.map(|name| cluster_id(namespace, name, view))),
            cluster: self.cluster.as_deref().map(Into::into),
            region: progress.region.or_else(|| self.server.region()).map(Into::into),
            control_plane: self.is_control_plane(meta),
            opted_out: meta.opted_out || self.skips_remediation,
            phase: self.phase.as_deref().map(Into::into),
            conditions: self.status.conditions.clone(),
            has_served: progress.has_worked,
            last_joined: progress.joined.filter(|_| progress.ready == Some(true)),
            ..meta.subject(machine_id(meta, view), PROVIDER, Kind::Machine)
        };
        let since = progress.changed.or(meta.created).filter(|_| !progress.is_undated);
        stage(
            &mut machine,
            Stages { launched: Some(self.is_launched), registered: progress.registered, ready: progress.ready },
            since,
        );
        machine.spec.zones = self.zone.iter().cloned().collect();
        machine.spec.versions = self.versions.clone();
        let revision = self.owner.as_ref().filter(|owner| owner.kind == SET.kind).map(|owner| &owner.name);
        machine.note("revision", revision);
        machine.note("api-version", Some(&self.api_version));
        machine.note("control-plane", machine.control_plane.then_some(true));
        machine.verbs = if revision.is_some() { &[Verb::Replace] } else { &[] };

        let pool = pool.filter(|(of, _)| of.id() != SET.id());
        let owning_pool = pool.and_then(|(of, name)| OwningPool::of(of, namespace, &name, view));
        for pool in owning_pool.into_iter().chain(set) {
            // Whoever paused a pool's controller has taken its machines in hand. Their deletion goes on all the same.
            hold(&mut machine, Hold::Paused, pool.paused && meta.deleted.is_none());
            hold(&mut machine, Hold::PoolPaused, pool.is_rollout_paused || (pool.paused && meta.deleted.is_some()));
            hold(&mut machine, Hold::Deleting, pool.is_deleting);
        }
        hold(&mut machine, Hold::Paused, self.paused);
        let cluster_state = ClusterState::of(namespace, cluster, view);
        cluster_state.apply(&mut machine);
        if cluster_state.awaits_roles {
            // One whose server has not come is what the planner waits for, so that one is judged.
            machine.holds.retain(|held| *held != Hold::ControlPlaneDown);
            hold(&mut machine, Hold::ControlPlaneDown, self.status.any(&["InfrastructureReady"], true).is_some());
        }

        let mut links = self.follow(meta, &mut machine, view);
        let is_short = progress.ready == Some(false);
        machine.faults.splice(..0, self.reported_faults(meta, !is_short, view));
        machine.faults.extend(self.open_plan().map(crate::adapter::progress));
        if is_short {
            machine.note(PROVIDER_ID, self.server.id.as_ref());
            machine.faults.extend(recent_faults(meta, &self.status.conditions, view));
            let sees_own_cluster =
                || view.listing(&NODE, cluster, "").is_complete_for_cluster(listed_key(namespace, cluster));
            let is_sought = self.node.is_none() && !self.is_external_etcd && (self.is_launched || sees_own_cluster());
            if is_sought {
                machine.faults.extend(self.server.unlinked(meta, sees_own_cluster(), view));
            }
            // A health check starts its clock anew at each of these.
            let launched = self.status.any(&["InfrastructureReady"], true).and_then(|condition| condition.since);
            let from = progress.changed.or(meta.created.max(launched).max(cluster_state.initialized));
            self.apply_checks(meta, &mut machine, from, view);
        }
        links.extend(self.describe_deletion(meta, &mut machine, view));
        machine.faults.extend(self.status.failure.clone());
        view.classify(&mut machine);
        drop_repeats(&mut machine.faults);
        (machine, links)
    }
}

/// Once its data is made, a config has done its work whatever becomes of it. Until then the machine waits on it.
pub(super) fn describe_config(links: &mut Vec<Subject>, machine: &mut Subject, is_done: bool) {
    let Some(config) = links.first_mut() else { return };
    if is_done && config.exists != Some(true) {
        machine.links.retain(|link| link.to != config.id);
        return links.clear();
    }
    if is_done && config.deletion.is_none() {
        config.faults.clear();
    } else if !is_done {
        config.link("waiting", &machine.id);
    }
    config.counts.ready = Some((is_done || config.counts.ready == Some(1)).into());
    for fault in config.faults.iter_mut().filter(|fault| fault.class == "other") {
        fault.class = "bootstrap-not-ready".into();
    }
}

impl Resource for Machine {
    fn keys(&self, meta: &Meta) -> Vec<IndexKey> {
        let namespace = &meta.namespace;
        let cluster = self.cluster.as_deref().unwrap_or_default();
        let with_node =
            self.node.iter().flat_map(|node| [index_key(("capi machine with node", node)), joined(namespace, cluster)]);
        let roles = ROLES.iter().filter(|role| lookup(&meta.labels, role.label) == Some("true"));
        with_node
            .chain(self.is_control_plane(meta).then(|| controlling(namespace, cluster)))
            .chain(roles.map(|role| role_key(namespace, cluster, role)))
            .chain(self.open_plan().next().map(|_| unplanned(namespace, cluster)))
            .collect()
    }

    fn derived_keys(&self, meta: &Meta, view: &View<'_>) -> Vec<IndexKey> {
        let pool = self.pool(meta, view).map(|(of, name)| pool_id(of, &meta.namespace, &name, view));
        pool.iter().map(|pool| index_key(("capi machine of", &**pool))).collect()
    }

    fn wants(&self, meta: &Meta, types: &KnownTypes) -> Vec<Wanted> {
        let kinds = self.config.iter().chain(&self.infrastructure).filter_map(|reference| reference.wanted(types));
        kinds.chain(self.node.clone().filter(|_| meta.deleted.is_some()).map(Wanted::Pods)).collect()
    }

    fn subjects(&self, meta: &Meta, view: &View<'_>) -> Vec<Subject> {
        let (machine, links) = self.build(meta, view);
        links.into_iter().chain([machine]).collect()
    }
}
