# A budget of zero with no schedule stops drift for good, so the Nodes never get a new image.
apiVersion: unwedge.dev/v1
kind: Policy
metadata: {name: nodepool-disruption-budget}
spec:
  plugin: builtin:cel
  match: {providers: [karpenter], kinds: [pool]}
  settings:
    rules:
      - code: never-disrupted
        when: >-
          object.spec.?disruption.budgets.orValue([]).exists(budget, string(budget.nodes) in ['0', '0%']
            && !has(budget.schedule) && 'Drifted' in budget.?reasons.orValue(['Drifted']))
        verdict: warn
        message: A disruption budget of zero always blocks drift. Give it a schedule, or reasons without Drifted.
