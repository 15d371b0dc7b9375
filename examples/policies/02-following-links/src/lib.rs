//! Following links: from a pool up to its cluster, and down to its nodes.

use schemars::JsonSchema;
use serde::Deserialize;
use unwedge_sdk::{About, Finding, Hold, Kind, Policy, Subject, Time};

unwedge_sdk::export!(VersionSkew);

#[derive(Deserialize, JsonSchema)]
struct VersionSkew {}

/// The 31 of `v1.31.4`.
fn minor(subject: &Subject) -> Option<u32> {
    let (_, version) = subject.versions().into_iter().find(|(component, _)| component == "kubernetes")?;
    version.split('.').nth(1)?.parse().ok()
}

impl Policy for VersionSkew {
    const ABOUT: About =
        About::new("Finds pools whose nodes run another Kubernetes than their cluster").kinds(&[Kind::Pool]);

    // The host notes each link that is followed, and asks again when a subject at its end changes.
    fn evaluate(&self, pool: &Subject, _now: Time) -> Option<Finding> {
        let cluster = pool.parent()?;
        let Some(wanted) = minor(&cluster) else {
            return Some(Finding::unknown("no-version", "Its cluster names no version. Supply the whole object."));
        };
        let nodes = pool.children(Kind::Node);
        let Some(node) = nodes.iter().find(|node| minor(node).is_some_and(|own| own != wanted)) else {
            return Some(Finding::ok("in-step", "No node is known to run another minor version."));
        };
        if cluster.holds().contains(&Hold::Rollout) {
            return Some(Finding::waiting("upgrading", "Its cluster is being upgraded."));
        }
        Some(
            Finding::warn("skewed", format!("A node does not run 1.{wanted}. Replace it."))
                .evidence("node", node.name()),
        )
    }
}
