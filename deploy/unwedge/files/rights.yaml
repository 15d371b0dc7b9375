# What the daemon lists and watches in every namespace, beside the kinds of its adapters in watched.yaml.
observe:
  - {apiGroups: [unwedge.dev], resources: [policies, mappings, catalogs]}

# What each verb needs, in each namespace that it is granted in.
verbs:
  nudge:
    - {apiGroups: [cluster.k8s.io], resources: [machinedeployments, machines], verbs: [get, patch]}
  regenerate:
    - {apiGroups: [cluster.k8s.io], resources: [machinedeployments], verbs: [get, patch]}
  restart:
    - {apiGroups: [apps], resources: [deployments], resourceNames: [operating-system-manager], verbs: [get, patch]}
    - {apiGroups: [cluster.k8s.io], resources: [machinedeployments], verbs: [get]}
  replace:
    - {apiGroups: [cluster.k8s.io, cluster.x-k8s.io], resources: [machines], verbs: [get, delete]}
  recycle:
    - {apiGroups: [ngpc.rxt.io], resources: [spotnodepools, ondemandnodepools], verbs: [get, patch]}
    - {apiGroups: [ngpc.rxt.io], resources: [cloudspaces], verbs: [get]}
