//! Karpenter v1. It replaces its own machines, so there is no verb.

mod claim;
mod class;
mod kinds;
mod offer;
mod pool;
mod pool_subject;

use kinds::{AKS, CLAIM, EC2, POOL, PROVIDER, VERSION};
use unwedge_model::{Hint, Kind};

use crate::adapter::{Adapter, Admits, HintContext, Reader, Watch};
use crate::adapters::kubernetes::warnings;
use crate::adapters::linked;

static CLAIMS: Watch = Watch::of(&CLAIM, VERSION);

pub(crate) static ADAPTER: Adapter = Adapter {
    title: Some("Karpenter"),
    readers: &[
        Reader { of: &POOL, read: pool::read },
        Reader { of: &CLAIM, read: claim::read },
        Reader { of: &EC2, read: linked::read },
        Reader { of: &AKS, read: linked::read },
    ],
    watches: &[
        Watch::of(&POOL, VERSION),
        Watch::of(&CLAIM, VERSION),
        Watch::of(&EC2, "karpenter.k8s.aws/v1").optional(),
        Watch::of(&AKS, "karpenter.azure.com/v1beta1").optional(),
        warnings(&CLAIMS),
    ],
    admits: &[
        Admits { of: &POOL, subjects: &[Kind::Pool] },
        Admits { of: &CLAIM, subjects: &[Kind::Machine] },
        Admits { of: &EC2, subjects: &[Kind::Prerequisite] },
        Admits { of: &AKS, subjects: &[Kind::Prerequisite] },
    ],
    claim: Some(claim::claim),
    offers: Some(offer::offers),
    hints,
    on_demand: &["nodeclasses.eks.amazonaws.com"],
    owns_kind: |(_, kind)| kind.ends_with("NodeClass"),
    standalone: Some(class::unused_class),
    ..Adapter::new(PROVIDER)
};

fn hints(context: &HintContext<'_>) -> Vec<Hint> {
    let log = "kubectl logs -n \"${KARPENTER_NAMESPACE:-kube-system}\" -l app.kubernetes.io/name=karpenter --tail 200";
    let mut hints = context.look();
    if hints.len() < 2 && context.is_unexplained() {
        hints.push(Hint::new("read Karpenter's log", log.into()));
    }
    hints
}
