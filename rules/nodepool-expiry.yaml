# A Node that never expires collects unpatched software. Karpenter's default is 720 hours.
apiVersion: unwedge.dev/v1
kind: Policy
metadata: {name: nodepool-expiry}
spec:
  plugin: builtin:cel
  match: {providers: [karpenter], kinds: [pool]}
  settings:
    variables:
      - name: expiry
        expression: object.spec.template.spec.?expireAfter.orValue('720h')
    rules:
      - code: late-expiry
        when: variables.expiry == 'Never' || duration(variables.expiry) > duration('720h')
        verdict: warn
        message: Its Nodes may live for more than 30 days. Set spec.template.spec.expireAfter to 720h or less.
