# Signs from the error codes and node pool phases in Open Telekom Cloud's CCE API reference.
apiVersion: unwedge.dev/v1
kind: Catalog
metadata: {name: otc}
spec:
  errors:
    - name: otc-duplicate-name
      phrases: [CCE.01409001, CCE_CM.0202, duplicate cluster name]
      class: duplicate-name
      transient: false
      cause: The name is already taken, often by a cluster that an earlier, failed attempt left behind.
      move: Find and correct what made the first attempt fail. Then check that the cluster of that name is an unused leftover and delete it, or choose another name.
      example: 'error creating cluster: CCE.01409001: Duplicate cluster name'

    - name: otc-volume-quota
      phrases: [CCE.01400013]
      class: volume-quota
      transient: true
      cause: The EVS disk quota is used up, or the region does not offer the disk type, which gives the same error.
      move: Check first that the region offers the root and data volume types; eu-ch2 has SAS and SSD, and no SATA. If it does, ask for a higher EVS quota.
      example: 'error creating nodes: CCE.01400013: Insufficient volume quota: volumes_SATA'

    - name: otc-cluster-quota
      phrases: [CCE.01400007]
      class: quota
      transient: true
      cause: The project has used up its quota of CCE clusters.
      move: Delete unused clusters in the CCE console, including those left by failed attempts, or ask for a higher cluster quota.
      example: 'CCE.01400007: Insufficient cluster quota.'

    - name: otc-compute-quota
      phrases: [CCE.01400008, CCE.01400009, CCE.01400010]
      class: quota
      transient: true
      cause: The project has used up its ECS quota of servers, vCPUs or memory.
      move: Compare use with the limits under My Quotas in the console, then delete unused servers or ask for a higher ECS quota.
      example: 'CCE.01400009: Insufficient CPU quota.'

    - name: otc-network-quota
      phrases: [CCE.01400011, CCE.01400012, CCE.01400020]
      class: quota
      transient: true
      cause: The project has used up its quota of security groups, elastic IPs or VPCs.
      move: Release unbound elastic IPs and unused security groups or VPCs, which failed attempts can leave behind, or ask for more under My Quotas in the console.
      example: 'CCE.01400012: Insufficient EIP quota.'

    - name: otc-cluster-full
      phrases: [CCE.01400014]
      class: quota
      transient: true
      cause: The CCE cluster has as many nodes as its flavor allows.
      move: Move the cluster to a larger flavor, or ask for fewer and larger nodes.
      example: 'CCE.01400014: Excessive nodes in the cluster.'

    - name: otc-tenant-quota
      phrases: [CCE.01400019]
      class: quota
      transient: true
      cause: A quota of CCE's resource tenant is used up.
      move: Open a ticket with Open Telekom Cloud support that gives the code, the region and the project, and ask for that quota to be raised.
      example: 'CCE.01400019: Insufficient resource tenant quota.'

    - name: otc-network-invalid
      phrases: [CCE.01400002, CCE.01400003, CCE.01400005, CCE.01400017]
      class: invalid
      transient: false
      cause: CCE refuses the cluster's subnet or container network.
      move: Choose a subnet that is in the cluster's VPC, with IPv6 if the cluster uses it, and a container CIDR that overlaps no other network in that VPC.
      example: 'CCE.01400005: Container network CIDR blocks conflict.'

    - name: otc-version-invalid
      phrases: [CCE.01400015, CCE.01400018]
      class: invalid
      transient: false
      cause: CCE does not offer this cluster version, or this operating system with it.
      move: Set the cluster version and the node operating system to a pair that the CCE console offers in this region.
      example: 'CCE.01400018: This type of OS cannot be created in this CCE version.'

    - name: otc-flavor-invalid
      phrases: [CCE.01400016, CCE.01400021, CCE.01400022]
      class: invalid
      transient: false
      cause: CCE does not offer this node flavor or disk type for this cluster and zone.
      move: Set the node flavor and the root and data volume types to ones that the CCE console offers for this cluster in that availability zone.
      example: 'CCE.01400021: No available flavors for nodes.'

    - name: otc-request-invalid
      phrases: [CCE.01400001]
      class: invalid
      transient: false
      cause: CCE refuses the request as invalid.
      move: Correct the field that CCE's message names in the configuration of the cluster or the node pool.
      example: 'CCE.01400001: Invalid request.'

    - name: otc-denied
      phrases: [CCE.01401001, CCE.01403001]
      class: denied
      transient: false
      cause: CCE refuses the credentials, or their user lacks a right in this project.
      move: Check the access key or password, the domain and the project. Then check in IAM that the user has CCE rights in that project, and that CCE's agency is authorized there.
      example: 'CCE.01403001: Forbidden.'

    - name: otc-throttled
      phrases: [CCE.01429002, CCE.02429001]
      class: throttled
      transient: true
      cause: CCE is limiting requests, or another operation holds a lock on the resource.
      move: Let the running operation on the cluster finish. If the error stays, look for another client that calls the CCE API in a loop.
      example: 'CCE.02429001: The throttling threshold has been reached.'

    - name: otc-pool-sold-out
      reasons: [SoldOut]
      providers: [otc-cce]
      class: sold-out
      transient: true
      cause: The node pool's flavor is sold out in its availability zone.
      move: Add a CCE node pool with another flavor or in another availability zone, or wait for stock.
      example: the flavor is sold out in the pool's zone
