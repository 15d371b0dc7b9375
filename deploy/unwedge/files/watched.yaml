# What the adapters list and watch, in every namespace. `cargo assets` writes this file.
observe:
  - {apiGroups: [""], resources: [events, nodes]}
  - {apiGroups: ["bootstrap.cluster.x-k8s.io"], resources: ["*"]}
  - {apiGroups: ["cluster.k8s.io"], resources: [machinedeployments, machines, machinesets]}
  - {apiGroups: ["cluster.x-k8s.io"], resources: [clusterclasses, clusters, machinedeployments, machinehealthchecks, machinepools, machines, machinesets]}
  - {apiGroups: ["controlplane.cluster.x-k8s.io"], resources: ["*"]}
  - {apiGroups: ["eks.amazonaws.com"], resources: [nodeclasses]}
  - {apiGroups: ["infrastructure.cluster.x-k8s.io"], resources: ["*"]}
  - {apiGroups: ["karpenter.azure.com"], resources: [aksnodeclasses]}
  - {apiGroups: ["karpenter.k8s.aws"], resources: [ec2nodeclasses]}
  - {apiGroups: ["karpenter.sh"], resources: [nodeclaims, nodepools]}
  - {apiGroups: ["management.cattle.io"], resources: [clusters]}
  - {apiGroups: ["ngpc.rxt.io"], resources: [cloudspaces, ondemandnodepools, serverclasses, spotnodepools]}
  - {apiGroups: ["operatingsystemmanager.k8c.io"], resources: [operatingsystemconfigs, operatingsystemprofiles]}
  - {apiGroups: ["policy"], resources: [poddisruptionbudgets]}
  - {apiGroups: ["provisioning.cattle.io"], resources: [clusters]}
