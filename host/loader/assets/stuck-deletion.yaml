# Finds deletions that do not end, and names what blocks them.
apiVersion: unwedge.dev/v1
kind: Policy
metadata:
  name: stuck-deletion
spec:
  plugin: builtin:stuck-deletion
  settings:
    deadline: 60m
  mode: observe
  allow: [notify]
