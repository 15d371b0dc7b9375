# Synthetic. The pool names a node class that is not here.
apiVersion: karpenter.sh/v1
kind: NodePool
metadata:
  name: web
spec:
  limits: {cpu: "200"}
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: genral}
---
apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata:
  name: general
spec:
  role: nodes
  amiSelectorTerms: [{alias: al2023@v20261201}]
