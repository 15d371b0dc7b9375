# Its author says: Pools need limits.
apiVersion: unwedge.dev/v1
kind: Policy
metadata:
  name: racks
spec:
  plugin: oci://127.0.0.1:33781/acme/racks:1.0.0
  # To narrow what it sees:
  # match: {providers: [], regions: [], clusters: [], namespaces: []}
  # observe, approve or enforce.
  mode: observe
  # Only a verb that stands here is carried out. When it was added, it asked for: notify
  allow: []
  # Put `mappings` in `grant` to let other policies notify about the subjects that it maps.
  # Put `catalogs` in `grant` to let its catalogs decide verdicts and actions, and not only add advice.
  grant: [catalogs, mappings]
