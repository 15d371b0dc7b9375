# Karpenter's default volumes are encrypted, but one that you list is not, unless it or the account says so.
apiVersion: unwedge.dev/v1
kind: Policy
metadata: {name: nodeclass-encrypted-volumes}
spec:
  plugin: builtin:cel
  match: {objectKinds: [EC2NodeClass]}
  settings:
    rules:
      - code: unencrypted-volume
        when: object.spec.?blockDeviceMappings.orValue([]).exists(device, !device.?ebs.encrypted.orValue(false))
        verdict: reject
        message: A volume is not encrypted. Set ebs.encrypted in each item of spec.blockDeviceMappings.
