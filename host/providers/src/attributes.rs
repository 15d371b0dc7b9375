//! Lists the attributes that adapters give their subjects. The manual's page of facts is generated from it.

use unwedge_model::Kind::{self, Cluster, Machine, Node, Pool, Prerequisite, Workload};

/// One meaning of an attribute. A key has several entries if it means different things on different subjects.
#[derive(Clone, Copy, Debug)]
pub struct Attribute {
    pub key: &'static str,
    /// The providers that set it. An empty list stands for the provider of any mapping.
    pub providers: &'static [&'static str],
    /// The kinds of subject that can have it.
    pub kinds: &'static [Kind],
    /// One sentence, in Markdown.
    pub meaning: &'static str,
}

const AUTOSCALER: &str = "cluster-autoscaler";
const CCE: &str = "otc-cce";
const CLUSTER_API: &str = "cluster-api";
const KARPENTER: &str = "karpenter";
const KUBERMATIC: &str = "kubermatic";
const KUBERNETES: &str = "kubernetes";
const OPENSHIFT: &str = "openshift";
const RANCHER: &str = "rancher";
const SPOT: &str = "rackspace-spot";

/// Every attribute that this crate's code sets, in order of key. A mapping may add its own.
pub const ATTRIBUTES: &[Attribute] = &[
    Attribute {
        key: "api-version",
        providers: &[CLUSTER_API],
        kinds: &[Machine],
        meaning: "It is the API version of the Machine object, in lower case.",
    },
    Attribute {
        key: "autoscaled",
        providers: &[AUTOSCALER, CCE, CLUSTER_API, KARPENTER, SPOT],
        kinds: &[Pool],
        meaning: "It is `true` if an autoscaler decides the pool's size.",
    },
    Attribute {
        key: "autoscaled",
        providers: &[KUBERNETES],
        kinds: &[Workload],
        meaning: "It is `true` if an autoscaler may add Nodes for the Pods.",
    },
    Attribute {
        key: "awaits",
        providers: &[CLUSTER_API, RANCHER],
        kinds: &[Cluster],
        meaning: "It is `hosts` while a custom Rancher cluster waits for a person to register its first host.",
    },
    Attribute {
        key: "capacity-type",
        providers: &[KARPENTER],
        kinds: &[Machine],
        meaning: "It is the label `karpenter.sh/capacity-type`, such as `spot` or `on-demand`.",
    },
    Attribute { key: "capacity-type", providers: &[SPOT], kinds: &[Pool], meaning: "It is `spot` or `on-demand`." },
    Attribute {
        key: "class-availability",
        providers: &[SPOT],
        kinds: &[Pool],
        meaning: "It is `spec.availability` of the pool's server class.",
    },
    Attribute {
        key: "class-available",
        providers: &[SPOT],
        kinds: &[Pool],
        meaning: "It is the number of servers that the pool's server class has in stock.",
    },
    Attribute {
        key: "class-minimum-bid",
        providers: &[SPOT],
        kinds: &[Pool],
        meaning: "It is the lowest bid for one machine and hour that the pool's server class takes.",
    },
    Attribute {
        key: "cloud",
        providers: &[KUBERMATIC],
        kinds: &[Pool, Machine],
        meaning: "It is the `cloudProvider` of the provider spec, in lower case.",
    },
    Attribute {
        key: "cni",
        providers: &[SPOT],
        kinds: &[Cluster],
        meaning: "It names the cloudspace's network plugin.",
    },
    Attribute {
        key: "control-plane",
        providers: &[CLUSTER_API, OPENSHIFT],
        kinds: &[Pool, Machine],
        meaning: "It is `true` if the subject is part of a control plane.",
    },
    Attribute {
        key: "control-plane-version",
        providers: &[CLUSTER_API],
        kinds: &[Pool],
        meaning: "It is the Kubernetes version of the control plane, while the pool lacks members.",
    },
    Attribute {
        key: "controller",
        providers: &[KUBERNETES],
        kinds: &[Workload],
        meaning: "It names the ReplicaSet or Job between the workload and the Pod that stands for it.",
    },
    Attribute {
        key: "deployment-type",
        providers: &[SPOT],
        kinds: &[Cluster],
        meaning: "It is the cloudspace's `spec.deploymentType`.",
    },
    Attribute {
        key: "display-name",
        providers: &[RANCHER],
        kinds: &[Cluster],
        meaning: "It is the name that Rancher shows for a management cluster.",
    },
    Attribute {
        key: "draining",
        providers: &[CLUSTER_API, KARPENTER, KUBERMATIC, OPENSHIFT],
        kinds: &[Machine],
        meaning: "It names the Node that the machine's deletion has to drain.",
    },
    Attribute {
        key: "draining",
        providers: &[AUTOSCALER, KUBERNETES],
        kinds: &[Node],
        meaning: "It is the Node's own name, while its deletion has to drain it.",
    },
    Attribute {
        key: "driver",
        providers: &[RANCHER],
        kinds: &[Cluster],
        meaning: "It names the driver of a management cluster, such as `otccce`.",
    },
    Attribute {
        key: "excuse",
        providers: &[KUBERNETES],
        kinds: &[Workload],
        meaning: "It says why the Pods are owed no Node: `storage`, `gated`, `preempting`, `daemon-set`, \
                  `expendable`, `other-scheduler` or `unseen`.",
    },
    Attribute {
        key: "field",
        providers: &[CLUSTER_API, KARPENTER],
        kinds: &[Prerequisite],
        meaning: "It is the path of the field in which the owner refers to this object.",
    },
    Attribute {
        key: "hands-over",
        providers: &[CLUSTER_API],
        kinds: &[Prerequisite],
        meaning: "It is `true` for a health check that gives a machine to another controller instead of having it \
                  deleted.",
    },
    Attribute {
        key: "health",
        providers: &[SPOT],
        kinds: &[Cluster],
        meaning: "It is the cloudspace's `status.health`.",
    },
    Attribute {
        key: "infrastructure",
        providers: &[CLUSTER_API],
        kinds: &[Cluster, Pool, Machine],
        meaning: "It is the kind of the infrastructure object, such as `AWSMachine`.",
    },
    Attribute {
        key: "infrastructure",
        providers: &[KARPENTER],
        kinds: &[Pool, Machine],
        meaning: "It is the kind of the node class, such as `EC2NodeClass`.",
    },
    Attribute {
        key: "infrastructure",
        providers: &[OPENSHIFT],
        kinds: &[Pool, Machine],
        meaning: "It is the kind of the provider spec, such as `AWSMachineProviderConfig`.",
    },
    Attribute {
        key: "infrastructure",
        providers: &[CLUSTER_API, KARPENTER],
        kinds: &[Prerequisite],
        meaning: "It is the kind of the linked object, except that a MachineSet has its pool's value.",
    },
    Attribute {
        key: "join-request",
        providers: &[KUBERNETES],
        kinds: &[Machine],
        meaning: "It names the CertificateSigningRequest that keeps the server from joining.",
    },
    Attribute {
        key: "lacks",
        providers: &[CLUSTER_API, RANCHER],
        kinds: &[Cluster],
        meaning: "It says what is unfinished in a cluster that is otherwise up: `topology`, `control-plane` or \
                  Rancher's `plan`.",
    },
    Attribute { key: "max-size", providers: &[AUTOSCALER], kinds: &[Pool], meaning: "It is the group's largest size." },
    Attribute {
        key: "min-size",
        providers: &[AUTOSCALER],
        kinds: &[Pool],
        meaning: "It is the group's smallest size.",
    },
    Attribute {
        key: "node",
        providers: &[KUBERNETES],
        kinds: &[Workload],
        meaning: "It names the Node of a Pod that has one, when a command asks about that very Pod.",
    },
    Attribute {
        key: "node-label",
        providers: &[AUTOSCALER, KUBERNETES],
        kinds: &[Pool],
        meaning: "It is the label that the pool's Nodes share, as `KEY=VALUE`.",
    },
    Attribute {
        key: "owner",
        providers: &[SPOT],
        kinds: &[Pool],
        meaning: "It names the object whose controller manages the pool, such as an autopilot pool.",
    },
    Attribute {
        key: "plain",
        providers: &[AUTOSCALER, KUBERNETES],
        kinds: &[Node],
        meaning: "It is `true` for a Node that has no machine object and no pool object.",
    },
    Attribute {
        key: "planned",
        providers: &[CLUSTER_API, RANCHER],
        kinds: &[Cluster],
        meaning: "It is `true` while Rancher's planner has not finished with the cluster.",
    },
    Attribute {
        key: "pod",
        providers: &[KUBERNETES],
        kinds: &[Workload],
        meaning: "It names the Pod that stands for the workload.",
    },
    Attribute {
        key: "pods-listed",
        providers: &[AUTOSCALER],
        kinds: &[Pool],
        meaning: "It is `true` if the Pods that have no Node were listed.",
    },
    Attribute {
        key: "provider-id",
        providers: &[CLUSTER_API, KARPENTER, KUBERMATIC, OPENSHIFT],
        kinds: &[Machine],
        meaning: "It is the server's provider id, while the machine has no ready Node.",
    },
    Attribute {
        key: "ready-at-revision",
        providers: &[CLUSTER_API, KARPENTER, KUBERMATIC, OPENSHIFT],
        kinds: &[Pool],
        meaning: "It counts the ready machines that have the pool's own `revision`.",
    },
    Attribute {
        key: "revision-has-joined",
        providers: &[CLUSTER_API, KARPENTER, KUBERMATIC, OPENSHIFT],
        kinds: &[Pool],
        meaning: "It is `true` if a ready machine has the pool's own `revision`, and else `false`.",
    },
    Attribute {
        key: "requests",
        providers: &[KUBERNETES],
        kinds: &[Workload],
        meaning: "It lists the resources that one Pod requests.",
    },
    Attribute {
        key: "resting",
        providers: &[AUTOSCALER, KUBERNETES],
        kinds: &[Node],
        meaning: "It is `leaving` or `cordoned` for a Node that is not expected to take Pods.",
    },
    Attribute {
        key: "revision",
        providers: &[CLUSTER_API],
        kinds: &[Pool, Machine],
        meaning: "It names the machine's MachineSet, or the pool's current one.",
    },
    Attribute {
        key: "revision",
        providers: &[KARPENTER],
        kinds: &[Machine],
        meaning: "It is the hash of the NodePool's template from which the NodeClaim was made.",
    },
    Attribute {
        key: "revision",
        providers: &[KUBERMATIC],
        kinds: &[Pool, Machine],
        meaning: "It is the revision of the MachineDeployment, or the one from which the machine was made.",
    },
    Attribute {
        key: "spec-only",
        providers: &[AUTOSCALER],
        kinds: &[Pool],
        meaning: "It is `true` for a group that has an object of its own, whose subject has the counts.",
    },
    Attribute {
        key: "spec-only",
        providers: &[],
        kinds: &[Cluster, Pool, Machine, Node],
        meaning: "It is `true` if the mapping gives no counts.",
    },
    Attribute {
        key: "standalone",
        providers: &[],
        kinds: &[Prerequisite],
        meaning: "It is `true` if the mapping gives counts and no parent.",
    },
    Attribute {
        key: "startup-timeout",
        providers: &[CLUSTER_API],
        kinds: &[Prerequisite],
        meaning: "It is how long a health check lets a machine go without a Node.",
    },
    Attribute {
        key: "status",
        providers: &[AUTOSCALER],
        kinds: &[Pool],
        meaning: "It names the ConfigMap that the group is from, as `NAMESPACE/NAME`.",
    },
    Attribute {
        key: "template",
        providers: &[CLUSTER_API, KARPENTER],
        kinds: &[Pool],
        meaning: "It is a fingerprint that changes when the pool's template does.",
    },
    Attribute {
        key: "unseen-pools",
        providers: &[KUBERNETES],
        kinds: &[Workload],
        meaning: "It is `true` if a pool that unwedge cannot see may fit the Pods.",
    },
];

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;
    use std::path::Path;

    use regex_lite::Regex;

    use super::*;

    /// All the code under a folder, but for this file.
    fn code(folder: &Path) -> String {
        let mut text = String::new();
        for entry in folder.read_dir().unwrap() {
            let path = entry.unwrap().path();
            if path.is_dir() {
                text += &code(&path);
            } else if path.extension().is_some_and(|ending| ending == "rs") && !path.ends_with("attributes.rs") {
                text += &std::fs::read_to_string(path).unwrap();
            }
        }
        text
    }

    /// The first group of each match.
    fn find_all(pattern: &str, text: &str) -> Vec<String> {
        Regex::new(pattern).unwrap().captures_iter(text).map(|groups| groups[1].to_owned()).collect()
    }

    #[test]
    fn the_table_has_exactly_the_keys_that_the_code_sets() {
        let code = code(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"));
        // A watch has a `note` too, which takes no second argument.
        let mut keys = BTreeSet::from_iter(find_all(r#"\.note\(\s*"([^"]+)",\s*[^\s)]"#, &code));
        for constant in BTreeSet::from_iter(find_all(r"\.note\(\s*(?:\w+::)*([A-Z_]+),\s*[^\s)]", &code)) {
            let values = find_all(&format!(r#"const {constant}: &str = "([^"]+)""#), &code);
            assert_eq!(values.len(), 1, "{constant} should be defined once in this crate");
            keys.extend(values);
        }
        for list in find_all(r"attributes: named\(\[([^\]]*)\]", &code) {
            keys.extend(find_all(r#"\("([^"]+)","#, &list));
        }

        let listed: BTreeSet<String> = ATTRIBUTES.iter().map(|attribute| attribute.key.to_owned()).collect();
        let missing = Vec::from_iter(keys.difference(&listed));
        assert!(missing.is_empty(), "add {missing:?} to ATTRIBUTES, and run `cargo assets`");
        let unused = Vec::from_iter(listed.difference(&keys));
        assert!(unused.is_empty(), "remove {unused:?} from ATTRIBUTES, and run `cargo assets`");
    }

    #[test]
    fn the_table_names_only_providers_that_exist() {
        let known = crate::provider_names();
        for provider in ATTRIBUTES.iter().flat_map(|attribute| attribute.providers) {
            assert!(known.contains(provider), "{provider}");
        }
    }
}
