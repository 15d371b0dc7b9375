apiVersion: unwedge.dev/v1
kind: Policy
metadata:
  name: nudge-empty-pool
spec:
  plugin: ./plugin.wasm
  settings:
    after: 10m
  mode: observe
  allow: [notify, nudge]
