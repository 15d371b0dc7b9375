apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: a pool warns at nine tenths of any limit
spec:
  policy: nodepool-near-limit
  objects:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: roomy}
      spec: {limits: {cpu: 100, memory: 1000Gi}}
      status: {resources: {cpu: "89", memory: 100Gi}}
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: new}
      spec: {limits: {cpu: 100}}
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: full}
      spec: {limits: {cpu: 100, memory: 1000Gi}}
      status: {resources: {cpu: "16", memory: 972800Mi}}
  expect:
    - {subject: roomy, verdict: ok}
    - {subject: new, verdict: ok}
    - {subject: full, verdict: warn, message: 90% of its limit on memory.}
