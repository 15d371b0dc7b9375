//! What keeps a pool from making machines: its templates, its sets, its cluster and its controller's own checks.

use unwedge_model::{Fault, Hold, Link, Moment, Revision, Shortfall, Subject};

use super::control_plane::ClusterState;
use super::health;
use super::kinds::{MACHINE_POOL, SET};
use super::pool::Pool;
use super::set::Set;
use crate::adapter::{Meta, View, blocked, drop_repeats, hold, inherit_errors, prerequisite, progress};
use crate::adapters::kubernetes::recent_faults;
use crate::adapters::linked::OwnerState;
use crate::adapters::machine_totals::Machines;
use crate::catalog::INFRASTRUCTURE;

/// Where a pool tells of its own troubles. Its other conditions repeat those of its machines.
const OWN: [&str; 5] =
    ["MachinesCreated", "MachineSetReady", "Resized", "CertificatesAvailable", "InfrastructureReady"];
/// A control plane that fails these takes no step, and may be down although each of its Nodes is ready.
const HEALTH: [&str; 2] = ["EtcdClusterHealthy", "ControlPlaneComponentsHealthy"];

const AWAITS_UPGRADE: &str = "Waiting for the control plane to finish its upgrade.";

impl Pool {
    /// Why it makes no machines, where it says so.
    fn reported_faults(&self, meta: &Meta, has_machines: bool, view: &View<'_>) -> Vec<Fault> {
        let conditions = self.status.with_older();
        let is_own =
            |name: &str| OWN.contains(&name) || (!has_machines && ["MachinesReady", "BootstrapReady"].contains(&name));
        let refused = conditions
            .iter()
            .filter(|condition| condition.status == Some(false) && is_own(&condition.name))
            .map(progress);
        let mut faults: Vec<_> = self.blocks().map(blocked).chain(refused.filter(Fault::is_error)).collect();
        faults.extend(self.status.failure.clone());
        faults.extend(recent_faults(meta, &self.status.conditions, view));
        faults
    }

    fn health(&self, is_short: bool) -> impl Iterator<Item = Fault> {
        let unwell = HEALTH.into_iter().filter_map(|name| self.status.first(&[name]));
        // That it cannot be inspected matters only while it holds something up.
        let unwell =
            unwell.filter(move |condition| condition.status == Some(false) || (is_short && condition.status.is_none()));
        unwell.map(|condition| Fault {
            message: format!("{}: {}", condition.name, progress(condition).message),
            ..progress(condition)
        })
    }

    /// What its rollout changes: against the newest older set that still serves, or else its machines' version.
    fn changes(&self, machines: &Machines, sets: &[(&Meta, &Set)]) -> Vec<Revision> {
        let serving = sets.iter().rev().skip(1).find(|(_, set)| set.pool.ready() > 0);
        let by_version = || {
            let (field, wanted) = self.template.version.as_ref()?;
            let old = machines.versions.iter().find(|version| *version != wanted)?.as_str();
            Some(Revision { aspect: field.clone(), wanted: Some(wanted.clone()), actual: Some(old.into()) })
        };
        serving.map_or_else(
            || by_version().into_iter().collect(),
            |(_, set)| self.template.changes_from(&set.pool.template),
        )
    }

    /// Gives a pool whose counts are set its faults and links, and returns the linked subjects.
    pub fn explain(
        &self,
        meta: &Meta,
        pool: &mut Subject,
        machines: &Machines,
        sets: &[(&Meta, &Set)],
        cluster_state: &ClusterState,
        view: &View<'_>,
    ) -> Vec<Subject> {
        let is_short = pool.shortfall.is_some();
        let current = sets.last();
        let made = machines.current(pool).staying;
        let lacks_objects = is_short && made < current.map_or(self.desired, |(_, set)| set.pool.desired);
        pool.note(
            INFRASTRUCTURE,
            self.template.references.last().map(|reference| reference.kind.trim_end_matches("Template")),
        );
        pool.note("control-plane", pool.control_plane.then_some(true));
        pool.note("control-plane-version", cluster_state.version.as_ref().filter(|_| is_short));
        if pool.holds.contains(&Hold::Rollout) {
            pool.spec.revisions = self.changes(machines, sets);
        }

        let owner_conditions =
            [self.status.with_older(), current.map(|(_, set)| set.pool.status.with_older()).unwrap_or_default()]
                .concat();
        let mut links = Vec::new();
        let is_group = meta.of.id() == MACHINE_POOL.id();
        for reference in &self.template.references {
            let (is_awaited, mirror) = match reference.role {
                "infrastructure" if is_group => (is_short, self.status.first(&["InfrastructureReady"])),
                "bootstrap-config" if is_group => {
                    (is_short, self.status.first(&["BootstrapReady", "BootstrapConfigReady"]))
                }
                // A controller that writes this condition would say so there, if a template were missing.
                _ => (lacks_objects && self.status.first(&["ScalingUp"]).is_none(), None),
            };
            links.extend(reference.follow(
                pool,
                OwnerState { is_awaited, mirror, owner_conditions: &owner_conditions },
                view,
            ));
        }
        // No set is made for a template that does not exist, so only the spec shows that a rollout is owed.
        let changes = current.map(|(_, set)| self.template.changes_from(&set.pool.template)).unwrap_or_default();
        let is_missing = |revision: &Revision| {
            links.iter().any(|link| link.exists == Some(false) && Some(&*link.name) == revision.wanted.as_deref())
        };
        if !is_short && !self.is_rollout_paused && changes.iter().any(is_missing) {
            let stated = self.status.any(&["RollingOut"], true).or(self.status.any(&["MachinesUpToDate"], false));
            let since = stated
                .and_then(|condition| condition.since)
                .map(Moment::reported)
                .or(meta.created.map(Moment::assumed));
            pool.shortfall = Some(Shortfall::since(since));
            pool.spec.revisions = changes;
        }
        for (at, (own, set)) in sets.iter().enumerate() {
            let mut subject = prerequisite(pool, "machine-set", SET.kind, &own.name, Some(own), view);
            subject.conditions = set.pool.status.conditions.clone();
            subject.note(INFRASTRUCTURE, pool.attribute(INFRASTRUCTURE));
            let is_current = at + 1 == sets.len();
            if is_current && lacks_objects {
                subject.faults = set.pool.reported_faults(own, !machines.is_empty(), view).into();
                classify_faults(&mut subject, cluster_state, view);
            }
            if is_current || own.deleted.is_some() {
                pool.link(Link::NEEDS, &subject.id);
            }
            links.push(subject);
        }
        if is_short {
            inherit_errors(pool, &links);
            pool.faults.extend(self.reported_faults(meta, !machines.is_empty(), view));
        }
        pool.faults.extend(self.health(is_short));
        classify_faults(pool, cluster_state, view);
        // The control plane's own finding tells if its upgrade stalls.
        let awaits_upgrade =
            |fault: &Fault| fault.message == AWAITS_UPGRADE || fault.message.contains("\"ControlPlaneIsStable\"");
        let is_held_back = cluster_state.is_upgrading
            && links.iter().chain([&*pool]).flat_map(|subject| &subject.faults).any(awaits_upgrade);
        let has_lacking = machines.count.lacking > 0;
        hold(pool, Hold::ControlPlaneUpgrading, is_held_back && !has_lacking && !pool.control_plane);

        // Nothing is made for a control plane until its cluster has a network.
        if let Some(cluster) =
            pool.parent.clone().filter(|_| is_short && pool.control_plane && cluster_state.lacks_infrastructure)
        {
            pool.link(Link::NEEDS, &cluster);
        }
        let newest = machines.newest.as_ref();
        let labels =
            newest.map_or_else(|| health::labels_of_next(meta, pool, &self.template.labels), |own| own.labels.clone());
        let checks = health::selecting(&meta.namespace, pool.cluster.as_deref(), &labels, view);
        for (check, _) in &checks {
            pool.link(Link::CHECKED_BY, &health::id(check, view));
        }
        links
    }
}

/// Classifies its faults. Workers are ahead of their control plane for as long as its upgrade takes, and that is no error.
fn classify_faults(subject: &mut Subject, cluster_state: &ClusterState, view: &View<'_>) {
    view.classify(subject);
    for fault in subject.faults.iter_mut().filter(|fault| fault.class == "version-skew" && cluster_state.is_upgrading) {
        *fault = Fault { at: fault.at, ..Fault::new(Fault::PENDING, AWAITS_UPGRADE) };
    }
    drop_repeats(&mut subject.faults);
}
