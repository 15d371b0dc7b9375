apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: wedge judges hosts with no change
spec:
  policy: wedge
  objects:
    - apiVersion: metal3.io/v1alpha1
      kind: BareMetalHost
      metadata: {name: stuck, creationTimestamp: now-90d}
      spec: {online: true, image: {url: "http://images/os.qcow2"}}
      status:
        provisioning: {state: provisioning}
        operationHistory: {provision: {start: now-1h}}
        errorType: provisioning error
        errorMessage: Timed out waiting for the agent
    - apiVersion: metal3.io/v1alpha1
      kind: BareMetalHost
      metadata: {name: fresh, creationTimestamp: now-90d}
      spec: {online: true, image: {url: "http://images/os.qcow2"}}
      status:
        provisioning: {state: provisioning}
        operationHistory: {provision: {start: now-5m}}
        errorMessage: ""
    - apiVersion: metal3.io/v1alpha1
      kind: BareMetalHost
      metadata: {name: done, creationTimestamp: now-90d}
      spec: {online: true, image: {url: "http://images/os.qcow2"}}
      status:
        provisioning: {state: provisioned}
    - apiVersion: metal3.io/v1alpha1
      kind: BareMetalHost
      metadata: {name: paused, creationTimestamp: now-90d, annotations: {baremetalhost.metal3.io/paused: ""}}
      spec: {online: true, image: {url: "http://images/os.qcow2"}}
      status:
        provisioning: {state: provisioning}
  expect:
    - {subject: stuck, verdict: wedged, since: now-1h, evidence: {first error: Timed out waiting for the agent}}
    - {subject: fresh, verdict: waiting, facts: {faults: [], image: "http://images/os.qcow2"}}
    - {subject: done, verdict: ok}
    - {subject: paused, verdict: waiting, code: paused}
---
apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: a spare host that is given an image is timed from then
spec:
  policy: wedge
  objects:
    - apiVersion: metal3.io/v1alpha1
      kind: BareMetalHost
      metadata: {name: spare, creationTimestamp: now-90d}
      spec: {online: false}
      status:
        provisioning: {state: available}
  timeline:
    - at: 1h
      objects:
        - apiVersion: metal3.io/v1alpha1
          kind: BareMetalHost
          metadata: {name: spare, creationTimestamp: now-90d}
          spec: {online: true, image: {url: "http://images/os.qcow2"}}
          status:
            provisioning: {state: preparing}
      expect: [{subject: spare, verdict: waiting}]
    - at: 1h45m
      expect: [{subject: spare, verdict: wedged}]
