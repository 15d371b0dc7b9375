{{- $name := include "unwedge.name" . }}
{{- $rights := .Files.Get "files/rights.yaml" | fromYaml }}
{{- $watched := .Files.Get "files/watched.yaml" | fromYaml }}
apiVersion: v1
kind: ServiceAccount
{{ include "unwedge.metadata" (list . "" .Release.Namespace) }}

{{- $rules := list }}
{{- range concat $watched.observe $rights.observe .Values.rbac.extraKinds }}
{{- $rules = append $rules (merge (dict "verbs" (list "list" "watch")) (pick . "apiGroups" "resources" "resourceNames")) }}
{{- end }}
{{- $rules = append $rules (dict "apiGroups" (list "unwedge.dev") "resources" (list "policies/status" "mappings/status" "catalogs/status") "verbs" (list "patch")) }}
{{- if .Values.rbac.pods }}
{{- $rules = append $rules (dict "apiGroups" (list "") "resources" (list "pods") "verbs" (list "list" "watch")) }}
{{- end }}
{{- if .Values.events }}
{{- $rules = append $rules (dict "apiGroups" (list "") "resources" (list "events") "verbs" (list "create")) }}
{{- end }}
{{- if .Values.reports }}
{{- $rules = append $rules (dict "apiGroups" (list "openreports.io") "resources" (list "reports" "clusterreports") "resourceNames" (list $name) "verbs" (list "list" "create" "patch")) }}
{{- end }}
{{- if .Values.admission.enabled }}
{{- $rules = append $rules (dict "apiGroups" (list "admissionregistration.k8s.io") "resources" (list "validatingwebhookconfigurations") "resourceNames" (list $name) "verbs" (list "get" "update")) }}
{{- end }}
{{- include "unwedge.grant" (list . "" "" $rules) }}

{{- $own := list (printf "%s-board" $name) }}
{{- range until (include "unwedge.replicas" . | int) }}
{{- $own = append $own (printf "%s-shard-%d" $name .) }}
{{- end }}
{{- $kinds := dict "apiGroups" (list "" "coordination.k8s.io") "resources" (list "configmaps" "leases") }}
{{- /* The right to create cannot be limited by name. */}}
{{- $rules = list (merge (dict "verbs" (list "create")) $kinds) (merge (dict "verbs" (list "get" "update") "resourceNames" $own) $kinds) }}
{{- include "unwedge.grant" (list . "-shards" .Release.Namespace $rules) }}

{{- $secrets := dict "apiGroups" (list "") "resources" (list "secrets") }}
{{- $kubermatic := toString .Values.rbac.kubermatic }}
{{- if or (eq $kubermatic "true") (and (eq $kubermatic "auto") (.Capabilities.APIVersions.Has "cluster.k8s.io/v1alpha1")) }}
{{- range list "kube-system" "cloud-init-settings" }}
{{- include "unwedge.grant" (list $ "-secrets" . (list (merge (dict "verbs" (list "list" "watch")) $secrets))) }}
{{- end }}
{{- end }}
{{- range .Values.rbac.secretNamespaces }}
{{- include "unwedge.grant" (list $ "-named-secrets" . (list (merge (dict "verbs" (list "list" "watch")) $secrets))) }}
{{- end }}

{{- range $verb, $namespaces := .Values.rbac.verbs }}
{{- range $namespaces }}
{{- include "unwedge.grant" (list $ (printf "-%s" $verb) . (get $rights.verbs $verb)) }}
{{- end }}
{{- end }}
{{- if .Values.rbac.verbs.regenerate }}
{{- include "unwedge.grant" (list . "-regenerate-secrets" "cloud-init-settings" (list (merge (dict "verbs" (list "get" "delete")) $secrets))) }}
{{- end }}
