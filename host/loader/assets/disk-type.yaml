# Rejects disk types that a region of Open Telekom Cloud does not offer.
apiVersion: unwedge.dev/v1
kind: Policy
metadata:
  name: disk-type
spec:
  plugin: builtin:disk-type
  match:
    providers: [rancher, otc-cce]
  settings:
    regions:
      # CCE's documentation also lists SATA here, but the region refuses it.
      eu-ch2: [SAS, SSD]
  mode: observe
  allow: [notify, suggest]
