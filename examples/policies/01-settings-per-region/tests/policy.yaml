apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: one bid is safe in one region and thin in another
spec:
  subjects:
    - {name: calm, region: us-central-ord-1, bidPrice: 0.10, marketPrice: 0.07}
    - {name: wild, region: us-east-iad-1, bidPrice: 0.10, marketPrice: 0.07}
    - {name: blind, bidPrice: 0.10}
    - {name: on-demand}
  expect:
    - {subject: calm, verdict: ok}
    - {subject: wild, verdict: warn, message: 100%, actions: [suggest spec.bidPrice=0.140]}
    - {subject: blind, verdict: unknown}
    - {subject: on-demand, verdict: none}
