# Signs from hetznercloud/hcloud-go and syself/cluster-api-provider-hetzner.
apiVersion: unwedge.dev/v1
kind: Catalog
metadata: {name: hetzner}
spec:
  errors:
    - name: hetzner-create-given-up
      reasons: [ServerCreateFailedIrrecoverableError]
      transient: false
      cause: Hetzner refused to create the server, and the provider does not try again for this Machine.
      move: Delete the Machine, so that its set makes another. If the type is still not to be had there, first choose another type or location.
      example: 'Server creation failed with an irrecoverable error: error during placement (resource_unavailable)'

    - name: hetzner-throttled
      phrases: ['(rate_limit_exceeded', RateLimitExceeded]
      infrastructure: ['HCloud*', 'Hetzner*']
      class: throttled
      transient: true
      cause: The Hetzner project has used up its hourly allowance of API requests.
      move: Find what else calls the API in this project, such as another cluster or a controller in a retry loop. The allowance refills by itself.
      example: limit of 3600 requests per hour reached (rate_limit_exceeded)

    - name: hetzner-limit
      phrases: ['(resource_limit_exceeded']
      class: quota
      transient: true
      cause: The Hetzner account has reached its limit of servers, cores or another resource.
      move: Delete unused servers and primary IPs, or ask for more on the Limits page of the Hetzner Console.
      example: 'failed to create server: server limit reached (resource_limit_exceeded)'

    - name: hetzner-token-refused
      phrases: [HCloudCredentialsInvalid, 'unable to authenticate (unauthorized', '(token_readonly']
      class: denied
      transient: false
      cause: Hetzner refuses the API token, or the token may only read.
      move: Create a Read & Write token under Security, API tokens in the project's Hetzner Console, and put it in the controller's Secret.
      example: 'failed to list servers: unable to authenticate (unauthorized)'

    - name: hetzner-type-not-in-location
      phrases: [unsupported location for server type]
      class: not-offered
      transient: false
      cause: Hetzner does not offer this server type in this location, or has retired it there.
      move: Choose a server type that the Hetzner Console offers in this location, or another location, in the machine template.
      example: 'failed to create server: unsupported location for server type (invalid_input)'

    - name: hetzner-type-retired
      phrases: [server type, ServerTypeNotFound, invalid_server_type]
      pattern: 'server type \S+ (is deprecated( \(|$)|not found)|ServerTypeNotFound|invalid_server_type'
      infrastructure: ['HCloud*', 'Hetzner*']
      class: not-offered
      transient: false
      cause: Hetzner has retired this server type, or has none of that name.
      move: Set the server type in the machine template to a current one from the Hetzner Console.
      example: 'server type "cx21" not found'

    - name: hetzner-sold-out
      phrases: ['(resource_unavailable', '(placement_error']
      class: sold-out
      transient: true
      cause: Hetzner has no server of this type to give in this location just now.
      move: Choose another server type or location in the machine template, or wait for stock.
      example: 'failed to create server: error during placement (resource_unavailable)'

    - name: hetzner-image-missing
      phrases: [ImageNotFound, ImageAmbiguous]
      infrastructure: ['HCloud*', 'Hetzner*']
      class: invalid
      transient: false
      cause: No image in the Hetzner project fits the name and the server's architecture, or more than one does.
      move: Make imageName in the HCloudMachineTemplate fit exactly one image or labelled snapshot of the server type's architecture.
      example: ImageNotFound no image found with name ubuntu-2404-k8s

    - name: hetzner-ssh-key-missing
      phrases: [SSHKeyNotFound]
      infrastructure: ['HCloud*', 'Hetzner*']
      class: invalid
      transient: false
      cause: The SSH key is not in the Hetzner project.
      move: Add the key under Security, SSH keys in the Hetzner Console, or correct its name in spec.sshKeys of the HetznerCluster.
      example: 'SSHKeyNotFound ssh key not present in hcloud: cluster-admin'

    - name: hetzner-no-free-host
      phrases: [NoAvailableHost]
      infrastructure: ['Hetzner*']
      class: sold-out
      transient: true
      cause: No free HetznerBareMetalHost fits the machine.
      move: Add a HetznerBareMetalHost or free one, and compare the hosts' labels and errors with the machine template's hostSelector.
      example: NoAvailableHost no available host
