apiVersion: unwedge.dev/v1
kind: Policy
metadata:
  name: hourly-budget
spec:
  plugin: ./plugin.wasm
  settings:
    perHour: 1
    clusters: {render: 5}
  allow: [notify]
