use unwedge_providers::{DESCRIBED, TypeName};

/// How the name of the listing of unbound Pods begins.
pub const WAITING_PODS: &str = "Pod with no Node";

/// The scope of one listing.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ListingKey {
    pub of: TypeName,
    pub cluster: Option<String>,
    pub namespace: Option<String>,
}

impl ListingKey {
    pub fn of(of: TypeName, cluster: Option<&str>) -> Self {
        Self { of, cluster: cluster.map(Into::into), namespace: None }
    }

    pub fn name(&self) -> String {
        let (group, kind) = self.of;
        let kind = match kind {
            "UnboundPod" => WAITING_PODS,
            "BoundPod" => "Pod on a draining Node",
            "PodEvent" => "Event about a Pod",
            kind => kind,
        };
        let group = if group.contains('.') && group != DESCRIBED { format!(".{group}") } else { String::new() };
        let place = self.cluster.as_ref().or(self.namespace.as_ref()).map(|place| format!(" in {place}"));
        format!("{kind}{group}{}", place.unwrap_or_default())
    }
}
