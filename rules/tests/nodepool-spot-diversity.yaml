apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: only a Spot pool needs many types
spec:
  policy: nodepool-spot-diversity
  objects:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: narrow}
      spec:
        template:
          spec:
            requirements:
              - {key: karpenter.sh/capacity-type, operator: In, values: [spot]}
              - {key: node.kubernetes.io/instance-type, operator: In, values: [m7i.large, m7i.xlarge]}
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: wide}
      spec:
        template:
          spec:
            requirements:
              - {key: karpenter.sh/capacity-type, operator: In, values: [spot]}
              - {key: karpenter.k8s.aws/instance-family, operator: In, values: [m6i, m7i]}
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: on-demand}
      spec:
        template:
          spec:
            requirements:
              - {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}
              - {key: node.kubernetes.io/instance-type, operator: In, values: [m7i.large]}
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: bare}
      spec: {template: {spec: {expireAfter: 720h}}}
  expect:
    - {subject: bare, verdict: ok}
    - {subject: narrow, verdict: warn}
    - {subject: wide, verdict: ok}
    - {subject: on-demand, verdict: ok}
