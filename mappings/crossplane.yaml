# Crossplane's managed resources and composites, of any provider. Each is owed its `Ready` condition.
apiVersion: unwedge.dev/v1
kind: Mapping
metadata:
  name: crossplane-managed
spec:
  from: {category: managed, has: spec.forProvider}
  provider: crossplane
  kind: prerequisite
  facts:
    role: "'managed-resource'"
    counts:
      desired: 1
      ready: "!(!(status.conditions[?type == 'Ready' && status == 'True']))"
    # A condition's time moves with its message, so one that was never ready is dated from its creation.
    since: >-
      (status.conditions[?type == 'Ready' && reason == 'Unavailable'] | [0].lastTransitionTime)
      || metadata.creationTimestamp
    holds:
      paused: metadata.annotations."crossplane.io/paused" == 'true' || spec.managementPolicies == `[]`
    conditions: status.conditions
    # The last operation's failure can stay on a resource that has long been well.
    faults: >-
      [status.conditions[?type == 'Synced' && reason == 'ReconcileError' && !contains(message || '', 'object has been modified')].{message: message},
      (!(status.conditions[?type == 'Ready' && status == 'True'])
      && status.conditions[?type == 'LastAsyncOperation' && status == 'False'].{message: message, code: reason}) || `null`,
      status.conditions[?type == 'Ready' && status == 'False'].{message: message || reason, class: 'pending'}][]
    attributes:
      composite: metadata.labels."crossplane.io/composite"
---
apiVersion: unwedge.dev/v1
kind: Mapping
metadata:
  name: crossplane-composites
spec:
  from: {category: composite, has: [spec.resourceRefs, spec.crossplane, spec.compositionUpdatePolicy]}
  provider: crossplane
  kind: prerequisite
  facts:
    role: "'composite'"
    counts:
      desired: 1
      ready: "!(!(status.conditions[?type == 'Ready' && status == 'True']))"
    since: (status.conditions[?type == 'Ready' && status == 'False'] | [0].lastTransitionTime) || metadata.creationTimestamp
    holds:
      paused: metadata.annotations."crossplane.io/paused" == 'true'
    conditions: status.conditions
    faults: >-
      [status.conditions[?type == 'Synced' && reason == 'ReconcileError' && !contains(message || '', 'object has been modified')].{message: message},
      status.conditions[?type == 'Ready' && status == 'False'].{message: message || reason, class: 'pending'}][]
    links:
      - {relation: needs, kind: prerequisite, name: "(spec.crossplane.resourceRefs || spec.resourceRefs || `[]`)[].name"}
