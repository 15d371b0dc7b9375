//! Builds a Node's subject.

use unwedge_model::{Blocker, Counts, Kind, Moment, Shortfall, Subject, lookup};

use super::drain::drain;
use super::event::faults_of;
use super::join::pending_for;
use super::kinds::PROVIDER;
use super::node::{Node, host_key, instance_key, nodes_key, unclaimed};
use super::pool::{labelled_pool, labelled_pool_id};
use super::shape::shape_of;
use crate::adapter::{Claim, KnownTypes, Meta, Record, Resource, View, Wanted, is};
use crate::key::{IndexKey, index_key};

/// The providers whose Nodes have no machine object and no pool object to speak for them.
const PLAIN: [&str; 2] = [PROVIDER, "cluster-autoscaler"];

impl Node {
    /// Judges it by more than `Ready`, since nothing else tells whether it takes Pods.
    fn describe_plain(&self, meta: &Meta, node: &mut Subject, view: &View<'_>) {
        node.note("plain", Some(true));
        if let Some(why) = self.resting(meta) {
            node.note("resting", Some(why));
            node.shortfall = None;
            node.faults.clear();
            return;
        }
        if let Some(outage) = self.outage(meta, view) {
            node.counts.ready = Some(0);
            node.last_joined = None;
            node.shortfall = Some(Shortfall::since(outage.since));
            node.has_served = outage.has_served;
            node.faults = outage.fault.into_iter().collect();
        }
        node.faults.extend(pending_for(meta, view));
    }
}

impl Resource for Node {
    fn keys(&self, meta: &Meta) -> Vec<IndexKey> {
        let name = host_key(&meta.name);
        let addresses = self.addresses.iter().copied().filter(|address| *address != name);
        addresses.chain([name]).chain(self.provider_id.as_deref().map(instance_key)).collect()
    }

    fn derived_keys(&self, meta: &Meta, view: &View<'_>) -> Vec<IndexKey> {
        match self.claim(meta, view) {
            Some(claim) => {
                let ready =
                    (self.is_ready() || self.stopped(meta).is_some()).then(|| index_key(("ready", claim.listed_key)));
                [nodes_key(&claim.parent), claim.listed_key].into_iter().chain(ready).collect()
            }
            None if meta.is_control_plane() => Vec::new(),
            None => vec![unclaimed(meta.origin.as_deref())],
        }
    }

    fn groups(&self, meta: &Meta, view: &View<'_>) -> Vec<Record> {
        match self.claim(meta, view) {
            Some(Claim { provider, pool, .. }) => vec![shape_of(meta, self, pool, PLAIN.contains(&provider), view)],
            None => {
                let pool = labelled_pool(meta, self);
                let id = pool.as_ref().map(|pool| labelled_pool_id(&pool.meta, view));
                pool.into_iter().chain([shape_of(meta, self, id, true, view)]).collect()
            }
        }
    }

    fn wants(&self, meta: &Meta, _: &KnownTypes) -> Vec<Wanted> {
        meta.deleted.map(|_| Wanted::Pods(meta.name.to_string())).into_iter().collect()
    }

    fn subjects(&self, meta: &Meta, view: &View<'_>) -> Vec<Subject> {
        let claim = self.claim(meta, view);
        let provider = claim.as_ref().map_or(PROVIDER, |claim| claim.provider);
        let (parent, cluster, region) = match claim {
            Some(claim) => (Some(claim.parent), claim.cluster, claim.region),
            None => (labelled_pool(meta, self).map(|pool| labelled_pool_id(&pool.meta, view)), None, None),
        };
        let place = cluster.as_deref().or(meta.origin.as_deref()).unwrap_or_default();
        let id = view.id(provider, Kind::Node, place, &meta.name);
        let label = |key| lookup(&meta.labels, key).map(str::to_owned);
        let one = Some(1);
        let ready = self.is_ready();
        let mut node = Subject {
            parent,
            cluster,
            region: region
                .or_else(|| label("topology.kubernetes.io/region").map(|region| region.to_lowercase().into())),
            conditions: self.conditions.clone(),
            counts: Counts { desired: one, granted: one, launched: one, registered: one, ready: Some(ready.into()) },
            has_served: ready || self.stopped(meta).is_some(),
            last_joined: meta.created.filter(|_| ready),
            shortfall: (!ready).then(|| Shortfall::since(self.stopped(meta).or(meta.created).map(Moment::reported))),
            ..meta.subject(id, provider, Kind::Node)
        };
        node.spec.machine_type = label("node.kubernetes.io/instance-type");
        node.spec.zones = label("topology.kubernetes.io/zone").into_iter().collect();
        node.spec.versions.extend(self.version.iter().map(|version| ("kubernetes".into(), version.to_string())));
        node.spec.image = self.image.as_deref().map(Into::into);
        if let Some(deletion) = &mut node.deletion {
            let stated = faults_of(meta, view).into_iter().filter(|fault| is(&fault.code, "FailedDraining"));
            // A count of the pods that are left comes later than the word on the budget that holds them.
            let each = stated.map(|warning| (Blocker::all_in(&warning.message, "pod"), warning.at));
            let best = each.max_by_key(|(all, at)| (all.iter().any(|blocker| blocker.kind != "pod"), *at));
            deletion.blockers.splice(..0, best.into_iter().flat_map(|(blockers, _)| blockers));
        }
        node.faults.extend(self.unready_fault());
        let is_plain = PLAIN.contains(&provider);
        if is_plain {
            self.describe_plain(meta, &mut node, view);
        }
        // A machine that is being deleted speaks for the Pods on its Node.
        let is_alone = node.deletion.is_some() && is_plain;
        let mut subjects =
            if is_alone { drain(&mut node, meta.origin.as_deref(), &meta.name, view) } else { Vec::new() };
        subjects.push(node);
        subjects
    }
}
