# Signs from gardener/gardener and gardener/machine-controller-manager.
# Gardener guesses a code from the error's text, so the texts come before the codes.
apiVersion: unwedge.dev/v1
kind: Catalog
metadata: {name: gardener}
spec:
  errors:
    - name: gardener-join-timeout
      phrases: [failed to join the cluster in]
      providers: [gardener]
      class: join-failed
      cause: The machine's server was created, but had no ready Node within the creation timeout, so it is replaced.
      move: Read the console output of a new server, and check that it reaches the API server and the image registry. If a Node appears, see which of its node-critical Pods is not ready.
      example: Machine shoot--shop--prod-pool1-z1-666db-wnmtr failed to join the cluster in 20m0s minutes.

    - name: gardener-health-timeout
      phrases: [health checks failing since last]
      providers: [gardener]
      class: node-not-ready
      cause: The machine's Node was unhealthy for longer than the health timeout, so it is replaced.
      move: Read the Node conditions in the error. If the replacements fail too, look for a workload that exhausts the Nodes' memory or disk.
      example: 'Machine shoot--shop--prod-pool1-z1-666db-wnmtr health checks failing since last 10m0s minutes. Updating machine phase to Failed. Node Conditions: []'

    - name: gardener-node-missing
      phrases: [Node object went missing]
      providers: [gardener]
      class: node-not-ready
      cause: The machine's Node was deleted, and the machine is replaced after the health timeout.
      move: Check in the cloud whether the server was stopped, deleted or reclaimed.
      example: Node object went missing. Machine shoot--shop--prod-pool1-z1-666db-wnmtr is unhealthy - changing MachinePhase to Unknown

    - name: gardener-in-place-update-failed
      phrases: [failed to in-place update in, failed to update dependencies]
      providers: [gardener]
      cause: The machine's update in place has failed or run out of time.
      move: Read the Node's InPlaceUpdate condition, and the journal of gardener-node-agent on it.
      example: Machine shoot--shop--prod-pool1-z1-666db-wnmtr failed to in-place update in 20m0s minutes.

    - name: gardener-drain-failed
      phrases: [Drain failed due to]
      pattern: 'Will retry in next sync'
      providers: [gardener]
      class: in-use
      cause: The machine's Node cannot be drained. After the drain timeout, 2 hours by default, it is deleted with its Pods.
      move: Look at the Pods that are still on the Node, and at their disruption budgets.
      example: 'Drain failed due to - error when evicting pod "db-0". Will retry in next sync. Initiate node drain'

    - name: gardener-drain-awaited
      phrases: [waiting to be completely drained from pods]
      providers: [gardener]
      class: pending
      cause: A Node that is being removed has not finished draining.
      move: List the Pods on the cordoned Nodes, and look at their disruption budgets and finalizers.
      example: 1 machine is waiting to be completely drained from pods. If this persists, check your pod disruption budgets and pending finalizers.

    - name: gardener-join-awaited
      phrases: [provisioning and should join the cluster soon, Creating machine on cloud provider, Created machine on cloud provider]
      providers: [gardener]
      class: pending
      cause: A new machine has no ready Node yet.
      move: If its server runs, read the console output. If its Node has the taint node.gardener.cloud/critical-components-not-ready, see which node-critical Pod is not ready there.
      example: 2 machines are provisioning and should join the cluster soon

    - name: gardener-frozen
      phrases: [which is the Max-ScaleUp-Limit]
      providers: [gardener]
      cause: The pool has far more machines than it should, so machine-controller-manager has frozen it and creates none.
      move: Find out why its old Machines are not being deleted. It thaws by itself once their number has fallen.
      example: 'The number of machines backing MachineSet: shoot--shop--prod-pool1-z1-666db is 7 >= 6 which is the Max-ScaleUp-Limit'

    - name: gardener-no-seed
      phrases: ['Failed to schedule Shoot:']
      providers: [gardener]
      class: prerequisite-not-ready
      cause: No seed can host the Shoot's control plane.
      move: Compare the Shoot's provider, region, networks, seedSelector and tolerations with what the error says of the seeds. If they are full or not ready, tell Gardener's operators.
      example: 'Failed to schedule Shoot: none out of the 3 seeds has a matching provider for "openstack"'

    - name: gardener-seed-unhealthy
      phrases: [Shoot cannot be reconciled on seed]
      providers: [gardener]
      class: prerequisite-not-ready
      cause: The seed that hosts the Shoot's control plane is not ready.
      move: Tell Gardener's operators, with the name in spec.seedName. No change to the Shoot will help.
      example: 'Shoot cannot be reconciled on seed: seed has failing conditions: [GardenletReady]'

    - name: gardener-dns-secret-missing
      phrases: [could not get dns provider secret]
      pattern: 'not found'
      providers: [gardener]
      class: prerequisite-not-ready
      cause: The Secret of the Shoot's DNS provider does not exist.
      move: Create it in the project's namespace, or correct its name under spec.dns.providers of the Shoot.
      example: 'Could not initialize a new operation for Shoot reconciliation: could not get dns provider secret "foo": secrets "foo" not found'

    - name: gardener-controllers-scaled-down
      phrases: [by dependency-watchdog-prober]
      providers: [gardener]
      class: unreachable
      cause: Most Nodes have stopped renewing their leases, so Gardener has stopped the controllers that would replace them.
      move: Check the way from the Nodes to the API server, such as the NAT gateway, DNS and any access list. The controllers come back once the leases are renewed.
      example: 'The following deployments have been scaled down to 0 replicas by dependency-watchdog-prober: machine-controller-manager'

    - name: gardener-node-agent-down
      phrases: [gardener-node-agent is not running on node, gardener-node-agent stopped running on node]
      providers: [gardener]
      class: node-not-ready
      cause: Gardener's agent does not run on a Node, so changes do not reach it.
      move: Read the journal of gardener-node-agent on the Node that the error names. To have it replaced, annotate the Node with node.machine.sapcloud.io/trigger-deletion-by-mcm=true.
      example: gardener-node-agent stopped running on node "ip-10-250-14-52"

    - name: gardener-unauthenticated
      reasons: [ERR_INFRA_UNAUTHENTICATED]
      providers: [gardener]
      class: denied
      transient: false
      cause: The cloud does not accept the Shoot's credentials.
      move: Put valid credentials in the Secret behind the Shoot's credentialsBindingName or secretBindingName. If the operation has failed, annotate the Shoot with gardener.cloud/operation=retry.
      example: 'task "Waiting until shoot infrastructure has been reconciled" failed: the key has been revoked'

    - name: gardener-unauthorized
      reasons: [ERR_INFRA_UNAUTHORIZED, ERR_INFRA_INSUFFICIENT_PRIVILEGES]
      providers: [gardener]
      class: denied
      transient: false
      cause: The Shoot's cloud credentials lack a right that Gardener needs.
      move: Allow the call that the error names. If the operation has failed, annotate the Shoot with gardener.cloud/operation=retry.
      example: 'task "Waiting until shoot infrastructure has been reconciled" failed: the call is not allowed'

    - name: gardener-quota
      reasons: [ERR_INFRA_QUOTA_EXCEEDED]
      providers: [gardener]
      class: quota
      cause: The cloud account has used up a quota that the Shoot needs.
      move: Raise the quota that the error names, or make the worker pools smaller. If the operation has failed, annotate the Shoot with gardener.cloud/operation=retry.
      example: 'task "Waiting until shoot worker nodes have been reconciled" failed: the limit of cores is used up'

    - name: gardener-rate-limited
      reasons: [ERR_INFRA_RATE_LIMITS_EXCEEDED]
      providers: [gardener]
      class: throttled
      cause: The cloud is limiting the rate of the account's API requests.
      move: Find what else calls the cloud with this account, and slow it down. If the operation has failed and stays so, annotate the Shoot with gardener.cloud/operation=retry.
      example: 'task "Waiting until shoot infrastructure has been reconciled" failed: slow down'

    - name: gardener-resources-depleted
      reasons: [ERR_INFRA_RESOURCES_DEPLETED]
      providers: [gardener]
      class: sold-out
      cause: The cloud has no capacity for a worker pool's machine type in its zone just now.
      move: Add a pool with another machine type or zone under spec.provider.workers, or wait for capacity.
      example: 'task "Waiting until shoot worker nodes have been reconciled" failed: out of stock'

    - name: gardener-dependencies-block-deletion
      reasons: [ERR_INFRA_DEPENDENCIES]
      pattern: 'has been (destroyed|deleted)|Failed to delete|Error deleting'
      providers: [gardener]
      class: in-use
      cause: Something that Gardener did not create still uses the Shoot's network or other cloud resources.
      move: Delete or detach what the error names in the cloud account. Then annotate the Shoot with gardener.cloud/operation=retry.
      example: 'task "Waiting until shoot infrastructure has been destroyed" failed: the subnet is still used'

    - name: gardener-dependencies
      reasons: [ERR_INFRA_DEPENDENCIES]
      providers: [gardener]
      class: prerequisite-not-ready
      cause: Something in the cloud account that the Shoot depends on is missing, disabled or in the way.
      move: Put right what the error names in the cloud account. Then annotate the Shoot with gardener.cloud/operation=retry.
      example: 'task "Waiting until shoot infrastructure has been reconciled" failed: the service is not enabled'

    - name: gardener-dependencies-retried
      reasons: [ERR_RETRYABLE_INFRA_DEPENDENCIES]
      providers: [gardener]
      class: prerequisite-not-ready
      cause: A cloud resource that the Shoot depends on is busy or not ready, and Gardener tries again.
      move: Look at the resource that the error names in the cloud, and at the cloud's status page.
      example: 'task "Waiting until shoot infrastructure has been reconciled" failed: RetryableError'

    - name: gardener-cleanup-stuck
      reasons: [ERR_CLEANUP_CLUSTER_RESOURCES]
      providers: [gardener]
      class: in-use
      cause: Objects inside the cluster do not finish deleting, so the Shoot cannot be deleted.
      move: In the Shoot's own cluster, look at the finalizers of the objects that the error lists. Remove one only after you have cleaned up what it protects.
      example: 'task "Cleaning Kubernetes resources" failed: remaining objects are still present'

    - name: gardener-configuration
      reasons: [ERR_CONFIGURATION_PROBLEM]
      providers: [gardener]
      class: invalid
      cause: A setting of the Shoot, or of something that it refers to, cannot work.
      move: Correct what the error names. A change to the Shoot's spec starts a failed operation again; after any other repair, annotate the Shoot with gardener.cloud/operation=retry.
      example: 'task "Waiting until shoot infrastructure has been reconciled" failed: the CIDR overlaps another'

    - name: gardener-configuration-retried
      reasons: [ERR_RETRYABLE_CONFIGURATION_PROBLEM]
      providers: [gardener]
      class: invalid
      cause: A setting of the Shoot or of a workload holds the operation up, and Gardener may get past it by force in time.
      move: Correct what the error names before then. If it is a disruption budget, let it allow one eviction.
      example: 'task "Waiting until shoot worker nodes have been reconciled" failed: the budget is misconfigured'

    - name: gardener-problematic-webhook
      reasons: [ERR_PROBLEMATIC_WEBHOOK]
      providers: [gardener]
      class: prerequisite-not-ready
      cause: An admission webhook in the cluster can block the Nodes and system Pods that its own server needs.
      move: Exclude kube-system from the webhook that the error names, or set its failurePolicy to Ignore with a short timeout. If the operation has failed, annotate the Shoot with gardener.cloud/operation=retry.
      example: 'ValidatingWebhookConfiguration "policy" is problematic'
