# Synthetic, after a public report about Kubermatic's operating-system-manager. Taken at 2026-08-22T02:30:00Z.
# The deployment is at revision 8, its bootstrap secret still at 7, and the new machine waits for a match.
apiVersion: cluster.k8s.io/v1alpha1
kind: MachineDeployment
metadata:
  name: general
  namespace: kube-system
  creationTimestamp: "2026-01-12T09:14:00Z"
  annotations:
    machinedeployment.clusters.k8s.io/revision: "8"
    k8c.io/operating-system-profile: osp-ubuntu
spec:
  replicas: 1
  template:
    spec:
      versions: {kubelet: 1.33.4}
      providerSpec:
        value:
          cloudProvider: hetzner
          operatingSystem: ubuntu
          cloudProviderSpec: {location: fsn1, serverType: cx32, token: example-not-a-secret}
status: {replicas: 1, updatedReplicas: 1, unavailableReplicas: 1}
---
apiVersion: cluster.k8s.io/v1alpha1
kind: MachineSet
metadata:
  name: general-58c7b
  namespace: kube-system
  creationTimestamp: "2026-08-22T02:12:00Z"
  annotations:
    machinedeployment.clusters.k8s.io/revision: "8"
  ownerReferences:
  - {apiVersion: cluster.k8s.io/v1alpha1, kind: MachineDeployment, name: general, controller: true}
spec: {replicas: 1}
---
apiVersion: cluster.k8s.io/v1alpha1
kind: Machine
metadata:
  name: general-58c7b-w9zrt
  namespace: kube-system
  creationTimestamp: "2026-08-22T02:12:01Z"
  ownerReferences:
  - {apiVersion: cluster.k8s.io/v1alpha1, kind: MachineSet, name: general-58c7b, controller: true}
status: {}
---
apiVersion: v1
kind: Event
metadata: {name: general-58c7b-w9zrt.185e0c3a, namespace: kube-system}
type: Warning
reason: ReconcilingError
message: 'cloud-init configuration: cloud config "bootstrap" is not ready yet'
firstTimestamp: "2026-08-22T02:12:03Z"
involvedObject: {apiVersion: cluster.k8s.io/v1alpha1, kind: Machine, namespace: kube-system, name: general-58c7b-w9zrt}
---
apiVersion: v1
kind: Secret
metadata:
  name: general-kube-system-bootstrap-config
  namespace: cloud-init-settings
  creationTimestamp: "2026-07-20T06:40:00Z"
  annotations:
    k8c.io/machine-deployment-revision: "7"
data: {cloud-config: ZXhhbXBsZS1ub3QtYS1zZWNyZXQ=}
---
apiVersion: v1
kind: Secret
metadata:
  name: general-kube-system-provisioning-config
  namespace: cloud-init-settings
  creationTimestamp: "2026-08-22T02:12:02Z"
  annotations:
    k8c.io/machine-deployment-revision: "8"
data: {cloud-config: ZXhhbXBsZS1ub3QtYS1zZWNyZXQ=}
