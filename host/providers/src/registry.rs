//! The one place that lists the providers.

use std::sync::LazyLock;

use crate::adapter::{Adapter, Registry};
use crate::adapters::{
    autoscaler, cce, cluster_api, karpenter, kubermatic, kubernetes, linked, openshift, rancher, spot,
};

/// In the order in which they may claim a Node: by reference first, by label after.
static ADAPTERS: &[&Adapter] = &[
    &kubermatic::ADAPTER,
    &cluster_api::ADAPTER,
    &openshift::ADAPTER,
    &karpenter::ADAPTER,
    &cce::ADAPTER,
    &spot::ADAPTER,
    &rancher::ADAPTER,
    &autoscaler::ADAPTER,
    &kubernetes::ADAPTER,
];

pub(crate) static REGISTRY: LazyLock<Registry> = LazyLock::new(|| Registry::new(ADAPTERS, linked::read));
