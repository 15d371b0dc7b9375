apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: a rule that uses a masked value is unknown
spec:
  policy: cel
  settings:
    variables: [{name: note, expression: "object.spec.?note.orValue('')"}]
    rules:
      - code: uses
        when: >-
          subject.name == 'compared' ? object.spec.note == 'a'
          : subject.name == 'searched' ? variables.note.contains('curl')
          : subject.name == 'measured' ? size(object.spec.note) > 3
          : subject.name == 'listed' ? 'a' in object.spec.notes
          : subject.name == 'looped' ? object.spec.notes.exists(note, note.matches('curl'))
          : subject.name == 'nested' ? object.spec.tags == {'password': 'a'}
          : has(object.spec.note.first)
        verdict: reject
        message: It is there.
  objects:
    - {apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: compared}, spec: {note: "a\nb"}}
    - {apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: searched}, spec: {note: "curl\nb"}}
    - {apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: measured}, spec: {note: "curl\nb"}}
    - {apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: listed}, spec: {notes: [b, "a\nb"]}}
    - {apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: looped}, spec: {notes: [b, "curl\nb"]}}
    - {apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: nested}, spec: {tags: {password: a}}}
    - {apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: entered}, spec: {note: "a\nb"}}
  expect:
    - {subject: compared, verdict: unknown, message: [a masked value, credentials or user data]}
    - {subject: searched, verdict: unknown}
    - {subject: measured, verdict: unknown}
    - {subject: listed, verdict: unknown}
    - {subject: looped, verdict: unknown}
    - {subject: nested, verdict: unknown}
    - {subject: entered, verdict: unknown}
---
apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: a condition over the object alone does not decide on a masked value either
spec:
  policy: cel
  settings:
    rules: [{code: fetches, when: object.spec.note.contains('curl'), verdict: reject, message: It fetches.}]
  objects:
    - {apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: masked}, spec: {note: "curl\nb"}}
    - {apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: plain}, spec: {note: curl}}
  expect:
    - {subject: masked, verdict: unknown}
    - {subject: plain, verdict: reject, evidence: {object.spec.note: curl}}
---
apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: a masked value is still there, and does not matter if the other side decides
spec:
  policy: cel
  settings:
    rules:
      - code: all
        when: >-
          has(object.spec.note) && object.spec.?note.hasValue() && 'password' in object.spec.tags
          && size(object.spec.tags) == 2 && object.spec.notes.size() == 2 && object.spec.tags.team == 'a'
          && object.spec.tags.exists(key, key == 'password') && object.spec.tags.filter(key, key != 'team').size() == 1
          && object.spec.notes.exists(note, note == 'b') && (object.spec.note == 'a' || true)
        verdict: warn
        message: All of it holds.
  objects:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: general}
      spec: {note: "a\nb", notes: ["a\nb", b], tags: {password: canary, team: a}}
  expect: [{subject: general, verdict: warn}]
