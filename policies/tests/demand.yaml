apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: a Pod that no Node can hold is wedged once the grace is over
spec:
  policy: demand
  objects:
    - apiVersion: v1
      kind: Node
      metadata: {name: a, labels: {cloud.google.com/gke-nodepool: small}}
      status: {allocatable: {cpu: "2"}, conditions: [{type: Ready, status: "True"}]}
    - apiVersion: v1
      kind: Pod
      metadata: {name: large, namespace: shop}
      spec: {containers: [{resources: {requests: {cpu: "3"}}}]}
      status:
        phase: Pending
        conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, lastTransitionTime: now}]
  timeline:
    - at: 4m
      expect: [{subject: large, verdict: waiting, actions: []}]
    - at: 5m
      expect: [{subject: large, verdict: wedged, code: no-pool-fits, message: at most cpu 2, actions: [notify]}]
