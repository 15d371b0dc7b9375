# Gardener's Shoots as clusters, and machine-controller-manager's deployments and machines, which only a seed has.
apiVersion: unwedge.dev/v1
kind: Mapping
metadata:
  name: gardener-shoots
spec:
  from: {apiVersion: core.gardener.cloud/v1beta1, kind: Shoot, resource: shoots}
  provider: gardener
  kind: cluster
  facts:
    region: spec.region
    phase: join(' ', [status.lastOperation.type || 'None', status.lastOperation.state || 'yet'])
    counts:
      desired: 1
      # Every Shoot is reconciled again and again. That is a problem only with an error, which a retry keeps.
      ready: >-
        !(status.lastErrors) && !(status.conditions[?status == 'False'])
        && (status.lastOperation.state == 'Succeeded'
        || (status.lastOperation.type == 'Reconcile' && contains(['Processing', 'Pending'], status.lastOperation.state)))
    # Each retry moves the operation's own time.
    since: >-
      (status.lastOperation.state != 'Succeeded' && status.retryCycleStartTime)
      || (status.lastOperation.type == 'Create' && status.lastOperation.state != 'Succeeded' && metadata.creationTimestamp)
      || (status.lastOperation.state == 'Failed' && status.lastOperation.lastUpdateTime)
      || min(status.conditions[?status == 'False'].lastTransitionTime || `[]`)
    holds:
      paused: >-
        (status.hibernated && status.lastOperation.state == 'Succeeded')
        || metadata.annotations."shoot.gardener.cloud/ignore" == 'true'
    conditions: status.conditions
    faults: >-
      [status.lastErrors[].{message: description, code: codes[0]},
      (!contains(status.lastErrors[].codes[] || `[]`, 'ERR_INFRA_RATE_LIMITS_EXCEEDED')
      && [status.lastOperation][?state == 'Failed'].{message: description, code: 'OperationFailed'}) || `null`,
      [status.lastOperation][?state == 'Error' || state == 'Aborted'].{message: description},
      status.conditions[?status == 'False'].{message: message, code: codes[0] || reason, at: lastTransitionTime},
      [status.lastOperation][?state == 'Processing' || state == 'Pending'].{message: description, class: 'pending'}][]
    versions:
      kubernetes: spec.kubernetes.version
    networks:
      pods: spec.networking.pods
      services: spec.networking.services
    attributes:
      cloud: spec.provider.type
      seed: spec.seedName
---
apiVersion: unwedge.dev/v1
kind: Mapping
metadata:
  name: gardener-deployments
spec:
  from: {apiVersion: machine.sapcloud.io/v1alpha1, kind: MachineDeployment, resource: machinedeployments}
  provider: gardener
  kind: pool
  facts:
    cluster: metadata.namespace
    counts:
      # The controller leaves out a zero.
      desired: spec.replicas || `0`
      ready: status.readyReplicas || `0`
    since: (status.conditions[?type == 'Available' && status == 'False'] | [0].lastTransitionTime)
    holds:
      paused: spec.paused
    conditions: status.conditions
    faults: >-
      [status.failedMachines[].{message: lastOperation.description, code: lastOperation.errorCode},
      status.conditions[?(type == 'Frozen' || type == 'ReplicaFailure') && status == 'True'].{message: message, code: reason}][]
---
apiVersion: unwedge.dev/v1
kind: Mapping
metadata:
  name: gardener-machines
spec:
  from: {apiVersion: machine.sapcloud.io/v1alpha1, kind: Machine, resource: machines}
  provider: gardener
  kind: machine
  facts:
    cluster: metadata.namespace
    phase: status.currentStatus.phase
    parent: {kind: pool, name: metadata.labels.name}
    counts:
      desired: 1
      # `Pending` says that the server exists and has not joined.
      launched: "!(!(spec.providerID)) || status.currentStatus.phase == 'Pending'"
      registered: "!(!(status.conditions))"
      ready: contains(['Running', 'InPlaceUpdating', 'InPlaceUpdateSuccessful'], status.currentStatus.phase)
    since: (status.conditions && status.currentStatus.lastUpdateTime) || metadata.creationTimestamp
    conditions: status.conditions
    faults: >-
      [[status.lastOperation][?state == 'Failed'].{message: description, code: errorCode},
      status.conditions[?type == 'Ready' && status != 'True'].{message: message, code: reason, at: lastTransitionTime},
      [status.lastOperation][?state == 'Processing'].{message: description, class: 'pending'}][]
