apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: a Shoot is judged by its operation and its errors
spec:
  policy: wedge
  objects:
    - &shoot
      apiVersion: core.gardener.cloud/v1beta1
      kind: Shoot
      metadata: {name: reconciling, namespace: garden-a, creationTimestamp: now-90d}
      status:
        lastOperation: {type: Reconcile, state: Processing, description: Waiting until workers are ready}
        conditions: [{type: EveryNodeReady, status: Progressing}]
    - <<: *shoot
      metadata: {name: retrying, namespace: garden-a, creationTimestamp: now-90d}
      status:
        retryCycleStartTime: now-2h
        lastOperation: {type: Reconcile, state: Processing, description: Starting, lastUpdateTime: now}
        lastErrors: [{description: the key was refused, codes: [ERR_INFRA_UNAUTHENTICATED]}]
    - <<: *shoot
      metadata: {name: given-up, namespace: garden-a, creationTimestamp: now-90d}
      status:
        lastOperation: {type: Reconcile, state: Failed, description: request timed out, lastUpdateTime: now-10m}
    - <<: *shoot
      metadata: {name: new, namespace: garden-a, creationTimestamp: now-5m}
      status:
        lastOperation: {type: Create, state: Processing, description: Deploying}
    - <<: *shoot
      metadata: {name: asleep, namespace: garden-a, creationTimestamp: now-90d}
      status:
        hibernated: true
        lastOperation: {type: Reconcile, state: Succeeded}
  expect:
    - {subject: reconciling, verdict: ok}
    - {subject: retrying, verdict: wedged, since: now-2h, message: the key was refused}
    - {subject: given-up, verdict: wedged, message: gardener.cloud/operation=retry}
    - {subject: new, verdict: waiting}
    - {subject: asleep, verdict: waiting, code: paused}
---
apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: a deployment leads to the machine that cannot be made
spec:
  policy: wedge
  objects:
    - apiVersion: machine.sapcloud.io/v1alpha1
      kind: MachineDeployment
      metadata: {name: workers, namespace: shoot--a--b, creationTimestamp: now-2h}
      spec: {replicas: 1}
    - apiVersion: machine.sapcloud.io/v1alpha1
      kind: Machine
      metadata: {name: workers-1, namespace: shoot--a--b, creationTimestamp: now-15m, labels: {name: workers}}
      status:
        currentStatus: {phase: CrashLoopBackOff}
        lastOperation: {state: Failed, errorCode: Internal, description: "InvalidAMIID.NotFound: no such image"}
  expect:
    - {subject: workers, verdict: wedged, message: [Machine workers-1, InvalidAMIID]}
