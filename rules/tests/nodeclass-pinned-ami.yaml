apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: an alias must name a version
spec:
  policy: nodeclass-pinned-ami
  objects:
    - apiVersion: karpenter.k8s.aws/v1
      kind: EC2NodeClass
      metadata: {name: floating}
      spec: {amiSelectorTerms: [{alias: al2023@latest}]}
    - apiVersion: karpenter.k8s.aws/v1
      kind: EC2NodeClass
      metadata: {name: pinned}
      spec: {amiSelectorTerms: [{alias: al2023@v20260801}]}
    - apiVersion: karpenter.k8s.aws/v1
      kind: EC2NodeClass
      metadata: {name: by-id}
      spec: {amiSelectorTerms: [{id: ami-0123}]}
  expect:
    - {subject: floating, verdict: reject}
    - {subject: pinned, verdict: ok}
    - {subject: by-id, verdict: ok}
