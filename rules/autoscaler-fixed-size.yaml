# The autoscaler can do nothing for a group whose minimum is its maximum. A maximum of zero is taken as meant.
apiVersion: unwedge.dev/v1
kind: Policy
metadata: {name: autoscaler-fixed-size}
spec:
  plugin: builtin:cel
  match: {providers: [cluster-autoscaler], kinds: [pool]}
  settings:
    rules:
      - code: fixed-size
        when: subject.attributes['min-size'] == subject.attributes['max-size'] && subject.attributes['max-size'] != '0'
        verdict: warn
        message: Its minimum size is its maximum, so it never scales. Widen the range, or take it from the autoscaler.
