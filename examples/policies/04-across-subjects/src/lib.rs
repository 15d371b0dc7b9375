//! A rule across subjects: no two clusters within the policy's match may share addresses.

use ipnet::IpNet;
use schemars::JsonSchema;
use serde::Deserialize;
use unwedge_sdk::{About, Finding, Kind, Policy, Subject, Time, query};

unwedge_sdk::export!(OverlappingCidrs);

#[derive(Deserialize, JsonSchema)]
struct OverlappingCidrs {}

fn networks(cluster: &Subject) -> Vec<IpNet> {
    cluster.networks().iter().filter_map(|(_, cidr)| cidr.parse().ok()).collect()
}

impl Policy for OverlappingCidrs {
    const ABOUT: About = About::new("Rejects clusters whose networks overlap").kinds(&[Kind::Cluster]);

    fn evaluate(&self, cluster: &Subject, _now: Time) -> Option<Finding> {
        let own = networks(cluster);
        let seniority = (cluster.created(), cluster.id());
        if own.is_empty() {
            return Some(Finding::unknown("no-networks", "It names no CIDR. Supply its whole spec."));
        }
        // After a query, the host asks again when any cluster changes. The newer of two is the one to blame.
        for older in query(Kind::Cluster).iter().filter(|other| (other.created(), other.id()) < seniority) {
            let overlaps = |theirs: &IpNet| own.iter().any(|ours| ours.contains(theirs) || theirs.contains(ours));
            if let Some(taken) = networks(older).into_iter().find(overlaps) {
                return Some(Finding::reject(
                    "overlap",
                    format!("{} has {taken}. Choose another range.", older.name()),
                ));
            }
        }
        Some(Finding::ok("apart", "Its networks are its own."))
    }
}
