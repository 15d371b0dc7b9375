apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: the third pool of a line is wedged at once, until it gets a node
spec:
  timeline:
    - at: 0m
      subjects: [{name: first, lineage: batch, counts: {desired: 2, ready: 0}}]
    - at: 20m
      delete: [first]
      subjects: [{name: second, lineage: batch, counts: {desired: 2, ready: 0}}]
      expect: [{subject: second, verdict: none}]
    - at: 40m
      delete: [second]
      subjects: [{name: third, lineage: batch, counts: {desired: 2, ready: 0}}]
      expect: [{subject: third, verdict: wedged, message: 2 pools, since: now-40m}]
    - at: 50m
      subjects: [{name: third, lineage: batch, counts: {desired: 2, ready: 1}}]
      expect: [{subject: third, verdict: none}]
