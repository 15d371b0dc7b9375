apiVersion: unwedge.dev/v1
kind: Policy
metadata:
  name: bid-margin
spec:
  # Relative to this file. `cargo build --release --target wasm32-wasip2 --package bid-margin` makes it.
  plugin: ../../../target/wasm32-wasip2/release/bid_margin.wasm
  match:
    providers: [rackspace-spot]
  settings:
    leastPercent: 50
