apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: the two annotations make a range
spec:
  policy: capi-autoscaler-annotations
  objects:
    - apiVersion: cluster.x-k8s.io/v1beta2
      kind: MachineDeployment
      metadata:
        name: range
        annotations:
          cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: "2"
          cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: "10"
      spec:
        clusterName: prod
        replicas: 1
        template: {metadata: {labels: {pool: range}}, spec: {version: v1.34.1}}
    - apiVersion: cluster.x-k8s.io/v1beta2
      kind: MachineDeployment
      metadata:
        name: inverted
        annotations:
          cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: "10"
          cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: "2"
      spec:
        clusterName: prod
        replicas: 1
        template: {metadata: {labels: {pool: inverted}}, spec: {version: v1.34.1}}
    - apiVersion: cluster.x-k8s.io/v1beta2
      kind: MachineDeployment
      metadata:
        name: half
        annotations:
          cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: "10"
      spec:
        clusterName: prod
        replicas: 1
        template: {metadata: {labels: {pool: half}}, spec: {version: v1.34.1}}
    - apiVersion: cluster.x-k8s.io/v1beta2
      kind: MachineDeployment
      metadata: {name: fixed}
      spec:
        clusterName: prod
        replicas: 1
        template: {metadata: {labels: {pool: fixed}}, spec: {version: v1.34.1}}
  expect:
    - {subject: range, verdict: ok}
    - {subject: inverted, verdict: reject}
    - {subject: half, verdict: reject}
    - {subject: fixed, verdict: ok}
