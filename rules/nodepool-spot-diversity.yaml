# A Spot pool with few instance types loses all of them at once, and then finds no capacity.
apiVersion: unwedge.dev/v1
kind: Policy
metadata: {name: nodepool-spot-diversity}
spec:
  plugin: builtin:cel
  match: {providers: [karpenter], kinds: [pool]}
  settings:
    variables:
      - name: lists
        expression: object.spec.template.spec.?requirements.orValue([]).filter(r, r.operator == 'In')
    rules:
      - code: few-spot-types
        when: >-
          variables.lists.exists(r, r.key == 'karpenter.sh/capacity-type' && 'spot' in r.values)
          && variables.lists.exists(r, r.key == 'node.kubernetes.io/instance-type' && r.values.size() < 10
            || r.key == 'karpenter.k8s.aws/instance-family' && r.values.size() < 2)
        verdict: warn
        message: It uses Spot with few instance types. Allow at least ten types, or two families.
