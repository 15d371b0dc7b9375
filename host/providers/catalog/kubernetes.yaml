# Signs from kubernetes/kubernetes (kubelet, kubeadm, API server), etcd, and Cluster API's control plane checks.
apiVersion: unwedge.dev/v1
kind: Catalog
metadata: {name: kubernetes}
spec:
  errors:
    - name: webhook-untrusted
      phrases: [failed calling webhook]
      pattern: 'x509:'
      class: unreachable
      transient: true
      cause: The API server does not trust the certificate of an admission webhook.
      move: Compare the caBundle in the webhook's configuration with its serving certificate, and check that whatever renews and injects it, often cert-manager, is running.
      example: 'Internal error occurred: failed calling webhook "default.machine.cluster.x-k8s.io": failed to call webhook: tls: failed to verify certificate: x509: certificate signed by unknown authority'

    - name: webhook-no-backend
      phrases: [failed calling webhook]
      pattern: 'no endpoints available|service "[^"]*" not found|connection refused'
      class: unreachable
      transient: true
      cause: An admission webhook has no running pod behind it, so the writes that it checks are refused.
      move: Bring back the pods behind the Service that the error names. If the webhook's product was uninstalled, delete its leftover webhook configuration.
      example: 'Internal error occurred: failed calling webhook "validate.kyverno.svc-fail": failed to call webhook: no endpoints available for service "kyverno-svc"'

    - name: webhook-unreachable
      phrases: [failed calling webhook]
      class: unreachable
      transient: true
      cause: The API server cannot call an admission webhook, so the writes that it checks are refused.
      move: Check that the webhook's pods are ready, and that firewalls and network policies let the API server reach their port.
      example: 'Internal error occurred: failed calling webhook "validation.machine.cluster.x-k8s.io": failed to call webhook: context deadline exceeded'

    - name: conversion-webhook-failing
      phrases: [conversion webhook for]
      pattern: 'conversion webhook for .* failed'
      class: unreachable
      transient: true
      cause: The conversion webhook of a custom resource fails, so its objects cannot be read or written.
      move: Check the pods and the certificate of the Service in the CustomResourceDefinition's spec.conversion.webhook.
      example: 'conversion webhook for cluster.x-k8s.io/v1beta1, Kind=Machine failed: Post "https://capi-webhook-service.capi-system.svc:443/convert?timeout=30s": EOF'

    - name: eviction-multiple-budgets
      phrases: [more than one PodDisruptionBudget, multiple PDBs]
      class: in-use
      transient: true
      cause: A pod falls under more than one PodDisruptionBudget, and such a pod cannot be evicted.
      move: Narrow the selectors of the PodDisruptionBudgets in the pod's namespace until only one of them selects it.
      example: failed to evict Pod, This pod has more than one PodDisruptionBudget, which the eviction subresource does not support.

    - name: eviction-budget
      phrases: ["would violate the pod's disruption budget", violates a PDB]
      class: in-use
      transient: true
      cause: A PodDisruptionBudget allows no disruption just now, so the node cannot be drained.
      move: Look at status.disruptionsAllowed of the budget that covers the pod. Repair or add replicas, or loosen its minAvailable or maxUnavailable.
      runbook: https://kubernetes.io/docs/tasks/run-application/configure-pdb/
      example: "Pod db/postgres-0: cannot evict pod as it would violate the pod's disruption budget. The disruption budget postgres needs 1 healthy pods and has 1 currently"

    - name: kubelet-silent
      phrases: [Kubelet stopped posting node status, posted node status]
      class: node-not-ready
      transient: true
      cause: 'The kubelet does not report to the API server: the machine is down, hung or cut off.'
      move: Check in the provider's console that the machine is running, then read its console output and the kubelet's journal for memory exhaustion or a lost route to the API server.
      example: NodeStatusUnknown Kubelet stopped posting node status.

    - name: kubelet-runtime-down
      phrases: [container runtime is down, container runtime not ready, container runtime is not running]
      class: node-not-ready
      transient: true
      cause: The container runtime on the node does not answer the kubelet.
      move: Read the journal of containerd or CRI-O on the node, check its configuration and free disk space, and restart it.
      example: KubeletNotReady container runtime is down

    - name: kubelet-pleg
      phrases: [PLEG is not healthy]
      pattern: last seen active
      class: node-not-ready
      transient: true
      cause: The container runtime answers so slowly that the kubelet cannot keep track of its containers.
      move: Look for a hung container or mount, or a saturated disk, on the node. Restart the container runtime, or replace the node.
      example: 'KubeletNotReady PLEG is not healthy: pleg was last seen active 3m5.2s ago; threshold is 3m0s'

    - name: kubelet-disk-pressure
      phrases: [KubeletHasDiskPressure, kubelet has disk pressure]
      class: node-not-ready
      transient: true
      cause: The node is short of disk space or inodes, so the kubelet evicts pods and takes no new ones.
      move: Find what fills the node's disk (images, logs or emptyDir volumes) and free it, or give the pool a larger root disk.
      runbook: https://kubernetes.io/docs/concepts/scheduling-eviction/node-pressure-eviction/
      example: KubeletHasDiskPressure kubelet has disk pressure

    - name: kubelet-memory-pressure
      phrases:
        - KubeletHasInsufficientMemory
        - kubelet has insufficient memory
        - KubeletHasInsufficientPID
        - kubelet has insufficient PID
      class: node-not-ready
      transient: true
      cause: The node is short of memory or process IDs, so the kubelet evicts pods.
      move: Find the pods that use far more than they request and limit them, and reserve enough for the system in the kubelet's systemReserved.
      runbook: https://kubernetes.io/docs/concepts/scheduling-eviction/node-pressure-eviction/
      example: KubeletHasInsufficientMemory kubelet has insufficient memory available

    - name: cni-not-ready
      phrases:
        - NetworkPluginNotReady
        - cni plugin not initialized
        - cni config uninitialized
        - no CNI configuration file
        - container runtime network not ready
      class: node-not-ready
      transient: true
      cause: The network plugin (CNI) has not started on the node, which is normal only for the first minute or so.
      move: Check that a CNI is installed in the cluster, and that its DaemonSet has a running pod on this node. If it has one, read that pod's log.
      example: 'KubeletNotReady container runtime network not ready: NetworkReady=false reason:NetworkPluginNotReady message:Network plugin returns error: cni plugin not initialized'

    - name: node-route-failed
      phrases: [RouteController failed to create a route, FailedToCreateRoute]
      class: node-not-ready
      transient: true
      cause: The cloud controller has not created the route to the node's pod network.
      move: Read the log of the cloud-controller-manager for the cloud's error, and check its right to change the route table and the room left in that table.
      example: NoRouteCreated RouteController failed to create a route

    - name: node-cidr-exhausted
      phrases: [CIDRNotAvailable, there are no remaining CIDRs left]
      class: quota
      transient: true
      cause: The cluster's pod network has no range left to give to another node.
      move: Delete Nodes that no longer exist, or enlarge the cluster's pod CIDR. It holds one range for each node, of the size that the node CIDR mask sets.
      example: 'CIDRNotAvailable Node worker-17 status is now: CIDRNotAvailable'

    - name: etcd-out-of-space
      phrases: [NOSPACE, database space exceeded]
      pattern: '\bNOSPACE\b|database space exceeded'
      class: control-plane-unhealthy
      transient: false
      cause: The etcd database has reached its size limit and takes no more writes.
      move: Take a snapshot, compact and defragment each member, then disarm the NOSPACE alarm. Find which objects filled it, or raise quota-backend-bytes.
      runbook: https://etcd.io/docs/v3.5/op-guide/maintenance/
      example: 'Etcd reports alarms: NOSPACE'

    - name: etcd-alarm
      phrases: [Etcd reports alarms, Etcd member reports alarms]
      class: control-plane-unhealthy
      transient: true
      cause: An etcd member has raised an alarm, as it does when it finds its data corrupt.
      move: Take a snapshot from a healthy member, then read the log of the member with the alarm. Replace a corrupt member only while the others hold a quorum.
      example: 'Etcd reports alarms: CORRUPT'

    - name: etcd-no-quorum
      phrases: ['etcdserver: no leader', required for etcd quorum]
      pattern: 'etcdserver: no leader|no healthy etcd member|\b1 of [2-9] etcd members|\b2 of [4-9] etcd members|\b3 of [6-9] etcd members'
      class: control-plane-unhealthy
      transient: true
      cause: Too few etcd members are known to be healthy for a quorum.
      move: Delete no control plane machine. Bring the stopped members back first, and restore from a snapshot only if they are lost.
      runbook: https://etcd.io/docs/v3.5/op-guide/recovery/
      example: '* 1 of 3 etcd members is healthy, at least 2 healthy member required for etcd quorum'

    - name: etcd-quorum-at-risk
      phrases:
        - can lead to etcd quorum loss
        - could result in etcd loosing quorum
        - could result in etcd losing quorum
        - 'etcdserver: unhealthy cluster'
      class: control-plane-unhealthy
      transient: true
      cause: An etcd member is unhealthy, so adding or removing another could lose the quorum.
      move: Find the control plane machine whose etcd member is unhealthy, and repair that one before any other is changed.
      example: adding a new control plane Machine can lead to etcd quorum loss. Please check the etcd status

    - name: etcd-members-mismatch
      phrases:
        - does not have a corresponding Machine
        - list of etcd members does not match
        - Missing etcd member
        - doesn't have an etcd member
        - the cluster is composed by
      pattern: etcd
      class: control-plane-unhealthy
      transient: true
      cause: The members of etcd do not match the control plane's machines, which is normal only while one joins or leaves.
      move: Compare etcd's member list with the control plane's machines. Take a snapshot, then remove a member whose machine is gone, or replace a machine that has no member.
      example: Etcd member cp-x7k2p does not have a corresponding Machine

    - name: etcd-unreachable
      phrases:
        - Failed to connect to etcd
        - Failed to connect to the etcd pod
        - could not establish a connection to any etcd
        - could not establish a connection to the etcd
        - Failed to get etcd members
        - etcd cluster is not healthy
      class: control-plane-unhealthy
      transient: true
      cause: An etcd member does not answer.
      move: Read the log of the etcd pod on that control plane node, and check its certificates and that the nodes reach each other on ports 2379 and 2380.
      example: 'Failed to connect to etcd: could not establish a connection to etcd members hosted on cp-x7k2p: context deadline exceeded'

    - name: etcd-slow
      phrases: ['etcdserver: request timed out', 'etcdserver: leader changed', 'etcdserver: too many requests']
      class: control-plane-unhealthy
      transient: true
      cause: The etcd cluster is too slow to commit requests, most often because of its disks.
      move: Check the disk sync latency and the leader changes in etcd's metrics, and give the control plane faster disks if they are high.
      example: 'failed to patch Machine: etcdserver: request timed out'

    - name: static-pod-crashing
      phrases: [CrashLoopBackOff]
      pattern: 'kube-apiserver|kube-controller-manager|kube-scheduler|etcd|PodHealthy|PodFailed|control plane'
      class: control-plane-unhealthy
      transient: true
      cause: A control plane component keeps crashing.
      move: Read the log of its previous container on that node. After an upgrade or a change of configuration, look first for a flag that this version does not accept.
      example: '* APIServerPodHealthy: CrashLoopBackOff'

    - name: image-pull-throttled
      phrases: [toomanyrequests, Too Many Requests]
      pattern: 'pull rate limit|ErrImagePull|failed to pull'
      class: throttled
      transient: true
      cause: The registry is limiting the rate at which the node may pull images.
      move: Give the nodes credentials for the registry, or pull through a mirror.
      example: 'failed to pull image "docker.io/calico/node:v3.28.0": toomanyrequests: You have reached your pull rate limit.'

    - name: image-pull-failing
      phrases: [ImagePullBackOff, ErrImagePull, failed to pull image, failed to pull and unpack image]
      class: other
      transient: true
      cause: The node cannot pull a container image.
      move: Check that the image's name and tag exist in the registry, that the node can reach the registry, and that its pull credentials and rate limit allow the pull.
      example: '* EtcdPodHealthy: ImagePullBackOff'

    - name: kubeadm-token-invalid
      phrases: [could not find a JWS signature, is invalid for this cluster or it has expired]
      class: join-failed
      transient: true
      cause: The bootstrap token with which the machine tries to join has expired or is unknown to the cluster.
      move: Replace the machine so that it gets a new token. If machines take longer to boot than a token lasts, lengthen the token's lifetime.
      example: 'error execution phase preflight: couldn''t validate the identity of the API Server: could not find a JWS signature in the cluster-info ConfigMap for token ID "abcdef"'

    - name: kubeadm-ca-mismatch
      phrases: [cluster CA found in cluster-info ConfigMap is invalid, none of the public keys]
      pattern: 'pinned|cluster CA'
      class: join-failed
      transient: false
      cause: The cluster's certificate authority is not the one that the machine was told to expect.
      move: Check that the join endpoint leads to the right cluster, correct discovery.bootstrapToken.caCertHashes in the join configuration, and replace the machine.
      example: 'couldn''t validate the identity of the API Server: cluster CA found in cluster-info ConfigMap is invalid: none of the public keys "sha256:1f3a" are pinned'

    - name: kubeadm-certificates-missing
      phrases: [error downloading certs, failure loading certificate for CA]
      class: join-failed
      transient: true
      cause: The joining control plane machine lacks the cluster's shared certificates.
      move: Upload the certificates again from a working control plane node, since the kubeadm-certs Secret lasts two hours, and join with the new certificate key.
      example: 'error execution phase control-plane-prepare/download-certs: error downloading certs: error downloading the secret: Secret "kubeadm-certs" was not found in the "kube-system" Namespace'

    - name: kubeadm-api-unreachable
      phrases: ["couldn't validate the identity of the API Server"]
      class: join-failed
      transient: true
      cause: The joining machine cannot get the cluster's details from the API server.
      move: Check DNS, routes and firewall rules from the machine's network to the control plane endpoint, and that its load balancer has healthy targets.
      example: 'error execution phase preflight: couldn''t validate the identity of the API Server: Get "https://10.0.0.10:6443/api/v1/namespaces/kube-public/configmaps/cluster-info?timeout=10s": dial tcp 10.0.0.10:6443: i/o timeout'

    - name: kubeadm-failed
      phrases: [error execution phase, '[preflight] Some fatal errors occurred']
      class: join-failed
      transient: true
      cause: The run of kubeadm on the machine failed.
      move: Read kubeadm's output in the machine's cloud-init log. Correct what it names in the image or the bootstrap configuration, and replace the machine.
      runbook: https://kubernetes.io/docs/setup/production-environment/tools/kubeadm/troubleshooting-kubeadm/
      example: 'error execution phase preflight: [preflight] Some fatal errors occurred: [ERROR NumCPU]: the number of available CPUs 1 is less than the required 2'

    - name: kubernetes-rbac-denied
      phrases: ['is forbidden: User']
      pattern: 'cannot \w+ (resource|path)'
      class: denied
      transient: true
      cause: Kubernetes RBAC does not let the controller do what it needs to.
      move: Grant the verb and resource that the error names to that user or ServiceAccount, or restore the controller's own roles and bindings.
      example: 'secrets "pool-config" is forbidden: User "system:serviceaccount:kube-system:controller" cannot get resource "secrets" in API group "" in the namespace "default"'

    - name: kubernetes-resource-quota
      phrases: ['is forbidden: exceeded quota']
      class: quota
      transient: true
      cause: A ResourceQuota of the namespace allows no more of these objects.
      move: Raise spec.hard in the ResourceQuota that the error names, or delete objects in that namespace that are no longer needed.
      example: 'secrets "md-0-x7k2p" is forbidden: exceeded quota: objects, requested: count/secrets=1, used: count/secrets=100, limited: count/secrets=100'
