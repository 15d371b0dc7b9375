apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: managed resources of any kind are judged, and a composite leads to its part
spec:
  policy: wedge
  objects:
    - &bucket
      apiVersion: s3.aws.upbound.io/v1beta1
      kind: Bucket
      metadata: {name: lost, creationTimestamp: now-20m}
      spec: {forProvider: {region: eu-west-1}}
      status:
        conditions:
          - {type: Ready, status: "False", reason: Creating}
          - {type: Synced, status: "False", reason: ReconcileError, message: cannot determine creation result - remove the annotation}
    - <<: *bucket
      kind: BucketPolicy
      metadata: {name: well, creationTimestamp: now-9d}
      status:
        conditions:
          - {type: Ready, status: "True"}
          - {type: LastAsyncOperation, status: "False", reason: AsyncCreateFailure, message: it failed once}
    - <<: *bucket
      metadata: {name: frozen, creationTimestamp: now-9d}
      status:
        conditions:
          - {type: Ready, status: "True"}
          - {type: Synced, status: "False", reason: ReconcileError, message: "update failed: AccessDenied"}
    - <<: *bucket
      metadata: {name: paused, creationTimestamp: now-9d, annotations: {crossplane.io/paused: "true"}}
    - apiVersion: platform.example.com/v1
      kind: XStorage
      metadata: {name: storage, creationTimestamp: now-20m}
      spec: {resourceRefs: [{kind: Bucket, name: lost}, {kind: BucketPolicy, name: well}]}
      status:
        conditions: [{type: Ready, status: "False", reason: Creating, message: "Unready resources: bucket"}]
  expect:
    - {subject: lost, verdict: wedged, message: cannot determine creation result}
    - {subject: well, verdict: ok}
    - {subject: frozen, verdict: warn, message: AccessDenied}
    - {subject: paused, verdict: waiting, code: paused}
    - {subject: storage, verdict: wedged, message: Bucket lost}
