apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: a pause may last a day
spec:
  policy: capi-paused-too-long
  objects:
    - apiVersion: cluster.x-k8s.io/v1beta2
      kind: Cluster
      metadata: {name: forgotten}
      spec: {paused: true}
      status: {conditions: [{type: Paused, status: "True", lastTransitionTime: now-25h}]}
    - apiVersion: cluster.x-k8s.io/v1beta2
      kind: Cluster
      metadata: {name: in-maintenance}
      spec: {paused: true}
      status: {conditions: [{type: Paused, status: "True", lastTransitionTime: now-1h}]}
    - apiVersion: cluster.x-k8s.io/v1beta2
      kind: Cluster
      metadata: {name: running}
      spec: {paused: false}
      status: {conditions: [{type: Paused, status: "False", lastTransitionTime: now-25h}]}
  expect:
    - {subject: forgotten, verdict: warn, since: now-25h, actions: [notify]}
    - {subject: in-maintenance, verdict: waiting, actions: []}
    - {subject: running, verdict: ok}
