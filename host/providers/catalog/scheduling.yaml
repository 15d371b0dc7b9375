# What unwedge finds about waiting Pods and plain Nodes, and what kube-scheduler and the autoscalers say about a Pod.
apiVersion: unwedge.dev/v1
kind: Catalog
metadata: {name: scheduling}
spec:
  errors:
    - name: pod-selector-unmet
      reasons: [SelectorUnmet]
      class: invalid
      transient: false
      cause: No pool has the labels that the Pod asks for.
      move: Correct the nodeSelector or the node affinity in the workload's Pod template, or give a pool that label.
      example: It asks for team=ml, and the nearest pool, web, has team=web.

    - name: pod-taint-not-tolerated
      reasons: [TaintNotTolerated]
      class: invalid
      transient: false
      cause: The pool that comes nearest to the Pod has a taint that keeps it off.
      move: If the Pod belongs there, add a toleration for that taint to the workload's Pod template. If not, give it a pool without the taint.
      example: 'It does not tolerate the taint dedicated=gpu:NoSchedule, which the nearest pool, gpu, has.'

    - name: pod-too-large
      reasons: [PodTooLarge]
      class: invalid
      transient: false
      cause: The Pod is too large for every Node that it may use, even an empty one.
      move: Lower resources.requests in the workload's Pod template, or give it a pool of a larger instance type.
      example: It requests cpu 64 for each Pod, and the nearest pool, web, has at most cpu 3.9 on one Node.

    - name: pod-resource-not-offered
      reasons: [ResourceNotOffered]
      class: node-not-ready
      cause: No Node that the Pod may use offers a resource that it requests.
      move: If those Nodes have the hardware, see that its driver and device plugin run there. If not, add a pool that has it, or correct the resource's name.
      example: It requests nvidia.com/gpu 1 for each Pod, and the nearest pool, gpu, has none.

    - name: pod-named-node-missing
      reasons: [NamedNodeMissing]
      class: invalid
      cause: The Pod is tied to a Node that does not exist.
      move: Correct the host name in the workload's nodeSelector or node affinity, or select a pool in its place.
      example: It asks for the Node worker-7.

    - name: pool-limit-below-pod
      reasons: [LimitBelowPod]
      class: invalid
      transient: false
      cause: The pool's limit is too low for even one Node that could hold the Pod.
      move: Raise spec.limits of that NodePool, or lower resources.requests in the workload's Pod template.
      example: 'It needs more than NodePool ci may add: spec.limits has cpu 0, and cpu 0 is in use.'

    - name: pool-at-limit
      reasons: [PoolAtLimit]
      class: at-limit
      cause: The pool that fits the Pod has reached its limit.
      move: Raise spec.limits of that NodePool, or free some of its Nodes.
      example: 'It needs more than NodePool ci may add: spec.limits has cpu 8, and cpu 8 is in use.'

    - name: group-at-maximum
      reasons: [GroupAtMaximum]
      class: at-limit
      cause: The autoscaler may add no more Nodes to the group that fits the Pod.
      move: Raise the group's maximum size where it is managed, or free some of its Nodes.
      example: It needs a Node of workers, which is at its maximum of 10.

    - name: karpenter-no-offering
      reasons: [NoInstanceType]
      phrases: [has the required offering, had a required offering]
      class: sold-out
      cause: The instance types that fit the Pod are not on offer in the zones and capacity types that are allowed, or are sold out there.
      move: Allow more zones, capacity types or instance types in the NodePool, and see that its node class has a subnet in each zone that the Pod may use.
      example: It requests cpu 2 for each Pod, and no instance type has the required offering in NodePool gpu.

    - name: karpenter-no-instance-type
      reasons: [NoInstanceType]
      class: invalid
      transient: false
      cause: No instance type that the pool allows can hold the Pod.
      move: Lower resources.requests in the workload's Pod template, or allow larger or other types in the NodePool's spec.template.spec.requirements.
      example: It requests cpu 2000 for each Pod, and no instance type has enough resources in NodePool ml.

    - name: karpenter-topology
      reasons: [KarpenterRefuses]
      phrases: [unsatisfiable topology constraint]
      class: invalid
      cause: No new Node would meet the Pod's topology spread or Pod affinity.
      move: Let the NodePool use the zones that the constraint needs, or loosen the constraint in the Pod template.
      example: 'It is told by Karpenter "unsatisfiable topology constraint for topology spread, key=topology.kubernetes.io/zone".'

    - name: karpenter-refuses-pod
      reasons: [KarpenterRefuses]
      class: other
      cause: Karpenter has no NodePool for the Pod.
      move: Change what Karpenter names, in the workload's Pod template or in the NodePool.
      example: 'It is told by Karpenter "incompatible requirements, label team does not have known values".'

    - name: autoscaler-cluster-limit
      reasons: [NotTriggerScaleUp]
      phrases: [max cluster, max total nodes, exceeded quota]
      class: at-limit
      cause: The autoscaler has reached its limit for the whole cluster.
      move: Raise the limit on Nodes, cores, memory or GPUs that the message names in the autoscaler's settings, or free some Nodes.
      example: 'pod didn''t trigger scale-up: 2 max cluster cpu limit reached'

    - name: autoscaler-pod-backoff
      reasons: [NotTriggerScaleUp]
      phrases: [in backoff, not ready for scale-up]
      class: other
      cause: The group that fits the Pod has failed to grow, and the autoscaler waits before it tries again.
      move: Read the Events of the ConfigMap cluster-autoscaler-status, and the group's last activities in the cloud's console.
      example: 'pod didn''t trigger scale-up: 1 in backoff after failed scale-up'

    - name: autoscaler-pod-maximum
      reasons: [NotTriggerScaleUp]
      phrases: [max node group size, max limit reached]
      class: at-limit
      cause: The groups that could take the Pod are at their maximum size.
      move: Raise a group's maximum size where it is managed, or free some of its Nodes.
      example: 'pod didn''t trigger scale-up: 1 max node group size reached'

    - name: autoscaler-no-group-fits
      reasons: [NotTriggerScaleUp]
      class: other
      cause: The autoscaler has no group whose new Node would take the Pod.
      move: Compare the Pod's requests, selector, tolerations and volumes' zones with the groups. One that scales from zero needs its labels and taints as tags.
      example: 'pod didn''t trigger scale-up: 2 node(s) didn''t match Pod''s node affinity/selector'

    - name: gke-scale-up-quota
      reasons: [FailedScaleUp]
      phrases: [GCE quota exceeded, IP space exhausted]
      class: quota
      cause: A quota of the Google Cloud project, or the subnet's addresses, are used up.
      move: Find the quota in the errors of the instance group and raise it, or add an address range to the subnet.
      example: 'Node scale up in zones europe-west1-b associated with this pod failed: GCE quota exceeded. Pod is at risk of not being scheduled.'

    - name: gke-scale-up-stockout
      reasons: [FailedScaleUp]
      phrases: [GCE out of resources]
      class: sold-out
      cause: The zone has no machines of that type just now.
      move: Let the node pool use more zones, or add a pool of another machine type.
      example: 'Node scale up in zones europe-west1-b associated with this pod failed: GCE out of resources. Pod is at risk of not being scheduled.'

    - name: gke-scale-up-failed
      reasons: [FailedScaleUp]
      class: other
      cause: GKE could not add a Node for the Pod.
      move: Correct what the message names, and read the errors of the node pool's instance group.
      example: 'Node scale up in zones europe-west1-b associated with this pod failed: Service Account was deleted.'

    - name: scheduler-no-nodes
      reasons: [Unschedulable]
      phrases: [no nodes available]
      class: pending
      cause: The cluster has no Node.
      move: Add a pool, or find out why its Nodes have not joined.
      example: no nodes available to schedule pods

    - name: scheduler-volume-zone
      reasons: [Unschedulable]
      phrases: [volume node affinity conflict, "PersistentVolume's node affinity", no available volume zone]
      class: pending
      cause: The Pod's volume can be used only on Nodes that have no room for it, or that do not exist.
      move: Find the zone in the PersistentVolume's nodeAffinity, and add a Node there.
      example: '0/3 nodes are available: 3 node(s) had volume node affinity conflict'

    - name: scheduler-pod-affinity
      reasons: [Unschedulable]
      phrases: [pod anti-affinity, pod affinity, pods anti-affinity, topology spread constraints]
      class: pending
      cause: The Pod's affinity or topology spread rules out the Nodes that have room.
      move: Add a Node in a zone or on a host that the rule allows, or loosen the rule in the Pod template.
      example: '0/3 nodes are available: 3 node(s) didn''t match pod anti-affinity rules'

    - name: scheduler-host-port
      reasons: [Unschedulable]
      phrases: [free ports]
      class: pending
      cause: The host port that the Pod asks for is taken on the Nodes that it may use.
      move: Add a Node, run fewer replicas, or take hostPort out of the Pod template.
      example: '0/3 nodes are available: 3 node(s) didn''t have free ports for the requested pod ports'

    - name: scheduler-no-room
      reasons: [Unschedulable]
      phrases: [Insufficient, Too many pods, exceed max volume count]
      class: pending
      cause: The Nodes that the Pod may use have too little room left.
      move: Add Nodes, or lower the requests of this or of other workloads.
      example: '0/3 nodes are available: 3 Insufficient cpu'

    - name: scheduler-cordoned
      reasons: [Unschedulable]
      phrases: [were unschedulable]
      class: pending
      cause: The Nodes that the Pod may use are cordoned.
      move: Uncordon them once their maintenance is over, or add a Node.
      example: '0/1 nodes are available: 1 node(s) were unschedulable'

    - name: scheduler-rules-out-all
      reasons: [Unschedulable]
      class: pending
      cause: The scheduler has ruled out every Node.
      move: Compare the Pod's selector and tolerations with the labels and taints of the Nodes that it was meant for.
      example: '0/3 nodes are available: 3 node(s) had untolerated taint(s)'

    - name: node-cloud-taint
      reasons: [CloudTaintLeftOn]
      class: node-not-ready
      cause: The cloud controller manager has not set the Node up, so it takes no ordinary Pod.
      move: See that the cloud controller manager is installed and running, and read its log for this Node's name.
      example: It still has the taint node.cloudprovider.kubernetes.io/uninitialized.

    - name: node-startup-taint
      reasons: [StartupTaintLeftOn]
      class: node-not-ready
      cause: An agent has not removed its startup taint, so the Node takes no ordinary Pod.
      move: See that the DaemonSet which owns that taint tolerates it and runs on this Node. If nothing owns it, take it out of the pool's taints.
      example: It still has the taint node.cilium.io/agent-not-ready.

    - name: join-request-open
      reasons: [JoinRequestOpen]
      class: join-failed
      transient: false
      cause: The kubelet's request for a client certificate has not been approved, so it cannot register.
      move: 'If the server is yours, approve the request with kubectl certificate approve. Then find out why the approver did not: most often its RBAC binding is missing, or it does not know the name.'
      example: It has made the CertificateSigningRequest csr-x7k2p, which nobody has approved.

    - name: join-request-denied
      reasons: [JoinRequestDenied]
      class: join-failed
      transient: false
      cause: The kubelet's request for a client certificate was denied, so it cannot register.
      move: Read the reason in the request's conditions, and correct the server's name or identity.
      example: It has made the CertificateSigningRequest csr-x7k2p, which was denied.

    - name: serving-request-open
      reasons: [ServingRequestOpen]
      class: other
      cause: The kubelet's serving certificate has not been granted, so logs, exec and metrics may fail on this Node.
      move: Check the names in the request and approve it. Kubernetes approves none by itself, so run an approver for the next.
      example: It has made the CertificateSigningRequest csr-x7k2p, which nobody has approved.
