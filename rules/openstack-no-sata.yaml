# One region has no SATA volumes. Label its source, or its templates, with the region.
apiVersion: unwedge.dev/v1
kind: Policy
metadata: {name: openstack-no-sata}
spec:
  plugin: builtin:cel
  match: {objectKinds: [OpenStackMachineTemplate], labels: {topology.kubernetes.io/region: eu-ch2}}
  settings:
    rules:
      - code: no-sata
        when: >-
          cel.bind(server, object.spec.template.spec, server.?rootVolume.type.orValue('') == 'SATA'
            || server.?additionalBlockDevices.orValue([]).exists(d, d.?storage.volume.type.orValue('') == 'SATA'))
        verdict: reject
        message: This region has no SATA volumes. Use SAS or SSD.
