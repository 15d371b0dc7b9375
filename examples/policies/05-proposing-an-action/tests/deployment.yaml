# Synthetic. Its controller has written a status, and no machine is ready.
apiVersion: cluster.k8s.io/v1alpha1
kind: MachineDeployment
metadata: {name: workers, namespace: kube-system}
spec: {replicas: 2}
status: {observedGeneration: 1}
