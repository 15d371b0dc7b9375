apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: after its grace a stale secret is reported, and as shipped nothing is deleted
spec:
  policy: stale-secret
  files: [stale-secret-objects.yaml]
  timeline:
    - at: 4m
      expect: [{subject: md, verdict: waiting}]
    - at: 5m
      expect:
        - subject: md
          verdict: warn
          code: secret-stale
          actions: [notify, regenerate md-kube-system-bootstrap-config]
          guard: {regenerate: [observe, not-allowed]}
---
apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: enforced, a new secret ends the plan as helped
spec:
  policy: stale-secret
  mode: enforce
  allow: [regenerate]
  files: [stale-secret-objects.yaml]
  timeline:
    - at: 5m
      expect: [{subject: md, guard: {regenerate: running}}]
    - at: 6m
      delete: [md-kube-system-bootstrap-config]
      objects:
        - apiVersion: v1
          kind: Secret
          metadata:
            name: md-kube-system-bootstrap-config
            namespace: cloud-init-settings
            annotations: {k8c.io/machine-deployment-revision: "8"}
      expect: [{subject: md, verdict: ok, guard: {regenerate: helped}}]
---
apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: without one, it is left to a person
spec:
  policy: stale-secret
  mode: enforce
  allow: [regenerate]
  files: [stale-secret-objects.yaml]
  timeline:
    - at: 3h
      expect: [{subject: md, message: left to a person, actions: [notify], guard: {regenerate: did-not-help}}]
