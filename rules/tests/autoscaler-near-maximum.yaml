apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: a group that can scale warns at nine tenths of its maximum
spec:
  policy: autoscaler-near-maximum
  objects:
    - apiVersion: v1
      kind: ConfigMap
      metadata: {name: cluster-autoscaler-status, namespace: kube-system}
      data:
        status: |
          time: 2026-01-01 00:00:00 +0000 UTC
          autoscalerStatus: Running
          nodeGroups:
            - name: nearly-full
              health:
                {status: Healthy, cloudProviderTarget: 18, minSize: 1, maxSize: 20, nodeCounts: {registered: {total: 18, ready: 18}}}
            - name: roomy
              health:
                {status: Healthy, cloudProviderTarget: 17, minSize: 1, maxSize: 20, nodeCounts: {registered: {total: 17, ready: 17}}}
            - name: fixed
              health:
                {status: Healthy, cloudProviderTarget: 3, minSize: 3, maxSize: 3, nodeCounts: {registered: {total: 3, ready: 3}}}
  expect:
    - {subject: nearly-full, verdict: warn, message: "18 Nodes, of at most 20"}
    - {subject: roomy, verdict: ok}
    - {subject: fixed, verdict: ok}
