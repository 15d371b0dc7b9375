# Finds bootstrap secrets and tokens that a pool's next machine cannot use.
apiVersion: unwedge.dev/v1
kind: Policy
metadata:
  name: stale-secret
spec:
  plugin: builtin:stale-secret
  match:
    providers: [kubermatic]
  settings:
    grace: 5m
    # Age alone is no fault. Set this only if your own rules say otherwise.
    # maxAge: 90d
  mode: observe
  allow: [notify]
