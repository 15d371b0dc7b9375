# An old Kubernetes gets no security fixes. Put your own oldest version here.
apiVersion: unwedge.dev/v1
kind: Policy
metadata: {name: capi-supported-version}
spec:
  plugin: builtin:cel
  match: {providers: [cluster-api], kinds: [pool]}
  settings:
    rules:
      - code: old-version
        when: semver(subject.versions.kubernetes, true).isLessThan(semver('1.33.0-0'))
        verdict: warn
        messageExpression: "'It runs Kubernetes %s. Upgrade it to 1.33 or later.'.format([subject.versions.kubernetes])"
