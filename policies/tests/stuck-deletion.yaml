apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: a deletion has a deadline, and names its finalizer
spec:
  policy: stuck-deletion
  timeline:
    - at: 0m
      objects:
        - apiVersion: ngpc.rxt.io/v1
          kind: SpotNodePool
          metadata: {name: p, namespace: org, deletionTimestamp: now, finalizers: [example.com/servers]}
          spec: {cloudSpace: cs, desired: 1}
    - at: 59m
      expect: [{subject: p, verdict: waiting, code: deleting, actions: []}]
    - at: 60m
      expect: [{subject: p, verdict: wedged, since: now-60m, message: example.com/servers, actions: [notify]}]
---
apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: the deadline is a setting, and the most telling blocker leads
spec:
  policy: stuck-deletion
  settings: {deadline: 10m}
  objects:
    - apiVersion: cluster.x-k8s.io/v1beta2
      kind: Machine
      metadata: {name: m, deletionTimestamp: now-11m, finalizers: [machine.cluster.x-k8s.io]}
      status:
        conditions:
          - {type: Deleting, status: "True", reason: WaitingForVolumeDetach, message: "* PersistentVolumeClaims: db/data"}
  expect: [{subject: m, verdict: wedged, message: [A volume is still attached, db/data]}]
