# Signs from Azure Resource Manager's error codes, Azure/karpenter-provider-azure and cluster-api-provider-azure.
apiVersion: unwedge.dev/v1
kind: Catalog
metadata: {name: azure}
spec:
  errors:
    - name: azure-upgrade-drain-failed
      phrases: [UpgradeFailed, PodDrainFailure]
      pattern: 'drain node|evicting pod'
      class: in-use
      cause: AKS cannot drain a node for its upgrade, most often because a disruption budget allows no eviction.
      move: Loosen the disruption budget of the pod that the error names, or give its workload another replica.
      example: 'Code="UpgradeFailed" Message="Drain node aks-pool-1 failed when evicting pod db-0. Too many Requests"'

    - name: azure-bootstrap-failed
      phrases: [extension state failed, VMExtensionProvisioningError]
      class: join-failed
      cause: The VM runs, but its bootstrap did not finish, so kubeadm or cloud-init failed on it.
      move: Read the VM's boot diagnostics in the Azure portal, and /var/log/cloud-init-output.log on it.
      example: extension state failed. This likely means the Kubernetes node bootstrapping process failed or timed out

    - name: azure-throttled
      phrases: [SubscriptionRequestsThrottled, TenantRequestsThrottled, ResourceCollectionRequestsThrottled]
      class: throttled
      transient: true
      cause: Azure is limiting the rate of the subscription's API requests.
      move: Find which clients make the most calls in this subscription and slow them down. The controller retries by itself.
      example: "SubscriptionRequestsThrottled: Number of 'read' requests for subscription actor exceeded. Please try again after '17' seconds."

    - name: azure-spot-quota
      phrases: [LowPriorityQuota, LowPriorityCores]
      class: quota
      transient: true
      cause: The subscription has used up its Spot vCPU quota in this region.
      move: Raise the regional Spot vCPU quota under Quotas in the Azure portal, or allow regular VMs.
      example: this subscription has reached the regional vCPU quota for spot (LowPriorityQuota).

    - name: azure-vcpu-quota
      phrases: [Cores quota, SubscriptionQuotaReached, vCPU quota limit for subscription]
      pattern: 'exceeding approved|subscription'
      class: quota
      transient: true
      cause: The subscription has used up its vCPU quota for this VM family or for the whole region.
      move: Raise both the family's and the total regional vCPU quota under Quotas in the Azure portal, or choose a size of another family.
      runbook: https://learn.microsoft.com/en-us/azure/quotas/regional-quota-requests
      example: 'OperationNotAllowed: Operation could not be completed as it results in exceeding approved standardDSv3Family Cores quota.'

    - name: azure-addresses-exhausted
      phrases: [SubnetIsFull, PublicIPCountLimitReached]
      class: quota
      transient: true
      cause: The subnet has no free address left, or the subscription has reached its limit of public IPs.
      move: Delete unattached network interfaces and public IPs. Then give the pool a larger subnet, or raise the networking quota in the Azure portal.
      example: 'SubnetIsFull: Subnet node-subnet with address prefix 10.1.0.0/24 does not have enough capacity for 31 IP addresses.'

    - name: azure-credentials-refused
      phrases: [AADSTS7000215, AADSTS7000222, AADSTS700016, AADSTS70021, AADSTS90002]
      class: denied
      transient: false
      cause: "Microsoft Entra ID refuses the controller's identity: its secret is wrong or expired, or it is unknown."
      move: Check the tenant ID, the client ID and the secret or federated credential against the app registration or managed identity, and renew an expired secret.
      example: "ClientSecretCredential authentication failed: AADSTS7000222: The provided client secret keys for app '0000' are expired."

    - name: azure-role-missing
      phrases: [LinkedAuthorizationFailed, does not have authorization to perform action]
      class: denied
      transient: true
      cause: The controller's Azure identity lacks a role on this scope.
      move: Assign it a role with the action that the error names, under Access control (IAM) of that scope. A new assignment can take ten minutes or more to apply.
      example: "AuthorizationFailed: The client '0000' with object id '0000' does not have authorization to perform action 'Microsoft.Compute/virtualMachines/write' over scope '/subscriptions/0000'"

    - name: azure-subscription-disabled
      phrases: [ReadOnlyDisabledSubscription]
      class: denied
      transient: false
      cause: The Azure subscription is disabled, and so takes no changes.
      move: Open the subscription in the Azure portal to see why, often an unpaid bill or a spending limit, and reactivate it.
      example: "ReadOnlyDisabledSubscription: The subscription '0000' is disabled and therefore marked as read only."

    - name: azure-policy-denies
      phrases: [RequestDisallowedByPolicy]
      class: denied
      transient: false
      cause: An Azure Policy assignment forbids the resource as it is specified.
      move: Open the assignment that the error names under Policy in the Azure portal. Meet it, often with a tag, a size or a region, or ask for an exemption.
      example: "RequestDisallowedByPolicy: Resource 'md-0-x7k2p' was disallowed by policy."

    - name: azure-spot-sku-sold-out
      phrases: [SkuNotAvailable]
      pattern: '\bspot\b|low.?priority'
      class: sold-out
      transient: true
      cause: Azure has no Spot capacity for this VM size in this place just now.
      move: Allow more VM sizes and zones in the pool, or allow regular VMs beside Spot, or wait for capacity.
      runbook: https://aka.ms/azureskunotavailable
      example: 'the requested SKU is unavailable for instance type Standard_D4s_v5 in zone westeurope-1 with capacity type spot, for more details please visit: https://aka.ms/azureskunotavailable'

    - name: azure-sku-restricted
      phrases: [SkuNotAvailable]
      pattern: Capacity Restrictions
      class: not-offered
      transient: true
      cause: Azure withholds this VM size in this region or zone for lack of capacity.
      move: Choose another VM size or zone. For Spot VMs the shortage can pass; for regular ones, ask Azure support for access to the size.
      runbook: https://aka.ms/azureskunotavailable
      example: "SkuNotAvailable: The requested VM size for resource 'Following SKUs have failed for Capacity Restrictions: Standard_D2s_v3' is currently not available in location 'westeurope'."

    - name: azure-sku-not-offered
      phrases: [SkuNotAvailable]
      class: not-offered
      transient: false
      cause: Azure does not offer this VM size to the subscription in this region or zone.
      move: Choose another VM size or zone in the machine template, or ask Azure support for access to the size in this region.
      runbook: https://aka.ms/azureskunotavailable
      example: "SkuNotAvailable: The requested size for resource 'md-0-x7k2p' is currently not available in location 'westeurope' zones '1' for subscription '0000'."

    - name: azure-size-unknown
      phrases: [resource sku with name]
      pattern: not found in location
      class: not-offered
      transient: false
      cause: Azure lists no VM size of this name in the cluster's region.
      move: Set vmSize in the AzureMachineTemplate, or in the machine pool, to a size that Azure offers in this region.
      example: "failed to get SKU Standard_D4s_v9 in compute api: resource sku with name 'Standard_D4s_v9' and category 'virtualMachines' not found in location 'westeurope'"

    - name: azure-size-unfit
      phrases: [select a different vm size, vm size should be bigger or equal to]
      class: invalid
      transient: false
      cause: The VM size is too small, or lacks a feature that the machine asks for.
      move: Choose another vmSize in the AzureMachineTemplate, or turn off the feature that the error names, such as an ephemeral OS disk.
      example: VM size Standard_D2s_v5 does not support ephemeral os. Select a different VM size or disable ephemeral os

    - name: azure-overconstrained
      phrases: [OverconstrainedAllocation, OverconstrainedZonalAllocation]
      class: sold-out
      transient: true
      cause: Azure has no capacity just now that meets all of the VM's constraints together.
      move: Drop a constraint that the error lists, such as the zone, an ephemeral disk, accelerated networking or a proximity placement group, or allow other VM sizes.
      example: 'OverconstrainedZonalAllocationRequest: Allocation failed. VM(s) with the following constraints cannot be allocated, because the condition is too restrictive.'

    - name: azure-allocation-failed
      phrases:
        - ZonalAllocationFailed
        - sufficient capacity for the requested VM size
        - unable to allocate resources in the selected zone
        - unable to allocate resources with selected VM size
        - unable to allocate resources in all zones
      class: sold-out
      transient: true
      cause: Azure has no capacity for this VM size in this region or zone just now.
      move: Allow more VM sizes and zones in the pool, or wait for capacity.
      example: 'ZonalAllocationFailed: Allocation failed. We do not have sufficient capacity for the requested VM size in this zone.'

    - name: azure-image-missing
      phrases: [PlatformImageNotFound, GalleryImageNotFound, MarketplacePurchaseEligibilityFailed]
      class: invalid
      transient: false
      cause: The VM image is not available in this region, or its Marketplace terms have not been accepted.
      move: Check that the image version in the machine template exists and is replicated to this region. For a Marketplace image, accept its terms for the subscription.
      example: "PlatformImageNotFound: The platform image 'cncf-upstream:capi:ubuntu-2204-gen1:130.9.20240101' is not available."

    - name: azure-reference-missing
      phrases: [InvalidResourceReference, ResourceGroupNotFound]
      class: invalid
      transient: true
      cause: A resource group, subnet or other Azure resource that the spec refers to does not exist.
      move: Compare the name in the error with the cluster's resource group and network settings, and check that the resource is in the same subscription and region.
      example: 'InvalidResourceReference: Resource /subscriptions/0000/resourceGroups/prod/providers/Microsoft.Network/virtualNetworks/prod/subnets/nodes referenced by resource md-0-nic was not found.'

    - name: azure-provider-unregistered
      phrases: [MissingSubscriptionRegistration]
      class: denied
      transient: true
      cause: The subscription is not registered for an Azure resource provider that the cluster needs.
      move: Register the namespace that the error names under the subscription's Resource providers in the Azure portal.
      example: "MissingSubscriptionRegistration: The subscription is not registered to use namespace 'Microsoft.Compute'."

    - name: azure-in-use
      phrases:
        - InUseSubnetCannotBeDeleted
        - InUseNetworkSecurityGroupCannotBeDeleted
        - InUseRouteTableCannotBeDeleted
        - PublicIPAddressCannotBeDeleted
        - NicInUse
        - NicReservedForAnotherVm
      class: in-use
      transient: true
      cause: Azure will not delete the network resource while another one still uses it.
      move: Delete or detach the resource that the error names, often a network interface, a load balancer or a private endpoint. A deleted VM holds its interface for three minutes.
      example: 'InUseSubnetCannotBeDeleted: Subnet node-subnet is in use by /subscriptions/0000/resourceGroups/prod/providers/Microsoft.Network/networkInterfaces/nic0 and cannot be deleted.'

    - name: azure-locked
      phrases: [ScopeLocked]
      class: in-use
      transient: false
      cause: A management lock forbids changing or deleting the Azure resource.
      move: Find out why it was locked, then remove the lock under Locks on the resource, its resource group or the subscription.
      example: "ScopeLocked: The scope '/subscriptions/0000/resourceGroups/prod' cannot perform delete operation because following scope(s) are locked."
