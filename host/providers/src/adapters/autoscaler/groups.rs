//! Builds the subjects of the autoscaler and of its node groups, and finds each group's Nodes.

use unwedge_model::{Condition, Counts, Fault, Gap, Id, Kind, Moment, Shortfall, Subject, text};

use super::status::{Group, Status};
use crate::adapter::{Claim, Growth, Meta, NodeIdentity, Offer, Resource, View, fault};
use crate::adapters::kubernetes::{InService, are_pods_listed, faults_of, nodes_key, pool_label};
use crate::key::{IndexKey, index_key};

pub(super) const PROVIDER: &str = "cluster-autoscaler";

/// The attribute that names the ConfigMap which a group is from, as `NAMESPACE/NAME`.
pub(super) const STATUS_OF: &str = "status";

/// The reasons of the Events that tell why a group did not grow.
const FAILURES: [&str; 4] = ["FailedToScaleUpGroup", "ScaleUpFailed", "ScaleUpTimedOut", "FlexScaleUpFailedOnTrigger"];

fn statuses_key(origin: Option<&str>) -> IndexKey {
    index_key(("autoscaler status", origin))
}

fn statuses<'a>(view: &View<'a>) -> impl Iterator<Item = (&'a Meta, &'a Status)> + use<'a> {
    view.find(statuses_key(view.own.origin.as_deref()))
}

impl Group {
    /// GKE's name for it is a URL, and Cluster API's is `KIND/NAMESPACE/NAME`.
    fn short_name(&self) -> &str {
        self.name.rsplit('/').next().unwrap_or_default()
    }

    /// Whether it is another name for an object that has its own adapter, which counts its machines.
    fn has_own_object(&self) -> bool {
        ["MachineDeployment/", "MachineSet/", "MachinePool/"].iter().any(|kind| self.name.starts_with(kind))
    }

    fn id(&self, status: &Meta, view: &View<'_>) -> Id {
        let namespace = Some(&*status.namespace).filter(|namespace| *namespace != "kube-system");
        view.id(PROVIDER, Kind::Pool, status.origin.as_deref().or(namespace).unwrap_or_default(), self.short_name())
    }

    /// No label is sure to equal a group's name, so this goes by each cloud's way of naming things.
    fn has(&self, node: &NodeIdentity<'_>) -> bool {
        let name = self.short_name();
        let mut id_parts = node.provider_id.into_iter().flat_map(|id| id.rsplit('/').skip(1));
        let is_in_scale_set = id_parts.any(|part| part.eq_ignore_ascii_case(name)) && name.ends_with("vmss");
        let is_in_instance_group =
            name.strip_suffix("grp").is_some_and(|stem| stem.ends_with('-') && node.meta.name.starts_with(stem));
        let is_named_after = |pool: &str| {
            let is_uuid = |rest: &str| rest.len() == 37 && rest.matches('-').count() == 5;
            name == pool
                || name.strip_prefix("eks-").and_then(|rest| rest.strip_prefix(pool)).is_some_and(is_uuid)
                || name.strip_prefix(pool).is_some_and(|rest| rest.starts_with('.'))
                || name.contains(&format!("-nodegroup-{pool}-NodeGroup-"))
        };
        let has_its_id = || node.meta.labels.iter().any(|(key, value)| key.contains("pool") && value == name);
        is_in_scale_set
            || is_in_instance_group
            || pool_label(&node.meta.labels).is_some_and(|(_, pool)| is_named_after(pool) || has_its_id())
    }

    fn is_backing_off(&self) -> bool {
        self.scale_up.word == "Backoff"
    }

    fn is_at_maximum(&self) -> bool {
        self.max.is_some() && self.target >= self.max
    }

    /// What keeps it from growing, the most telling first. `warnings` are the Events on the ConfigMap.
    fn faults(&self, warnings: &[Fault], service: &InService, pool: &Subject) -> Vec<Fault> {
        let names_it = |warning: &&Fault| {
            let mut words = warning.message.split(' ').map(|word| word.trim_end_matches([':', ',', ';']));
            warning.code.as_deref().is_some_and(|code| FAILURES.contains(&code)) && words.any(|word| word == self.name)
        };
        // An Event outlives its cause. It holds through a backoff and the next try, until a Node has joined.
        let is_open = self.is_backing_off() || pool.counts.is_short();
        let holds = |warning: &&Fault| is_open && (self.is_backing_off() || warning.repeated > pool.last_joined);
        let mut faults = Vec::new();
        if let Some(message) =
            self.error_message.as_ref().or(self.error_code.as_ref()).filter(|_| self.is_backing_off())
        {
            faults.push(fault(self.error_code.as_deref().unwrap_or_default(), message, self.scale_up.since));
        }
        let latest = warnings.iter().filter(names_it).filter(holds).max_by_key(|warning| warning.repeated);
        faults.extend(latest.map(|warning| Fault { repeated: None, ..warning.clone() }));
        let mut observe = |code, message: String, since| faults.push(fault(code, &message, since));
        if self.long_unregistered > 0 {
            let instances = if self.long_unregistered == 1 {
                "an instance".into()
            } else {
                format!("{} instances", self.long_unregistered)
            };
            observe(
                "LongUnregistered",
                format!("It has {instances} that the autoscaler has given up waiting for."),
                None,
            );
        }
        if self.resource_unready > 0 && pool.counts.is_short() {
            observe("ResourceUnready", format!("It has {} such Nodes.", self.resource_unready), None);
        }
        if self.health.word == "Unhealthy" && service.out_since.is_none() {
            observe("GroupUnhealthy", "It is marked Unhealthy.".into(), self.health.since);
        }
        if self.is_backing_off() && faults.is_empty() {
            faults.push(fault("Backoff", "It is in backoff, and no Event says why.", self.scale_up.since));
        }
        faults
    }

    fn subject(&self, autoscaler: &Subject, status: &Meta, warnings: &[Fault], view: &View<'_>) -> Subject {
        let id = self.id(status, view);
        let service = InService::of(nodes_key(&id), view);
        // A Node that somebody has taken out of service is not lacking, and one that is ready may still take no Pods.
        let has_all_nodes = service.seen > 0 && service.seen >= self.registered;
        let out = service.nodes - service.ready;
        let ready =
            if has_all_nodes { self.registered.saturating_sub(out.max(self.resource_unready)) } else { self.ready };
        let instances = self.registered.saturating_add(self.unregistered).saturating_add(self.long_unregistered);
        let mut pool = Subject {
            provider: PROVIDER.into(),
            kind: Kind::Pool,
            name: self.short_name().into(),
            phase: Some(self.scale_up.word.clone()).filter(|word| !word.is_empty()).map(Into::into),
            counts: Counts {
                desired: self.target,
                granted: self.target,
                // On some clouds it counts an instance from when it was asked for, and on others not until much later.
                launched: Some(instances).filter(|instances| Some(*instances) >= self.target),
                registered: Some(self.registered),
                ready: Some(ready),
            },
            exists: Some(true),
            created: status
                .created
                .or(self.health.since)
                .or(autoscaler.conditions.first().and_then(|updated| updated.since)),
            has_served: ready > 0,
            id,
            ..Subject::default()
        };
        service.describe(&mut pool);
        pool.link("scaled-by", &autoscaler.id);
        pool.note(STATUS_OF, Some(format!("{}/{}", status.namespace, status.name)));
        pool.note("autoscaled", Some(true));
        pool.note("min-size", self.min);
        pool.note("max-size", self.max);
        pool.note("pods-listed", are_pods_listed(view).then_some(true));
        pool.faults = self.faults(warnings, &service, &pool).into();
        let failed = warnings.iter().filter(|warning| pool.faults.iter().any(|own| own.message == warning.message));
        let backoff = self.scale_up.since.filter(|_| self.is_backing_off());
        pool.failed_at = failed.filter_map(|warning| warning.repeated).max().max(backoff);
        if self.is_at_maximum() && self.min < self.max && !pool.counts.is_short() {
            pool.faults
                .push(Fault::new("at-limit", format!("It has its maxSize of {}.", self.max.unwrap_or_default())));
        }
        if self.has_own_object() {
            pool.counts = Counts::default();
            pool.note("spec-only", Some(true));
        } else if pool.counts.is_short() {
            let is_growing = ["InProgress", "Backoff"].contains(&&*self.scale_up.word);
            let asked = self.scale_up.since.filter(|_| is_growing);
            let times = [asked.map(Moment::reported), service.out_since].into_iter().flatten();
            pool.shortfall = Some(Shortfall::since(times.min_by_key(|since| since.at)));
        } else if self.target.is_none() {
            let message =
                "The autoscaler's status has no cloudProviderTarget for it. Supply the whole ConfigMap.".into();
            pool.gaps.push(Gap { fact: "desired", message, command: None });
        }
        pool
    }
}

pub(super) fn claim(node: &NodeIdentity<'_>, view: &View<'_>) -> Option<Claim> {
    let groups = statuses(view).flat_map(|(meta, status)| status.groups.iter().map(move |group| (meta, group)));
    let (status, group) = groups.into_iter().find(|(_, group)| !group.has_own_object() && group.has(node))?;
    let id = group.id(status, view);
    let listed_key = index_key("node of an autoscaled group");
    Some(Claim { provider: PROVIDER, parent: id.clone(), pool: Some(id), cluster: None, region: None, listed_key })
}

pub(super) fn offers(view: &View<'_>) -> Vec<Offer> {
    let mut offers = Vec::new();
    for (meta, status) in statuses(view) {
        for group in status.groups.iter().filter(|group| group.max != Some(0)) {
            let growth = if group.is_backing_off() {
                Growth::BackingOff
            } else if group.is_at_maximum() && Some(group.ready) >= group.target {
                Growth::AtMaximum
            } else {
                Growth::Open
            };
            offers.push(Offer {
                pool: group.id(meta, view),
                name: group.name.clone(),
                template: None,
                growth,
                limits: group.max.map(|max| (text("nodes"), max.into())).into_iter().collect(),
                room: Vec::new(),
            });
        }
    }
    offers
}

impl Resource for Status {
    fn keys(&self, meta: &Meta) -> Vec<IndexKey> {
        vec![statuses_key(meta.origin.as_deref())]
    }

    fn subjects(&self, meta: &Meta, view: &View<'_>) -> Vec<Subject> {
        let place = meta.origin.as_deref().unwrap_or(&meta.namespace);
        let mut autoscaler =
            meta.subject(view.id(PROVIDER, Kind::Prerequisite, place, &meta.name), PROVIDER, Kind::Prerequisite);
        autoscaler.spec.role = Some("autoscaler".into());
        let updated = Condition {
            name: "Updated".into(),
            status: self.updated.map(|_| true),
            reason: text(""),
            message: text(""),
            since: self.updated,
            is_error: None,
        };
        autoscaler.conditions = [updated].into();
        if let Some(why) = &self.initializing {
            let message = format!("It says Initializing. {why}");
            autoscaler.faults.push(fault(
                "AutoscalerInitializing",
                message.trim(),
                meta.created.filter(|_| why.is_empty()),
            ));
        }
        if let Some(state) = &self.unhealthy {
            autoscaler.faults.push(fault("ClusterUnhealthy", "It says that the cluster is Unhealthy.", state.since));
        }
        let warnings = faults_of(meta, view);
        let mut subjects: Vec<_> =
            self.groups.iter().map(|group| group.subject(&autoscaler, meta, &warnings, view)).collect();
        subjects.push(autoscaler);
        subjects
    }
}
