apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: an unknown count is never zero, and the finding says how to supply it
spec:
  policy: cel
  settings:
    rules: [{code: empty, when: subject.counts.ready == 0, verdict: wedged, message: It is empty.}]
  objects:
    - {apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: general}, spec: {weight: 1}}
  expect:
    - {subject: general, verdict: unknown, code: empty, message: ["`subject.counts.ready`", NodeClaims were not listed]}
---
apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: an unknown fact does not matter if it is tested for, or if the other side decides
spec:
  policy: cel
  settings:
    rules:
      - code: guarded
        when: >-
          !has(subject.region) && subject.?region.orValue('none') == 'none'
          && !has(subject.shortfall) && !has(subject.parent) && !subject.?deletion.since.hasValue()
          && (subject.counts.ready > 0 || true) && !(subject.versions.kubernetes == '' && false)
        verdict: warn
        message: All of it holds.
  subjects: [{name: workers}]
  expect: [{subject: workers, verdict: warn}]
---
apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: an optional link does not make its unknown facts optional
spec:
  policy: cel
  settings:
    rules:
      - {code: empty, when: subject.?parent.counts.ready.orValue(1) == 0, verdict: warn, message: Its parent is empty.}
  subjects:
    - {name: prod, kind: cluster}
    - {name: workers, parent: {kind: cluster, name: prod}}
  expect:
    - {subject: prod, verdict: ok}
    - {subject: workers, verdict: unknown, message: "`counts.ready` of Cluster prod"}
---
apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: what is known to be absent is an error to read, and a missing version or object is unknown
spec:
  policy: cel
  settings:
    rules:
      - code: reads
        when: >-
          subject.name == 'orphan' ? subject.parent.name == ''
          : subject.name == 'unversioned' ? subject.versions.kubernetes == '' : !has(object.spec)
        verdict: warn
        message: It fires.
  subjects: [{name: orphan}, {name: unversioned}, {name: bodiless}]
  expect:
    - {subject: orphan, verdict: error, message: [there is no `subject.parent`, has()]}
    - {subject: unversioned, verdict: unknown, message: "`subject.versions.kubernetes`"}
    - {subject: bodiless, verdict: unknown, message: needs `object`}
