apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: workers are at most three minor versions behind, and never ahead
spec:
  policy: capi-version-skew
  objects:
    - apiVersion: cluster.x-k8s.io/v1beta2
      kind: Cluster
      metadata: {name: prod}
      spec: {controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: KubeadmControlPlane, name: plane}}
    - apiVersion: controlplane.cluster.x-k8s.io/v1beta2
      kind: KubeadmControlPlane
      metadata: {name: plane, labels: {cluster.x-k8s.io/cluster-name: prod}}
      spec: {replicas: 3, version: v1.34.1}
    - apiVersion: cluster.x-k8s.io/v1beta2
      kind: MachineDeployment
      metadata: {name: ahead}
      spec:
        clusterName: prod
        replicas: 1
        template: {metadata: {labels: {pool: ahead}}, spec: {version: v1.35.0}}
    - apiVersion: cluster.x-k8s.io/v1beta2
      kind: MachineDeployment
      metadata: {name: behind}
      spec:
        clusterName: prod
        replicas: 1
        template: {metadata: {labels: {pool: behind}}, spec: {version: v1.31.9}}
    - apiVersion: cluster.x-k8s.io/v1beta2
      kind: MachineDeployment
      metadata: {name: far-behind}
      spec:
        clusterName: prod
        replicas: 1
        template: {metadata: {labels: {pool: far-behind}}, spec: {version: v1.30.9}}
  expect:
    - {subject: ahead, verdict: reject}
    - {subject: behind, verdict: ok}
    - {subject: far-behind, verdict: reject}
