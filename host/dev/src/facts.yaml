# Synthetic objects that set the fields which the examples and the fixtures leave out. Only facts.rs reads them.
- apiVersion: ngpc.rxt.io/v1
  kind: CloudSpace
  metadata: {name: batch, namespace: org}
  spec: {region: us-east-iad-1, kubernetesVersion: 1.31.1, deploymentType: gen2, cni: calico}
  status: {phase: Ready, health: Healthy, conditions: &ready [{type: Ready, status: "True"}]}
- apiVersion: ngpc.rxt.io/v1
  kind: ServerClass
  metadata: {name: big}
  spec: {region: us-east-iad-1, availability: available, minBidPricePerHour: "0.001"}
  status: {available: 9, spotPricing: {marketPricePerHour: "0.01"}}
- apiVersion: ngpc.rxt.io/v1
  kind: SpotNodePool
  metadata: {name: render, namespace: org}
  spec: {cloudSpace: batch, serverClass: big, desired: 1, bidPrice: "0.04"}
  status: {bidStatus: Fulfilled, wonCount: 1}

- apiVersion: cluster.k8s.io/v1alpha1
  kind: MachineDeployment
  metadata: {name: workers, namespace: kube-system}
  spec:
    replicas: 1
    template:
      spec: &kubermatic
        versions: {kubelet: 1.31.1}
        providerSpec:
          value:
            cloudProvider: aws
            operatingSystem: ubuntu
            cloudProviderSpec: {region: eu-west-1, availabilityZone: eu-west-1a, instanceType: m6i.large}
- apiVersion: cluster.k8s.io/v1alpha1
  kind: Machine
  metadata: {name: workers-5f7-a, namespace: kube-system, ownerReferences: [{kind: MachineSet, name: workers-5f7}]}
  spec: *kubermatic

- apiVersion: machine.openshift.io/v1beta1
  kind: MachineSet
  metadata: {name: east, namespace: openshift-machine-api}
  spec:
    replicas: 1
    template:
      spec: &openshift
        providerSpec:
          value:
            kind: AWSMachineProviderConfig
            instanceType: m6i.large
            placement: {region: us-east-1, availabilityZone: us-east-1a}
  status: {replicas: 1, readyReplicas: 1, conditions: *ready}
- apiVersion: machine.openshift.io/v1beta1
  kind: Machine
  metadata: {name: east-a, namespace: openshift-machine-api, ownerReferences: [{kind: MachineSet, name: east}]}
  spec: {<<: *openshift, providerID: "aws:///us-east-1a/i-east"}
  status: {phase: Running, nodeRef: {name: east-a}, conditions: *ready}
- apiVersion: v1
  kind: Node
  metadata: {name: east-a, annotations: {machine.openshift.io/machine: openshift-machine-api/east-a}}
  spec: {providerID: "aws:///us-east-1a/i-east"}
  status: {conditions: *ready}

- {apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: general}, spec: {weight: 1}}
- apiVersion: karpenter.sh/v1
  kind: NodeClaim
  metadata:
    name: general-a
    labels:
      karpenter.sh/nodepool: general
      karpenter.sh/capacity-type: spot
      node.kubernetes.io/instance-type: m6i.large
      topology.kubernetes.io/region: eu-west-1
      topology.kubernetes.io/zone: eu-west-1a
  status: {imageID: ami-0a1b2c3d}

- apiVersion: cluster.x-k8s.io/v1beta1
  kind: Cluster
  metadata: {name: prod, namespace: fleet}
  spec:
    clusterNetwork: {pods: {cidrBlocks: [10.0.0.0/16]}}
    topology: {class: standard, version: v1.31.1}
- apiVersion: cluster.x-k8s.io/v1beta1
  kind: MachineDeployment
  metadata: {name: web, namespace: fleet}
  spec: {clusterName: prod, replicas: 1}
- apiVersion: cluster.x-k8s.io/v1beta1
  kind: Machine
  metadata: {name: web-a, namespace: fleet, labels: {cluster.x-k8s.io/deployment-name: web}}
  spec: {clusterName: prod, version: v1.31.1, failureDomain: eu-west-1a, providerID: "aws:///eu-west-1a/i-web"}

- apiVersion: provisioning.cattle.io/v1
  kind: Cluster
  metadata: {name: edge, namespace: fleet-default}
  spec: {kubernetesVersion: v1.31.1+rke2r1, rkeConfig: {machinePools: []}}

- apiVersion: core.gardener.cloud/v1beta1
  kind: Shoot
  metadata: {name: shop, namespace: garden-a}
  spec:
    region: eu-west-1
    seedName: aws-eu1
    provider: {type: aws}
    kubernetes: {version: 1.31.1}
    networking: {pods: 10.0.0.0/16}
  status: {lastOperation: {type: Reconcile, state: Succeeded}, conditions: *ready}

- apiVersion: s3.aws.upbound.io/v1beta1
  kind: Bucket
  metadata: {name: logs, labels: {crossplane.io/composite: storage}}
  spec: {forProvider: {region: eu-west-1}}
  status: {conditions: *ready}

- apiVersion: machine.sapcloud.io/v1alpha1
  kind: MachineDeployment
  metadata: {name: shop-z1, namespace: shoot--a--shop}
  spec: {replicas: 1}
  status: {readyReplicas: 1, conditions: [{type: Available, status: "True"}]}
- apiVersion: machine.sapcloud.io/v1alpha1
  kind: Machine
  metadata: {name: shop-z1-a, namespace: shoot--a--shop, labels: {name: shop-z1}}
  spec: {providerID: "aws:///eu-west-1/i-shop"}
  status: {currentStatus: {phase: Running}, conditions: *ready}

- apiVersion: v3
  kind: Cluster
  metadata: {name: lab, uid: 0a-lab}
  spec: {flavor: cce.s1.small, az: eu-de-01, version: v1.31, containerNetwork: {cidr: 172.16.0.0/16}}
  status: {phase: Available}
