//! Builds a Cluster's subject.

use jiff::Timestamp;
use unwedge_model::{Blocker, Fault, Gap, Hold, Kind, Link, Moment, Shortfall, Subject};

use super::cluster::{CONTROL_PLANE_UP, Cluster};
use super::control_plane::{ClusterState, controlling_machines, of_control_plane};
use super::fields::infrastructure_blocker;
use super::kinds::{CONTROL_PLANE, DEPLOYMENT, MACHINE, PROVIDER, cluster_id, pool_id};
use super::pool::Pool;
use super::pool::naming_control_plane;
use super::{machine, pool};
use crate::adapter::{
    KnownTypes, Meta, Resource, View, Wanted, drop_repeats, fault, hold, inherit_errors, kubectl, progress,
};
use crate::adapters::linked::{OwnerState, Reference};
use crate::adapters::planner::{self, Place};
use crate::catalog::INFRASTRUCTURE;
use crate::key::IndexKey;

const MACHINES_FOLLOWED: usize = 5;

impl Cluster {
    /// For a control plane that is no pool of its own and is on its way to another size or spec: when it last moved.
    fn unfinished_control_plane(&self, meta: &Meta, view: &View<'_>) -> Option<Option<Timestamp>> {
        let (_, plane) =
            self.references.iter().find(|reference| reference.role == "control-plane")?.find(&meta.namespace, view)?;
        let since = plane.status.change_under_way()?.since;
        // While one of its machines goes, that deletion has the deadline.
        let machines = || controlling_machines(&meta.namespace, &meta.name, view);
        machines()
            .all(|machine| machine.deleted.is_none())
            .then(|| machines().filter_map(|machine| machine.created).max().max(since))
    }

    fn planned_control_plane(&self) -> Option<&Reference> {
        self.references.iter().find(|reference| reference.kind == planner::CONTROL_PLANE_KIND)
    }

    /// Adds the step at which Rancher's planner stands, if it drives this cluster and has not finished.
    fn add_planner(&self, meta: &Meta, cluster: &mut Subject, view: &View<'_>) -> Option<()> {
        let own = self
            .planned_control_plane()?
            .find(&meta.namespace, view)
            .and_then(|(_, plane)| plane.status.first(&["Ready"]));
        let step = own.or(self.status.first(&["ControlPlaneReady", "ControlPlaneAvailable"]))?;
        if step.status != Some(true) && !step.message.is_empty() && meta.deleted.is_none() {
            let sees_machines = view.listing(&MACHINE, None, &meta.namespace).is_complete();
            planner::apply(cluster, step, &Place { namespace: &meta.namespace, name: &meta.name, sees_machines }, view);
            // Its message names the machines that it waits for, and gives a step only if there is just one.
            for machine in machine::waiting_on_planner(&meta.namespace, &meta.name, view).take(MACHINES_FOLLOWED) {
                cluster.link(Link::NEEDS, &machine);
            }
        }
        Some(())
    }

    /// The subjects of what it names. It also needs its control plane's pools and machines, which stand by themselves.
    fn follow(
        &self,
        meta: &Meta,
        cluster: &mut Subject,
        is_down: bool,
        is_unfinished: bool,
        view: &View<'_>,
    ) -> Vec<Subject> {
        let owner_conditions = self.status.with_older();
        let mut links = Vec::new();
        let mut members: Vec<_> = of_control_plane(&meta.namespace, &meta.name, view).collect();
        for reference in &self.references {
            let (is_awaited, mirror) = match reference.role {
                "cluster-class" => (self.status.conditions.is_empty(), None),
                "infrastructure" => (
                    is_down && self.status.any(&["InfrastructureReady"], true).is_none(),
                    self.status.first(&["InfrastructureReady"]),
                ),
                _ if reference.of(view.types).is_some_and(|of| of.id() == CONTROL_PLANE.id())
                    && view.get::<Pool>(&CONTROL_PLANE, &meta.namespace, &reference.name).is_some() =>
                {
                    members.push(pool_id(&CONTROL_PLANE, &meta.namespace, &reference.name, view));
                    continue;
                }
                _ => (is_down || is_unfinished, self.status.first(&["ControlPlaneAvailable", "ControlPlaneReady"])),
            };
            links.extend(reference.follow(
                cluster,
                OwnerState { is_awaited, mirror, owner_conditions: &owner_conditions },
                view,
            ));
        }
        members.sort();
        members.dedup();
        if is_down || is_unfinished {
            for member in &members {
                cluster.link(Link::NEEDS, member);
            }
        }
        links
    }
}

impl Resource for Cluster {
    fn keys(&self, meta: &Meta) -> Vec<IndexKey> {
        let driven = self.planned_control_plane().map(|_| planner::driven_key(&meta.namespace, &meta.name));
        let control_planes = self.references.iter().filter(|reference| reference.role == "control-plane");
        control_planes.map(|own| naming_control_plane(&meta.namespace, &own.name)).chain(driven).collect()
    }

    fn wants(&self, _: &Meta, types: &KnownTypes) -> Vec<Wanted> {
        self.references.iter().filter_map(|reference| reference.wanted(types)).collect()
    }

    fn subjects(&self, meta: &Meta, view: &View<'_>) -> Vec<Subject> {
        let was_up = self.status.any(&["ControlPlaneInitialized", "ControlPlaneAvailable"], true).is_some();
        let mut cluster = Subject {
            cluster: Some(meta.name.clone()),
            conditions: self.status.conditions.clone(),
            phase: self.phase.as_deref().map(Into::into),
            has_served: was_up
                || self.initialized.max(self.ready) == Some(true)
                || view.any(machine::joined(&meta.namespace, &meta.name)),
            faults: self.status.failure.clone().into(),
            ..meta.subject(cluster_id(&meta.namespace, &meta.name, view), PROVIDER, Kind::Cluster)
        };
        cluster.spec.versions = self.versions.clone();
        cluster.spec.networks = self.networks.clone();
        cluster.note(
            INFRASTRUCTURE,
            self.references
                .iter()
                .find(|reference| reference.role == "infrastructure")
                .map(|reference| &reference.kind),
        );
        hold(&mut cluster, Hold::Paused, self.paused);
        if let Some(deletion) = &mut cluster.deletion {
            deletion.blockers.extend(infrastructure_blocker(&self.status));
            if let Some(hook) =
                self.status.any(&["Deleting"], true).filter(|condition| condition.reason.contains("Hook"))
            {
                deletion.blockers.push(Blocker::new("hook", &hook.message));
            }
        }
        // It answers for the workers that it holds up, whether or not its control plane's own object is known here.
        let is_blank = !cluster.has_served
            && self.status.first(&CONTROL_PLANE_UP).is_none()
            && self.status.first(&["Ready"]).is_none();
        let is_down = self.is_down(ClusterState::of(&meta.namespace, Some(&meta.name), view).may_serve)
            || (is_blank && !view.any(pool::within(&meta.namespace, &meta.name)));
        let unfinished = self.unfinished_control_plane(meta, view).filter(|_| !is_down);
        let is_staying = meta.deleted.is_none();
        let links = self.follow(meta, &mut cluster, is_down && is_staying, unfinished.is_some() && is_staying, view);
        let topology = self.topology_failure();
        cluster.faults.extend(topology.map(|condition| fault(&condition.reason, &condition.message, condition.since)));
        if is_down {
            inherit_errors(&mut cluster, &links);
            let stalled = self.status.any(&["InfrastructureReady"], false).or(self.outage());
            cluster.faults.extend(stalled.filter(|condition| !condition.message.is_empty()).map(progress));
            let since =
                if cluster.has_served { self.outage().and_then(|condition| condition.since) } else { meta.created };
            cluster.counts.ready = Some(0);
            cluster.shortfall = Some(Shortfall::since(since.map(Moment::reported)));
        } else if let Some(failure) = topology {
            // Its pools keep their old specs, so nothing else shows that a change has not reached them.
            cluster.shortfall = Some(Shortfall::since(failure.since.map(Moment::reported)));
            cluster.note("lacks", Some("topology"));
        } else if let Some(since) = unfinished {
            cluster.shortfall = Some(Shortfall::since(since.map(Moment::reported)));
            cluster.last_joined = since;
            hold(&mut cluster, Hold::Rollout, true);
            cluster.note("lacks", Some("control-plane"));
        }
        self.add_planner(meta, &mut cluster, view);
        // A hook may hold a change for as long as it likes, but not because it fails.
        let held = self
            .status
            .any(&["TopologyReconciled"], false)
            .filter(|condition| topology.is_none() && condition.message.contains("hook"));
        cluster.faults.extend(held.map(progress).filter(Fault::is_error));
        drop_repeats(&mut cluster.faults);
        let listing = view.listing(&DEPLOYMENT, None, &meta.namespace);
        if !listing.is_complete() {
            cluster.gaps.push(Gap {
                fact: "pools",
                message: format!("Its MachineDeployments were not listed. {}", listing.advice()),
                command: Some(format!("{} get {} -o yaml", kubectl(Some(&meta.namespace)), DEPLOYMENT.resource)),
            });
        }
        links.into_iter().chain([cluster]).collect()
    }
}
