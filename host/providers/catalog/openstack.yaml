# Signs from Nova, Neutron and Cinder, as cluster-api-provider-openstack and machine-controller pass them on.
apiVersion: unwedge.dev/v1
kind: Catalog
metadata: {name: openstack}
spec:
  errors:
    - name: openstack-compute-quota
      phrases: [Quota exceeded for cores, Quota exceeded for instances, Quota exceeded for ram]
      class: quota
      transient: true
      cause: The project has used up its Nova quota of instances, cores or memory.
      move: Delete unused servers, including those in the ERROR state, or ask the cloud's operator for a higher compute quota.
      example: '{"forbidden": {"code": 403, "message": "Quota exceeded for cores: Requested 8, but already used 96 of 100 cores"}}'

    - name: openstack-network-quota
      phrases: ['Quota exceeded for resources:']
      class: quota
      transient: true
      cause: The project has used up a Neutron quota, such as that of ports, floating IPs or security groups.
      move: Delete unattached ports and floating IPs and unused security groups, or ask the cloud's operator for a higher network quota.
      example: '{"NeutronError": {"type": "OverQuota", "message": "Quota exceeded for resources: [''port''].", "detail": ""}}'

    - name: openstack-volume-quota
      phrases: [VolumeSizeExceedsAvailableQuota, Maximum number of volumes allowed]
      class: quota
      transient: true
      cause: The project has used up its Cinder quota of volumes or gigabytes.
      move: Delete unattached volumes and old snapshots, or ask the cloud's operator for a higher volume quota.
      example: 'VolumeSizeExceedsAvailableQuota: Requested volume or snapshot exceeds allowed gigabytes quota. Requested 100G, quota is 1000G and 950G has been consumed.'

    - name: openstack-addresses-exhausted
      phrases: [IpAddressGenerationFailure, No more IP addresses available on network, ExternalIpAddressExhausted]
      class: quota
      transient: true
      cause: The Neutron network has no free IP address left.
      move: Delete unattached ports or floating IPs on that network, widen its subnet's allocation pool, or add a subnet.
      example: '{"NeutronError": {"type": "IpAddressGenerationFailure", "message": "No more IP addresses available on network 4f1c."}}'

    - name: openstack-credentials-refused
      phrases: [The request you have made requires authentication]
      class: denied
      transient: false
      cause: Keystone does not accept the controller's credentials.
      move: Check the password or application credential, which can expire, and the domain and project in the controller's credentials Secret.
      example: '{"error": {"code": 401, "message": "The request you have made requires authentication.", "title": "Unauthorized"}}'

    - name: openstack-policy-denies
      phrases: ["Policy doesn't allow"]
      class: denied
      transient: false
      cause: The OpenStack user lacks a role that the cloud's policy demands for this call.
      move: Ask the cloud's operator for the role that the named rule needs, or leave out the setting that calls for it.
      example: '{"forbidden": {"code": 403, "message": "Policy doesn''t allow os_compute_api:servers:create:forced_host to be performed."}}'

    - name: openstack-no-valid-host
      phrases: [No valid host was found, Exhausted all hosts available]
      class: sold-out
      transient: true
      cause: Nova found no hypervisor with room for this flavor under the server's placement rules.
      move: Try a smaller flavor or another availability zone, and check whether a server group's anti-affinity rules out the remaining hosts. Otherwise ask the cloud's operator.
      example: No valid host was found. There are not enough hosts available.

    - name: openstack-image-missing
      phrases: [images were found with the given image filter]
      class: invalid
      transient: false
      cause: No Glance image fits the machine's image filter, or more than one does.
      move: Make the image in the OpenStackMachineTemplate fit exactly one image that the project can see, or give the image's ID.
      example: 'no images were found with the given image filter: name=ubuntu-2204-kube-v1.31.2, tags=[]'

    - name: openstack-flavor-missing
      phrases: [no flavors were found, failed to get flavor]
      pattern: 'no flavors were found|failed to get flavor.*not found'
      infrastructure: ['OpenStack*']
      class: invalid
      transient: false
      cause: The flavor does not exist in this region, or the project cannot see it.
      move: Set the flavor in the machine template to one that Nova lists for the project in this region.
      example: 'no flavors were found: name=m1.xlarge'

    - name: openstack-network-missing
      phrases: [could not be found, Unable to find security_group, Security group]
      pattern: '\b(Network|Subnet) \S+ could not be found|Unable to find security_group|Security group \S+ (not found|does not exist)'
      infrastructure: ['OpenStack*']
      class: invalid
      transient: true
      cause: A network, subnet or security group that the server needs is not in this project.
      move: Compare the ID or name in the error with what Neutron lists for the project, and correct it in the machine template or the cluster's network settings.
      example: '{"badRequest": {"code": 400, "message": "Network 4f1c could not be found."}}'

    - name: openstack-zone-unavailable
      phrases: [The requested availability zone is not available]
      infrastructure: ['OpenStack*']
      class: not-offered
      transient: true
      cause: Nova has no availability zone of this name, or none of the zone's hosts is in service.
      move: Set the pool's failure domain or availability zone to one that Nova lists as available.
      example: '{"badRequest": {"code": 400, "message": "The requested availability zone is not available"}}'

    - name: openstack-key-pair-missing
      phrases: [Invalid key_name provided]
      class: invalid
      transient: false
      cause: The SSH key pair does not exist for the controller's OpenStack user.
      move: Create the key pair as that same user, since key pairs belong to users and not to projects, or correct its name in the machine template.
      example: '{"badRequest": {"code": 400, "message": "Invalid key_name provided."}}'

    - name: openstack-disk-too-small
      phrases: ["Flavor's disk is too small", "Flavor's memory is too small", Only volume-backed servers are allowed]
      class: invalid
      transient: false
      cause: The flavor has too little disk or memory for the image.
      move: Choose a larger flavor in the machine template, or boot from a root volume that is large enough for the image.
      example: '{"badRequest": {"code": 400, "message": "Flavor''s disk is too small for requested image."}}'

    - name: openstack-in-use
      phrases: [SubnetInUse, NetworkInUse, SecurityGroupInUse, RouterInUse, RouterInterfaceInUseByFloatingIP]
      pattern: NeutronError
      class: in-use
      transient: true
      cause: Neutron will not delete the resource while ports still use it.
      move: List the ports on that network or security group and delete what owns them, often a load balancer that a Service left behind.
      example: '{"NeutronError": {"type": "SubnetInUse", "message": "Unable to complete operation on subnet 4f1c: One or more ports have an IP allocation from this subnet."}}'
