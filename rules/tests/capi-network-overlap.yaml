apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: Pods and Services have separate ranges
spec:
  policy: capi-network-overlap
  objects:
    - apiVersion: cluster.x-k8s.io/v1beta2
      kind: Cluster
      metadata: {name: overlapping}
      spec: {clusterNetwork: {pods: {cidrBlocks: ["fd00::/56", 10.0.0.0/8]}, services: {cidrBlocks: [10.96.0.0/12]}}}
    - apiVersion: cluster.x-k8s.io/v1beta2
      kind: Cluster
      metadata: {name: separate}
      spec: {clusterNetwork: {pods: {cidrBlocks: [192.168.0.0/16]}, services: {cidrBlocks: [10.96.0.0/12]}}}
    - apiVersion: cluster.x-k8s.io/v1beta2
      kind: Cluster
      metadata: {name: default}
      spec: {paused: false}
  expect:
    - {subject: overlapping, verdict: reject}
    - {subject: separate, verdict: ok}
    - {subject: default, verdict: ok}
