# One team wants to hear sooner. For what it matches, this takes over from the built-in `wedge` policy.
apiVersion: unwedge.dev/v1
kind: Policy
metadata: {name: team-deadline}
spec:
  plugin: builtin:wedge
  match: {annotations: {example.com/team: payments}}
  settings: {warnAfter: 5m, wedgedAfter: 10m}
