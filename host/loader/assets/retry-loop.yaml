# Finds provisioning that fails again and again, so that no object ever grows old.
apiVersion: unwedge.dev/v1
kind: Policy
metadata:
  name: retry-loop
spec:
  plugin: builtin:retry-loop
  settings:
    attempts: 3
  mode: observe
  allow: [notify]
