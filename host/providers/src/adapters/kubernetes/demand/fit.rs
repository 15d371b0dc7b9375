//! Holds one Pod against what one pool's Nodes are like.

use unwedge_model::{Fault, lookup};

use super::pod::Pod;
use crate::adapter::{NodeTemplate, Requirement, amount_of, describe_amount, fault};
use crate::adapters::kubernetes::shape::HOSTNAME;

/// A constraint that rules a pool out. The later ones are the smaller steps from fitting.
pub(super) enum Mismatch {
    /// What the Pod asks for, and what the pool has.
    Label {
        wanted: String,
        offered: Option<String>,
    },
    Taint {
        taint: String,
        is_control_plane: bool,
    },
    Size {
        resource: String,
        requested: f64,
        allocatable: f64,
    },
}

/// Whether a requirement picks out single Nodes, of which a template says nothing.
pub(super) fn names_a_node(requirement: &Requirement) -> bool {
    requirement.key == HOSTNAME || requirement.key == "metadata.name"
}

fn label_mismatch(wanted: &Requirement, term: &[Requirement], template: &NodeTemplate) -> Option<Mismatch> {
    let key = &*wanted.key;
    let mismatch = |offered| Some(Mismatch::Label { wanted: wanted.to_string(), offered });
    if let Some(value) = lookup(&template.labels, key) {
        return if wanted.allows(Some(value)) { None } else { mismatch(Some(format!("{key}={value}"))) };
    }
    let mut all: Vec<_> = template.requirements.iter().filter(|own| own.key == key).collect();
    let Some(first) = all.first().map(ToString::to_string) else {
        return if wanted.allows(None) || (template.may_have_label)(key) { None } else { mismatch(None) };
    };
    all.extend(term.iter().filter(|own| own.key == key));
    if Requirement::can_all_be_met(&all) { None } else { mismatch(Some(first)) }
}

/// All that keeps a Pod off such a Node, even an empty one. `lists_all_resources` is true of a Node that exists.
pub(super) fn mismatches(pod: &Pod, template: &NodeTemplate, lists_all_resources: bool) -> Vec<Mismatch> {
    let of_term = |term: &Vec<Requirement>| {
        let general = term.iter().filter(|wanted| !names_a_node(wanted));
        general.filter_map(|wanted| label_mismatch(wanted, term, template)).collect::<Vec<_>>()
    };
    let mut all = pod.terms.iter().map(of_term).min_by_key(Vec::len).unwrap_or_default();
    for taint in template.taints.iter().filter(|taint| taint.repels()) {
        if !pod.tolerations.iter().any(|toleration| toleration.tolerates(taint)) {
            let is_control_plane =
                taint.key.starts_with("node-role.kubernetes.io/") || taint.key == "CriticalAddonsOnly";
            all.push(Mismatch::Taint { taint: taint.to_string(), is_control_plane });
        }
    }
    let is_listed = lists_all_resources && !template.allocatable.is_empty();
    for (resource, requested) in &pod.requests {
        let lacking = (is_listed && resource.contains('/')).then_some(0.0);
        if let Some(allocatable) = amount_of(&template.allocatable, resource).or(lacking)
            && *requested > allocatable + 1e-6
        {
            all.push(Mismatch::Size { resource: resource.to_string(), requested: *requested, allocatable });
        }
    }
    all
}

/// Orders pools by how near they come. One that the Pod's labels select is the one that its author had in mind.
pub(super) fn distance(mismatches: &[Mismatch]) -> impl Ord + use<> {
    let count = |is_counted: fn(&Mismatch) -> bool| mismatches.iter().filter(|mismatch| is_counted(mismatch)).count();
    let lacking_permille = mismatches.iter().map(|mismatch| match mismatch {
        Mismatch::Size { requested, allocatable, .. } => (1000.0 * (1.0 - allocatable / requested)) as u32,
        Mismatch::Label { offered, .. } => offered.is_none().into(),
        Mismatch::Taint { .. } => 0,
    });
    (
        count(|mismatch| matches!(mismatch, Mismatch::Label { .. })),
        count(|mismatch| matches!(mismatch, Mismatch::Taint { is_control_plane: true, .. })),
        mismatches.len(),
        lacking_permille.sum::<u32>(),
        count(|mismatch| matches!(mismatch, Mismatch::Taint { .. })),
    )
}

impl Mismatch {
    /// The workload's fault. `nearest` names the pool, as in `the nearest pool, web,`.
    pub fn fault(&self, nearest: &str) -> Fault {
        let (code, message) = match self {
            Self::Label { wanted, offered: Some(offered) } => {
                ("SelectorUnmet", format!("It asks for {wanted}, and {nearest} has {offered}."))
            }
            Self::Label { wanted, offered: None } => {
                ("SelectorUnmet", format!("It asks for {wanted}, and {nearest} has no such label."))
            }
            Self::Taint { taint, .. } => {
                ("TaintNotTolerated", format!("It does not tolerate the taint {taint}, which {nearest} has."))
            }
            Self::Size { resource, requested, allocatable } if *allocatable == 0.0 => {
                let requested = describe_amount(resource, *requested);
                ("ResourceNotOffered", format!("It requests {requested} for each Pod, and {nearest} has none."))
            }
            Self::Size { resource, requested, allocatable } => {
                let [requested, most] = [requested, allocatable].map(|amount| describe_amount(resource, *amount));
                (
                    "PodTooLarge",
                    format!("It requests {requested} for each Pod, and {nearest} has at most {most} on one Node."),
                )
            }
        };
        fault(code, &message, None)
    }
}
