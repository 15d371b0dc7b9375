//! Karpenter v1. It replaces its own machines, so there is no verb.

mod claim;
mod class;
mod pool;

pub(crate) use class::unused_class;
use unwedge_model::{Hint, Kind};

use crate::adapter::{Adapter, Watch};
use crate::hints::Case;
use crate::kubernetes::warnings;

const PROVIDER: &str = "karpenter";
const GROUP: &str = "karpenter.sh";
const VERSION: &str = "karpenter.sh/v1";
const HASH: &str = "karpenter.sh/nodepool-hash";

static CLAIMS: Watch = Watch::of(&claim::CLAIM, VERSION);

pub(crate) static ADAPTER: Adapter = Adapter {
    provider: PROVIDER,
    types: &[&pool::POOL, &claim::CLAIM, &class::EC2, &class::AKS],
    watches: &[
        Watch::of(&pool::POOL, VERSION),
        Watch::of(&claim::CLAIM, VERSION),
        Watch::of(&class::EC2, "karpenter.k8s.aws/v1").optional(),
        Watch::of(&class::AKS, "karpenter.azure.com/v1beta1").optional(),
        warnings(&CLAIMS),
    ],
    admits: &[(&pool::POOL, &[Kind::Pool]), (&claim::CLAIM, &[Kind::Machine])],
    claim: Some(claim::claim),
    hints,
    act: None,
};

fn hints(case: &Case<'_>) -> Vec<Hint> {
    let log = "kubectl logs -n \"${KARPENTER_NAMESPACE:-kube-system}\" -l app.kubernetes.io/name=karpenter --tail 200";
    let mut hints = case.look();
    hints.extend((hints.len() < 2 && case.is_unexplained()).then(|| Hint::new("read Karpenter's log", log.into())));
    hints
}
