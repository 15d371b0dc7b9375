apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: three attempts with no node are a loop, and one success ends it
spec:
  policy: retry-loop
  timeline:
    - at: 0m
      subjects: [{name: p, counts: {desired: 1, ready: 0}, faults: the first}]
    - {at: 10m, delete: [p]}
    - at: 11m
      subjects: [{name: p, counts: {desired: 1, ready: 0}, faults: a later one}]
    - {at: 20m, delete: [p]}
    - at: 21m
      subjects: [{name: p, counts: {desired: 1, ready: 0}}]
      expect: [{subject: p, verdict: none}]
    - {at: 30m, delete: [p]}
    - at: 31m
      subjects: [{name: p, counts: {desired: 1, ready: 0}}]
      expect: [{subject: p, verdict: wedged, actions: [notify], evidence: {first error: the first}}]
    - at: 35m
      subjects: [{name: p, counts: {desired: 1, ready: 1}}]
      expect: [{subject: p, verdict: none}]
---
apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: a corrected spec clears the count
spec:
  policy: retry-loop
  settings: {attempts: 2}
  timeline:
    - at: 0m
      subjects: [{name: p, image: bad, counts: {desired: 1, ready: 0}}]
    - {at: 10m, delete: [p]}
    - at: 11m
      subjects: [{name: p, image: bad, counts: {desired: 1, ready: 0}}]
    - {at: 20m, delete: [p]}
    - at: 21m
      subjects: [{name: p, image: bad, counts: {desired: 1, ready: 0}}]
      expect: [{subject: p, verdict: wedged}]
    - at: 22m
      subjects: [{name: p, image: good, counts: {desired: 1, ready: 0}}]
      expect: [{subject: p, verdict: none}]
---
apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: a collision with its own leftover is a loop at first sight
spec:
  policy: retry-loop
  subjects:
    - {name: c, kind: cluster, counts: {desired: 2, ready: 0}, faults: {class: duplicate-name, message: "409"}}
  expect: [{subject: c, verdict: wedged, message: leftover}]
