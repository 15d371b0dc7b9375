# Signs from the EC2 API's error codes, aws/karpenter-provider-aws and cluster-api-provider-aws.
apiVersion: unwedge.dev/v1
kind: Catalog
metadata: {name: aws}
spec:
  errors:
    - name: aws-throttled
      phrases: [RequestLimitExceeded, 'Throttling: Rate exceeded', ThrottlingException]
      class: throttled
      transient: true
      cause: AWS is limiting the rate of the account's API requests in this region.
      move: Find the busiest caller in CloudTrail and slow it down, or ask AWS for a higher API rate limit. The controller retries by itself.
      runbook: https://docs.aws.amazon.com/ec2/latest/devguide/ec2-api-throttling.html
      example: 'operation error EC2: RunInstances, api error RequestLimitExceeded: Request limit exceeded.'

    # OpenShift never retries a failed Machine, so its move is asked for before the general one.
    - name: openshift-aws-vcpu-quota
      phrases: [more vCPU capacity than your current vCPU limit, Max spot instance count exceeded]
      providers: [openshift]
      class: quota
      cause: The AWS account has used up its vCPU quota for this instance family in this region.
      move: Raise the quota in Service Quotas, or choose another instanceType in the MachineSet. Then delete the failed worker Machines, which are not tried again.
      example: 'error launching instance: You have requested more vCPU capacity than your current vCPU limit of 32 allows for the instance bucket that the specified instance type belongs to.'

    - name: aws-vcpu-quota
      phrases: [VcpuLimitExceeded, InstanceLimitExceeded, reached the AWS quota, more vCPU capacity than your current vCPU limit]
      class: quota
      transient: true
      cause: The account has used up its On-Demand quota for this instance family in this region.
      move: Raise the On-Demand vCPU quota in Service Quotas for this region, or choose another instance family.
      runbook: https://docs.aws.amazon.com/AWSEC2/latest/UserGuide/ec2-resource-limits.html
      example: 'VcpuLimitExceeded: You have requested more vCPU capacity than your current vCPU limit of 32 allows for the instance bucket that the specified instance type belongs to.'

    - name: aws-spot-quota
      phrases: [MaxSpotInstanceCount]
      class: quota
      transient: true
      cause: The account has used up its Spot vCPU quota for this instance family in this region.
      move: Raise the Spot Instance Requests quota in Service Quotas for this region, or allow On-Demand instances.
      example: 'MaxSpotInstanceCountExceeded: Max spot instance count exceeded'

    - name: aws-subnet-full
      phrases: [InsufficientFreeAddresses]
      class: quota
      transient: true
      cause: The subnet has no free IP address left.
      move: Give the pool more or larger subnets. To free addresses, delete detached network interfaces or lower the VPC CNI's warm IP targets.
      example: "InsufficientFreeAddressesInSubnet: There are not enough free addresses in subnet 'subnet-0a1b2c3d' to satisfy the requested number of instances."

    - name: aws-resource-quota
      phrases:
        - MaxFleetCountExceeded
        - AddressLimitExceeded
        - VpcLimitExceeded
        - NatGatewayLimitExceeded
        - InternetGatewayLimitExceeded
        - SecurityGroupLimitExceeded
        - NetworkInterfaceLimitExceeded
        - VolumeLimitExceeded
        - TooManyLoadBalancers
      class: quota
      transient: true
      cause: The account has used up an AWS quota, such as that of Elastic IPs, VPCs, fleets or EBS storage.
      move: Delete unused resources of the kind that the error names, or raise that quota in Service Quotas for this region.
      example: 'failed to allocate Elastic IP: AddressLimitExceeded: The maximum number of addresses has been reached.'

    - name: aws-spot-price-too-low
      phrases: [SpotMaxPriceTooLow]
      class: outbid
      transient: true
      cause: The most that the pool will pay is below the current Spot price.
      move: Remove or raise the maximum Spot price in the machine template. Without one, the On-Demand price is the limit.
      example: 'SpotMaxPriceTooLow: Your Spot request price of 0.01 is lower than the minimum required Spot request fulfillment price of 0.0374.'

    - name: aws-spot-role-missing
      phrases: [ServiceLinkedRoleCreationNotPermitted, SpotSLRCreationFailed]
      class: denied
      transient: false
      cause: The account has no service-linked role for EC2 Spot, and the controller may not create it.
      move: Create the service-linked role AWSServiceRoleForEC2Spot in IAM, once for the account.
      example: 'AuthFailure.ServiceLinkedRoleCreationNotPermitted: The provided credentials do not have permission to create the service-linked role for EC2 Spot Instances.'

    - name: aws-policy-denies
      phrases:
        - explicit deny in a service control policy
        - due to a service control policy
        - no service control policy allows
        - explicit deny in a permissions boundary
        - due to a permission boundary
      class: denied
      transient: false
      cause: A service control policy or a permissions boundary forbids the call, whatever the role itself allows.
      move: Find the denied call in CloudTrail. Meet the policy's condition, often a tag, a region or encryption, or have its owner exempt the controller's role.
      example: 'Error creating fleet request: User is not authorized to perform this operation due to a service control policy'

    - name: aws-ami-not-shared
      phrases: [Not authorized for images, AMIAuthorizationFailure, OptInRequired]
      class: denied
      transient: false
      cause: 'The account may not use this AMI or service: it is not shared with the account, or needs a subscription.'
      move: Have the AMI's owner share it with this account, or accept its terms in AWS Marketplace, or choose another AMI.
      example: 'AuthFailure: Not authorized for images: [ami-0a1b2c3d4e5f67890]'

    - name: aws-role-not-assumed
      phrases: ['sts:AssumeRole', InvalidIdentityToken]
      pattern: 'not authorized|InvalidIdentityToken'
      class: denied
      transient: false
      cause: The controller may not assume its IAM role.
      move: Check that the role's trust policy names the controller's identity, and for a ServiceAccount also the cluster's OIDC provider, the namespace and the name.
      example: 'operation error STS: AssumeRoleWithWebIdentity, api error AccessDenied: Not authorized to perform sts:AssumeRoleWithWebIdentity'

    - name: aws-permission-missing
      phrases:
        - UnauthorizedOperation
        - 'is not authorized to perform:'
        - no identity-based policy allows
        - isn't authorized to call ec2
      class: denied
      transient: false
      cause: The controller's IAM role lacks a permission that it needs.
      move: Find the denied action in the error or in CloudTrail, and allow it in the role's policy. A launch also needs iam:PassRole on the node's role.
      example: 'UnauthorizedOperation: You are not authorized to perform this operation.'

    - name: aws-credentials-refused
      phrases: [AuthFailure, InvalidClientTokenId, UnrecognizedClientException, InvalidAccessKeyId]
      pattern: '\b(AuthFailure|InvalidClientTokenId|UnrecognizedClientException|InvalidAccessKeyId)'
      class: denied
      transient: false
      cause: AWS does not accept the controller's credentials.
      move: Check in IAM that the access key is active and that the region is enabled for the account, then update the controller's credentials.
      example: 'AuthFailure: AWS was not able to validate the provided access credentials'

    - name: aws-credentials-missing
      phrases: [NoCredentialProviders, no EC2 IMDS role found, security token included in the request is expired]
      class: denied
      transient: true
      cause: The controller has no AWS credentials, or those that it has are expired.
      move: Check the controller's credentials Secret, or the IAM role bound to its ServiceAccount, and restart its pods after a change.
      example: failed to refresh cached credentials, no EC2 IMDS role found

    - name: aws-account-unverified
      phrases: [PendingVerification]
      class: denied
      transient: true
      cause: AWS is still verifying the account for launches in this region.
      move: Wait for the confirmation from AWS, and open a support case if it has not come within four hours.
      example: 'PendingVerification: Your request for accessing resources in this region is being validated.'

    - name: aws-placement-group-full
      phrases: [limit of instances in this spread placement group]
      class: quota
      transient: true
      cause: The spread placement group already has its seven instances in this availability zone.
      move: Allow more availability zones, or use a partition placement group.
      example: You've reached the limit of instances in this spread placement group. A spread placement group can have up to seven instances per Availability Zone.

    - name: aws-no-capacity
      phrases: [InsufficientInstanceCapacity, InsufficientHostCapacity, ReservationCapacityExceeded]
      class: sold-out
      transient: true
      cause: EC2 has no capacity for this instance type in this zone or reservation just now.
      move: Allow more instance types and availability zones in the pool, or wait for capacity.
      runbook: https://docs.aws.amazon.com/AWSEC2/latest/UserGuide/troubleshooting-launch.html
      example: 'InsufficientInstanceCapacity: We currently do not have sufficient p4d.24xlarge capacity in the Availability Zone you requested (us-east-1a).'

    - name: aws-type-not-in-zone
      phrases:
        - is not supported in your requested Availability Zone
        - The requested configuration is currently not supported
      class: not-offered
      transient: false
      cause: EC2 does not offer this instance type, as it is configured, in this availability zone.
      move: Look up the type's zones under Instance Types in the EC2 console, then change the pool's subnets or its instance type.
      example: 'Unsupported: Your requested instance type (m7i.large) is not supported in your requested Availability Zone (us-east-1e).'

    - name: aws-fleet-unfulfillable
      phrases: [UnfulfillableCapacity]
      class: sold-out
      transient: true
      cause: EC2 has no capacity just now for any of the types and zones that were asked for.
      move: Allow more instance types and availability zones in the pool, or allow On-Demand instances beside Spot.
      example: 'UnfulfillableCapacity: Unable to fulfill capacity due to your request configuration. Please adjust your request and try again.'

    - name: aws-kms-key-unusable
      phrases: [InvalidKMSKey]
      class: denied
      transient: false
      cause: The KMS key that encrypts the instance's volume is disabled, missing or closed to the launching role.
      move: Check in KMS that the key is enabled, and that its policy lets the launching role use it and create grants.
      example: 'Client.InvalidKMSKey.InvalidState: The KMS key provided is in an incorrect state'

    - name: aws-ami-missing
      phrases: [InvalidAMIID, found no AMIs]
      class: invalid
      transient: false
      cause: The AMI does not exist in this region, or the account cannot see it.
      move: Name an AMI of this region in the machine template. If the AMI is looked up, check that one is published for this Kubernetes version and architecture.
      example: "InvalidAMIID.NotFound: The image id '[ami-0a1b2c3d4e5f67890]' does not exist"

    - name: aws-subnet-missing
      phrases: [InvalidSubnetID, InvalidVpcID]
      class: invalid
      transient: false
      cause: The subnet or the VPC does not exist in this account and region.
      move: Correct the subnet or VPC ID in the machine template or in the cluster's network settings.
      example: "InvalidSubnetID.NotFound: The subnet ID 'subnet-0a1b2c3d' does not exist"

    - name: aws-no-subnet-fits
      phrases: [no subnets available, no public subnets available]
      pattern: failed to run machine
      class: invalid
      transient: true
      cause: None of the cluster's subnets fits the machine's zone, filters or need of a public IP.
      move: Compare the machine's failure domain and the AWSMachineTemplate's subnet and publicIP with spec.network.subnets of the AWSCluster.
      example: 'failed to run machine "md-0-x7k2p", no subnets available in availability zone "eu-west-1c"'

    - name: aws-security-group-invalid
      phrases:
        - InvalidGroup.NotFound
        - InvalidSecurityGroupID.NotFound
        - SecurityGroupSubnetVPCMismatch
        - belong to different networks
      class: invalid
      transient: false
      cause: A security group does not exist, or is in another VPC than the subnet.
      move: Make the machine template or node class select only security groups and subnets of the cluster's VPC.
      example: "InvalidGroup.NotFound: The security group 'sg-0a1b2c3d' does not exist in VPC 'vpc-0a1b2c3d'"

    - name: aws-key-pair-missing
      phrases: [InvalidKeyPair]
      class: invalid
      transient: false
      cause: The SSH key pair does not exist in this region, or EC2 refuses it.
      move: Import the key pair under Key Pairs in the EC2 console for this region, or correct its name in the machine template.
      example: "InvalidKeyPair.NotFound: The key pair 'default' does not exist"

    - name: aws-instance-profile-missing
      phrases: [Invalid IAM Instance Profile]
      class: invalid
      transient: false
      cause: The IAM instance profile for the node does not exist.
      move: Create the instance profile in IAM with the node's role in it, or correct its name in the machine template or node class.
      example: 'InvalidParameterValue: Value (nodes.cluster-api-provider-aws.sigs.k8s.io) for parameter iamInstanceProfile.name is invalid. Invalid IAM Instance Profile name'

    - name: aws-user-data-too-large
      phrases: [UserDataSizeLimitExceeded, User data is limited to]
      class: invalid
      transient: false
      cause: The user data is larger than the 16 KB that EC2 allows.
      move: 'Shorten the user data in the node class or the bootstrap configuration: move large files into the image, or fetch them at boot.'
      example: 'InvalidUserData.Malformed: User data is limited to 16384 bytes'

    - name: aws-free-tier-only
      phrases: [FreeTierIneligible, not eligible for Free Tier]
      class: invalid
      transient: false
      cause: The account is on the AWS free plan, which does not include this instance type.
      move: Move the account to a paid plan in the Billing console, or allow only instance types that the Free Tier covers.
      example: 'InvalidParameterCombination: The specified instance type is not eligible for Free Tier.'

    - name: aws-dependency
      phrases: [DependencyViolation, InvalidNetworkInterface.InUse, InvalidGroup.InUse]
      class: in-use
      transient: true
      cause: AWS will not delete the resource while another one still uses it.
      move: Filter Network Interfaces in the EC2 console by that subnet or security group, and delete what owns them. It is often a load balancer that a Service left behind.
      example: 'DependencyViolation: resource sg-0a1b2c3d has a dependent object'

    - name: aws-termination-protected
      phrases: [disableApiTermination]
      pattern: may not be terminated
      class: in-use
      transient: false
      cause: The EC2 instance has termination protection turned on.
      move: Find out why it was protected, then turn off termination protection in the instance's settings in the EC2 console.
      example: "OperationNotPermitted: The instance 'i-0a1b2c3d4e5f67890' may not be terminated. Modify its 'disableApiTermination' instance attribute and try again."

    - name: aws-instance-stopped
      reasons: [InstanceStopped]
      infrastructure: ['AWS*']
      cause: The EC2 instance is stopped.
      move: Find in CloudTrail who stopped it. Then start it, or delete the Machine so that its set makes another.
      example: 'InstanceReady: InstanceStopped'

    - name: aws-instance-terminated
      reasons: [InstanceTerminated, InstanceUnexpectedTermination]
      infrastructure: ['AWS*']
      transient: false
      cause: The EC2 instance was terminated outside Cluster API, which does not make another for this Machine.
      move: Read the instance's state transition reason in the EC2 console. Then delete the Machine, so that its set makes another.
      example: 'InstanceReady: InstanceTerminated'

    - name: aws-node-group-failed
      phrases: [CREATE_FAILED, NodeCreationFailure, ResourceNotReady]
      pattern: 'node ?group|NodeCreationFailure'
      class: join-failed
      cause: The managed node group has not come up, and only EKS knows why.
      move: Read the health issues of the node group in the EKS console. Its instances most often cannot reach the cluster's endpoint.
      example: 'failed to wait for nodegroup to be active: ResourceNotReady: failed waiting for successful resource state'
