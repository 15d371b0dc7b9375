image:
  # Build it with deploy/Containerfile, and push it to a registry of your own.
  repository: unwedge
  # By default, the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# The source that is this cluster. Its name is a part of each subject's id, so choose it once.
clusterName: local

# The rest of the daemon's config: further sources, sinks, budgets, trust. The chart adds `api`, `cluster` and this cluster.
config:
  ceiling:
    mode: observe
  sources: []

# Whether the built-in policies run. A Policy of the same name in the release's namespace stands in for one.
builtins: true
events: true
# OpenReports, where its CRDs are installed.
reports: true

rbac:
  # Whether it may list Secrets in kube-system and cloud-init-settings, which Kubermatic's bootstrap secrets need.
  # `auto` is true where Kubermatic's CRDs are installed.
  kubermatic: auto
  # Further kinds to list and watch, for your Mappings, as in {apiGroups: [metal3.io], resources: [baremetalhosts]}.
  extraKinds: []
  # The namespaces in which it may carry out each verb. With none, it can change nothing of yours.
  verbs:
    nudge: []
    # Where the MachineDeployments are. It also gets to delete Secrets in cloud-init-settings.
    regenerate: []
    restart: []
    replace: []
    recycle: []

admission:
  enabled: true
  # With Ignore, a request passes while the daemon is down or cannot judge it.
  failurePolicy: Ignore
  # The daemon answers a second sooner.
  timeoutSeconds: 3
  namespaceSelector: {}
  port: 8443
  # For a daemon that runs outside the cluster, as in https://HOST:8443/admit.
  url: ""
  certManager:
    # Otherwise the chart makes a certificate that lasts ten years.
    enabled: false
    # By default, a self-signed Issuer of its own.
    issuerRef: {}

api:
  port: 7433
  # A Secret with the key `token`. By default the chart makes one.
  existingSecret: ""

bindAddress: 0.0.0.0

shards:
  # How many replicas get sources.
  count: 1
  # By default, the count. To shrink, lower the count first and this afterwards.
  replicas: null
  lease: 15s
  # The API of each replica. By default, their names in the headless Service.
  peers: []

storage:
  size: 2Gi
  className: ""

resources:
  requests: {cpu: 100m, memory: 256Mi}
  # A shard takes about 6 kB for each subject while it starts.
  limits: {memory: 1Gi}

monitoring:
  # These two need the Prometheus operator's CRDs.
  serviceMonitor: false
  alertRules: false
  # A ConfigMap that Grafana's sidecar picks up.
  dashboard: false
  labels: {}

# For the credentials of further sources, sinks and registries.
env: []
volumes: []
volumeMounts: []

podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}
