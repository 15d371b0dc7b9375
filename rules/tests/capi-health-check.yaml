apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: a pool needs a check that selects it
spec:
  policy: capi-health-check
  objects:
    - apiVersion: cluster.x-k8s.io/v1beta2
      kind: MachineDeployment
      metadata: {name: checked}
      spec:
        clusterName: prod
        replicas: 1
        template: {metadata: {labels: {pool: checked}}, spec: {version: v1.34.1}}
    - apiVersion: cluster.x-k8s.io/v1beta2
      kind: MachineDeployment
      metadata: {name: unchecked}
      spec:
        clusterName: prod
        replicas: 1
        template: {metadata: {labels: {pool: unchecked}}, spec: {version: v1.34.1}}
    - apiVersion: cluster.x-k8s.io/v1beta2
      kind: MachineHealthCheck
      metadata: {name: workers}
      spec: {clusterName: prod, selector: {matchLabels: {pool: checked}}}
  expect:
    - {subject: checked, verdict: ok}
    - {subject: unchecked, verdict: warn}
