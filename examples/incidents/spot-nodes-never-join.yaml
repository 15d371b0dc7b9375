# Synthetic, after a public report about Rackspace Spot. Taken at 2026-08-22T02:30:00Z.
# A new pool in us-east-iad-1 has won five machines and none has joined. The cloudspace calls itself healthy, and an
# older pool's node is there. The same request in us-central-ord-1 was served in minutes.
apiVersion: v1
kind: List
items:
- apiVersion: ngpc.rxt.io/v1
  kind: CloudSpace
  metadata: {name: batch-east, namespace: org-demo, creationTimestamp: "2026-08-21T14:02:11Z"}
  spec: {region: us-east-iad-1, kubernetesVersion: 1.33.0, deploymentType: gen2, cni: calico}
  status: {phase: Ready, health: Healthy, firstReadyTimestamp: "2026-08-21T14:19:40Z"}
- apiVersion: ngpc.rxt.io/v1
  kind: CloudSpace
  metadata: {name: batch-central, namespace: org-demo, creationTimestamp: "2026-08-22T01:31:05Z"}
  spec: {region: us-central-ord-1, kubernetesVersion: 1.33.0, deploymentType: gen2, cni: calico}
  status: {phase: Ready, health: Healthy, firstReadyTimestamp: "2026-08-22T01:36:12Z"}
- apiVersion: ngpc.rxt.io/v1
  kind: ServerClass
  metadata: {name: ch.vs1.2xlarge-iad}
  spec: {region: us-east-iad-1, availability: available, minBidPricePerHour: "0.010"}
  status: {available: 41, spotPricing: {marketPricePerHour: "0.080"}}
- apiVersion: ngpc.rxt.io/v1
  kind: ServerClass
  metadata: {name: ch.vs1.2xlarge-ord}
  spec: {region: us-central-ord-1, availability: available, minBidPricePerHour: "0.010"}
  status: {available: 17, spotPricing: {marketPricePerHour: "0.010"}}
- apiVersion: ngpc.rxt.io/v1
  kind: SpotNodePool
  metadata: {name: 0b9d7c52-41aa-4e0f-9c11-6a5f2d8e3b70, namespace: org-demo, creationTimestamp: "2026-08-21T14:03:00Z"}
  spec: {cloudSpace: batch-east, serverClass: ch.vs1.2xlarge-iad, desired: 1, bidPrice: "0.190"}
  status: {bidStatus: Fulfilled, wonCount: 1}
- apiVersion: ngpc.rxt.io/v1
  kind: SpotNodePool
  metadata: {name: 7e3a1f64-c5d2-4b89-a037-91c4e8b2f5d6, namespace: org-demo, creationTimestamp: "2026-08-22T00:50:00Z"}
  spec: {cloudSpace: batch-east, serverClass: ch.vs1.2xlarge-iad, desired: 5, bidPrice: "0.100"}
  status: {bidStatus: Fulfilled, wonCount: 5}
- apiVersion: ngpc.rxt.io/v1
  kind: SpotNodePool
  metadata: {name: d41c6e08-2f7b-4a53-8e9a-3b7d0c5a1e42, namespace: org-demo, creationTimestamp: "2026-08-22T01:32:00Z"}
  spec: {cloudSpace: batch-central, serverClass: ch.vs1.2xlarge-ord, desired: 1, bidPrice: "0.040"}
  status: {bidStatus: Fulfilled, wonCount: 1}
- apiVersion: v1
  kind: Node
  metadata:
    name: prod-instance-1755785901
    creationTimestamp: "2026-08-21T14:18:52Z"
    labels: {nodepool.ngpc.rxt.io/name: 0b9d7c52-41aa-4e0f-9c11-6a5f2d8e3b70}
  status:
    conditions:
    - {type: Ready, status: "True", reason: KubeletReady, lastTransitionTime: "2026-08-21T14:19:40Z"}
- apiVersion: v1
  kind: Node
  metadata:
    name: prod-instance-1755826533
    creationTimestamp: "2026-08-22T01:35:33Z"
    labels: {nodepool.ngpc.rxt.io/name: d41c6e08-2f7b-4a53-8e9a-3b7d0c5a1e42}
  status:
    conditions:
    - {type: Ready, status: "True", reason: KubeletReady, lastTransitionTime: "2026-08-22T01:36:12Z"}
