apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: a pool runs a supported version
spec:
  policy: capi-supported-version
  objects:
    - apiVersion: cluster.x-k8s.io/v1beta2
      kind: MachineDeployment
      metadata: {name: old}
      spec:
        clusterName: prod
        replicas: 1
        template: {metadata: {labels: {pool: old}}, spec: {version: v1.32.9}}
    - apiVersion: cluster.x-k8s.io/v1beta2
      kind: MachineDeployment
      metadata: {name: current}
      spec:
        clusterName: prod
        replicas: 1
        template: {metadata: {labels: {pool: current}}, spec: {version: v1.33.0-eks-1}}
  expect:
    - {subject: old, verdict: warn, message: v1.32.9}
    - {subject: current, verdict: ok}
---
apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: a Cluster from a ClusterClass asks for a supported version
spec:
  policy: capi-supported-version
  objects:
    - apiVersion: cluster.x-k8s.io/v1beta2
      kind: Cluster
      metadata: {name: old}
      spec: {topology: {classRef: {name: standard}, version: v1.28.0}}
    - apiVersion: cluster.x-k8s.io/v1beta2
      kind: Cluster
      metadata: {name: current}
      spec: {topology: {classRef: {name: standard}, version: v1.33.1}}
    - apiVersion: cluster.x-k8s.io/v1beta2
      kind: Cluster
      metadata: {name: classless}
      spec: {paused: false}
  expect:
    - {subject: old, verdict: warn, message: v1.28.0}
    - {subject: current, verdict: ok}
    - {subject: classless, verdict: ok}
