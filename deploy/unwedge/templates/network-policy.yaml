{{- with .Values.networkPolicy }}
{{- if .enabled }}
{{- $replicas := dict "podSelector" (dict "matchLabels" (include "unwedge.selector" $ | fromYaml)) }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "unwedge.metadata" (list $ "" $.Release.Namespace) }}
spec:
  podSelector: {{ toJson $replicas.podSelector }}
  policyTypes: [Ingress{{ if .egress }}, Egress{{ end }}]
  ingress:
    - ports: [{port: {{ $.Values.api.port }}}]
      from: {{ prepend .apiFrom $replicas | toJson }}
    {{- if $.Values.admission.enabled }}
    - ports: [{port: {{ $.Values.admission.port }}}]
      {{- with .admissionFrom }}
      from: {{ toJson . }}
      {{- end }}
    {{- end }}
  {{- with .egress }}
  egress:
    - ports: [{port: {{ $.Values.api.port }}}]
      to: [{{ toJson $replicas }}]
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
{{- end }}
