apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: a pool must keep to the listed families
spec:
  policy: nodepool-instance-families
  objects:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: listed}
      spec:
        template:
          spec:
            requirements:
              - {key: karpenter.k8s.aws/instance-family, operator: In, values: [m7i]}
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: exotic}
      spec:
        template:
          spec:
            requirements:
              - {key: karpenter.k8s.aws/instance-family, operator: In, values: [m7i, p5]}
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: inverted}
      spec:
        template:
          spec:
            requirements:
              - {key: karpenter.k8s.aws/instance-family, operator: NotIn, values: [m7i]}
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: open}
      spec:
        template:
          spec:
            requirements:
              - {key: karpenter.sh/capacity-type, operator: In, values: [spot]}
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: bare}
      spec: {template: {spec: {expireAfter: 720h}}}
  expect:
    - {subject: bare, verdict: reject}
    - {subject: listed, verdict: ok}
    - {subject: exotic, verdict: reject}
    - {subject: inverted, verdict: reject}
    - {subject: open, verdict: reject}
