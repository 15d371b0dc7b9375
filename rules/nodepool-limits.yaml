# Without limits, one runaway Deployment makes Karpenter launch machines until a quota or the budget ends.
apiVersion: unwedge.dev/v1
kind: Policy
metadata: {name: nodepool-limits}
spec:
  plugin: builtin:cel
  match: {providers: [karpenter], kinds: [pool]}
  settings:
    rules:
      - code: no-limits
        when: "!has(object.spec.replicas) && object.spec.?limits.orValue({}).size() == 0"
        verdict: reject
        message: It has no limits. Set spec.limits.cpu and spec.limits.memory.
