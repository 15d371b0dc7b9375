# Signs from openshift/machine-api-operator, its providers, and the control plane machine set operator.
apiVersion: unwedge.dev/v1
kind: Catalog
metadata: {name: openshift}
spec:
  errors:
    - name: openshift-credentials-secret-missing
      phrases: [credentials]
      pattern: '(credentials secret|secrets? "[^"]*credentials").*not found'
      providers: [openshift]
      class: prerequisite-not-ready
      cause: The Secret with the machine controller's cloud credentials does not exist.
      move: Compare credentialsSecret in the providerSpec with the Secrets in openshift-machine-api, and read the status of the cloud-credential ClusterOperator. In manual mode, you must create the Secret yourself.
      example: 'Failed to check if machine exists: prod-worker-a-x7k2p: failed to create scope for machine: error getting credentials secret "gcp-cloud-credentials" in namespace "openshift-machine-api": Secret "gcp-cloud-credentials" not found'

    - name: openshift-credentials-key-missing
      phrases: [field set]
      pattern: 'does not have "[^"]*\.(username|password)" field set'
      providers: [openshift]
      class: prerequisite-not-ready
      transient: false
      cause: The credentials Secret has no entry for the vCenter that the Machine names.
      move: Make workspace.server in the providerSpec match the Secret's keys, or add SERVER.username and SERVER.password to vsphere-creds in kube-system, from which the Secret is copied.
      example: secret openshift-machine-api/vsphere-cloud-credentials does not have "vcenter.example.com.username" field set

    - name: openshift-user-data-missing
      phrases: [user data, userData, error creating bootstrap for]
      pattern: '(user ?data|creating bootstrap for).*not found|user data secret is missing|missing userData key|does not have "userData" field'
      providers: [openshift]
      class: bootstrap-not-ready
      cause: The Secret with the machine's Ignition configuration is missing, or has no userData key.
      move: Set userDataSecret in the MachineSet's providerSpec to a Secret in openshift-machine-api, usually worker-user-data. Then replace any worker Machine that has failed.
      example: 'user data secret "worker-user-data" in namespace "openshift-machine-api" not found: Secret "worker-user-data" not found'

    - name: openshift-instance-vanished
      phrases: ["can't find created instance", Instance not found on provider]
      providers: [openshift]
      transient: false
      cause: The Machine's instance was deleted or reclaimed outside OpenShift, and is not created again.
      move: Delete a worker Machine so that its MachineSet replaces it. A MachineHealthCheck does that for you. For a control plane Machine, follow OpenShift's procedure for replacing an unhealthy etcd member.
      example: can't find created instance

    - name: openshift-instance-terminated
      phrases: [is in a terminated state]
      providers: [openshift]
      transient: false
      cause: EC2 ended the instance as soon as it was launched.
      move: Read the instance's state reason in EC2. If its volume is encrypted, check that the machine controller may use the KMS key. Then replace the Machine.
      example: Instance i-0b508963b4f21ef2e is in a terminated state

    # The AWS provider drops the code of a 4xx error, and calls each one InvalidConfiguration.
    - name: openshift-aws-denied
      phrases: [You are not authorized to perform this operation]
      providers: [openshift]
      class: denied
      transient: false
      cause: AWS does not let the machine controller's identity make a call that the Machine needs.
      move: Find the denied call in CloudTrail, and allow it in the identity's policy, the service control policy or the KMS key's policy. Then delete the failed worker Machines.
      example: 'error launching instance: You are not authorized to perform this operation.'

    - name: openshift-subnet-missing
      phrases: [no subnet IDs were found]
      providers: [openshift]
      class: invalid
      transient: false
      cause: No subnet in the Machine's availability zone matches its filters.
      move: Compare subnet.filters and placement.availabilityZone in the MachineSet's providerSpec with the subnets' tags and zones. Then delete the failed worker Machines.
      example: 'error getting subnet IDs: no subnet IDs were found'

    - name: openshift-ami-missing
      phrases: [no image for given, AMI ID or AMI filters need to be specified]
      providers: [openshift]
      class: invalid
      transient: false
      cause: The Machine names no AMI that exists in its region.
      move: Copy ami.id from a working MachineSet of the same region and architecture into this one's providerSpec. Then delete the failed worker Machines.
      example: 'error getting blockDeviceMappings: no image for given AMI not found'

    - name: openshift-vsphere-object-missing
      phrases: ['not found, specify valid value', 'found, specify one in config']
      providers: [openshift]
      class: invalid
      transient: false
      cause: The name of a template, folder, datastore or resource pool matches nothing in vCenter, or more than one thing.
      move: Give its full inventory path under template or workspace in the MachineSet's providerSpec, and check that the account can see it. Then delete the failed worker Machines.
      example: template not found, specify valid value

    - name: openshift-cluster-label-missing
      phrases: [machine.openshift.io/cluster-api-cluster, Unable to get cluster ID for machine]
      pattern: 'missing|Unable to get cluster ID'
      providers: [openshift]
      class: invalid
      transient: false
      cause: The Machine lacks the label that says which cluster it belongs to.
      move: Set the label machine.openshift.io/cluster-api-cluster in the MachineSet's template to status.infrastructureName of the Infrastructure named cluster.
      example: 'prod-worker-x7k2p: missing "machine.openshift.io/cluster-api-cluster" label'

    - name: openshift-address-awaited
      phrases: [IP address claims to be bound]
      providers: [openshift]
      class: pending
      cause: No IPAM controller has given the Machine its static address yet.
      move: Read the Machine's IPAddressClaims. See that the pool in addressesFromPools exists and has a free address, and that its controller runs.
      example: Waiting on 1 IP address claims to be bound

    - name: openshift-etcd-hook
      phrases: [EtcdQuorumOperator]
      pattern: 'currently blocked by'
      providers: [openshift]
      class: pending
      cause: The etcd operator keeps this control plane Machine until a replacement has joined etcd.
      move: See that a replacement Machine exists and has a ready Node, then read the status of the etcd ClusterOperator. Do not remove the hook, which protects etcd's quorum.
      example: 'Drain operation currently blocked by: [{Name:EtcdQuorumOperator Owner:clusteroperator/etcd}]'

    - name: openshift-lifecycle-hook
      phrases: [operation currently blocked by, Drain blocked by pre-drain hook]
      providers: [openshift]
      class: pending
      cause: The owner of a lifecycle hook has not let the Machine's deletion go on.
      move: Read the log of the controller that spec.lifecycleHooks names as the owner. Remove the hook only if that controller is gone.
      example: 'Terminate operation currently blocked by: [{Name:BackupFileSystem Owner:my-backup-controller}]'

    - name: openshift-drain-not-permitted
      phrases: [drain not permitted]
      providers: [openshift]
      class: pending
      cause: This control plane Node is not drained while another one is cordoned.
      move: Find the other cordoned control plane Node. Let its update or removal finish, or uncordon it if it was left so by mistake.
      example: 'Node drain requeued: drain not permitted: requeue in: 20s'

    - name: openshift-drain-failed
      phrases: [Node drain requeued, could not drain machine]
      providers: [openshift]
      class: in-use
      cause: The Machine's Node cannot be drained, and OpenShift tries again without a time limit.
      move: Look at the Pods that the error names, and at their disruption budgets. The annotation machine.openshift.io/exclude-node-draining on the Machine skips the drain, and stops those Pods without warning.
      example: 'Node drain requeued: error when evicting pods/"db-0" -n "shop": global timeout reached: 20s'

    - name: openshift-remediation-stopped
      phrases: [exceeds maxUnhealthy]
      providers: [openshift]
      cause: The MachineHealthCheck replaces nothing, because more Machines are unhealthy than its maxUnhealthy allows.
      move: Find what the unhealthy Machines have in common and repair that first. Then delete the failed worker Machines, or raise spec.maxUnhealthy.
      example: 'Remediation is not allowed, the number of not started or unhealthy machines exceeds maxUnhealthy (total: 3, unhealthy: 2, maxUnhealthy: 40%)'

    - name: openshift-replacement-failed
      reasons: [FailedReplacement]
      providers: [openshift]
      transient: false
      cause: A replacement control plane Machine has failed, and the ControlPlaneMachineSet has stopped its rollout.
      move: Read status.errorMessage of the new Machine, and correct the ControlPlaneMachineSet's template. Then delete that failed replacement, and leave the Machine that it was to replace.
      example: Observed 1 replacement machine(s) in error state

    - name: openshift-unmanaged-nodes
      reasons: [UnmanagedNodes]
      providers: [openshift]
      class: control-plane-unhealthy
      cause: A control plane Node has no Machine, so the ControlPlaneMachineSet changes nothing.
      move: Compare the control plane Nodes with status.nodeRef of the Machines. Delete a Node whose server is gone, or create the Machine for one that runs.
      example: Found 1 unmanaged node(s)

    - name: openshift-excess-indexes
      reasons: [ExcessIndexes]
      providers: [openshift]
      cause: There are more control plane Machines than the ControlPlaneMachineSet has places for, so it changes nothing.
      move: Find the control plane Machine that was added by hand, by the number at the end of its name. Check etcd's members and health before you remove any.
      example: Observed 1 index(es) in excess

    - name: openshift-no-ready-machines
      reasons: [NoReadyMachines]
      providers: [openshift]
      class: control-plane-unhealthy
      cause: The ControlPlaneMachineSet finds no ready Machine, so it changes nothing.
      move: If the cluster works, the Machines are not linked to their Nodes. Read their InstanceExists condition, and compare their labels with the set's selector.
      example: No ready control plane machines found

    # Not `invalid`, since AWS and Google Cloud give this reason to a quota or a denial too.
    - name: openshift-configuration-refused
      reasons: [InvalidConfiguration]
      providers: [openshift]
      transient: false
      cause: The cloud or its provider refused to create the instance, and OpenShift does not try this Machine again.
      move: Correct what status.errorMessage names, in the MachineSet's providerSpec or in the cloud. Then delete the failed worker Machines, since a change to the set does not reach them.
      example: invalid value for networkInterfaceType "SRIOV", valid values are "", "ENA" and "EFA"
