# Nothing repairs or scales a paused cluster, and a pause is easy to forget.
apiVersion: unwedge.dev/v1
kind: Policy
metadata: {name: capi-paused-too-long}
spec:
  plugin: builtin:cel
  match: {providers: [cluster-api], kinds: [cluster]}
  settings:
    variables:
      - name: pauses
        expression: subject.conditions.filter(c, c.name == 'Paused' && c.?status.orValue(false))
    rules:
      - code: paused-too-long
        when: variables.pauses.size() > 0
        since: variables.pauses[0].since
        after: 1d
        verdict: warn
        message: It has been paused for over a day. Find out who paused it, and then clear spec.paused.
        propose: [notify]
  allow: [notify]
