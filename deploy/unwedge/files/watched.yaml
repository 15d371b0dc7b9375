# What each provider lists and watches. `cargo assets` writes this file.
cluster-api:
  - {apiGroups: [""], resources: [events]}
  - {apiGroups: ["bootstrap.cluster.x-k8s.io"], resources: ["*"]}
  - {apiGroups: ["cluster.x-k8s.io"], resources: [clusterclasses, clusters, machinedeployments, machinehealthchecks, machinepools, machines, machinesets]}
  - {apiGroups: ["controlplane.cluster.x-k8s.io"], resources: ["*"]}
  - {apiGroups: ["infrastructure.cluster.x-k8s.io"], resources: ["*"]}
  - {apiGroups: ["rke-machine.cattle.io"], resources: ["*"]}
  - {apiGroups: ["rke.cattle.io"], resources: [custommachines, rkebootstraps, rkeclusters, rkecontrolplanes]}
cluster-autoscaler:
  - {apiGroups: [""], resources: [configmaps], resourceNames: [cluster-autoscaler-status]}
gardener:
  - {apiGroups: ["core.gardener.cloud"], resources: [shoots]}
  - {apiGroups: ["machine.sapcloud.io"], resources: [machinedeployments, machines]}
karpenter:
  - {apiGroups: [""], resources: [events]}
  - {apiGroups: ["eks.amazonaws.com"], resources: [nodeclasses]}
  - {apiGroups: ["karpenter.azure.com"], resources: [aksnodeclasses]}
  - {apiGroups: ["karpenter.k8s.aws"], resources: [ec2nodeclasses]}
  - {apiGroups: ["karpenter.sh"], resources: [nodeclaims, nodepools]}
kubermatic:
  - {apiGroups: [""], resources: [events]}
  - {apiGroups: ["cluster.k8s.io"], resources: [machinedeployments, machines, machinesets]}
  - {apiGroups: ["operatingsystemmanager.k8c.io"], resources: [operatingsystemconfigs, operatingsystemprofiles]}
kubernetes:
  - {apiGroups: [""], resources: [events, nodes]}
  - {apiGroups: ["certificates.k8s.io"], resources: [certificatesigningrequests]}
  - {apiGroups: ["policy"], resources: [poddisruptionbudgets]}
openshift:
  - {apiGroups: [""], resources: [events]}
  - {apiGroups: ["machine.openshift.io"], resources: [controlplanemachinesets, machines, machinesets]}
rackspace-spot:
  - {apiGroups: ["ngpc.rxt.io"], resources: [cloudspaces, ondemandnodepools, serverclasses, spotnodepools]}
rancher:
  - {apiGroups: ["management.cattle.io"], resources: [clusters]}
  - {apiGroups: ["provisioning.cattle.io"], resources: [clusters]}
