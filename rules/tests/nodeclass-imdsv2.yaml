apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: the metadata service needs a token and one hop
spec:
  policy: nodeclass-imdsv2
  objects:
    - apiVersion: karpenter.k8s.aws/v1
      kind: EC2NodeClass
      metadata: {name: v1}
      spec: {metadataOptions: {httpTokens: optional, httpPutResponseHopLimit: 2}}
    - apiVersion: karpenter.k8s.aws/v1
      kind: EC2NodeClass
      metadata: {name: two-hops}
      spec: {metadataOptions: {httpPutResponseHopLimit: 2}}
    - apiVersion: karpenter.k8s.aws/v1
      kind: EC2NodeClass
      metadata: {name: default}
      spec: {role: nodes}
  expect:
    - {subject: v1, verdict: reject, code: imdsv1}
    - {subject: two-hops, verdict: warn, code: imds-hops}
    - {subject: default, verdict: ok}
