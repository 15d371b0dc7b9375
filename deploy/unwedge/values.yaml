# Required: the providers that this cluster uses. The daemon watches only their kinds, and gets rights only for those.
# The choices are cluster-api, cluster-autoscaler, crossplane, gardener, karpenter, kubermatic, openshift, rackspace-spot
# and rancher. Nodes and waiting Pods are always watched, so [] is allowed. crossplane also needs `rbac.extraKinds`.
providers: null

image:
  # Required: the image, with its registry. The chart of a release has this and the tag filled in.
  repository: ""
  # By default, the chart's appVersion. To pin a digest, write VERSION@sha256:DIGEST.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# The source that is this cluster. Its name is a part of each subject's id, so choose it once.
clusterName: local
# The labels of that source, as in {team: payments}.
clusterLabels: {}
# What your people's kubeconfigs call this cluster. Each command that unwedge prints for it carries this context.
kubectlContext: ""
# Read only this namespace and the kinds that have none. A Role then grants the providers' namespaced kinds and Pods.
watchNamespace: ""

# The rest of the daemon's config: further sources, sinks, budgets, trust. The chart adds `api`, `cluster` and this cluster.
config:
  ceiling:
    mode: observe
  sources: []

# Whether the built-in policies run. A Policy that binds a built-in plugin takes over for the subjects that it matches.
builtins: true
events: true
# OpenReports, where its CRDs are installed.
reports: true

rbac:
  # With the provider kubermatic: whether it may list Secrets in kube-system and cloud-init-settings, which the bootstrap
  # secrets need. `auto` leaves out cloud-init-settings if Helm sees that there is no such namespace.
  kubermatic: auto
  # Whether it may read Pods. It asks only for those that have no Node, and for those on a Node that is being drained.
  pods: true
  # The namespaces in which it may list Secrets, to see whether one that a bootstrap config names exists. It asks only for
  # their metadata, but Kubernetes cannot grant less than all of a Secret. Without this it goes by the controller's words.
  secretNamespaces: []
  # Further kinds to list and watch: those of your Mappings, and those that `unwedge doctor` says that a reference names.
  # Write each as in {apiGroups: [metal3.io], resources: [baremetalhosts]}. With `watchNamespace`, add
  # `clusterScoped: true` to a kind that has no namespace.
  extraKinds: []
  # The namespaces in which it may carry out each verb, on the kinds of the chosen providers.
  # With none, it can change nothing of yours.
  verbs:
    nudge: []
    # Where the MachineDeployments are. It also gets to delete Secrets in cloud-init-settings.
    regenerate: []
    restart: []
    replace: []
    recycle: []

serviceAccount:
  # For a cloud's workload identity, such as eks.amazonaws.com/role-arn.
  annotations: {}

networkPolicy:
  enabled: true
  # Who may reach the API beside the replicas, as peers of a NetworkPolicy. Add Prometheus and your ingress here.
  apiFrom: []
  # Who may reach the webhook. With none, anyone may, since the API server's addresses differ in each cluster.
  admissionFrom: []
  # Egress rules. With none, egress is not limited. With any, they must cover DNS and each source, sink and registry.
  egress: []

admission:
  enabled: false
  # The resources that the webhook judges, as in [nodepools.karpenter.sh].
  resources: []
  # In place of `resources`, lets the daemon keep the webhook's rules in step with its policies. It then may update its
  # ValidatingWebhookConfiguration, so whoever controls the daemon can see any admission request, Secrets included.
  manageRules: false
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
  # The same for the read-only token, which Prometheus gets. The chart makes one, unless you bring a token of your own.
  existingReadSecret: ""
  # Whether people may use their Kubernetes tokens. Bind them to the chart's viewer, operator or approver Role.
  kubernetesAuth: true
  # The API and the shards use TLS, with a certificate made as the webhook's is. `auto` leaves it off only on loopback.
  # Set it to false only where a service mesh encrypts the traffic, since the token then travels as it is.
  tls: auto
  # A Secret with tls.crt, tls.key and ca.crt to use in place of that certificate.
  tlsSecret: ""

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
  # Without a volume, a new pod has no history, silences or ledger. It cannot be combined with `rbac.verbs`.
  enabled: true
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
initContainers: []

podAnnotations: {}
podLabels: {}
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
topologySpreadConstraints: []
