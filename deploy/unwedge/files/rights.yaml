# What the daemon lists and watches in every namespace, beside the kinds of its providers in watched.yaml.
observe:
  - {apiGroups: [unwedge.dev], resources: [policies, mappings, catalogs]}

# The resources of watched.yaml that a ClusterRole grants even with `watchNamespace`, by API group. Most have no
# namespace. The warnings about those are Events in `default`, and the autoscaler's status is asked for by its name.
clusterWide:
  "": [nodes, events, configmaps]
  certificates.k8s.io: [certificatesigningrequests]
  eks.amazonaws.com: [nodeclasses]
  karpenter.azure.com: [aksnodeclasses]
  karpenter.k8s.aws: [ec2nodeclasses]
  karpenter.sh: [nodeclaims, nodepools]
  management.cattle.io: [clusters]
  ngpc.rxt.io: [serverclasses]

# What each verb needs for each provider, in each namespace that it is granted in.
verbs:
  nudge:
    kubermatic:
      - {apiGroups: [cluster.k8s.io], resources: [machinedeployments, machines], verbs: [get, patch]}
  regenerate:
    kubermatic:
      - {apiGroups: [cluster.k8s.io], resources: [machinedeployments], verbs: [get, patch]}
  restart:
    kubermatic:
      - {apiGroups: [apps], resources: [deployments], resourceNames: [operating-system-manager], verbs: [get, patch]}
      - {apiGroups: [cluster.k8s.io], resources: [machinedeployments], verbs: [get]}
  replace:
    cluster-api:
      - {apiGroups: [cluster.x-k8s.io], resources: [machines], verbs: [get, delete]}
    kubermatic:
      - {apiGroups: [cluster.k8s.io], resources: [machines], verbs: [get, delete]}
  recycle:
    rackspace-spot:
      - {apiGroups: [ngpc.rxt.io], resources: [spotnodepools, ondemandnodepools], verbs: [get, patch]}
      - {apiGroups: [ngpc.rxt.io], resources: [cloudspaces], verbs: [get]}
