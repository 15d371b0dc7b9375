# If a Pod gets a Service's address, traffic goes astray. The ranges cannot be changed later.
apiVersion: unwedge.dev/v1
kind: Policy
metadata: {name: capi-network-overlap}
spec:
  plugin: builtin:cel
  match: {providers: [cluster-api], kinds: [cluster]}
  settings:
    rules:
      - code: networks-overlap
        when: >-
          object.?spec.clusterNetwork.pods.cidrBlocks.orValue([]).exists(pods,
            object.spec.clusterNetwork.?services.cidrBlocks.orValue([]).exists(services, cidr(pods).overlaps(services)))
        verdict: reject
        message: Its Pod and Service ranges overlap. Choose separate ones in spec.clusterNetwork.
