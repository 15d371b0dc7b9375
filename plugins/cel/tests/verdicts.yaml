apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: the worst rule leads, the others are evidence, and none at all is ok
spec:
  policy: cel
  settings:
    rules:
      - {code: large, when: subject.counts.desired > 5, verdict: warn, message: Large., propose: [notify, recycle]}
      - {code: huge, when: subject.counts.desired > 50, verdict: reject, message: It is huge., propose: [deny]}
      - {code: vast, when: subject.counts.desired > 60, verdict: reject, message: It is vast.}
  subjects:
    - {name: small, counts: {desired: 1}}
    - {name: large, counts: {desired: 10}}
    - {name: vast, counts: {desired: 100}}
  expect:
    - {subject: small, verdict: ok, actions: []}
    - {subject: large, verdict: warn, code: large, actions: [notify, recycle]}
    - subject: vast
      verdict: reject
      code: huge
      evidence: {rule large (warn): Large., rule vast (reject): It is vast.}
      actions: [deny, notify]
---
apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: a rule that might reject is not hidden behind a warning, and does not hide a wedge
spec:
  policy: cel
  settings:
    rules:
      - {code: slow, when: "true", verdict: warn, message: It is slow.}
      - {code: stuck, when: subject.name == 'stuck', verdict: wedged, message: It is stuck.}
      - {code: abroad, when: subject.region != 'eu', verdict: reject, message: It is abroad.}
  subjects:
    - {name: somewhere}
    - {name: stuck}
    - {name: home, region: eu}
  expect:
    - {subject: somewhere, verdict: unknown, code: abroad, evidence: {rule slow (warn): It is slow.}}
    - {subject: stuck, verdict: wedged}
    - {subject: home, verdict: warn}
---
apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: a rule that cannot be evaluated is an error, whatever the others say
spec:
  policy: cel
  settings:
    rules:
      - {code: always, when: "true", verdict: reject, message: It fires.}
      - {code: team, when: subject.labels.team == 'a', verdict: warn, message: It is theirs.}
  subjects: [{name: workers}]
  expect:
    - subject: workers
      verdict: error
      message: [the rule team, no key `team`, has(subject.labels.team), The rule always says reject]
---
apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: a rule suggests an edit
spec:
  policy: cel
  settings:
    rules:
      - code: even
        when: subject.counts.desired % 2 == 0
        verdict: warn
        message: Make it odd.
        propose: [suggest]
        suggest: {field: spec.replicas, from: string(subject.counts.desired), to: string(subject.counts.desired + 1)}
  subjects: [{name: workers, counts: {desired: 2}}]
  expect: [{subject: workers, actions: [suggest spec.replicas=3]}]
---
apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: a variable is evaluated only if it is read, and a loop over a map keeps its order
spec:
  policy: cel
  settings:
    variables:
      - {name: broken, expression: 1 / 0}
      - {name: keys, expression: "subject.labels.map(key, key)"}
      - {name: text, expression: variables.keys.join()}
    rules:
      - code: keys
        when: variables.keys.size() > 0 || variables.broken == 1
        verdict: warn
        messageExpression: variables.text
  subjects:
    - {name: labelled, labels: {e: x, b: x, d: x, a: x, f: x, c: x}}
    - {name: bare}
  expect:
    - {subject: labelled, verdict: warn, message: abcdef}
    - {subject: bare, verdict: error, message: divides by zero}
