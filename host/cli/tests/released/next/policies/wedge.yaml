# Its author says: Finds pools, machines and clusters that have stopped making progress
apiVersion: unwedge.dev/v1
kind: Policy
metadata:
  name: wedge
spec:
  plugin: oci://127.0.0.1:33781/acme/wedge:0.1.0
  # To narrow what it sees:
  # match: {providers: [], regions: [], clusters: [], namespaces: []}
  settings:
    # deliveredWithin: "1d"  # A region counts as delivering if a node joined there this recently and none of its pools is overdue.
    # grace: "5m"  # After this long, a cause that waiting cannot cure is `wedged`, and an error beside whole counts is `warn`.
    # regions: <map of object>  # Other deadlines by region name or glob. For each deadline, the most specific entry that sets it wins.
    # warnAfter: "25m"  # After this long without progress, `waiting` becomes `warn`.
    # wedgedAfter: "45m"  # After this long without progress, the verdict is `wedged`.
  # observe, approve or enforce.
  mode: observe
  # Only a verb that stands here is carried out. When it was added, it asked for: notify, suggest, replace, recycle
  allow: []
