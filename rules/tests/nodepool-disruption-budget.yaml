apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: a budget of zero needs a schedule or other reasons
spec:
  policy: nodepool-disruption-budget
  objects:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: frozen}
      spec: {disruption: {budgets: [{nodes: 10%}, {nodes: "0"}]}}
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: office-hours}
      spec: {disruption: {budgets: [{nodes: "0", schedule: 0 9 * * mon-fri, duration: 8h}]}}
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: no-consolidation}
      spec: {disruption: {budgets: [{nodes: "0", reasons: [Underutilized]}]}}
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: default}
      spec: {weight: 1}
  expect:
    - {subject: frozen, verdict: warn}
    - {subject: office-hours, verdict: ok}
    - {subject: no-consolidation, verdict: ok}
    - {subject: default, verdict: ok}
