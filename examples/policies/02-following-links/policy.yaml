apiVersion: unwedge.dev/v1
kind: Policy
metadata:
  name: version-skew
spec:
  plugin: ./plugin.wasm
