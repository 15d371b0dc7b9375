apiVersion: unwedge.dev/v1
kind: Policy
metadata:
  name: overlapping-cidrs
spec:
  plugin: ./plugin.wasm
  match:
    labels: {network: shared}
