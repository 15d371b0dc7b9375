# An even number of etcd members survives no more failures than one member fewer does.
apiVersion: unwedge.dev/v1
kind: Policy
metadata: {name: capi-control-plane-size}
spec:
  plugin: builtin:cel
  match: {providers: [cluster-api], objectKinds: [KubeadmControlPlane, Cluster]}
  settings:
    variables:
      - {name: isCluster, expression: subject.kind == 'cluster'}
      - {name: field, expression: "variables.isCluster ? 'spec.topology.controlPlane.replicas' : 'spec.replicas'"}
      # A Cluster that gives no number leaves it to its control plane.
      - {name: applies, expression: "!variables.isCluster || has(object.?spec.topology.controlPlane.replicas)"}
      - name: replicas
        expression: >-
          variables.isCluster ? object.spec.topology.controlPlane.replicas : object.spec.?replicas.orValue(1)
    rules:
      - code: even-control-plane
        when: >-
          variables.applies && variables.replicas % 2 == 0
          && !object.spec.?kubeadmConfigSpec.clusterConfiguration.etcd.external.endpoints.hasValue()
        verdict: reject
        messageExpression: "'It has an even number of etcd members. Set %s to 3 or 5.'.format([variables.field])"
      - code: single-control-plane
        when: variables.applies && variables.replicas == 1
        verdict: warn
        messageExpression: "'The cluster is down whenever this one Machine is. Set %s to 3.'.format([variables.field])"
