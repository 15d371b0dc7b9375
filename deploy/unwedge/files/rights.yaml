# What the daemon lists and watches, in every namespace.
observe:
  - {apiGroups: [""], resources: [nodes, events]}
  - {apiGroups: [management.cattle.io, provisioning.cattle.io], resources: [clusters]}
  - {apiGroups: [ngpc.rxt.io], resources: [cloudspaces, spotnodepools, ondemandnodepools, serverclasses]}
  - {apiGroups: [cluster.k8s.io], resources: [machinedeployments, machinesets, machines]}
  - {apiGroups: [operatingsystemmanager.k8c.io], resources: [operatingsystemprofiles, operatingsystemconfigs]}
  - {apiGroups: [cluster.x-k8s.io], resources: [clusters, machinedeployments, machinesets, machinepools, machines, machinehealthchecks, clusterclasses]}
  # Each Cluster API provider brings its own kinds. Only those that a reference names are watched.
  - {apiGroups: [controlplane.cluster.x-k8s.io, bootstrap.cluster.x-k8s.io, infrastructure.cluster.x-k8s.io], resources: ["*"]}
  - {apiGroups: [karpenter.sh], resources: [nodepools, nodeclaims]}
  - {apiGroups: [karpenter.k8s.aws], resources: [ec2nodeclasses]}
  - {apiGroups: [karpenter.azure.com], resources: [aksnodeclasses]}
  - {apiGroups: [eks.amazonaws.com], resources: [nodeclasses]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets]}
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
