{{- define "unwedge.name" -}}
{{ contains "unwedge" .Release.Name | ternary .Release.Name (printf "%s-unwedge" .Release.Name) | trunc 45 | trimSuffix "-" }}
{{- end }}

{{- define "unwedge.selector" -}}
app.kubernetes.io/name: unwedge
app.kubernetes.io/instance: {{ .Release.Name }}
{{- end }}

{{/* The metadata of an object: the chart's context, the end of its name, and its namespace if it has one. */}}
{{- define "unwedge.metadata" -}}
{{- $top := index . 0 -}}
metadata:
  name: {{ include "unwedge.name" $top }}{{ index . 1 }}
  {{- with index . 2 }}
  namespace: {{ . | quote }}
  {{- end }}
  labels:
    {{- include "unwedge.selector" $top | nindent 4 }}
    app.kubernetes.io/managed-by: {{ $top.Release.Service }}
{{- end }}

{{- define "unwedge.replicas" -}}
{{ max (.Values.shards.replicas | default 0) .Values.shards.count }}
{{- end }}

{{/* A role and its binding: as for metadata, and then the rules. With no namespace it is the cluster's. */}}
{{- define "unwedge.grant" -}}
{{- $top := index . 0 -}}
{{- $kind := index . 2 | empty | ternary "ClusterRole" "Role" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
{{ include "unwedge.metadata" . }}
rules:
  {{- index . 3 | toYaml | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
{{ include "unwedge.metadata" . }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ include "unwedge.name" $top }}{{ index . 1 }}}
subjects:
  - {kind: ServiceAccount, name: {{ include "unwedge.name" $top }}, namespace: {{ $top.Release.Namespace | quote }}}
{{- end }}

{{/* Not empty if the API uses TLS. */}}
{{- define "unwedge.tls" -}}
{{- if eq (toString .Values.api.tls) "auto" | ternary (ne .Values.bindAddress "127.0.0.1") (eq (toString .Values.api.tls) "true") }}true{{ end }}
{{- end }}
