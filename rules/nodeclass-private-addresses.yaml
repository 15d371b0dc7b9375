# A Node with a public address is one wrong security group away from the internet.
apiVersion: unwedge.dev/v1
kind: Policy
metadata: {name: nodeclass-private-addresses}
spec:
  plugin: builtin:cel
  match: {objectKinds: [EC2NodeClass]}
  settings:
    rules:
      - code: public-address
        when: object.spec.?associatePublicIPAddress.orValue(false)
        verdict: reject
        message: Its Nodes get public addresses. Set spec.associatePublicIPAddress to false.
