apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: Nodes expire within 30 days
spec:
  policy: nodepool-expiry
  objects:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: never}
      spec: {template: {spec: {expireAfter: Never}}}
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: yearly}
      spec: {template: {spec: {expireAfter: 8760h}}}
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: weekly}
      spec: {template: {spec: {expireAfter: 168h}}}
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: default}
      spec: {template: {spec: {requirements: []}}}
  expect:
    - {subject: never, verdict: warn}
    - {subject: yearly, verdict: warn}
    - {subject: weekly, verdict: ok}
    - {subject: default, verdict: ok}
