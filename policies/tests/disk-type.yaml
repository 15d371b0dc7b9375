apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: SATA is rejected in eu-ch2, written or by default, and nowhere else
spec:
  policy: disk-type
  objects:
    - apiVersion: management.cattle.io/v3
      kind: Cluster
      metadata: {name: sata}
      spec:
        genericEngineConfig: {driverName: opentelekomcloudcontainerengine, region: eu-ch2, rootVolumeType: SAS, dataVolumeType: SATA}
    - apiVersion: management.cattle.io/v3
      kind: Cluster
      metadata: {name: omitted}
      spec:
        genericEngineConfig: {driverName: opentelekomcloudcontainerengine, region: eu-ch2, dataVolumeType: SSD}
    - apiVersion: management.cattle.io/v3
      kind: Cluster
      metadata: {name: sas}
      spec:
        genericEngineConfig: {driverName: opentelekomcloudcontainerengine, region: eu-ch2, rootVolumeType: SAS, dataVolumeType: SSD}
    - apiVersion: management.cattle.io/v3
      kind: Cluster
      metadata: {name: german}
      spec:
        genericEngineConfig: {driverName: opentelekomcloudcontainerengine, region: eu-de, rootVolumeType: SATA}
  expect:
    - subject: sata
      verdict: reject
      actions: [notify, suggest spec.genericEngineConfig.dataVolumeType=SAS]
      guard: {suggest: suggested}
    - {subject: omitted, verdict: reject}
    - {subject: sas, verdict: ok, code: offered}
    - {subject: german, verdict: ok, code: not-checked}
