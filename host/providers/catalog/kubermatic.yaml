# Signs from kubermatic/machine-controller.
apiVersion: unwedge.dev/v1
kind: Catalog
metadata: {name: kubermatic}
spec:
  errors:
    - name: kubermatic-bootstrap-not-ready
      phrases: [cloud config]
      pattern: not ready
      providers: [kubermatic]
      class: bootstrap-not-ready
      transient: true
      cause: The bootstrap Secret is not of the machine's revision, which is normal only for a moment in a rollout.
      move: Compare k8c.io/machine-deployment-revision on the bootstrap Secret in cloud-init-settings with the MachineDeployment's revision, and read operating-system-manager's log.
      example: 'cloud-init configuration: cloud config "bootstrap" is not ready yet'

    - name: kubermatic-credentials-refused
      phrases: [invalid credentials which were taken from the MachineSpec]
      class: denied
      transient: false
      cause: The cloud refuses the credentials that machine-controller uses for this machine.
      move: Correct the credentials in the MachineDeployment's cloudProviderSpec, in the Secret that it refers to, or in machine-controller's environment.
      example: An error of type = InvalidConfiguration, with message = A request has been rejected due to invalid credentials which were taken from the MachineSpec occurred

    - name: kubermatic-spec-unreadable
      phrases: [Failed to parse MachineSpec]
      class: invalid
      transient: true
      cause: The machine's providerSpec cannot be parsed, or a Secret that it refers to cannot be read.
      move: Correct the field or the reference that the error names under spec.template.spec.providerSpec.value in the MachineDeployment.
      example: 'An error of type = InvalidConfiguration, with message = Failed to parse MachineSpec, due to json: unknown field "diskSizeGb" occurred'

    - name: kubermatic-image-missing
      phrases: [could not find Image for, failed to get image]
      pattern: 'could not find Image for|failed to get image.*not found'
      providers: [kubermatic]
      class: invalid
      transient: false
      cause: The cloud has no image of that name, or none for the machine's operating system.
      move: Name an image that exists in this region in the MachineDeployment's cloudProviderSpec.
      example: 'failed to get image "ubuntu-22.04": not found'
