apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: a pool that gets no node goes from waiting to wedged, and one node restarts the clock
spec:
  policy: wedge
  timeline:
    - at: 0m
      subjects: [{name: p, counts: {desired: 3, registered: 0, ready: 0}}]
    - at: 24m
      expect: [{subject: p, verdict: waiting, actions: []}]
    - at: 25m
      expect: [{subject: p, verdict: warn, code: not-registered, actions: [notify]}]
    - at: 45m
      expect: [{subject: p, verdict: wedged, since: now-45m}]
    - at: 50m
      subjects: [{name: p, counts: {desired: 3, registered: 1, ready: 1}}]
      expect: [{subject: p, verdict: waiting}]
    - at: 60m
      source: lost
      expect: [{subject: p, verdict: unknown, code: source-stale}]
    - at: 95m
      source: back
      expect: [{subject: p, verdict: wedged}]
---
apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: what only looks stuck raises no alarm
spec:
  policy: wedge
  subjects:
    - {name: outbid, created: now-9h, counts: {desired: 3, granted: 0, ready: 0}}
    - {name: paused, created: now-9h, counts: {desired: 3, ready: 0}, holds: [paused]}
    - {name: empty, created: now-9h, counts: {desired: 0, ready: 0}}
    - {name: unseen, created: now-9h, counts: {desired: 3}}
    - {name: undated, created: now-9h, counts: {desired: 3, ready: 2}}
  expect:
    - {subject: outbid, verdict: waiting, code: not-granted}
    - {subject: paused, verdict: waiting, code: paused}
    - {subject: empty, verdict: ok}
    - {subject: unseen, verdict: unknown}
    - {subject: undated, verdict: warn}
---
apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: a region can have deadlines of its own
spec:
  policy: wedge
  settings: {regions: {us-central-*: {warnAfter: 20m, wedgedAfter: 30m}}}
  subjects:
    - {name: quick, region: us-central-ord-1, since: now-35m, counts: {desired: 1, ready: 0}}
    - {name: usual, region: us-east-iad-1, since: now-35m, counts: {desired: 1, ready: 0}}
  expect:
    - {subject: quick, verdict: wedged}
    - {subject: usual, verdict: warn}
---
apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: as shipped, it recycles no pool
spec:
  policy: wedge
  listed: [Node]
  objects:
    - apiVersion: ngpc.rxt.io/v1
      kind: SpotNodePool
      metadata: {name: p, namespace: org, creationTimestamp: now-2h}
      spec: {cloudSpace: cs, desired: 3}
      status: {wonCount: 3}
  expect:
    - {subject: p, verdict: wedged, actions: [notify, recycle], guard: {recycle: [observe, not-allowed, time-assumed]}}
