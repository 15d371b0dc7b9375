# With IMDSv1, or with more than one hop, a Pod can get its Node's credentials. Karpenter's defaults are safe.
apiVersion: unwedge.dev/v1
kind: Policy
metadata: {name: nodeclass-imdsv2}
spec:
  plugin: builtin:cel
  match: {objectKinds: [EC2NodeClass]}
  settings:
    rules:
      - code: imdsv1
        when: object.spec.?metadataOptions.httpTokens.orValue('required') != 'required'
        verdict: reject
        message: It allows IMDSv1. Set spec.metadataOptions.httpTokens to required.
      - code: imds-hops
        when: object.spec.?metadataOptions.httpPutResponseHopLimit.orValue(1) > 1
        verdict: warn
        message: Pods can reach the metadata service. Set spec.metadataOptions.httpPutResponseHopLimit to 1.
