{{- $name := include "unwedge.name" . }}
{{- $tls := include "unwedge.tls" . }}
{{- $peers := .Values.shards.peers }}
{{- if not $peers }}
{{- range until (include "unwedge.replicas" . | int) }}
{{- $peers = append $peers (printf "%s://%s-%d.%s-peers.%s.svc:%v" ($tls | empty | ternary "http" "https") $name . $name $.Release.Namespace $.Values.api.port) }}
{{- end }}
{{- end }}
{{- range .Values.config.sources }}
{{- if ge (.shard | default 0 | int) ($.Values.shards.count | int) }}
{{- fail (printf "config.sources: %s names a shard that there is not. Fix: lower or remove its `shard`" .name) }}
{{- end }}
{{- end }}
{{- $cluster := dict "source" .Values.clusterName "namespace" .Release.Namespace "name" $name }}
{{- $_ := set $cluster "shards" (dict "count" .Values.shards.count "peers" $peers "lease" .Values.shards.lease) }}
{{- range list "builtins" "events" "reports" }}
{{- $_ = set $cluster . (get $.Values .) }}
{{- end }}
{{- with .Values.admission }}
{{- if .enabled }}
{{- $files := dict "certFile" "../tls/tls.crt" "keyFile" "../tls/tls.key" }}
{{- $_ = set $cluster "admission" (dict "listen" (printf "%s:%v" $.Values.bindAddress .port) "tls" $files "timeout" (printf "%ds" (sub .timeoutSeconds 1)) "failClosed" (eq .failurePolicy "Fail")) }}
{{- end }}
{{- end }}
{{- $service := printf "%s.%s" $name .Release.Namespace }}
{{- $api := dict "listen" (printf "%s:%v" .Values.bindAddress .Values.api.port) "token" (dict "file" "../token/token") }}
{{- $_ = set $api "hosts" (concat (list $name $service (printf "%s.svc" $service) (printf "%s.svc.cluster.local" $service)) (dig "api" "hosts" list .Values.config)) }}
{{- if $tls }}
{{- $_ = set $api "tls" (dig "api" "tls" (dict "certFile" "../api-tls/tls.crt" "keyFile" "../api-tls/tls.key") .Values.config) }}
{{- $_ = set $cluster.shards "caFile" (dig "cluster" "shards" "caFile" "../api-tls/ca.crt" .Values.config) }}
{{- else if eq (toString .Values.api.tls) "false" }}
{{- $_ = set $api "plainHttp" true }}
{{- end }}
{{- $own := dict "name" .Values.clusterName "kubernetes" dict "shard" 0 }}
{{- $config := dict "apiVersion" "unwedge.dev/v1" "kind" "Config" "api" $api "cluster" $cluster "sources" (prepend (.Values.config.sources | default list) $own) }}
apiVersion: v1
kind: ConfigMap
{{ include "unwedge.metadata" (list . "" .Release.Namespace) }}
data:
  config.yaml: |
    {{- mergeOverwrite (deepCopy .Values.config) $config | toYaml | nindent 4 }}
{{- if not .Values.api.existingSecret }}
---
apiVersion: v1
kind: Secret
{{ include "unwedge.metadata" (list . "-token" .Release.Namespace) }}
data:
  token: {{ dig "data" "token" (randAlphaNum 48 | b64enc) (lookup "v1" "Secret" .Release.Namespace (printf "%s-token" $name)) | quote }}
{{- end }}
