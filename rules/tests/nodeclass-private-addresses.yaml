apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: a class may not ask for public addresses
spec:
  policy: nodeclass-private-addresses
  objects:
    - apiVersion: karpenter.k8s.aws/v1
      kind: EC2NodeClass
      metadata: {name: public}
      spec: {associatePublicIPAddress: true}
    - apiVersion: karpenter.k8s.aws/v1
      kind: EC2NodeClass
      metadata: {name: private}
      spec: {associatePublicIPAddress: false}
  expect:
    - {subject: public, verdict: reject}
    - {subject: private, verdict: ok}
