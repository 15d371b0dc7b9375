apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: the newer of two is rejected, until the older goes
spec:
  timeline:
    - at: 0m
      subjects:
        - {name: old, kind: cluster, labels: {network: shared}, networks: {pods: 10.0.0.0/16}}
        - {name: elsewhere, kind: cluster, networks: {pods: 10.0.0.0/8}}
    - at: 1d
      subjects:
        - {name: new, kind: cluster, labels: {network: shared}, networks: {pods: 10.1.0.0/16, services: 10.0.4.0/24}}
      expect:
        - {subject: old, verdict: ok}
        - {subject: new, verdict: reject, message: old has 10.0.0.0/16}
        - {subject: elsewhere, verdict: none}
    - at: 2d
      delete: [old]
      expect:
        - {subject: new, verdict: ok}
