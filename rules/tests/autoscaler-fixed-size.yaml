apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: a group has a range, unless it is switched off
spec:
  policy: autoscaler-fixed-size
  objects:
    - apiVersion: v1
      kind: ConfigMap
      metadata: {name: cluster-autoscaler-status, namespace: kube-system}
      data:
        status: |
          time: 2026-01-01 00:00:00 +0000 UTC
          autoscalerStatus: Running
          nodeGroups:
            - name: fixed
              health:
                {status: Healthy, cloudProviderTarget: 3, minSize: 3, maxSize: 3, nodeCounts: {registered: {total: 3, ready: 3}}}
            - name: elastic
              health:
                {status: Healthy, cloudProviderTarget: 3, minSize: 3, maxSize: 9, nodeCounts: {registered: {total: 3, ready: 3}}}
            - name: retired
              health:
                {status: Healthy, cloudProviderTarget: 0, minSize: 0, maxSize: 0, nodeCounts: {registered: {total: 0, ready: 0}}}
  expect:
    - {subject: fixed, verdict: warn}
    - {subject: elastic, verdict: ok}
    - {subject: retired, verdict: ok}
