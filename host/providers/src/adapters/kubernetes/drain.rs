//! The Pods on a Node that is being drained, and the budgets that hold them there.

use jiff::{SignedDuration, Timestamp};
use unwedge_input::{Diagnostic, Object};
use unwedge_model::{Blocker, Fault, Gap, Link, Subject};

use super::demand::{any_pod, placed_in_focus};
use super::selector::Selector;
use crate::adapter::{
    BOUND_POD, BUDGET, DRAINING, Meta, POD, ReadContext, Record, Resource, View, fault, is, owner, prerequisite,
    type_key,
};
use crate::key::{IndexKey, index_key};

const DO_NOT_DISRUPT: &str = "karpenter.sh/do-not-disrupt";
/// So many of a Node's Pods become subjects, those that are held first.
const MOST_PODS: usize = 5;

/// Of its spec only the Node's name and the keys of its tolerations are read.
struct Pod {
    node: String,
    /// A drain leaves it alone.
    stays: bool,
    is_pinned: bool,
    /// When its wish not to be disrupted ends, if that is for a time.
    pinned_until: Option<Timestamp>,
    /// Karpenter evicts no Pod that tolerates the taint with which it starts a drain.
    ignores_karpenter: bool,
}

struct Budget {
    /// One with no selector selects nothing.
    selector: Option<Selector>,
    allowed: Option<u32>,
    healthy: u32,
    needed: u32,
}

pub(super) fn read_pod(object: Object<'_>, _: &mut ReadContext<'_>) -> Result<Option<Record>, Diagnostic> {
    let annotations = object.body.get("metadata").get("annotations");
    let phase = object.body.get("status").get("phase").string()?;
    let node = object.body.get("spec").get("nodeName").string()?.unwrap_or_default();
    let stays =
        is(&phase, "Succeeded") || is(&phase, "Failed") || owner(object.body, &["DaemonSet", "Node"])?.is_some();
    let wish = annotations.get(DO_NOT_DISRUPT).lowercase()?;
    let length = wish.as_ref().and_then(|wish| wish.parse::<SignedDuration>().ok());
    let pinned_until = length
        .zip(object.body.get("status").get("startTime").time()?)
        .and_then(|(length, start)| start.checked_add(length).ok());
    let mut ignores_karpenter = false;
    for toleration in object.body.get("spec").get("tolerations").items()? {
        let is_for_any = is(&toleration.get("operator").string()?, "Exists");
        let fits = toleration.get("key").text()?.map_or(is_for_any, |key| key == "karpenter.sh/disrupted");
        ignores_karpenter |= fits && toleration.get("effect").text()?.is_none_or(|effect| effect == "NoSchedule");
    }
    let is_pinned = is(&wish, "true") || length.is_some();
    Ok(Meta::read(&BOUND_POD, object.body)?.with(Pod { node, stays, is_pinned, pinned_until, ignores_karpenter }))
}

pub(super) fn read_budget(object: Object<'_>, _: &mut ReadContext<'_>) -> Result<Option<Record>, Diagnostic> {
    let selector = object.body.get("spec").get("selector");
    let status = object.body.get("status");
    let budget = Budget {
        selector: selector.is_present().then(|| Selector::read(selector)).transpose()?,
        allowed: status.get("disruptionsAllowed").count()?,
        healthy: status.get("currentHealthy").count()?.unwrap_or_default(),
        needed: status.get("desiredHealthy").count()?.unwrap_or_default(),
    };
    Ok(Meta::read(&BUDGET, object.body)?.with(budget))
}

fn on(origin: Option<&str>, node: &str) -> IndexKey {
    index_key(("pod on", origin, node))
}

impl Resource for Pod {
    fn keys(&self, meta: &Meta) -> Vec<IndexKey> {
        let evicted = (!self.stays).then(|| on(meta.origin.as_deref(), &self.node));
        evicted.into_iter().chain([any_pod()]).collect()
    }

    fn subjects(&self, meta: &Meta, view: &View<'_>) -> Vec<Subject> {
        placed_in_focus(meta, &self.node, view).into_iter().collect()
    }
}

impl Resource for Budget {}

impl Pod {
    /// The budgets that keep it from being evicted. The API refuses to evict a Pod that two select.
    fn budgets<'a>(meta: &Meta, view: &View<'a>) -> Vec<(&'a Meta, Fault)> {
        let selects = |budget: &Budget| budget.selector.as_ref().is_some_and(|selector| selector.selects(&meta.labels));
        let near = view.find::<Budget>(type_key(&BUDGET, &meta.namespace));
        let selecting: Vec<_> = near.filter(|(own, budget)| own.origin == meta.origin && selects(budget)).collect();
        let pod = format!("Pod {}/{}", meta.namespace, meta.name);
        let why = |Budget { allowed, healthy, needed, .. }: &Budget| match (&selecting[..], allowed) {
            _ if meta.deleted.is_some() => None,
            ([(one, _), (other, _), ..], _) => Some(fault(
                "SeveralBudgets",
                &format!("It selects {pod}, as each of {} and {} does.", one.name, other.name),
                None,
            )),
            (_, Some(0)) => {
                let code = if healthy < needed { "BudgetLacksPods" } else { "BudgetAllowsNone" };
                Some(fault(code, &format!("It keeps {pod} in place: healthy Pods {healthy}, required {needed}."), None))
            }
            _ => None,
        };
        selecting.iter().filter_map(|(meta, budget)| Some((*meta, why(budget)?))).collect()
    }
}

/// Links a subject that is being deleted to the Pods that are still on its Node, and gives their subjects.
pub(crate) fn drain(owner: &mut Subject, origin: Option<&str>, node: &str, view: &View<'_>) -> Vec<Subject> {
    owner.note(DRAINING, Some(node));
    let mut listings = [&BOUND_POD, &BUDGET].into_iter().map(|of| view.listing(of, origin, ""));
    owner.gaps.extend(listings.find(|listing| listing.is_declared() && !listing.is_complete()).map(|listing| Gap {
        fact: "pods",
        message: format!("What holds up its drain was not seen. {}", listing.advice_on_link()),
        command: None,
    }));
    let is_karpenters = owner.provider == "karpenter";
    let evicted = || view.find::<Pod>(on(origin, node)).filter(|(_, pod)| !(is_karpenters && pod.ignores_karpenter));
    let mut pods: Vec<_> = evicted()
        .map(|(meta, pod)| (meta, pod.is_pinned && is_karpenters && meta.deleted.is_none(), Pod::budgets(meta, view)))
        .collect();
    pods.sort_by_key(|(meta, is_pinned, budgets)| (!is_pinned && budgets.is_empty(), meta.deleted.is_none()));
    // A Pod's deletion time is the end of its grace period.
    let last_grace =
        evicted().filter_map(|(meta, pod)| meta.deleted.or(pod.pinned_until.filter(|_| is_karpenters))).max();
    owner.expected_by = owner.expected_by.max(last_grace);
    let mut subjects = Vec::new();
    let mut blockers = Vec::new();
    for (meta, is_pinned, budgets) in pods.into_iter().take(MOST_PODS) {
        // Its own deletion is judged as a part of the drain, and not by itself.
        let mut pod = Subject {
            deletion: None,
            holds: Default::default(),
            ..prerequisite(owner, "pod", POD.kind, &meta.name, Some(meta), view)
        };
        let name = format!("{}/{}", meta.namespace, meta.name);
        pod.faults.extend(match (&meta.finalizers[..], meta.deleted) {
            _ if is_pinned => Some(fault("DoNotDisrupt", &format!("It has the annotation {DO_NOT_DISRUPT}."), None)),
            ([], Some(_)) => Some(fault("PodDoesNotStop", "It was told to stop, and is still there.", None)),
            ([], None) => None,
            (all, _) => Some(fault("PodHasFinalizer", &format!("It has the finalizer {}.", all.join(", ")), None)),
        });
        if !pod.faults.is_empty() {
            blockers.push(Blocker::new("pod", &name));
        }
        for (meta, why) in budgets {
            let mut budget = prerequisite(&pod, "disruption-budget", BUDGET.kind, &meta.name, Some(meta), view);
            budget.faults.push(why);
            blockers
                .push(Blocker::new("disruption-budget", &format!("{}/{} holds Pod {name}", meta.namespace, meta.name)));
            pod.link(Link::BLOCKED_BY, &budget.id);
            subjects.push(budget);
        }
        owner.link(Link::BLOCKED_BY, &pod.id);
        subjects.push(pod);
    }
    if let Some(deletion) = &mut owner.deletion {
        deletion.blockers.splice(..0, blockers);
    }
    subjects
}
