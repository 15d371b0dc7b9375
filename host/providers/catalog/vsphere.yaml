# Signs from vCenter's faults and govmomi, as cluster-api-provider-vsphere and machine-controller pass them on.
apiVersion: unwedge.dev/v1
kind: Catalog
metadata: {name: vsphere}
spec:
  errors:
    - name: vsphere-login-refused
      phrases: [Cannot complete login due to an incorrect user name or password]
      class: denied
      transient: false
      cause: The vCenter server refuses the controller's user name or password.
      move: Correct the credentials in the controller's Secret, and check that the account is neither expired nor locked by the failed attempts.
      example: 'ServerFaultCode: Cannot complete login due to an incorrect user name or password.'

    - name: vsphere-privilege-missing
      phrases: [Permission to perform this operation was denied]
      class: denied
      transient: false
      cause: The vCenter user lacks a privilege on an object that the VM needs.
      move: Check the user's role on the template, the folder, the resource pool, the datastore and the network, and that it propagates to their children.
      example: 'ServerFaultCode: Permission to perform this operation was denied.'

    - name: vsphere-thumbprint-mismatch
      phrases: [thumbprint does not match]
      infrastructure: ['*VSphere*']
      class: unreachable
      transient: false
      cause: The certificate of vCenter does not match the configured thumbprint, as happens when it is renewed.
      move: Confirm the new certificate with vCenter's administrator, then update the thumbprint in the VSphereCluster and its machine templates.
      example: 'Post "https://vcenter.example.com/sdk": host "vcenter.example.com:443" thumbprint does not match "5F:6B:2E"'

    - name: vsphere-template-missing
      phrases: [unable to find template, failed to get template vm]
      pattern: 'not found|resolves to multiple'
      infrastructure: ['*VSphere*']
      class: invalid
      transient: false
      cause: The VM template is not in this vCenter datacenter, or its name is ambiguous.
      move: Import the template, or give its full inventory path in the machine template. Check that the vCenter user can see it.
      example: 'unable to find template by name "ubuntu-2204-kube-v1.31.2": vm ''ubuntu-2204-kube-v1.31.2'' not found'

    - name: vsphere-datastore-missing
      phrases: [datastore]
      pattern: "datastore( cluster)? '[^']*' not found|default datastore resolves to multiple"
      infrastructure: ['*VSphere*']
      class: invalid
      transient: false
      cause: The datastore is not in this vCenter datacenter, or none is named and there are several.
      move: Name an existing datastore in the machine template, and check that the vCenter user can see it.
      example: 'unable to get datastore ssd01 for "default/md-0-x7k2p": datastore ''ssd01'' not found'

    - name: vsphere-placement-missing
      phrases: [resource pool, folder, datacenter, "cluster '"]
      pattern: "(resource pool|folder|datacenter|cluster) '[^']*' (not found|resolves to multiple)|default (resource pool|datacenter) resolves to multiple"
      infrastructure: ['*VSphere*']
      class: invalid
      transient: false
      cause: The resource pool, folder, cluster or datacenter is not in vCenter's inventory, or its name is ambiguous.
      move: Give the full inventory path of the object that the error names in the machine template, and check that the vCenter user can see it.
      example: 'unable to get resource pool for "default/md-0-x7k2p": resource pool ''k8s'' not found'

    - name: vsphere-network-missing
      phrases: [network]
      pattern: "network '[^']*' not found|resolves to multiple networks"
      infrastructure: ['*VSphere*']
      class: invalid
      transient: false
      cause: The port group is not in this vCenter datacenter, or its name is ambiguous.
      move: Give the port group's full inventory path as the network name in the machine template, and check that the vCenter user can see it.
      example: 'unable to find network "k8s-nodes": network ''k8s-nodes'' not found'

    - name: vsphere-datastore-full
      phrases: [Insufficient disk space on datastore, no compatible datastores found for storage policy]
      class: sold-out
      transient: true
      cause: No datastore that the VM may use has room for its disks or meets its storage policy.
      move: Free or add space on the datastore in vCenter, or name another datastore or storage policy in the machine template.
      example: Insufficient disk space on datastore 'ssd01'.

    - name: vsphere-no-resources
      phrases:
        - Insufficient resources to satisfy configured failover level
        - resources available in the parent resource pool
        - host does not have sufficient memory resources
        - host does not have sufficient CPU resources
      class: sold-out
      transient: true
      cause: The vSphere cluster or resource pool has too little unreserved CPU or memory to power on the VM.
      move: Check the resource pool's reservations and limits and the cluster's HA admission control in vCenter, or make the machines smaller.
      example: Insufficient resources to satisfy configured failover level for vSphere HA.

    - name: vsphere-no-address
      reasons: [WaitingForIPAllocation, WaitingForStaticIPAllocation, WaitingForIPAddress]
      infrastructure: ['VSphere*']
      class: pending
      cause: The VM has no IP address, which it should get within minutes of being powered on.
      move: See that the VM's network has a DHCP server or an IP pool with free addresses, and that VMware Tools run in the image.
      example: 'VMProvisioned: WaitingForIPAllocation'
