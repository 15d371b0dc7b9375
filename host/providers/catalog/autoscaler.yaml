# Signs from cluster-autoscaler's status and Events.
apiVersion: unwedge.dev/v1
kind: Catalog
metadata: {name: autoscaler}
spec:
  errors:
    - name: autoscaler-initializing
      reasons: [AutoscalerInitializing]
      class: other
      cause: cluster-autoscaler has not finished starting, so it scales nothing.
      move: 'Read its log: most often it lacks a right, cannot reach the cloud, or is too old for the cluster. If the service runs it for you, ask the provider.'
      example: It says Initializing.

    - name: autoscaler-cluster-unhealthy
      reasons: [ClusterUnhealthy]
      class: other
      cause: So many Nodes are not ready that cluster-autoscaler has stopped scaling.
      move: Repair or delete the Nodes that are not ready. It goes on by itself after that.
      example: It says that the cluster is Unhealthy.

    - name: autoscaler-never-registered
      reasons: [LongUnregistered]
      class: join-failed
      cause: The group's instances start, or are asked for, but their Nodes do not register.
      move: Read the boot log of one that has no Node. Check that its identity may join the cluster and that it can reach the API server.
      example: It has 2 instances that the autoscaler has given up waiting for.

    - name: autoscaler-timed-out
      phrases: [failed to register within, Scale-up timed out]
      providers: [cluster-autoscaler]
      class: join-failed
      cause: The Nodes that were asked for did not register in time.
      move: See in the cloud's console whether the instances were launched. If they were, read the boot log of one; if not, read the group's last activities.
      example: Nodes added to group workers failed to register within 15m0.1s

    - name: autoscaler-resource-unready
      reasons: [ResourceUnready]
      class: node-not-ready
      cause: The group's Nodes are ready but lack a resource that they should have, most often their GPUs.
      move: See that the driver and the device plugin run on those Nodes.
      example: It has 2 such Nodes.

    - name: autoscaler-group-unhealthy
      reasons: [GroupUnhealthy]
      class: node-not-ready
      cause: So many of the group's Nodes are not ready that the autoscaler does not add more.
      move: Repair or delete the Nodes of the group that are not ready.
      example: It is marked Unhealthy.

    - name: autoscaler-aws-cannot-launch
      phrases: [cannot provision any more instances]
      providers: [cluster-autoscaler]
      class: other
      cause: The Auto Scaling group cannot launch instances, and AWS does not tell the autoscaler why.
      move: Read the reason with aws autoscaling describe-scaling-activities for that group.
      example: AWS cannot provision any more instances for this node group

    - name: autoscaler-azure-vm-failed
      phrases: [Azure failed to provision a node]
      providers: [cluster-autoscaler]
      class: other
      cause: A new instance of the scale set failed, and Azure does not tell the autoscaler why.
      move: Read the scale set's activity log and the status of its failed instances.
      example: Azure failed to provision a node for this node group

    - name: autoscaler-own-limit
      phrases: [limit exceeded, resource_limit_exceeded]
      providers: [cluster-autoscaler]
      class: quota
      cause: A limit of the cloud account is used up.
      move: Raise the limit that the error names, or free some of it.
      example: 'could not create server: address limit exceeded'
