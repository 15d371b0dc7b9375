# Without a MachineHealthCheck, nothing replaces a dead Machine. Include the checks in the input.
apiVersion: unwedge.dev/v1
kind: Policy
metadata: {name: capi-health-check}
spec:
  plugin: builtin:cel
  match: {providers: [cluster-api], objectKinds: [MachineDeployment, KubeadmControlPlane]}
  settings:
    rules:
      - code: no-health-check
        when: subject.linked.checkedBy.size() == 0
        verdict: warn
        message: No MachineHealthCheck selects its Machines. Add one, or correct its selector.
