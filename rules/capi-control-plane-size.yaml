# An even number of etcd members survives no more failures than one member fewer does.
apiVersion: unwedge.dev/v1
kind: Policy
metadata: {name: capi-control-plane-size}
spec:
  plugin: builtin:cel
  match: {objectKinds: [KubeadmControlPlane]}
  settings:
    variables:
      - {name: replicas, expression: object.spec.?replicas.orValue(1)}
    rules:
      - code: even-control-plane
        when: >-
          variables.replicas % 2 == 0
          && !object.spec.?kubeadmConfigSpec.clusterConfiguration.etcd.external.endpoints.hasValue()
        verdict: reject
        message: It has an even number of etcd members. Set spec.replicas to 3 or 5.
      - code: single-control-plane
        when: variables.replicas == 1
        verdict: warn
        message: The cluster is down whenever this one Machine is. Set spec.replicas to 3.
