# Signs from kubernetes-sigs/cluster-api.
apiVersion: unwedge.dev/v1
kind: Catalog
metadata: {name: cluster-api}
spec:
  errors:
    - name: capi-control-plane-upgrading
      phrases: [preflight check failed]
      pattern: 'is upgrading \(|has a pending version upgrade'
      class: pending
      cause: Cluster API creates no worker while the control plane's upgrade is pending or under way.
      move: See why the control plane's upgrade has not finished. The workers follow once it has.
      example: KubeadmControlPlane default/demo-cp is upgrading ("ControlPlaneIsStable" preflight check failed)

    - name: capi-workers-too-new
      phrases: [MachineSet version is higher than ControlPlane version]
      class: version-skew
      transient: false
      cause: The workers ask for a newer Kubernetes version than the control plane has.
      move: Upgrade the control plane first, or set spec.template.spec.version in the MachineDeployment back to the control plane's version.
      runbook: https://kubernetes.io/releases/version-skew-policy/
      example: 'MachineSet version (1.32.0) and ControlPlane version (1.31.2) do not conform to the kubernetes version skew policy as MachineSet version is higher than ControlPlane version ("KubernetesVersionSkew" preflight check failed)'

    - name: capi-workers-too-old
      phrases:
        - minor versions older than the ControlPlane version
        - kubeadm only supports joining with the same major+minor version
      class: version-skew
      transient: false
      cause: The workers' Kubernetes version is too far behind the control plane's for new machines to join.
      move: Raise spec.template.spec.version in the MachineDeployment to the control plane's version, with an image to match. With a ClusterClass, look for a deferred upgrade.
      example: 'MachineSet version (1.30.4) and ControlPlane version (1.31.2) do not conform to kubeadm version skew policy as kubeadm only supports joining with the same major+minor version as the control plane ("KubeadmVersionSkew" preflight check failed)'

    - name: capi-control-plane-provisioning
      phrases: [preflight check failed]
      pattern: 'is provisioning \('
      class: pending
      cause: Cluster API creates no worker until the control plane has come up.
      move: See why the control plane has not come up. The workers follow once it has.
      example: KubeadmControlPlane default/demo-cp is provisioning ("ControlPlaneIsStable" preflight check failed)

    - name: capi-kubeconfig-awaited
      phrases: [not found]
      pattern: 'kubeconfig"? not found'
      providers: [cluster-api]
      class: pending
      cause: The cluster's kubeconfig has not been made, which its control plane does as it comes up.
      move: See why the control plane has not come up.
      example: 'failed to retrieve kubeconfig secret for Cluster default/demo: Secret "demo-kubeconfig" not found'

    - name: capi-kind-not-served
      phrases: [no matches for kind, CustomResourceDefinition.apiextensions.k8s.io]
      pattern: 'no matches for kind|" not found'
      providers: [cluster-api]
      class: prerequisite-not-ready
      transient: false
      cause: A reference names a kind that the management cluster does not serve.
      move: Install the provider that brings this kind, or correct the kind and the group in the reference.
      example: CustomResourceDefinition.apiextensions.k8s.io "acmemachines.infrastructure.cluster.x-k8s.io" not found

    - name: capi-credentials-secret-missing
      phrases: [not found]
      pattern: '(credential|identity).*secrets? "[^"]*" not found'
      providers: [cluster-api]
      class: prerequisite-not-ready
      transient: false
      cause: The Secret with the provider's credentials does not exist.
      move: Create that Secret, or correct the identity or credentials reference of the infrastructure cluster.
      example: 'failed to get credentials: Secret "cloud-config" not found'

    - name: capi-topology-template-missing
      reasons: [ReconcileFailed, TopologyReconcileFailed, ClusterClassNotReconciled]
      pattern: 'Template\b.*not found'
      providers: [cluster-api]
      class: prerequisite-not-ready
      transient: false
      cause: A template that the ClusterClass refers to does not exist.
      move: Create that template in the namespace of the ClusterClass, or correct the reference in the ClusterClass.
      example: 'error reading the ClusterClass: failed to get DockerMachineTemplate "workers-v3": not found'

    - name: capi-template-missing
      phrases: [does not exist, do not exist, not found]
      pattern: '(Machine|Config|Bootstrap)Template (does|do) not exist|(Machine|Config|Bootstrap)Templates?\.[a-z0-9.-]+ "[^"]*" not found'
      providers: [cluster-api]
      class: prerequisite-not-ready
      transient: false
      cause: A machine template or bootstrap template that the pool refers to does not exist.
      move: Create the template in the pool's namespace, or correct the pool's infrastructureRef or bootstrap.configRef.
      example: Scaling up from 0 to 3 replicas is blocked because DockerMachineTemplate does not exist

    - name: capi-cluster-class-missing
      phrases: [ClusterClass]
      pattern: 'ClusterClass(es)?\.cluster\.x-k8s\.io "[^"]*" not found'
      class: prerequisite-not-ready
      transient: false
      cause: The ClusterClass that the Cluster refers to does not exist.
      move: Create the ClusterClass, or correct its name and namespace in the Cluster's spec.topology.
      example: 'failed to retrieve ClusterClass default/standard: ClusterClass.cluster.x-k8s.io "standard" not found'

    - name: capi-topology-failed
      phrases: [error computing the desired state of the Cluster topology]
      class: invalid
      transient: true
      cause: Cluster API cannot work out the cluster's objects from its ClusterClass, so no change reaches them.
      move: Correct the variable, patch or extension that the Cluster's TopologyReconciled condition names, in spec.topology or in the ClusterClass.
      example: 'error computing the desired state of the Cluster topology: failed to apply patches: failed to generate patches for patch "image"'

    - name: capi-bootstrap-secret-not-found
      phrases: ['secret not found:']
      providers: [cluster-api]
      class: bootstrap-not-ready
      transient: false
      cause: A Secret that the machine's bootstrap config names does not exist.
      move: Create that Secret, or correct its name in the bootstrap template.
      example: 'failed to resolve file source: secret not found: default/registry-ca'

    - name: capi-bootstrap-secret-unreadable
      phrases: [failed to resolve file source, failed to retrieve bootstrap data secret]
      providers: [cluster-api]
      class: bootstrap-not-ready
      transient: true
      cause: A Secret that the machine's bootstrap data needs cannot be read.
      move: Create the Secret that the error names in the Machine's namespace, or correct the reference, often a contentFrom in the bootstrap template's files.
      example: 'failed to resolve file source: secret references non-existent secret key: "conf"'

    - name: capi-infrastructure-deleted
      phrases:
        - has been deleted while the Machine still exists
        - has been deleted after being ready
        - has been deleted after provisioning was completed
      pattern: '(Machine|infrastructure resource[^:]*) has been deleted (while|after)'
      class: other
      transient: false
      cause: The Machine's infrastructure object was deleted from under it, and Cluster API does not make another.
      move: Delete the Machine so that its owner replaces it, and find out what deleted the object. For a control plane Machine, check etcd's quorum first.
      example: DockerMachine has been deleted while the Machine still exists

    - name: capi-node-deleted
      phrases: [has been deleted while the Machine still exists]
      pattern: '\bNode \S+ has been deleted while'
      class: node-not-ready
      transient: true
      cause: The Machine's Node was deleted, most often because its instance is gone.
      move: Check whether the instance still exists. If it does, restart its kubelet so that it registers again; if not, delete the Machine so that its owner replaces it.
      example: Node md-0-x7k2p has been deleted while the Machine still exists

    - name: capi-node-startup-timeout
      phrases: [Node failed to report startup in]
      class: join-failed
      transient: true
      cause: The machine had no Node by the time its MachineHealthCheck allows.
      move: Read the cloud-init output on the instance's console. If a Node exists without spec.providerID, check the cloud controller manager.
      example: 'Health check failed: Node failed to report startup in 10m0s'

    - name: capi-remediation-stopped
      phrases: ['Remediation is not allowed, the number of']
      class: other
      transient: true
      cause: So many machines are unhealthy that the MachineHealthCheck has stopped replacing them.
      move: Look for what the unhealthy machines share, such as an image, a zone or the network, before raising the MachineHealthCheck's threshold.
      example: 'Remediation is not allowed, the number of not started or unhealthy machines exceeds maxUnhealthy (total: 4, unhealthy: 3, maxUnhealthy: 40%)'

    - name: capi-control-plane-pod-failed
      phrases: [CrashLoopBackOff, All the containers have been terminated]
      providers: [cluster-api]
      class: control-plane-unhealthy
      transient: true
      cause: A control plane component on the machine has crashed.
      move: See which of the Machine's PodHealthy conditions is false, and read the log of that component's previous container on the node.
      example: CrashLoopBackOff

    - name: capi-node-awaited
      phrases: [cannot find node with matching ProviderID]
      class: pending
      cause: The server was launched, but no Node with its provider ID has joined.
      move: Read the server's boot log. If its Node is there, see that the cloud controller manager has set its spec.providerID.
      example: 'no matching Node for Machine "web-1": cannot find node with matching ProviderID'

    - name: capi-workload-unreachable
      phrases: [Remote connection probe failed]
      class: unreachable
      cause: The management cluster cannot reach the workload cluster's API server.
      move: See that the control plane's servers and its load balancer are up, and that status.certificatesExpiryDate of its Machines has not passed.
      example: Remote connection probe failed, probe last succeeded at 2026-01-01T00:00:00Z

    - name: capi-hook-failing
      phrases: [is blocking, are blocking]
      pattern: 'hook.*blocking.*(fail|error)'
      providers: [cluster-api]
      cause: A lifecycle hook holds the cluster's next step, and reports a failure.
      move: Read the log of the Runtime Extension that serves that hook. Its ExtensionConfig names its Service.
      example: 'hook "BeforeClusterUpgrade" is blocking: the backup has failed'

    - name: metal3-no-host
      phrases: [No available host found]
      class: sold-out
      cause: No BareMetalHost that fits the machine is available.
      move: Free or enrol a BareMetalHost in this namespace, or loosen hostSelector in the machine template.
      example: No available host found. Requeuing.
