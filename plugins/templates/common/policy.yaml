# yaml-language-server: $schema=.unwedge/policy.schema.json
apiVersion: unwedge.dev/v1
kind: Policy
metadata:
  name: my-policy
spec:
  plugin: ./plugin.wasm
  settings:
    after: 10m
  mode: observe
  allow: [notify]
