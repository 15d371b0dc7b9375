# Metal3's hosts, as machines. A host is owed a node from when it is given an image until it is provisioned.
apiVersion: unwedge.dev/v1
kind: Mapping
metadata:
  name: metal3
spec:
  from: {apiVersion: metal3.io/v1alpha1, kind: BareMetalHost, resource: baremetalhosts}
  provider: metal3
  kind: machine
  when: '!(spec.externallyProvisioned)'
  facts:
    region: metadata.labels."topology.kubernetes.io/region"
    cluster: metadata.labels."cluster.x-k8s.io/cluster-name"
    phase: status.provisioning.state
    image: spec.image.url
    counts:
      desired: (spec.image.url || spec.customDeploy) && `1` || `0`
      ready: status.provisioning.state == 'provisioned'
    # The time of an earlier provisioning stays there until the next begins.
    since: (status.provisioning.state == 'provisioning' && status.operationHistory.provision.start) || `null`
    holds:
      paused: >-
        !(spec.online) || status.operationalStatus == 'detached'
        || metadata.annotations."baremetalhost.metal3.io/paused" != `null`
      deleting: status.provisioning.state == 'deprovisioning'
    conditions: status.conditions
    faults: "{code: status.errorType, message: status.errorMessage}"
    attributes:
      operational-status: status.operationalStatus
      error-count: status.errorCount
      consumer: spec.consumerRef.name
