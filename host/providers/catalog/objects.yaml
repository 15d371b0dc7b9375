# What unwedge itself notices in objects. Each reason here is its own, and no controller writes it.
apiVersion: unwedge.dev/v1
kind: Catalog
metadata: {name: objects}
spec:
  errors:
    - name: kind-not-served
      reasons: [KindNotServed]
      class: prerequisite-not-ready
      transient: false
      cause: A reference names a kind that the cluster does not serve.
      move: Install the provider that brings this kind, or correct the kind and the group in the reference.
      example: It is of a kind that the API server does not have in infrastructure.acme.example.
    - name: reference-loops
      reasons: [ReferenceLoops]
      class: prerequisite-not-ready
      transient: false
      cause: A reference loops back instead of naming a provider's object.
      move: Correct the kind and the name in that field, so that it names the provider's own object.
      example: It is named in spec.infrastructureRef.name with the group cluster.x-k8s.io, and leads back to the objects that hold the reference.
    - name: reference-invalid
      reasons: [ReferenceInvalid]
      class: prerequisite-not-ready
      transient: false
      cause: A reference names something that no provider can serve.
      move: Correct the group and the kind in that field.
      example: It is named in spec.infrastructureRef.name with the group v1, and is no custom resource.
    - name: owners-loop
      reasons: [OwnersLoop]
      cause: Two objects own each other in a loop, so the garbage collector can delete neither first.
      move: Remove the wrong entry from metadata.ownerReferences of one of them.
      example: It owns AcmeMachine web-1, which is also among its own owners.
    - name: no-status
      reasons: [NoStatus]
      class: pending
      cause: No controller has picked it up, so its provider is probably not running.
      move: See that the controller of this kind is installed and running, and that it watches this namespace.
      example: It has no status.
    - name: budget-allows-none
      reasons: [BudgetAllowsNone]
      class: in-use
      cause: A disruption budget allows no eviction.
      move: Give the workload one more replica than its budget requires, or loosen spec.minAvailable or spec.maxUnavailable of the budget.
      example: "It keeps Pod shop/db-0 in place: healthy Pods 1, required 1."
    - name: budget-lacks-pods
      reasons: [BudgetLacksPods]
      class: in-use
      cause: A disruption budget allows no eviction, because too few of its Pods are healthy.
      move: Repair the workload's unhealthy Pods, or set spec.unhealthyPodEvictionPolicy of the budget to AlwaysAllow.
      example: "It keeps Pod shop/db-0 in place: healthy Pods 1, required 2."
    - name: several-budgets
      reasons: [SeveralBudgets]
      class: in-use
      cause: Two disruption budgets select one Pod, and Kubernetes refuses to evict such a Pod.
      move: Narrow spec.selector of one of the budgets, or delete one.
      example: It selects Pod shop/db-0, as each of keep-all and keep-db does.
    - name: do-not-disrupt
      reasons: [DoNotDisrupt]
      class: in-use
      cause: A Pod has asked not to be evicted, and Karpenter waits for it.
      move: Ask the Pod's owner to move it or to remove the annotation. Set spec.template.spec.terminationGracePeriod of the NodePool to bound such waits.
      example: It has the annotation karpenter.sh/do-not-disrupt.
    - name: pod-has-finalizer
      reasons: [PodHasFinalizer]
      class: in-use
      cause: A Pod was evicted, and a finalizer keeps it on the Node.
      move: Read the log of the controller that owns the finalizer. Remove it from metadata.finalizers only if that controller is gone.
      example: It has the finalizer example.com/backup.
    - name: pod-does-not-stop
      reasons: [PodDoesNotStop]
      class: in-use
      cause: A Pod was evicted and has not stopped.
      move: See that the Node's kubelet still runs. Force the Pod's deletion only once its server is known to be off.
      example: It was told to stop, and is still there.

    - name: rke-role-missing
      reasons: [RoleMissing]
      class: join-failed
      cause: Rancher starts no cluster until it has a machine for each of the etcd, control plane and worker roles.
      move: Register a host with the missing role, or give a machine pool that role in the cluster's spec.rkeConfig.machinePools.
      example: It has no machine and no pool with the worker role.

    - name: rancher-agent-lost
      reasons: [Disconnected]
      providers: [rancher]
      class: unreachable
      cause: The cluster's agent has lost its connection to Rancher.
      move: See that the cluster is up, and read the log of cattle-cluster-agent in its namespace cattle-system.
      example: Cluster agent is not connected

    - name: gardener-operation-failed
      reasons: [OperationFailed]
      providers: [gardener]
      class: other
      transient: false
      cause: Gardener has given up on the operation, and does not try it again by itself.
      move: Correct what the error names, then annotate the Shoot with gardener.cloud/operation=retry.
      example: 'task "Deploying main etcd" failed: retry failed'
