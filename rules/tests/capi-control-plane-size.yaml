apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: a control plane has three or five members
spec:
  policy: capi-control-plane-size
  objects:
    - apiVersion: controlplane.cluster.x-k8s.io/v1beta2
      kind: KubeadmControlPlane
      metadata: {name: one, labels: {cluster.x-k8s.io/cluster-name: prod}}
      spec: {replicas: 1}
    - apiVersion: controlplane.cluster.x-k8s.io/v1beta2
      kind: KubeadmControlPlane
      metadata: {name: two, labels: {cluster.x-k8s.io/cluster-name: prod}}
      spec: {replicas: 2}
    - apiVersion: controlplane.cluster.x-k8s.io/v1beta2
      kind: KubeadmControlPlane
      metadata: {name: three, labels: {cluster.x-k8s.io/cluster-name: prod}}
      spec: {replicas: 3}
    - apiVersion: controlplane.cluster.x-k8s.io/v1beta2
      kind: KubeadmControlPlane
      metadata: {name: external, labels: {cluster.x-k8s.io/cluster-name: prod}}
      spec:
        replicas: 2
        kubeadmConfigSpec: {clusterConfiguration: {etcd: {external: {endpoints: ["https://127.0.0.1:2379"]}}}}
  expect:
    - {subject: one, verdict: warn}
    - {subject: two, verdict: reject}
    - {subject: three, verdict: ok}
    - {subject: external, verdict: ok}
---
apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: a Cluster from a ClusterClass asks for three or five members
spec:
  policy: capi-control-plane-size
  objects:
    - apiVersion: cluster.x-k8s.io/v1beta2
      kind: Cluster
      metadata: {name: one}
      spec: {topology: {classRef: {name: standard}, version: v1.33.1, controlPlane: {replicas: 1}}}
    - apiVersion: cluster.x-k8s.io/v1beta2
      kind: Cluster
      metadata: {name: two}
      spec: {topology: {classRef: {name: standard}, version: v1.33.1, controlPlane: {replicas: 2}}}
    - apiVersion: cluster.x-k8s.io/v1beta2
      kind: Cluster
      metadata: {name: three}
      spec: {topology: {classRef: {name: standard}, version: v1.33.1, controlPlane: {replicas: 3}}}
    - apiVersion: cluster.x-k8s.io/v1beta2
      kind: Cluster
      metadata: {name: managed}
      spec: {topology: {classRef: {name: standard}, version: v1.33.1}}
    - apiVersion: cluster.x-k8s.io/v1beta2
      kind: Cluster
      metadata: {name: classless}
      spec: {paused: false}
  expect:
    - {subject: one, verdict: warn}
    - {subject: two, verdict: reject, message: spec.topology.controlPlane.replicas}
    - {subject: three, verdict: ok}
    - {subject: managed, verdict: ok}
    - {subject: classless, verdict: ok}
