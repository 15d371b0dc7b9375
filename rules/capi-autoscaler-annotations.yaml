# The autoscaler passes over a pool whose two size annotations do not make a range.
apiVersion: unwedge.dev/v1
kind: Policy
metadata: {name: capi-autoscaler-annotations}
spec:
  plugin: builtin:cel
  match: {providers: [cluster-api], kinds: [pool]}
  settings:
    variables:
      - name: min
        expression: object.metadata.?annotations['cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size']
      - name: max
        expression: object.metadata.?annotations['cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size']
    rules:
      - code: autoscaler-range
        when: >-
          variables.min.hasValue() != variables.max.hasValue()
          || int(variables.min.orValue('0')) > int(variables.max.orValue('0'))
        verdict: reject
        message: Set both of the autoscaler's size annotations, with min-size no larger than max-size.
