# The policies that the tests run. Most tests give the first one their own rules.
apiVersion: unwedge.dev/v1
kind: Policy
metadata:
  name: cel
spec:
  plugin: builtin:cel
  settings:
    rules:
      - {code: never, when: "false", verdict: warn, message: It never fires.}
  allow: [notify, suggest]
---
apiVersion: unwedge.dev/v1
kind: Policy
metadata:
  name: linked-object
spec:
  plugin: builtin:cel
  settings:
    rules:
      - code: floating
        when: >-
          subject.kind == 'pool' && !has(object.spec.limits) && object.spec.weight == 10
          && subject.linked.needs.exists(class,
            class.object.spec.amiSelectorTerms.exists(t, t.alias.endsWith('@latest')))
        verdict: warn
        message: Its class floats.
---
apiVersion: unwedge.dev/v1
kind: Policy
metadata:
  name: mistakes
spec:
  plugin: builtin:cel
  settings:
    rules:
      - code: wrong
        when: >-
          subject.name == 'misspelt' ? object.spec.limts.cpu == 1
          : subject.name == 'mistyped' ? object.spec.note > 1
          : subject.name == 'computed' ? {'a': true}[object.spec.note]
          : cidr(object.spec.note).isMask()
        verdict: warn
        message: It fires.
---
apiVersion: unwedge.dev/v1
kind: Policy
metadata:
  name: review
spec:
  plugin: builtin:cel
  settings:
    rules:
      - code: old
        when: "true"
        since: object.metadata.annotations.reviewed
        after: 30d
        verdict: warn
        message: Review it.
