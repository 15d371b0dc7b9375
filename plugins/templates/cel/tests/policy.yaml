# yaml-language-server: $schema=../.unwedge/test.schema.json
apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: a pool is slow once it has been short for long enough
spec:
  timeline:
    - at: 0m
      subjects:
        - {name: workers, kind: pool, counts: {desired: 3, ready: 1}}
      expect:
        - {subject: workers, verdict: waiting}
    - at: 10m
      expect:
        - {subject: workers, verdict: warn, code: slow, message: 1 of 3, actions: [notify]}
    - at: 15m
      subjects:
        - {name: workers, kind: pool, counts: {desired: 3, ready: 3}}
      expect:
        - {subject: workers, verdict: ok}
---
apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: a pool whose nodes were not listed is unknown
spec:
  objects:
    - apiVersion: ngpc.rxt.io/v1
      kind: SpotNodePool
      metadata: {name: batch, creationTimestamp: now-2h}
      spec: {cloudSpace: render, desired: 3}
      status: {wonCount: 3}
  expect:
    - {subject: batch, verdict: unknown, message: were not listed}
