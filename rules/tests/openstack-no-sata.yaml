apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: SATA is refused in one region only
spec:
  policy: openstack-no-sata
  objects:
    - apiVersion: cluster.x-k8s.io/v1beta2
      kind: MachineDeployment
      metadata: {name: uses-sata-root}
      spec:
        template:
          spec:
            infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: OpenStackMachineTemplate, name: sata-root}
    - apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
      kind: OpenStackMachineTemplate
      metadata: {name: sata-root, labels: {topology.kubernetes.io/region: eu-ch2}}
      spec: {template: {spec: {rootVolume: {type: SATA}}}}
    - apiVersion: cluster.x-k8s.io/v1beta2
      kind: MachineDeployment
      metadata: {name: uses-sata-data}
      spec:
        template:
          spec:
            infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: OpenStackMachineTemplate, name: sata-data}
    - apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
      kind: OpenStackMachineTemplate
      metadata: {name: sata-data, labels: {topology.kubernetes.io/region: eu-ch2}}
      spec: {template: {spec: {additionalBlockDevices: [{storage: {volume: {type: SATA}}}]}}}
    - apiVersion: cluster.x-k8s.io/v1beta2
      kind: MachineDeployment
      metadata: {name: uses-ssd}
      spec:
        template:
          spec:
            infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: OpenStackMachineTemplate, name: ssd}
    - apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
      kind: OpenStackMachineTemplate
      metadata: {name: ssd, labels: {topology.kubernetes.io/region: eu-ch2}}
      spec: {template: {spec: {rootVolume: {type: SSD}}}}
    - apiVersion: cluster.x-k8s.io/v1beta2
      kind: MachineDeployment
      metadata: {name: uses-elsewhere}
      spec:
        template:
          spec:
            infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: OpenStackMachineTemplate, name: elsewhere}
    - apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
      kind: OpenStackMachineTemplate
      metadata: {name: elsewhere, labels: {topology.kubernetes.io/region: eu-de}}
      spec: {template: {spec: {rootVolume: {type: SATA}}}}
  expect:
    - {subject: sata-root, verdict: reject}
    - {subject: sata-data, verdict: reject}
    - {subject: ssd, verdict: ok}
    - {subject: elsewhere, verdict: none}
