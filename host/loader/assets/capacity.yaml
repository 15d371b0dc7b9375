# Tells what can never be had from what cannot be had now.
apiVersion: unwedge.dev/v1
kind: Policy
metadata:
  name: capacity
spec:
  plugin: builtin:capacity
  settings:
    grace: 5m
  mode: observe
  allow: [notify]
