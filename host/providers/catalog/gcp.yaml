# Signs from the Compute Engine API's errors, as cluster-api-provider-gcp and machine-controller pass them on.
apiVersion: unwedge.dev/v1
kind: Catalog
metadata: {name: gcp}
spec:
  errors:
    - name: gcp-throttled
      phrases: [rateLimitExceeded, RATE_LIMIT_EXCEEDED]
      pattern: googleapi
      class: throttled
      transient: true
      cause: Google Cloud is limiting the rate of the project's API requests.
      move: Find the busiest caller in the Compute Engine API's metrics and slow it down, or raise the rate quota. The controller retries by itself.
      example: "googleapi: Error 403: Quota exceeded for quota metric 'Queries' and limit 'Queries per minute' of service 'compute.googleapis.com', rateLimitExceeded"

    - name: gcp-quota
      phrases: ["Quota '", GCE quota exceeded]
      pattern: 'Quota ''\w+'' exceeded|GCE quota exceeded'
      class: quota
      transient: true
      cause: The project has used up a Compute Engine quota.
      move: Raise the quota that the error names, for that region, under IAM & Admin, Quotas in the Google Cloud console, or free what uses it.
      example: "googleapi: Error 403: Quota 'CPUS' exceeded. Limit: 24.0 in region europe-west1., quotaExceeded"

    - name: gcp-addresses-exhausted
      phrases: [IP_SPACE_EXHAUSTED]
      class: quota
      transient: true
      cause: The subnet, or its secondary range for pods, has no free addresses left.
      move: Expand the subnet's primary range or add a range for pods under VPC networks in the Google Cloud console, or allow fewer pods on each node.
      example: "IP_SPACE_EXHAUSTED: IP space of 'projects/prod/regions/europe-west1/subnetworks/nodes' is exhausted."

    - name: gcp-api-disabled
      phrases: [accessNotConfigured, API has not been used in project]
      class: denied
      transient: false
      cause: An API that the controller needs is not enabled in the Google Cloud project.
      move: Enable the API that the error names under APIs & Services in the Google Cloud console.
      example: 'googleapi: Error 403: Compute Engine API has not been used in project 1234 before or it is disabled., accessNotConfigured'

    - name: gcp-policy-denies
      phrases: [Constraint constraints/]
      class: denied
      transient: false
      cause: An organization policy forbids the instance as it is specified.
      move: Look up the constraint under IAM & Admin, Organization Policies. Meet it in the machine template, for example with no external IP, or ask for an exception.
      example: 'googleapi: Error 412: Constraint constraints/compute.vmExternalIpAccess violated for project 1234., conditionNotMet'

    - name: gcp-kms-key-unusable
      phrases: [cloudkms.cryptoKeyVersions.useToEncrypt]
      pattern: denied
      class: denied
      transient: false
      cause: Compute Engine may not use the Cloud KMS key that encrypts the disk, or the key does not exist.
      move: Check the key's name, and grant the project's Compute Engine service agent the role Cloud KMS CryptoKey Encrypter/Decrypter on it.
      example: "googleapi: Error 400: Cloud KMS error when using key projects/prod/locations/europe-west1/keyRings/k8s/cryptoKeys/disks: Permission 'cloudkms.cryptoKeyVersions.useToEncrypt' denied on resource"

    - name: gcp-permission-missing
      phrases: ["Required 'compute.", iam.serviceAccountUser, iam.serviceAccounts.actAs]
      class: denied
      transient: false
      cause: The controller's Google Cloud service account lacks a permission that it needs.
      move: Grant it a role with the permission that the error names, under IAM & Admin. To launch instances it also needs Service Account User on the nodes' service account.
      example: "googleapi: Error 403: Required 'compute.instances.create' permission for 'projects/prod/zones/europe-west1-b/instances/md-0-x7k2p', forbidden"

    - name: gcp-type-not-in-zone
      phrases: [Machine type with name]
      pattern: does not exist in zone
      class: not-offered
      transient: false
      cause: Compute Engine does not offer this machine type in this zone.
      move: Choose a zone that offers the machine type, or another type, in the machine template.
      runbook: https://cloud.google.com/compute/docs/regions-zones
      example: "googleapi: Error 400: Invalid value for field 'resource.machineType'. Machine type with name 'a3-highgpu-8g' does not exist in zone 'europe-west1-d'., invalid"

    - name: gcp-zone-exhausted
      phrases: [RESOURCE_POOL_EXHAUSTED, does not have enough resources available, GCE_STOCKOUT]
      class: sold-out
      transient: true
      cause: The zone has no capacity for this machine type just now.
      move: Spread the pool over other zones or choose another machine type, or wait for capacity.
      example: "ZONE_RESOURCE_POOL_EXHAUSTED: The zone 'projects/prod/zones/europe-west1-b' does not have enough resources available to fulfill the request."

    - name: gcp-image-missing
      phrases: ['/global/images/']
      pattern: "The resource '[^']*/global/images/[^']*' (was not found|is obsolete)|/global/images/.*referenced image resource cannot be found"
      class: invalid
      transient: false
      cause: The boot image does not exist in that Google Cloud project, or is obsolete.
      move: Name an existing image or image family in the machine template, by its full path with the project that holds it.
      example: "googleapi: Error 404: The resource 'projects/prod/global/images/family/capi-ubuntu-2204-k8s-v1-31' was not found, notFound"

    - name: gcp-network-missing
      phrases: ['/subnetworks/', '/global/networks/']
      pattern: "The resource '[^']*/(sub)?networks/[^']*' was not found|referenced (sub)?network resource cannot be found"
      class: invalid
      transient: true
      cause: The network or the subnet does not exist in that Google Cloud project and region.
      move: Correct the network and subnet in the cluster or the machine template. For a Shared VPC, name the host project.
      example: "googleapi: Error 404: The resource 'projects/prod/regions/europe-west1/subnetworks/nodes' was not found, notFound"

    - name: gcp-in-use
      phrases: [resourceInUseByAnotherResource, RESOURCE_IN_USE_BY_ANOTHER_RESOURCE]
      class: in-use
      transient: true
      cause: Google Cloud will not delete the resource while another one still uses it.
      move: Delete the resource that the error names as the user, often a firewall rule, a route or a forwarding rule that a Service left behind.
      example: "googleapi: Error 400: The network resource 'projects/prod/global/networks/prod' is already being used by 'projects/prod/global/firewalls/k8s-fw-a1b2', resourceInUseByAnotherResource"
