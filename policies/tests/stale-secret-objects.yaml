# Synthetic: a deployment at revision 8, whose bootstrap secret is of revision 7.
apiVersion: cluster.k8s.io/v1alpha1
kind: MachineDeployment
metadata:
  name: md
  annotations: {machinedeployment.clusters.k8s.io/revision: "8", k8c.io/operating-system-profile: osp-ubuntu}
spec: {replicas: 0}
---
apiVersion: v1
kind: Secret
metadata:
  name: md-kube-system-bootstrap-config
  namespace: cloud-init-settings
  annotations: {k8c.io/machine-deployment-revision: "7"}
---
apiVersion: v1
kind: Secret
metadata:
  name: md-kube-system-provisioning-config
  namespace: cloud-init-settings
  annotations: {k8c.io/machine-deployment-revision: "8"}
