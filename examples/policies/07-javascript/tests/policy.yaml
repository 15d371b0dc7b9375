apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: the same bids are over one budget and within another
spec:
  subjects:
    - {name: web, kind: cluster}
    - {name: render, kind: cluster}
    - {name: a, parent: {kind: cluster, name: web}, bidPrice: 0.2, counts: {desired: 10}}
    - {name: b, parent: {kind: cluster, name: render}, bidPrice: 0.2, counts: {desired: 10}}
  expect:
    - {subject: web, verdict: warn, evidence: {bids: "2.00"}, guard: {notify: allowed}}
    - {subject: render, verdict: ok}
