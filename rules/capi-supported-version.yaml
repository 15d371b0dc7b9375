# An old Kubernetes gets no security fixes. Put your own oldest version here.
apiVersion: unwedge.dev/v1
kind: Policy
metadata: {name: capi-supported-version}
spec:
  plugin: builtin:cel
  match: {providers: [cluster-api], kinds: [pool, cluster]}
  settings:
    variables:
      # A Cluster has a version of its own only if it is made from a ClusterClass.
      - name: version
        expression: >-
          subject.kind == 'pool' ? subject.versions.kubernetes : subject.?object.spec.topology.version.orValue('')
    rules:
      - code: old-version
        when: variables.version != '' && semver(variables.version, true).isLessThan(semver('1.33.0-0'))
        verdict: warn
        messageExpression: "'It runs Kubernetes %s. Upgrade it to 1.33 or later.'.format([variables.version])"
