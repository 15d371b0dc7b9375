apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: a backoff may last 20 minutes
spec:
  policy: autoscaler-long-backoff
  objects:
    - apiVersion: v1
      kind: ConfigMap
      metadata: {name: cluster-autoscaler-status, namespace: kube-system}
      data:
        status: |
          time: 2026-01-01 00:00:00 +0000 UTC
          autoscalerStatus: Running
          nodeGroups:
            - name: stuck
              health:
                {status: Healthy, cloudProviderTarget: 2, minSize: 1, maxSize: 9, nodeCounts: {registered: {total: 2, ready: 2}}}
              scaleUp:
                status: Backoff
                lastTransitionTime: "2025-12-31T23:35:00Z"
                backoffInfo: {errorCode: QuotaExceeded, errorMessage: The quota of cores is used up.}
            - name: recent
              health:
                {status: Healthy, cloudProviderTarget: 2, minSize: 1, maxSize: 9, nodeCounts: {registered: {total: 2, ready: 2}}}
              scaleUp:
                status: Backoff
                lastTransitionTime: "2025-12-31T23:55:00Z"
                backoffInfo: {errorCode: QuotaExceeded, errorMessage: The quota of cores is used up.}
            - name: idle
              health:
                {status: Healthy, cloudProviderTarget: 2, minSize: 1, maxSize: 9, nodeCounts: {registered: {total: 2, ready: 2}}}
              scaleUp:
                status: NoActivity
                lastTransitionTime: "2025-12-31T20:00:00Z"
  expect:
    - {subject: stuck, verdict: warn, since: now-25m, message: quota of cores}
    - {subject: recent, verdict: waiting}
    - {subject: idle, verdict: ok}
