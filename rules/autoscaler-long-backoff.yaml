# Other groups hide one that cannot grow, until they are full too.
apiVersion: unwedge.dev/v1
kind: Policy
metadata: {name: autoscaler-long-backoff}
spec:
  plugin: builtin:cel
  match: {providers: [cluster-autoscaler], kinds: [pool]}
  settings:
    rules:
      - code: long-backoff
        when: subject.?phase.orValue('') == 'Backoff'
        since: subject.faults.filter(fault, fault.current)[0].at
        after: 20m
        verdict: warn
        messageExpression: "'It has been in backoff for over 20 minutes. ' + subject.?cause.text.orValue('')"
        propose: [notify]
  allow: [notify]
