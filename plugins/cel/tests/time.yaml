apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: a rule waits until its deadline, is woken then, and has no clock without a shortfall
spec:
  policy: cel
  settings:
    rules:
      - code: late
        when: subject.counts.ready == 0
        since: subject.shortfall.since
        after: 10m
        verdict: wedged
        message: It is late.
        propose: [notify]
  timeline:
    - at: 0m
      subjects:
        - {name: workers, counts: {desired: 3, ready: 0}}
        - {name: idle, counts: {desired: 0, ready: 0}}
    - at: 9m
      expect:
        - {subject: workers, verdict: waiting, message: "until 2026-01-01T00:10:00Z, it is wedged", actions: []}
    - at: 10m
      expect:
        - {subject: workers, verdict: wedged, since: now-10m, actions: [notify]}
        - {subject: idle, verdict: ok}
---
apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: a waiting rule is woken although another rule leads
spec:
  policy: cel
  settings:
    rules:
      - {code: slow, when: "true", since: subject.shortfall.since, after: 5m, verdict: warn, message: Slow.}
      - {code: late, when: "true", since: subject.shortfall.since, after: 9m, verdict: wedged, message: Late.}
  timeline:
    - {at: 0m, subjects: [{name: workers, counts: {desired: 3, ready: 0}}]}
    - {at: 6m, expect: [{subject: workers, verdict: warn}]}
    - {at: 9m, expect: [{subject: workers, verdict: wedged}]}
---
apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: a rule that reads the time is evaluated again
spec:
  policy: cel
  settings:
    rules: [{code: old, when: now - subject.created > duration('30m'), verdict: warn, message: It is old.}]
  timeline:
    - {at: 0m, subjects: [{name: workers, created: now}]}
    - {at: 30m, expect: [{subject: workers, verdict: ok}]}
    - {at: 31m, expect: [{subject: workers, verdict: warn}]}
---
apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: an assumed time stays assumed, so the guard waits until it has seen enough
spec:
  policy: cel
  mode: enforce
  allow: [recycle]
  listed: [Node]
  settings:
    rules:
      - code: late
        when: has(subject.shortfall)
        since: subject.shortfall.since + duration('1m')
        after: 10m
        verdict: wedged
        message: It is late.
        propose: [recycle]
  timeline:
    - at: 0m
      objects:
        - apiVersion: ngpc.rxt.io/v1
          kind: SpotNodePool
          metadata: {name: workers, namespace: org, creationTimestamp: now-5h}
          spec: {cloudSpace: prod, serverClass: small, desired: 2, bidPrice: "0.1"}
          status: {bidStatus: Fulfilled, wonCount: 2}
      expect: [{subject: workers, verdict: wedged, message: The start is assumed, guard: {recycle: [time-assumed]}}]
    - {at: 10m, expect: [{subject: workers, guard: {recycle: [time-assumed]}}]}
    - {at: 11m, expect: [{subject: workers, guard: {recycle: running}}]}
---
apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: a time can come from the object
spec:
  policy: review
  objects:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: general, annotations: {reviewed: "2025-01-01T00:00:00Z"}}
      spec: {weight: 1}
  expect: [{subject: general, verdict: warn, since: "2025-01-01T00:00:00Z"}]
