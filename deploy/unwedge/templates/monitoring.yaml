{{- $name := include "unwedge.name" . }}
{{- if .Values.monitoring.serviceMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
{{ include "unwedge.metadata" (list . "" .Release.Namespace) }}
  {{- with .Values.monitoring.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      {{- include "unwedge.selector" . | nindent 6 }}
  endpoints:
    - port: peer
      {{- if include "unwedge.tls" . }}
      scheme: https
      tlsConfig:
        serverName: {{ $name }}.{{ .Release.Namespace }}.svc
        ca: {secret: {name: {{ include "unwedge.tlsSecret" . }}, key: ca.crt}}
      {{- end }}
      authorization:
        credentials: {name: {{ include "unwedge.readSecret" . }}, key: token}
{{- end }}
{{- if .Values.monitoring.alertRules }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "unwedge.metadata" (list . "" .Release.Namespace) }}
  {{- with .Values.monitoring.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  {{- .Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if .Values.monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
{{ include "unwedge.metadata" (list . "-dashboard" .Release.Namespace) }}
    grafana_dashboard: "1"
data:
  unwedge.json: {{ .Files.Get "files/dashboard.json" | quote }}
{{- end }}
