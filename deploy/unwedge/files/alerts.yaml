groups:
  - name: unwedge
    rules:
      - alert: UnwedgeProvisioningStuck
        expr: sum by (source, policy, verdict) (unwedge_findings{verdict=~"wedged|reject"}) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} subjects of {{ $labels.source }} are {{ $labels.verdict }} under the policy {{ $labels.policy }}. See `unwedge status`."
      - alert: UnwedgeDown
        expr: up{job="unwedge"} == 0 or unwedge_ready == 0 or absent(unwedge_ready)
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A replica is down or not ready, so stuck provisioning may go unseen.
      - alert: UnwedgeSourceStale
        expr: unwedge_source_fresh == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The source {{ $labels.source }} cannot be listed in full. See `unwedge doctor`."
      - alert: UnwedgeNeedsAttention
        expr: unwedge_errors > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Something is wrong with the daemon's {{ $labels.part }}. See `unwedge status`."
      - alert: UnwedgePolicyFails
        expr: sum by (source, policy) (unwedge_findings{verdict="error"}) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The policy {{ $labels.policy }} traps or breaks a limit on {{ $labels.source }}. See `unwedge explain`."
      - alert: UnwedgePlanWaits
        expr: sum(unwedge_plans{state="pending"}) > 0
        for: 15m
        labels: {severity: info}
        annotations:
          summary: A plan waits for approval. See `unwedge actions`.
      - alert: UnwedgeAdmissionUnjudged
        expr: sum(rate(unwedge_admissions_total{outcome="unjudged"}[10m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Admission requests could not be judged in full.
      - alert: UnwedgeAlertsUnrouted
        expr: unwedge_unrouted_alerts > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "No sink takes {{ $value }} alerts, so nobody is told of them. See `unwedge status`."
      - alert: UnwedgeNoticesGivenUp
        expr: increase(unwedge_notices_given_up_total[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: "The daemon gave up on notices that the sink {{ $labels.sink }} kept refusing. See `unwedge status`."
