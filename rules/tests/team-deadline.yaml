apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: only the annotated team has the short deadline
spec:
  policy: team-deadline
  objects:
    - apiVersion: cluster.x-k8s.io/v1beta2
      kind: Machine
      metadata: {name: payments, creationTimestamp: now-11m, annotations: {example.com/team: payments}}
      spec: {clusterName: prod}
      status: {phase: Provisioning}
    - apiVersion: cluster.x-k8s.io/v1beta2
      kind: Machine
      metadata: {name: search, creationTimestamp: now-11m, annotations: {example.com/team: search}}
      spec: {clusterName: prod}
      status: {phase: Provisioning}
  expect:
    - {subject: payments, verdict: wedged}
    - {subject: search, verdict: none}
