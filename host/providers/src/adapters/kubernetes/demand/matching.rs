//! Finds the pools that should give a Pod its Node, or else the one constraint that rules out the nearest.

use unwedge_model::{Fault, Id};

use super::fit::{Mismatch, distance, mismatches, names_a_node};
use super::pod::Pod;
use super::verdicts::{Verdict, clause_about, no_instance_type};
use crate::adapter::{Growth, Meta, Offer, Operator, View, amount_of, describe_amount, fault};
use crate::adapters::kubernetes::node::host_key;
use crate::adapters::kubernetes::shape::{Shape, all_shapes, node_out_of_service};

/// A walk looks at no more pools than this.
const MOST_POOLS: usize = 5;

/// Where a Pod stands with the pools.
#[derive(Default)]
pub(super) struct Placement {
    /// The pools that could take it. A Node that is in no pool stands for itself.
    pub servers: Vec<Id>,
    pub nearest: Option<Id>,
    pub fault: Option<Fault>,
    /// Whether a pool that is out of sight, or has no Node to show what it is like, may fit after all.
    pub has_unseen_pools: bool,
    /// Whether one of its pools gets more Nodes by itself.
    pub is_autoscaled: bool,
}

/// A pool, or Nodes that are in none, held against the Pod.
struct Candidate<'a> {
    pool: Option<&'a Id>,
    offer: Option<&'a Offer>,
    shape: Option<&'a Meta>,
    mismatches: Vec<Mismatch>,
}

impl Candidate<'_> {
    fn growth(&self) -> Growth {
        self.offer.map_or(Growth::Fixed, |offer| offer.growth)
    }

    fn title(&self) -> String {
        let name = self.offer.map(|offer| &*offer.name).or_else(|| self.pool?.rsplit('/').next());
        name.map_or("the nearest Node".into(), |name| format!("the nearest pool, {},", short(name)))
    }
}

/// GKE names a group by its URL.
fn short(name: &str) -> &str {
    name.rsplit_once("/instanceGroups/").map_or(name, |(_, end)| end)
}

pub(super) fn place(meta: &Meta, pod: &Pod, verdict: Option<&Verdict>, view: &View<'_>) -> Placement {
    let offers = view.offers();
    let shapes: Vec<_> = view.find::<Shape>(all_shapes(meta.origin.as_deref())).collect();
    let mut candidates = Vec::new();
    for offer in &offers {
        if let Some(template) = &offer.template {
            let mismatches = mismatches(pod, template, false);
            candidates.push(Candidate { pool: Some(&offer.pool), offer: Some(offer), shape: None, mismatches });
        }
    }
    for (own, shape) in &shapes {
        let offer = offers.iter().find(|offer| Some(&offer.pool) == shape.pool.as_ref());
        if offer.is_none_or(|offer| offer.template.is_none()) {
            let mismatches = mismatches(pod, &shape.template, true);
            candidates.push(Candidate { pool: shape.pool.as_ref(), offer, shape: Some(own), mismatches });
        }
    }
    let (fitting, others): (Vec<_>, Vec<_>) = candidates.iter().partition(|own| own.mismatches.is_empty());
    let is_unseen = |offer: &&Offer| candidates.iter().all(|own| own.pool != Some(&offer.pool));
    let unseen: Vec<_> = offers.iter().filter(is_unseen).collect();
    let known = Known { pod, offers: &offers, fitting, unseen };

    if let Some(placement) = known.on_a_named_node(view).or_else(|| known.by_cluster_autoscaler(verdict)) {
        return placement;
    }
    if !known.fitting.is_empty() {
        return known.in_fitting_pools(verdict, view);
    }
    let has_last_word = matches!(verdict, Some(Verdict::NoScaleUp(_) | Verdict::Refused(_)));
    let failing: Vec<_> = known.unseen.iter().copied().filter(|offer| offer.growth == Growth::BackingOff).collect();
    if !has_last_word && !failing.is_empty() {
        return served_by(&failing, None);
    }
    let Some(nearest) = others.into_iter().min_by_key(|own| distance(&own.mismatches)) else {
        return Placement { fault: known.word_of(verdict, None), has_unseen_pools: true, ..Placement::default() };
    };
    // Only Karpenter's pools are known in full. Its Nodes alone do not show what else it could launch.
    let is_karpenters = |shape: &Shape| shape.template.labels.iter().any(|(key, _)| key == "karpenter.sh/nodepool");
    let hides_pools = |shape: &Shape| {
        let has_offer = offers.iter().any(|offer| offer.template.is_some() && Some(&offer.pool) == shape.pool.as_ref());
        !has_offer && (!shape.is_plain || is_karpenters(shape))
    };
    let may_be_more = offers.iter().any(|offer| offer.template.is_none() && offer.growth != Growth::Fixed)
        || shapes.iter().any(|(_, shape)| hides_pools(shape));
    let is_contradicted = matches!(verdict, Some(Verdict::ScalingUp { .. } | Verdict::Nominated { .. }));
    // A Node that is being launched for it shows that some pool fits.
    if is_contradicted {
        return Placement { fault: known.word_of(verdict, None), is_autoscaled: true, ..Placement::default() };
    }
    Placement {
        nearest: nearest.pool.cloned(),
        fault: nearest.mismatches.first().map(|mismatch| mismatch.fault(&nearest.title())),
        has_unseen_pools: may_be_more && !has_last_word,
        ..Placement::default()
    }
}

fn served_by(offers: &[&Offer], fault: Option<Fault>) -> Placement {
    let mut servers: Vec<_> = offers.iter().map(|offer| offer.pool.clone()).collect();
    servers.dedup();
    servers.truncate(MOST_POOLS);
    Placement { servers, fault, is_autoscaled: true, ..Placement::default() }
}

struct Known<'a> {
    pod: &'a Pod,
    offers: &'a [Offer],
    fitting: Vec<&'a Candidate<'a>>,
    /// The groups that have no Node, and so may or may not fit.
    unseen: Vec<&'a Offer>,
}

impl Known<'_> {
    /// A Pod that names its Nodes gains nothing from a new one.
    fn on_a_named_node(&self, view: &View<'_>) -> Option<Placement> {
        let mut names = Vec::new();
        for term in &self.pod.terms {
            names.extend(&term.iter().find(|rule| names_a_node(rule) && rule.operator == Operator::In)?.values);
        }
        let is_gone = !self.fitting.is_empty() && !names.iter().any(|name| view.any(host_key(name)));
        let name = names.first().filter(|_| is_gone);
        let fault = name.map(|name| fault("NamedNodeMissing", &format!("It asks for the Node {name}."), None));
        Some(Placement { fault, has_unseen_pools: true, ..Placement::default() })
    }

    /// cluster-autoscaler knows what an empty group's Nodes would be like, so its word comes first.
    fn by_cluster_autoscaler(&self, verdict: Option<&Verdict>) -> Option<Placement> {
        let possible = |growth| -> Vec<&Offer> {
            let fitting = self.fitting.iter().filter_map(|own| own.offer).chain(self.unseen.iter().copied());
            fitting.filter(|offer| offer.growth == growth && offer.template.is_none()).collect()
        };
        match verdict? {
            Verdict::ScalingUp { groups, failure } => {
                let named: Vec<_> = self.offers.iter().filter(|offer| groups.contains(&offer.name)).collect();
                (!named.is_empty()).then(|| served_by(&named, failure.clone()))
            }
            Verdict::NoScaleUp(word) => {
                let backing_off = possible(Growth::BackingOff);
                let full = possible(Growth::AtMaximum);
                let has = |words: &str| word.message.contains(words);
                if has("backoff") || has("not ready for scale-up") {
                    let groups = if backing_off.is_empty() { possible(Growth::Open) } else { backing_off };
                    Some(served_by(&groups, Some(word.clone())))
                } else if (has("max node group size") || has("max limit reached")) && !full.is_empty() {
                    // It counts the full groups before it looks at what they are like.
                    Some(served_by(&full, Some(at_maximum(full[0]))))
                } else if has("max cluster") || has("max total") || has("exceeded quota") {
                    Some(served_by(&[], Some(word.clone())))
                } else {
                    None
                }
            }
            Verdict::Nominated { .. } | Verdict::Refused(_) => None,
        }
    }

    fn in_fitting_pools(&self, verdict: Option<&Verdict>, view: &View<'_>) -> Placement {
        let mut fitting = self.fitting.clone();
        // A pool that grows is the one to answer for it, and one with room comes before one without.
        let has_room = |own: &Candidate<'_>| own.offer.is_none_or(|offer| self.limit_of(offer).is_none());
        let rank = |own: &Candidate<'_>| (own.growth() == Growth::Fixed, !has_room(own));
        let best = fitting.iter().map(|own| rank(own)).min();
        fitting.retain(|own| Some(rank(own)) == best);
        if let Some(Verdict::Nominated { claim }) = verdict {
            let pool = claim.rsplit_once('-').unwrap_or_default().0;
            let is_chosen = |own: &&Candidate<'_>| own.offer.is_some_and(|offer| offer.name == pool);
            if let Some(chosen) = self.fitting.iter().copied().find(is_chosen) {
                return served_by(&Vec::from_iter(chosen.offer), None);
            }
        }
        fitting.sort_by_key(|own| (own.growth(), own.pool));
        let mut servers = Vec::new();
        for own in &fitting {
            let server = own.pool.cloned().or_else(|| node_out_of_service(own.shape?, view));
            if let Some(server) = server.filter(|server| !servers.contains(server) && servers.len() < MOST_POOLS) {
                servers.push(server);
            }
        }
        let first = fitting.first().and_then(|own| own.offer);
        let is_autoscaled = first.is_some_and(|offer| offer.growth != Growth::Fixed);
        let stated = fitting.iter().find_map(|own| self.word_of(verdict, Some(own.offer?)));
        let fault = first
            .and_then(|offer| self.limit_of(offer))
            .or(stated)
            .or_else(|| self.word_of(verdict, None).filter(|_| first.is_none()));
        Placement { servers, fault, is_autoscaled, ..Placement::default() }
    }

    /// The limit that leaves a pool no room for the Pod.
    fn limit_of(&self, offer: &Offer) -> Option<Fault> {
        if offer.growth == Growth::AtMaximum {
            return Some(at_maximum(offer));
        }
        offer.room.iter().find_map(|(resource, left)| {
            let limit = amount_of(&offer.limits, resource)?;
            // Every Node has these, whatever the Pod requests.
            let is_on_every_node = ["cpu", "memory", "nodes"].contains(&&**resource);
            let needed = amount_of(&self.pod.requests, resource).or(is_on_every_node.then_some(f64::MIN_POSITIVE))?;
            let code = if needed > limit { "LimitBelowPod" } else { "PoolAtLimit" };
            let [limit, used] = [limit, limit - left].map(|amount| describe_amount(resource, amount));
            let message = format!(
                "It needs more than NodePool {} may add: spec.limits has {limit}, and {used} is in use.",
                offer.name
            );
            (needed > *left).then(|| fault(code, &message, None))
        })
    }

    /// What an autoscaler says is wrong, about one pool or about all.
    fn word_of(&self, verdict: Option<&Verdict>, offer: Option<&Offer>) -> Option<Fault> {
        let refusal = match verdict? {
            Verdict::Refused(refusal) => refusal,
            Verdict::NoScaleUp(word) => return Some(word.clone()),
            Verdict::ScalingUp { failure, .. } => return failure.clone(),
            Verdict::Nominated { .. } => return None,
        };
        let offer = offer.filter(|offer| offer.template.is_some());
        let clause = clause_about(refusal, offer.map(|offer| &*offer.name))?;
        let place = offer.map(|offer| format!(" in NodePool {}", offer.name)).unwrap_or_default();
        let requests: Vec<_> = self.pod.requests.iter().map(|(name, amount)| describe_amount(name, *amount)).collect();
        let (code, message) = match no_instance_type(clause) {
            Some(why) if requests.is_empty() => {
                ("NoInstanceType", format!("It is told by Karpenter that {why}{place}."))
            }
            Some(why) => {
                ("NoInstanceType", format!("It requests {} for each Pod, and {why}{place}.", requests.join(" and ")))
            }
            None if clause.contains("limits") && clause.contains("nodepool") => {
                let is_empty = offer.is_some_and(|offer| offer.limits == offer.room);
                (
                    if is_empty { "LimitBelowPod" } else { "PoolAtLimit" },
                    format!("It is told by Karpenter that {clause}."),
                )
            }
            None => ("KarpenterRefuses", format!("It is told by Karpenter \"{clause}\".")),
        };
        Some(fault(code, &message, None))
    }
}

fn at_maximum(group: &Offer) -> Fault {
    let most = amount_of(&group.limits, "nodes").map(|most| format!(" of {most}")).unwrap_or_default();
    fault("GroupAtMaximum", &format!("It needs a Node of {}, which is at its maximum{most}.", short(&group.name)), None)
}
