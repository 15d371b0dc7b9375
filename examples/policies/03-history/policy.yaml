apiVersion: unwedge.dev/v1
kind: Policy
metadata:
  name: recreated-in-vain
spec:
  plugin: ./plugin.wasm
  settings:
    attempts: 2
  allow: [notify]
