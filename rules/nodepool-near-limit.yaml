# A NodePool at its limit leaves Pods pending. This warns while there is still time to raise it.
apiVersion: unwedge.dev/v1
kind: Policy
metadata: {name: nodepool-near-limit}
spec:
  plugin: builtin:cel
  match: {providers: [karpenter], kinds: [pool]}
  settings:
    variables:
      - name: full
        expression: >-
          object.spec.?limits.orValue({}).transformList(name, limit,
            quantity(limit).sign() > 0 && quantity(object.?status.resources[name].orValue(0)).asApproximateFloat()
              >= 0.9 * quantity(limit).asApproximateFloat(), name)
    rules:
      - code: near-limit
        when: variables.full.size() > 0
        verdict: warn
        messageExpression: "'It uses at least 90%% of its limit on %s.'.format([variables.full.join(' and ')])"
        firstMove: Raise spec.limits, or find the workload that has grown.
