apiVersion: unwedge.dev/v1
kind: Policy
metadata:
  name: allowed-images
spec:
  plugin: ./plugin.wasm
  settings:
    allowed: [ubuntu-2?.04, flatcar]
    successors: {ubuntu-22.04: ubuntu-24.04}
