# Errors that only wrap another. They are asked last, so that the error inside is known first.
apiVersion: unwedge.dev/v1
kind: Catalog
metadata: {name: wrappers}
spec:
  errors:
    - name: rancher-server-creation-failed
      phrases: ['in infrastructure provider: CreateError']
      cause: The node driver failed to create the server, and Rancher replaces the Machine to try again.
      move: Correct what the end of the error names, in the pool's machine config or the cloud credential. The whole log is in the machine-provision Job, until the Machine is replaced.
      example: 'failed creating server [fleet-default/prod-pool1-kc8cx] of kind (LinodeMachine) for machine prod-pool1-kc8cx in infrastructure provider: CreateError: exit status 1'

    - name: rancher-server-deletion-failed
      phrases: ['in infrastructure provider: DeleteError']
      cause: The node driver failed to delete the server.
      move: Read the log of the Job in status.jobName of the Machine's infrastructure object, and check that the cluster's cloud credential still exists and works.
      example: 'failed deleting server [fleet-default/prod-pool1-kc8cx] of kind (LinodeMachine) for machine prod-pool1-kc8cx in infrastructure provider: DeleteError: exit status 1'

    - name: openshift-cloud-unchecked
      phrases: [Failed to check if machine exists]
      providers: [openshift]
      cause: The machine controller cannot ask the cloud about the instance, so it neither creates nor updates it.
      move: Check the credentials Secret, and the region or server in the providerSpec. The whole error is in the log of the machine-controller container of machine-api-controllers.
      example: 'Failed to check if machine exists: prod-worker-a-x7k2p: failed to create scope for machine: unexpected end of JSON input'

    - name: crossplane-function-fatal
      phrases: [returned a fatal result]
      providers: [crossplane]
      cause: A function of the Composition's pipeline has stopped with an error, so none of the composite's resources is created or changed.
      move: Correct the input of the step that the error names, or the composite's field that it lacks. crossplane render repeats the error on your own machine.
      example: 'cannot compose resources: pipeline step "render" returned a fatal result: cannot execute template'

    - name: crossplane-function-failed
      phrases: [cannot run Composition pipeline step]
      providers: [crossplane]
      cause: Crossplane gets no result from a function of the Composition's pipeline.
      move: See that the function's Pod runs, and read its log.
      example: 'cannot compose resources: cannot run Composition pipeline step "render": rpc error: code = DeadlineExceeded'

    - name: crossplane-async-delete-failed
      phrases: [async delete failed, 'destroy failed:']
      providers: [crossplane]
      cause: The provider's last attempt to delete the resource in the cloud failed, and it tries again.
      move: Remove what the error says still uses or protects the resource. Removing the finalizer would leave the resource in the cloud.
      example: 'delete failed: async delete failed: failed to delete the resource: BucketNotEmpty'

    - name: crossplane-async-failed
      phrases: [async create failed, async update failed, 'apply failed:']
      providers: [crossplane]
      cause: The provider's last attempt to create or change the resource in the cloud failed.
      move: Correct the value under spec.forProvider that the error names. If a composite owns the resource, correct it there or in the Composition.
      example: 'update failed: async update failed: failed to update the resource: MalformedPolicyDocument: Syntax errors in policy.'

    - name: autoscaler-scale-up-failed
      reasons: [Backoff, FailedToScaleUpGroup, ScaleUpFailed, cloudProviderError, apiCallError]
      providers: [cluster-autoscaler]
      class: other
      cause: The group has failed to grow, and the autoscaler waits before it tries again.
      move: Correct what the error names. If it names nothing, read the autoscaler's log and the group's last activities in the cloud's console.
      example: It is in backoff, and no Event says why.
