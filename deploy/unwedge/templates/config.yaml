{{- $name := include "unwedge.name" . }}
{{- $tls := include "unwedge.tls" . }}
{{- $peers := .Values.shards.peers }}
{{- if not $peers }}
{{- range until (include "unwedge.replicas" . | int) }}
{{- $peers = append $peers (printf "%s://%s-%d.%s-peers.%s.svc:%v" ($tls | empty | ternary "http" "https") $name . $name $.Release.Namespace $.Values.api.port) }}
{{- end }}
{{- end }}
{{- $cluster := dict "source" .Values.clusterName "namespace" .Release.Namespace "name" $name "auth" .Values.api.kubernetesAuth }}
{{- $_ := set $cluster "shards" (dict "count" .Values.shards.count "peers" $peers "lease" .Values.shards.lease) }}
{{- range list "builtins" "events" "reports" }}
{{- $_ = set $cluster . (get $.Values .) }}
{{- end }}
{{- with .Values.admission }}
{{- if .enabled }}
{{- $files := dict "certFile" "../tls/tls.crt" "keyFile" "../tls/tls.key" }}
{{- $_ = set $cluster "admission" (dict "listen" (printf "%s:%v" $.Values.bindAddress .port) "tls" $files "timeout" (printf "%ds" (sub .timeoutSeconds 1)) "failClosed" (eq .failurePolicy "Fail") "manageRules" .manageRules) }}
{{- end }}
{{- end }}
{{- $service := printf "%s.%s" $name .Release.Namespace }}
{{- $api := dict "listen" (printf "%s:%v" .Values.bindAddress .Values.api.port) "token" (dict "file" "../token/token") }}
{{- $_ = set $api "hosts" (concat (list $name $service (printf "%s.svc" $service) (printf "%s.svc.cluster.local" $service)) (dig "api" "hosts" list .Values.config)) }}
{{- if and (include "unwedge.readSecret" .) (not (dig "api" "readToken" "" .Values.config)) }}
{{- $_ = set $api "readToken" (dict "file" "../read-token/token") }}
{{- end }}
{{- if $tls }}
{{- $_ = set $api "tls" (dict "certFile" "../api-tls/tls.crt" "keyFile" "../api-tls/tls.key") }}
{{- $_ = set $cluster.shards "caFile" (dig "cluster" "shards" "caFile" "../api-tls/ca.crt" .Values.config) }}
{{- else if eq (toString .Values.api.tls) "false" }}
{{- $_ = set $api "plainHttp" true }}
{{- end }}
{{- $kubernetes := dict "providers" (include "unwedge.providers" . | fromJsonArray) }}
{{- with .Values.watchNamespace }}
{{- $_ = set $kubernetes "namespace" . }}
{{- end }}
{{- $own := dict "name" .Values.clusterName "kubernetes" $kubernetes "shard" 0 }}
{{- with .Values.clusterLabels }}
{{- $_ = set $own "labels" . }}
{{- end }}
{{- with .Values.kubectlContext }}
{{- $_ = set $own "kubectlContext" . }}
{{- end }}
{{- $config := dict "apiVersion" "unwedge.dev/v1" "kind" "Config" "api" $api "cluster" $cluster "sources" (prepend (.Values.config.sources | default list) $own) }}
apiVersion: v1
kind: ConfigMap
{{ include "unwedge.metadata" (list . "" .Release.Namespace) }}
data:
  config.yaml: |
    {{- mergeOverwrite (deepCopy .Values.config) $config | toYaml | nindent 4 }}
{{- if not .Values.api.existingSecret }}
{{- include "unwedge.token" (list . "-token") }}
{{- end }}
{{- if and (include "unwedge.readSecret" .) (not .Values.api.existingReadSecret) }}
{{- include "unwedge.token" (list . "-read-token") }}
{{- end }}
