# Signs from kubernetes-sigs/karpenter, and from its AWS and Azure providers' rewordings of their clouds' errors.
apiVersion: unwedge.dev/v1
kind: Catalog
metadata: {name: karpenter}
spec:
  errors:
    - name: karpenter-node-class-terminating
      phrases: [NodeClass is Terminating]
      class: prerequisite-not-ready
      transient: false
      cause: The node class is being deleted, so nothing is launched from it, and it stays while NodeClaims use it.
      move: Create a node class under another name, and set spec.template.spec.nodeClassRef of the NodePool to it.
      example: NodeClass is Terminating

    - name: karpenter-instance-profile-pending
      phrases: ['InstanceProfileReady:']
      class: prerequisite-not-ready
      cause: Karpenter has not been able to set up the node class's IAM instance profile.
      move: Look for the IAM error in Karpenter's log. In a VPC with no route to IAM, set spec.instanceProfile in place of spec.role.
      example: 'InstanceProfileReady: object is awaiting reconciliation'

    - name: karpenter-quota
      phrases: [quota]
      pattern: '\bquota\b|quota_?(exceeded|reached)'
      providers: [karpenter]
      class: quota
      transient: true
      cause: The cloud account has used up a quota that the launch needs.
      move: Raise the quota that the error names, or widen the NodePool's requirements to instance families and capacity types that have quota left.
      example: 'NodeClaim default-x7k2p event: creating instance, insufficient capacity, GPU quota exceeded'

    - name: karpenter-unauthorized
      reasons: [Unauthorized]
      providers: [karpenter]
      class: denied
      transient: false
      cause: The cloud does not let Karpenter's identity launch the instance.
      move: Find the denied call in Karpenter's log or the cloud's audit log, and compare the controller's policy with the one published for this version of Karpenter.
      example: User is not authorized to perform this operation

    - name: karpenter-zonal-shift
      phrases: [zonal shift]
      pattern: 'zonal shift($|[^ ]| [^c])'
      class: sold-out
      transient: true
      cause: A zonal shift has taken an availability zone out of use for now.
      move: Let the NodePool and its pods use other zones, or wait for the shift to end.
      example: 'Zonal shift detected: offerings in zone us-east-1a (use1-az1) are unavailable for this NodePool'

    - name: karpenter-node-class-unresolved
      phrases: [resolving nodeclass, NodeClass not found on cluster]
      class: prerequisite-not-ready
      transient: true
      cause: The node class that the NodePool refers to is missing or not ready.
      move: Check that spec.template.spec.nodeClassRef in the NodePool names an existing node class, and read that class's conditions.
      example: Failed resolving NodeClass

    - name: karpenter-min-values
      phrases: [validating minValues]
      class: invalid
      transient: false
      cause: Fewer instance types are left for the launch than the NodePool's minValues demands.
      move: Lower minValues in the NodePool's spec.template.spec.requirements, or widen the other requirements.
      example: creating instance, insufficient capacity, truncating instance types, validating minValues, minValues requirement is not met for label(s)

    - name: karpenter-no-ami-selected
      phrases: [AMISelector did not match any AMIs]
      class: prerequisite-not-ready
      transient: false
      cause: The EC2NodeClass selects no AMI.
      move: Correct spec.amiSelectorTerms in the EC2NodeClass, and check that such an AMI exists in this region for the cluster's Kubernetes version.
      example: AMISelector did not match any AMIs

    - name: karpenter-ami-missing
      phrases: [AMINotFound]
      class: invalid
      transient: false
      cause: The AMI that the EC2NodeClass selects does not exist, or the account may not use it.
      move: Correct spec.amiSelectorTerms in the EC2NodeClass, and check that the AMI exists in this region for the cluster's Kubernetes version.
      example: AMINotFound AMI used for instance launch either does not exist or you don't have permissions to use it

    - name: karpenter-subnets-missing
      phrases: [SubnetSelector did not match any Subnets]
      class: prerequisite-not-ready
      transient: false
      cause: The EC2NodeClass selects no subnet.
      move: Compare spec.subnetSelectorTerms in the EC2NodeClass with the subnets' tags. Most often the karpenter.sh/discovery tag is missing or names another cluster.
      example: SubnetsNotFound SubnetSelector did not match any Subnets

    - name: karpenter-security-groups-missing
      phrases: [SecurityGroupSelector did not match any SecurityGroups]
      class: prerequisite-not-ready
      transient: false
      cause: The EC2NodeClass selects no security group.
      move: Compare spec.securityGroupSelectorTerms in the EC2NodeClass with the groups' tags. Most often the karpenter.sh/discovery tag is missing or names another cluster.
      example: SecurityGroupsNotFound SecurityGroupSelector did not match any SecurityGroups

    - name: karpenter-instance-profile-missing
      phrases:
        - InstanceProfileNameInvalid
        - InstanceProfileNotFound
        - Instance profile name used from EC2NodeClass status does not exist
      providers: [karpenter]
      class: invalid
      transient: false
      cause: The IAM instance profile that the EC2NodeClass uses does not exist.
      move: Check spec.role or spec.instanceProfile in the EC2NodeClass against IAM, and that Karpenter may create instance profiles if it is given a role.
      example: InstanceProfileNameInvalid Instance profile name used from EC2NodeClass status does not exist

    - name: karpenter-node-class-not-ready
      reasons: [NodeClassNotReady, NodeClassNotReadyError]
      providers: [karpenter]
      class: prerequisite-not-ready
      transient: true
      cause: Karpenter launches nothing while the NodePool's node class is not ready.
      move: Read the node class's status.conditions, and correct the selector or the permission behind the one that is not true.
      example: 'NodeClaim default-x7k2p event: SubnetsReady=False'

    - name: karpenter-no-compatible-types
      phrases: [NoCompatibleInstanceTypes, requirements filtered out all]
      class: sold-out
      transient: true
      cause: No instance type that meets the NodePool's requirements is available just now.
      move: Widen the types, zones or capacity types in the NodePool's spec.template.spec.requirements. If it has launched nothing yet, check that they and any minValues can all be met.
      example: NoCompatibleInstanceTypes NodePool requirements filtered out all compatible available instance types

    - name: karpenter-insufficient-capacity
      phrases: [InsufficientCapacityError, all requested instance types were unavailable]
      class: sold-out
      transient: true
      cause: The cloud has no capacity just now for any instance type that the NodeClaim allows.
      move: Allow more instance types, zones and capacity types in the NodePool's spec.template.spec.requirements, or wait for capacity.
      example: 'InsufficientCapacityError NodeClaim default-x7k2p event: creating instance, insufficient capacity, all requested instance types were unavailable during launch'

    - name: karpenter-registration-failed
      reasons: [RegistrationFailed]
      providers: [karpenter]
      class: join-failed
      transient: true
      cause: The NodePool's instances start but do not join the cluster.
      move: Read the console output of a new instance. Check that the node's identity may join the cluster, and that its subnet and firewall rules let it reach the API server.
      example: Failed to register node

    - name: karpenter-multiple-nodes
      reasons: [MultipleNodesFound]
      providers: [karpenter]
      class: join-failed
      transient: false
      cause: More than one Node has the provider ID of this NodeClaim.
      move: Find the Nodes with that spec.providerID and delete the stale one. Check whether the instance changed its host name while it booted.
      example: Invariant violated, matched multiple nodes

    - name: karpenter-startup-taint
      reasons: [StartupTaintsExist]
      providers: [karpenter]
      class: pending
      cause: The Node still has a startup taint, so the agent that should remove it has not started there.
      move: See that the DaemonSet which owns that taint tolerates it and runs on this Node. If nothing owns it, take it out of spec.template.spec.startupTaints of the NodePool.
      example: StartupTaint "node.cilium.io/agent-not-ready:NoExecute" still exists

    - name: karpenter-ephemeral-taint
      reasons: [KnownEphemeralTaintsExist]
      providers: [karpenter]
      class: pending
      cause: The Node still has a taint that Kubernetes or the cloud controller removes once it has set the Node up.
      move: Read the Node's conditions. For the taint node.cloudprovider.kubernetes.io/uninitialized, read the log of the cloud controller manager.
      example: KnownEphemeralTaint "node.cloudprovider.kubernetes.io/uninitialized=true:NoSchedule" still exists

    - name: karpenter-resource-not-registered
      reasons: [ResourceNotRegistered]
      providers: [karpenter]
      class: pending
      cause: The Node does not offer a resource that it was launched for, so its device plugin is not running there.
      move: See that the device plugin's DaemonSet is installed, tolerates the Node's taints and runs on it, and that the image has the driver.
      example: Resource "vpc.amazonaws.com/efa" was requested but not registered
