# Finds pools, machines and clusters that are owed nodes and have stopped getting them.
apiVersion: unwedge.dev/v1
kind: Policy
metadata:
  name: wedge
spec:
  plugin: builtin:wedge
  settings:
    warnAfter: 25m
    # Rackspace's own sizing guide allows a node up to 45 minutes.
    wedgedAfter: 45m
    # For a cause that waiting cannot cure. It lets a deployment tool finish applying.
    grace: 5m
    # regions:
    #   us-central-*: {warnAfter: 20m, wedgedAfter: 30m}
  mode: observe
  allow: [notify, suggest]
