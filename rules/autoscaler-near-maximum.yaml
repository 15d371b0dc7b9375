# A group at its maximum leaves Pods pending. This warns while there is still time to raise it.
apiVersion: unwedge.dev/v1
kind: Policy
metadata: {name: autoscaler-near-maximum}
spec:
  plugin: builtin:cel
  match: {providers: [cluster-autoscaler], kinds: [pool]}
  settings:
    variables:
      - name: max
        expression: int(subject.attributes['max-size'])
    rules:
      - code: near-maximum
        when: >-
          int(subject.attributes['min-size']) < variables.max && has(subject.counts.desired)
          && subject.counts.desired * 10 >= variables.max * 9
        verdict: warn
        messageExpression: "'It wants %d Nodes, of at most %d.'.format([subject.counts.desired, variables.max])"
        firstMove: Raise its maximum size, or find the workload that has grown.
