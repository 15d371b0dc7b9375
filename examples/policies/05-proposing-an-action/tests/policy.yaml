apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: as it is shipped, the guard only shows the plan
spec:
  files: [deployment.yaml]
  timeline:
    - at: 10m
      expect: [{subject: workers, verdict: warn, actions: [nudge], guard: {nudge: [observe]}}]
---
apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: enforced, it nudges once and then asks for a person
spec:
  mode: enforce
  files: [deployment.yaml]
  timeline:
    - at: 10m
      expect: [{subject: workers, guard: {nudge: running}}]
    - at: 12m
      expect: [{subject: workers, verdict: wedged, actions: [notify], guard: {nudge: did-not-help}}]
---
apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: the operator's ceiling outranks the manifest
spec:
  mode: enforce
  config: {ceiling: {allow: [notify]}}
  files: [deployment.yaml]
  timeline:
    - at: 10m
      expect: [{subject: workers, guard: {nudge: [ceiling-verb]}}]
