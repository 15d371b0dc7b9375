# Synthetic, after a public report about Rancher's driver for Open Telekom Cloud. Taken at 2026-08-22T02:30:00Z.
# The error speaks of a duplicate name. The cause is a data disk whose type was left to the driver's default.
apiVersion: management.cattle.io/v3
kind: Cluster
metadata:
  name: c-7kq2m
  creationTimestamp: "2026-08-22T01:55:00Z"
spec:
  displayName: storefront
  genericEngineConfig:
    driverName: opentelekomcloudcontainerengine
    region: eu-ch2
    availabilityZone: eu-ch2a
    nodeCount: 3
    rootVolumeType: SSD
    dataVolumeType: ""
    username: rancher
    password: example-not-a-secret
status:
  driver: otccce
  conditions:
  - {type: Pending, status: "True"}
  - type: Provisioned
    status: "False"
    reason: Error
    lastUpdateTime: "2026-08-22T02:04:30Z"
    message: |-
      failed to create cluster: got 409
      {"kind":"Status","status":"Failure","code":409,"errorCode":"CCE.01409001","error_code":"CCE_CM.0202","message":"Duplicate cluster name"}
---
# From CCE's own API: the cluster that the first attempt left behind.
kind: Cluster
apiVersion: v3
metadata:
  name: c-7kq2m
  uid: 5c1f0a9e-7d34-11f1-8b62-0255ac100b07
  creationTimestamp: 2026-08-22 01:55:41.118204377 +0000 UTC
spec: {type: VirtualMachine, flavor: cce.s2.small, version: v1.29}
status: {phase: Available}
