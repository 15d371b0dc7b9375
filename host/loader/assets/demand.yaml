# Says why Pods get no Node, and notices an autoscaler that has stopped.
apiVersion: unwedge.dev/v1
kind: Policy
metadata:
  name: demand
spec:
  plugin: builtin:demand
  settings:
    # For a cause that waiting cannot cure. It lets a deployment tool finish applying.
    grace: 5m
    # cluster-autoscaler and Karpenter both give a Node 15 minutes to register.
    warnAfter: 15m
    wedgedAfter: 45m
    silentAfter: 5m
  mode: observe
  allow: [notify]
