apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: a pool that grows on demand needs limits
spec:
  policy: nodepool-limits
  objects:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: bounded}
      spec: {limits: {cpu: 100}}
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: static}
      spec: {replicas: 3}
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: unbounded}
      spec: {weight: 1}
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: empty}
      spec: {limits: {}}
  expect:
    - {subject: bounded, verdict: ok}
    - {subject: static, verdict: ok}
    - {subject: unbounded, verdict: reject, code: no-limits}
    - {subject: empty, verdict: reject}
