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
{{- $choice := toString .Values.api.tls }}
{{- if or .Values.api.tlsSecret (eq $choice "true") (and (eq $choice "auto") (ne .Values.bindAddress "127.0.0.1")) }}true{{ end }}
{{- end }}

{{- define "unwedge.tlsSecret" -}}
{{ .Values.api.tlsSecret | default (printf "%s-api-tls" (include "unwedge.name" .)) }}
{{- end }}

{{/*
The name of the Secret with the read-only token, if there is one. Whoever brings a token of their own may need each
render to be the same, so the chart then makes none.
*/}}
{{- define "unwedge.readSecret" -}}
{{- if .Values.api.existingReadSecret }}
{{- .Values.api.existingReadSecret }}
{{- else if not (or .Values.api.existingSecret (dig "api" "readToken" "" .Values.config)) }}
{{- include "unwedge.name" . }}-read-token
{{- end }}
{{- end }}

{{/* A Secret with a random token that an upgrade keeps: the chart's context and the end of its name. */}}
{{- define "unwedge.token" -}}
{{- $top := index . 0 }}
{{- $old := lookup "v1" "Secret" $top.Release.Namespace (print (include "unwedge.name" $top) (index . 1)) }}
---
apiVersion: v1
kind: Secret
{{ include "unwedge.metadata" (append . $top.Release.Namespace) }}
data:
  token: {{ dig "data" "token" (randAlphaNum 48 | b64enc) $old | quote }}
{{- end }}

{{/* The chosen providers, as JSON. `kubernetes` needs no choosing, and `--set providers={}` gives one empty name. */}}
{{- define "unwedge.providers" -}}
{{ without (.Values.providers | default list) "kubernetes" "" | uniq | toJson }}
{{- end }}

{{/* The kinds that the source of this cluster lists and watches, as JSON. */}}
{{- define "unwedge.observed" -}}
{{- $watched := .Files.Get "files/watched.yaml" | fromYaml }}
{{- $rules := $watched.kubernetes }}
{{- range include "unwedge.providers" . | fromJsonArray }}
{{- $rules = concat $rules (get $watched . | default list) }}
{{- end }}
{{- concat $rules .Values.rbac.extraKinds | toJson }}
{{- end }}

{{/* The rules that a verb needs for the chosen providers, as JSON: the chart's context and the verb. */}}
{{- define "unwedge.verbRules" -}}
{{- $top := index . 0 }}
{{- $byProvider := get ($top.Files.Get "files/rights.yaml" | fromYaml).verbs (index . 1) }}
{{- $rules := list }}
{{- range include "unwedge.providers" $top | fromJsonArray }}
{{- $rules = concat $rules (get $byProvider . | default list) }}
{{- end }}
{{- toJson $rules }}
{{- end }}

{{/* Not empty if the daemon may list Kubermatic's Secrets. */}}
{{- define "unwedge.kubermaticSecrets" -}}
{{- if and (has "kubermatic" (include "unwedge.providers" . | fromJsonArray)) (ne (toString .Values.rbac.kubermatic) "false") }}true{{ end }}
{{- end }}

{{/*
Not empty if Kubermatic is chosen and its namespace cloud-init-settings is known to be missing, so that a Role in it
would fail the install. A render with no cluster finds no namespace at all, not even kube-system.
*/}}
{{- define "unwedge.lacksCloudInit" -}}
{{- if and (has "kubermatic" (include "unwedge.providers" . | fromJsonArray)) (ne (toString .Values.rbac.kubermatic) "true") }}
{{- if and (lookup "v1" "Namespace" "" "kube-system") (not (lookup "v1" "Namespace" "" "cloud-init-settings")) }}true{{ end }}
{{- end }}
{{- end }}
