apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: each listed volume is encrypted
spec:
  policy: nodeclass-encrypted-volumes
  objects:
    - apiVersion: karpenter.k8s.aws/v1
      kind: EC2NodeClass
      metadata: {name: plain}
      spec: {blockDeviceMappings: [{ebs: {encrypted: true}}, {ebs: {volumeSize: 100Gi}}]}
    - apiVersion: karpenter.k8s.aws/v1
      kind: EC2NodeClass
      metadata: {name: encrypted}
      spec: {blockDeviceMappings: [{ebs: {encrypted: true}}]}
    - apiVersion: karpenter.k8s.aws/v1
      kind: EC2NodeClass
      metadata: {name: default}
      spec: {role: nodes}
  expect:
    - {subject: plain, verdict: reject}
    - {subject: encrypted, verdict: ok}
    - {subject: default, verdict: ok}
