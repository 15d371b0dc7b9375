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
