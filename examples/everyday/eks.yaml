# Synthetic. An EKS cluster whose Karpenter pool launches nothing, because its node class selects no AMI.
apiVersion: v1
kind: Node
metadata:
  name: ip-10-0-3-17.ec2.internal
  creationTimestamp: "2026-12-01T09:00:00Z"
  labels: {eks.amazonaws.com/nodegroup: system, topology.kubernetes.io/region: us-east-1}
status:
  allocatable: {cpu: 3920m, memory: 15Gi}
  conditions:
    - type: Ready
      status: "True"
      lastHeartbeatTime: "2026-12-14T10:50:00Z"
      lastTransitionTime: "2026-12-01T09:01:00Z"
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata:
  name: web
  creationTimestamp: "2026-12-01T09:05:00Z"
spec:
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: general}
status:
  conditions:
    - type: NodeClassReady
      status: "False"
      reason: NodeClassNotReady
      lastTransitionTime: "2026-12-14T10:05:00Z"
---
apiVersion: karpenter.sh/v1
kind: NodeClaimList
items: []
---
apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata:
  name: general
  creationTimestamp: "2026-12-01T09:05:00Z"
spec:
  amiSelectorTerms: [{name: nodes-2026-09}]
status:
  conditions:
    - type: AMIsReady
      status: "False"
      reason: AMINotFound
      message: AMISelector did not match any AMIs
      lastTransitionTime: "2026-12-14T10:05:00Z"
    - type: Ready
      status: "False"
      reason: UnhealthyDependents
      message: AMIsReady=False
      lastTransitionTime: "2026-12-14T10:05:00Z"
---
apiVersion: v1
kind: Pod
metadata:
  name: checkout-6f57dbc76b-d5pf8
  namespace: shop
  creationTimestamp: "2026-12-14T10:10:00Z"
  labels: {pod-template-hash: 6f57dbc76b}
  ownerReferences:
    - {apiVersion: apps/v1, kind: ReplicaSet, name: checkout-6f57dbc76b, controller: true}
spec:
  containers:
    - {name: checkout, image: registry.example/checkout, resources: {requests: {cpu: "2"}}}
status:
  phase: Pending
  conditions:
    - type: PodScheduled
      status: "False"
      reason: Unschedulable
      message: "0/1 nodes are available: 1 Insufficient cpu."
      lastTransitionTime: "2026-12-14T10:10:00Z"
