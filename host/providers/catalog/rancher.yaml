# Signs from rancher/rancher's planner and machine provisioner, for RKE2 and K3s.
# The planner joins a machine's messages with commas, so errors come before steps.
apiVersion: unwedge.dev/v1
kind: Catalog
metadata: {name: rancher}
spec:
  errors:
    - name: rancher-etcd-lost
      phrases: [no etcd machines exist that have plans]
      class: control-plane-unhealthy
      transient: false
      cause: Every machine that held etcd is gone, and Rancher will not start an empty etcd in its place.
      move: Restore an etcd snapshot onto a new etcd machine with spec.rkeConfig.etcdSnapshotRestore of the Cluster. If the cluster never held data, create it again.
      example: rkecontrolplane was already initialized but no etcd machines exist that have plans, indicating the etcd plane has been entirely replaced. Restoration from etcd snapshot is required.

    - name: rancher-plan-failed
      phrases: [check rancher-system-agent.service, failure while applying plan]
      class: join-failed
      cause: The machine's agent has its plan from Rancher, and fails to install or start RKE2 or K3s with it.
      move: On the machine, read journalctl -u rancher-system-agent, then the journal of rke2-server, rke2-agent, k3s or k3s-agent. Look for an image that cannot be pulled or a setting that is refused.
      example: error applying plan -- check rancher-system-agent.service and rke2-server.service logs on node for more information

    - name: rancher-driver-download-failed
      phrases: [download of driver from]
      pattern: 'download of driver from \S+ failed'
      class: unreachable
      cause: The Job that creates the server cannot download its node driver, or the download has the wrong checksum.
      move: Check that Pods in the management cluster reach the URL in the error and trust its certificate. It comes from Rancher's server-url setting. Then check that the NodeDriver is active.
      example: "downloaded file  failed sha256 checksum\ndownload of driver from https://rancher.example.com/assets/docker-machine-driver-harvester failed"

    - name: rancher-version-unknown
      phrases: [KDM release data is empty for]
      class: invalid
      cause: Rancher has no release data for the cluster's Kubernetes version.
      move: Set spec.kubernetesVersion of the Cluster to a version that this Rancher offers, written like v1.33.7+rke2r1. If it is a new release, refresh Rancher's Kubernetes metadata.
      example: 'fleet-default/prod: KDM release data is empty for v1.39.0+rke2r1'

    - name: rancher-version-unreadable
      phrases: [error semver parsing kubernetes version]
      class: invalid
      transient: false
      cause: The cluster's Kubernetes version is not a version number.
      move: Correct spec.kubernetesVersion of the Cluster. It is written like v1.33.7+rke2r1 or v1.33.7+k3s1.
      example: 'rkecluster fleet-default/prod: error semver parsing kubernetes version latest: Invalid Semantic Version'

    - name: rancher-secret-not-authorized
      phrases: [provided within the cloud-provider-config does not belong to cluster]
      class: prerequisite-not-ready
      transient: false
      cause: The Secret that holds the cloud provider's configuration is not marked for use by this cluster.
      move: Set the annotation v2prov-secret-authorized-for-cluster of the Secret that the error names to the cluster's name.
      example: the secret 'secret://fleet-default:harvesterconfig' provided within the cloud-provider-config does not belong to cluster 'prod'

    - name: rancher-drain-failed
      phrases: [error draining machine]
      pattern: 'error draining machine \S+: '
      class: in-use
      cause: Rancher cannot drain the Node that it is about to update.
      move: Move or repair the Pod that the error names, or change the drain options under spec.rkeConfig.upgradeStrategy of the Cluster.
      example: 'draining worker node(s) prod-pool1-gbxrc-kc8cx: error draining machine prod-pool1-gbxrc-kc8cx: global timeout reached: 2m0s'

    - name: rancher-role-missing
      phrases: ['waiting for at least one control plane, etcd, and worker node']
      class: pending
      cause: The cluster lacks a machine for one of the roles etcd, control plane and worker, and Rancher configures none until it has all three.
      move: Give each of etcdRole, controlPlaneRole and workerRole to a pool with a quantity above 0 in spec.rkeConfig.machinePools. In a custom cluster, run the registration command on a host with the missing role.
      example: waiting for at least one control plane, etcd, and worker node to be registered

    - name: rancher-agent-awaited
      phrases: [waiting for agent to check in and apply initial plan]
      class: pending
      cause: The machine's agent has not reported that it applied its first plan.
      move: On the machine, read journalctl -u rancher-system-agent. If there is no such unit, read the log of cloud-init. Check that the machine resolves and reaches Rancher's server-url, and trusts its certificate.
      example: 'configuring bootstrap node(s) prod-pool1-gbxrc-kc8cx: waiting for agent to check in and apply initial plan'

    - name: rancher-probe-calico
      phrases: ['waiting for probes: calico']
      pattern: 'waiting for probes: calico($|[^,]| and )'
      class: pending
      cause: Kubernetes runs on the machine, but Calico has not become healthy there.
      move: Read the Events and logs of this Node's calico-node Pod and of tigera-operator. If they are pending, look for a taint that they do not tolerate, such as that of a cloud provider which has not started.
      example: 'configuring bootstrap node(s) prod-pool1-gbxrc-kc8cx: waiting for probes: calico'

    - name: rancher-probe-controllers
      phrases: ['waiting for probes:']
      pattern: 'waiting for probes: (kube-controller-manager(, kube-scheduler)?|kube-scheduler)($|[^,])'
      class: pending
      cause: The machine's API server answers, but its controller manager or scheduler has not passed the health probe.
      move: Read that component's log on the machine. On a cluster older than a year, check whether its own certificate has expired, in the folder of its name under /var/lib/rancher/rke2/server/tls or the same path for k3s.
      example: 'configuring control plane node(s) prod-cp-xqrvr-ql8dd: waiting for probes: kube-controller-manager, kube-scheduler'

    - name: rancher-probe-etcd
      phrases: ['waiting for probes:']
      pattern: 'waiting for probes: (calico, )?etcd\b'
      class: pending
      cause: etcd has not become healthy on the machine.
      move: On the machine, read the journal of rke2-server or k3s, and etcd's log. Check that it can pull images, and that it reaches the other etcd machines on ports 2379 and 2380.
      example: 'configuring bootstrap node(s) custom-d953bccd4557: waiting for probes: etcd, kubelet'

    - name: rancher-probes
      phrases: ['waiting for probes:']
      class: pending
      cause: The components that the message lists have not become healthy on the machine.
      move: On the machine, read the journal of rke2-server, rke2-agent, k3s or k3s-agent, then the kubelet's log. Check that it reaches the control plane on port 6443, and for RKE2 on 9345.
      example: 'configuring control plane node(s) prod-cp-xqrvr-ql8dd: waiting for probes: kube-apiserver, kube-controller-manager, kube-scheduler, kubelet'

    - name: rancher-cluster-agent-awaited
      phrases: [waiting for cluster agent to connect]
      class: pending
      cause: The control plane runs, but the cluster's agent has not connected to Rancher.
      move: With the kubeconfig on a control plane machine, look at the cattle-cluster-agent Pod in cattle-system. If it is pending, read the Nodes' taints. If it runs, its log says whether it can resolve, reach and trust Rancher.
      example: 'configuring bootstrap node(s) prod-pool1-gbxrc-kc8cx: waiting for cluster agent to connect'

    - name: rancher-plan-awaited
      phrases: [waiting for plan to be applied]
      class: pending
      cause: The machine's agent has not reported that it applied the latest change.
      move: See that the machine is up, and that rancher-system-agent runs on it and still reaches Rancher.
      example: 'configuring worker node(s) prod-pool1-gbxrc-kc8cx: waiting for plan to be applied'

    - name: rancher-kubelet-awaited
      phrases: [waiting for kubelet to update]
      class: pending
      cause: The machine has applied its plan, but its Node does not report the cluster's Kubernetes version yet.
      move: Compare the Node's kubelet version with status.nodeInfo of the Machine. If both are old, read the journal of RKE2 or K3s on the machine. If only the Machine's is, read the log of capi-controller-manager.
      example: 'configuring worker node(s) prod-pool1-gbxrc-kc8cx: waiting for kubelet to update'

    - name: rancher-pre-bootstrap-awaited
      phrases: [waiting for cluster pre-bootstrap to complete]
      class: pending
      cause: Rancher has not finished copying into the cluster what it needs before it can start.
      move: With the kubeconfig on a control plane machine, read the log of the agent's Pod in cattle-system. Then search Rancher's log for the cluster's name.
      example: 'configuring bootstrap node(s) prod-pool1-gbxrc-kc8cx: waiting for cluster pre-bootstrap to complete'

    - name: rancher-drain-awaited
      phrases: [draining]
      pattern: '^draining (bootstrap|etcd|control plane|worker) node\(s\)|(^|, )draining node$'
      class: pending
      cause: The Node has not finished draining, so Rancher has not updated it.
      move: List the Pods that are still on the Node, and their disruption budgets. Check also for drain hooks under spec.rkeConfig.upgradeStrategy of the Cluster that nothing answers.
      example: 'draining worker node(s) prod-pool1-gbxrc-kc8cx: draining node'

    - name: rancher-uncordon-awaited
      phrases: [waiting for uncordon to finish, error undraining machine]
      class: pending
      cause: The machine is updated, but Rancher has not made its Node schedulable again.
      move: See that the cluster's agent is connected. Check for postDrainHooks under spec.rkeConfig.upgradeStrategy of the Cluster that nothing answers.
      example: 'uncordoning worker node(s) prod-pool1-gbxrc-kc8cx: waiting for uncordon to finish'

    - name: rancher-init-node-awaited
      phrases: [waiting for viable init node]
      class: pending
      cause: No machine with the etcd role is fit to be the first of the cluster yet.
      move: Read the conditions of the etcd Machines. If they keep being replaced, read the log of the newest machine-provision Job in the cluster's namespace.
      example: waiting for viable init node

    - name: rancher-join-url-awaited
      phrases: [join url to be available on bootstrap node]
      class: pending
      cause: The first etcd machine has not reported the address at which the others join it.
      move: Read the conditions of the first etcd Machine. See that its Node has registered with an address, and that the cattle-cluster-agent Pod runs.
      example: non-ready bootstrap machine(s) custom-736e05be332d and join url to be available on bootstrap node

    - name: rancher-etcd-awaited
      phrases: [waiting for bootstrap etcd to be available, waiting for etcd to be available]
      class: pending
      cause: This machine gets no plan until the etcd machines before it are healthy.
      move: Leave this machine, and read the Reconciled condition of the etcd Machines, starting with the one that the RKEControlPlane's Ready condition names.
      example: waiting for bootstrap etcd to be available

    - name: rancher-control-plane-awaited
      phrases: [waiting for control plane to be available]
      class: pending
      cause: No control plane machine is ready to be joined yet.
      move: Read the conditions of the control plane and etcd Machines. The workers only wait for them.
      example: waiting for control plane to be available

    - name: rancher-etcd-deletion-awaited
      phrases: [waiting for all etcd machines to be deleted]
      class: pending
      cause: The cluster lacks a machine for one of its roles, and its old etcd machines have not finished deleting.
      move: Read the conditions of the etcd Machines that are being deleted. See that you have an etcd snapshot from outside those machines.
      example: waiting for all etcd machines to be deleted

    - name: rancher-driver-config-awaited
      phrases: [driver config to be saved]
      class: pending
      cause: The Job that creates the machine's server has not saved its result yet.
      move: Read the log of the Job in status.jobName of the Machine's infrastructure object.
      example: waiting for machine fleet-default/prod-pool1-gbxrc-kc8cx driver config to be saved

    - name: rancher-infrastructure-awaited
      phrases: [waiting for infrastructure ready]
      pattern: '^waiting for infrastructure ready$'
      class: pending
      cause: Cluster API has not marked the cluster's infrastructure as ready, which needs nothing from a cloud in a Rancher cluster.
      move: See that capi-controller-manager runs in the management cluster, and search its log for the cluster's name.
      example: waiting for infrastructure ready

    - name: rancher-server-awaited
      phrases: [in infrastructure provider]
      pattern: '(^|[:,] )creating server \[[^\]]*\] of kind \(\w+\) for machine \S+ in infrastructure provider($|,)'
      class: pending
      cause: The node driver has not finished creating the server.
      move: Read the log of the Job in status.jobName of the Machine's infrastructure object. If it waits for an address or for SSH, check DHCP and the firewall between Rancher and the server.
      example: creating server [fleet-default/prod-pool1-gbxrc-kc8cx] of kind (Amazonec2Machine) for machine prod-pool1-gbxrc-kc8cx in infrastructure provider

    - name: rancher-machines-awaited
      phrases: [node(s), machine(s)]
      pattern: '^(configuring|uncordoning|non-ready) (bootstrap|etcd|control plane|worker) (node|machine)\(s\) [^\s:]+( and \d+ more)?$'
      class: pending
      cause: The machines that the message names have not finished their plans.
      move: Read the conditions Reconciled and PlanApplied of those Machines. Rancher leaves out the step when it waits for more than one.
      example: configuring worker node(s) prod-pool1-a,prod-pool1-b,prod-pool1-c and 2 more
