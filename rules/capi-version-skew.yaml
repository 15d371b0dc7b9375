# A kubelet may not be newer than the API server, nor more than three minor versions older.
apiVersion: unwedge.dev/v1
kind: Policy
metadata: {name: capi-version-skew}
spec:
  plugin: builtin:cel
  match: {providers: [cluster-api], objectKinds: [MachineDeployment, MachinePool]}
  settings:
    variables:
      - name: behind
        expression: >-
          subject.?parent.children.pool.orValue([]).filter(pool, pool.objectKind == 'KubeadmControlPlane').map(plane,
            semver(plane.versions.kubernetes, true).minor() - semver(subject.versions.kubernetes, true).minor())
    rules:
      - code: version-skew
        when: variables.behind.exists(minors, minors < 0 || minors > 3)
        verdict: reject
        message: Its Kubernetes version is newer than its control plane's, or over three minor versions older.
        firstMove: Upgrade the control plane first, and then the workers.
