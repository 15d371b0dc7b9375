# Savings plans cover only some instance families. Put your own in the list.
apiVersion: unwedge.dev/v1
kind: Policy
metadata: {name: nodepool-instance-families}
spec:
  plugin: builtin:cel
  match: {providers: [karpenter], kinds: [pool]}
  settings:
    rules:
      - code: instance-family
        when: >-
          !object.spec.template.spec.?requirements.orValue([]).exists(r,
            r.key == 'karpenter.k8s.aws/instance-family'
            && r.operator == 'In' && sets.contains(['m6i', 'm7i'], r.values))
        verdict: reject
        message: It may launch other instance families. Require karpenter.k8s.aws/instance-family In [m6i, m7i].
