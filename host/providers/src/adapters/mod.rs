//! One folder for each provider. `kubernetes`, `linked`, `machines` and `planner` also hold what the others share.

pub(crate) mod autoscaler;
pub(crate) mod cce;
pub(crate) mod cluster_api;
pub(crate) mod karpenter;
pub(crate) mod kubermatic;
pub(crate) mod kubernetes;
pub(crate) mod linked;
mod machine_totals;
pub(crate) mod machines;
pub(crate) mod openshift;
pub(crate) mod planner;
pub(crate) mod rancher;
pub(crate) mod spot;
