//! Builds one subject of all the waiting Pods of a workload. The one that has waited longest stands for them.

use jiff::Timestamp;
use unwedge_model::{Counts, Gap, Id, Kind, Link, Shortfall, Subject, Text};

use super::matching::place;
use super::pod::{Excuse, Owner, Pod, any_pod};
use super::verdicts::{Verdict, scheduler_fault};
use crate::adapter::{
    Meta, NODE, Record, Resource, Summary, UNBOUND_POD, View, describe_amount, members_key, name_key,
};
use crate::adapters::kubernetes::kinds::{PROVIDER, WORKLOAD};
use crate::adapters::kubernetes::shape::all_shapes;
use crate::key::IndexKey;

/// The attribute that names the Pod which stands for a workload.
pub(crate) const POD_NAME: &str = "pod";

/// Autoscalers limit their Events, so some Pods get none. So many are asked before a workload counts as having none.
const PODS_ASKED: usize = 20;

struct Workload(Owner);

/// Whether a Pod that waits would be among the records.
pub(crate) fn are_pods_listed(view: &View<'_>) -> bool {
    view.listing(&UNBOUND_POD, None, "").is_complete_given(any_pod())
}

fn is_in_focus(pod: &Meta, view: &View<'_>) -> bool {
    let focus = view.settings.focus;
    focus.is_some_and(|own| own.name == pod.name && own.namespace.as_ref().is_none_or(|name| *name == pod.namespace))
}

fn id(meta: &Meta, kind: &str, view: &View<'_>) -> Id {
    let place = [meta.origin.as_deref().unwrap_or_default(), &meta.namespace, &kind.to_lowercase()];
    let place: Vec<_> = place.into_iter().filter(|part| !part.is_empty()).collect();
    view.id(PROVIDER, Kind::Workload, &place.join("/"), &meta.name)
}

/// The subject of a Pod that has its Node, for someone who asks about that very Pod.
pub(crate) fn placed_in_focus(pod: &Meta, node: &str, view: &View<'_>) -> Option<Subject> {
    let mut subject = is_in_focus(pod, view).then(|| pod.subject(id(pod, "Pod", view), PROVIDER, Kind::Workload))?;
    subject.deletion = None;
    subject.note("node", Some(node));
    Some(subject)
}

impl Resource for Pod {
    fn keys(&self, _: &Meta) -> Vec<IndexKey> {
        vec![any_pod()]
    }

    fn groups(&self, meta: &Meta, view: &View<'_>) -> Vec<Record> {
        let Some(mut owner) = self.workload.clone() else { return Vec::new() };
        if is_in_focus(meta, view) {
            owner = Owner { kind: "Pod".into(), name: meta.name.as_str().into(), group: Some(Text::new()) };
        }
        meta.of_group(&WORKLOAD, &meta.namespace, &owner.name, &owner.kind).with(Workload(owner)).into_iter().collect()
    }
}

/// Orders Pods by their need of a Node: no excuse first, and then the longest wait.
type Need = (Option<Excuse>, bool, Option<Timestamp>);

/// The Pod that stands for a workload, and how many have the same excuse or none.
#[derive(Clone, Default)]
struct Neediest {
    pod: Option<(Need, Text)>,
    alike: u32,
}

impl Neediest {
    fn of(meta: &Meta, pod: &Pod, _: &View<'_>) -> Self {
        let need = (pod.excuse, pod.since.is_none(), pod.since.map(|since| since.at));
        Self { pod: Some((need, meta.name.as_str().into())), alike: 1 }
    }
}

impl Summary for Neediest {
    fn add(&mut self, later: &Self) {
        let excuse = |pod: &Option<(Need, Text)>| pod.as_ref().map(|((excuse, ..), _)| *excuse);
        let pod = self.pod.iter().chain(&later.pod).min_by_key(|(need, _)| *need).cloned();
        let alike = [&*self, later].into_iter().filter(|part| excuse(&part.pod) == excuse(&pod));
        *self = Self { alike: alike.map(|part| part.alike).sum(), pod };
    }
}

impl Resource for Workload {
    fn subjects(&self, meta: &Meta, view: &View<'_>) -> Vec<Subject> {
        let pods = || view.find::<Pod>(members_key(meta));
        let Neediest { pod, alike: waiting } = view.fold(members_key(meta), Neediest::of);
        let mut named =
            pod.iter().flat_map(|(_, name)| view.find::<Pod>(name_key(&UNBOUND_POD, &meta.namespace, name)));
        let Some((first_meta, first)) = named.find(|(own, _)| own.origin == meta.origin) else { return Vec::new() };
        let alike = || pods().filter(|(_, pod)| pod.excuse == first.excuse);
        let Self(Owner { kind, group, .. }) = self;
        // kubectl takes a kind for a resource, so no plural has to be guessed.
        let resource =
            group.as_ref().map(|group| format!("{}.{group}", kind.to_lowercase()).trim_end_matches('.').into());
        let mut workload = Subject {
            uid: None,
            object_kind: Some(kind.clone()),
            resource,
            labels: first_meta.labels.clone(),
            created: first_meta.created,
            conditions: first.scheduled.iter().cloned().collect(),
            counts: Counts { desired: Some(waiting), ..Counts::default() },
            ..meta.subject(id(meta, kind, view), PROVIDER, Kind::Workload)
        };
        workload.note(POD_NAME, Some(&first_meta.name));
        workload.note("controller", first.controller.as_ref());
        let requests: Vec<_> = first.requests.iter().map(|(name, amount)| describe_amount(name, *amount)).collect();
        workload.note("requests", Some(requests.join(", ")).filter(|text| !text.is_empty()));
        if let Some(excuse) = first.excuse {
            workload.note("excuse", Some(excuse.name()));
            return vec![workload];
        }
        workload.shortfall = Some(Shortfall::since(first.since));
        let same_spec = alike().filter(|(_, pod)| pod.controller == first.controller).map(|(meta, _)| meta);
        let verdict = [first_meta].into_iter().chain(same_spec.take(PODS_ASKED)).find_map(|pod| Verdict::of(pod, view));
        let placement = place(first_meta, first, verdict.as_ref(), view);
        workload.faults.extend(placement.fault);
        workload.faults.extend(first.scheduled.as_ref().map(scheduler_fault));
        for server in &placement.servers {
            workload.link(Link::NEEDS, server);
        }
        if let Some(nearest) = &placement.nearest {
            workload.link("nearest", nearest);
        }
        if let [only] = &placement.servers[..]
            && placement.is_autoscaled
        {
            workload.parent = Some(only.clone());
        }
        workload.note("autoscaled", placement.is_autoscaled.then_some(true));
        let nodes = view.listing(&NODE, None, "");
        let sees_nodes = nodes.is_complete_given(all_shapes(meta.origin.as_deref()));
        workload
            .note("unseen-pools", (placement.has_unseen_pools || !(sees_nodes || verdict.is_some())).then_some(true));
        if !sees_nodes {
            let message = format!("The Nodes were not listed. {}", nodes.advice());
            workload.gaps.push(Gap { fact: "nodes", message, command: Some("kubectl get nodes -o yaml".into()) });
        }
        vec![workload]
    }
}
