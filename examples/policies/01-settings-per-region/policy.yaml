apiVersion: unwedge.dev/v1
kind: Policy
metadata:
  name: bid-margin
spec:
  plugin: ./plugin.wasm
  settings:
    leastPercent: 25
    regions: {us-east-iad-1: 100}
  allow: [suggest]
