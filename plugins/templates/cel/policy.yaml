# yaml-language-server: $schema=.unwedge/policy.schema.json
apiVersion: unwedge.dev/v1
kind: Policy
metadata:
  name: my-policy
spec:
  plugin: builtin:cel
  match: {kinds: [pool]}
  settings:
    rules:
      - code: slow
        when: subject.counts.ready < subject.counts.owed
        since: subject.shortfall.since
        after: 10m
        verdict: warn
        messageExpression: "'It has %d of %d nodes.'.format([subject.counts.ready, subject.counts.owed])"
        propose: [notify]
  mode: observe
  allow: [notify]
