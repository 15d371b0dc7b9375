{{- $name := include "unwedge.name" . }}
{{- $rights := .Files.Get "files/rights.yaml" | fromYaml }}
{{- $read := list "list" "watch" }}
apiVersion: v1
kind: ServiceAccount
{{ include "unwedge.metadata" (list . "" .Release.Namespace) }}
  {{- with .Values.serviceAccount.annotations }}
  annotations: {{ toJson . }}
  {{- end }}

{{- /* The rules in $namespaced hold in `watchNamespace` if that is set, and otherwise in the whole cluster. */}}
{{- $clusterWide := list }}
{{- $namespaced := list }}
{{- range $rule := include "unwedge.observed" . | fromJsonArray }}
{{- range $group := $rule.apiGroups }}
{{- $wide := list }}
{{- $narrow := list }}
{{- range $rule.resources }}
{{- if or $rule.clusterScoped (has . (get $rights.clusterWide $group | default list)) }}
{{- $wide = append $wide . }}
{{- else }}
{{- $narrow = append $narrow . }}
{{- end }}
{{- end }}
{{- $shared := merge (dict "apiGroups" (list $group) "verbs" $read) (pick $rule "resourceNames") }}
{{- if $wide }}
{{- $clusterWide = append $clusterWide (merge (dict "resources" $wide) $shared) }}
{{- end }}
{{- if $narrow }}
{{- $namespaced = append $namespaced (merge (dict "resources" $narrow) $shared) }}
{{- end }}
{{- end }}
{{- end }}
{{- if .Values.rbac.pods }}
{{- $namespaced = append $namespaced (dict "apiGroups" (list "") "resources" (list "pods") "verbs" $read) }}
{{- end }}
{{- $events := dict "apiGroups" (list "") "resources" (list "events") "verbs" (list "create") }}
{{- if .Values.events }}
{{- $namespaced = append $namespaced $events }}
{{- end }}

{{- range $rights.observe }}
{{- $clusterWide = append $clusterWide (merge (dict "verbs" $read) .) }}
{{- end }}
{{- $clusterWide = append $clusterWide (dict "apiGroups" (list "unwedge.dev") "resources" (list "policies/status" "mappings/status" "catalogs/status") "verbs" (list "patch")) }}
{{- if .Values.reports }}
{{- $clusterWide = append $clusterWide (dict "apiGroups" (list "openreports.io") "resources" (list "reports" "clusterreports") "resourceNames" (list $name) "verbs" (list "list" "create" "patch")) }}
{{- end }}
{{- if .Values.api.kubernetesAuth }}
{{- $clusterWide = append $clusterWide (dict "apiGroups" (list "authentication.k8s.io") "resources" (list "tokenreviews") "verbs" (list "create")) }}
{{- $clusterWide = append $clusterWide (dict "apiGroups" (list "authorization.k8s.io") "resources" (list "subjectaccessreviews") "verbs" (list "create")) }}
{{- end }}
{{- if and .Values.admission.enabled .Values.admission.manageRules }}
{{- $clusterWide = append $clusterWide (dict "apiGroups" (list "admissionregistration.k8s.io") "resources" (list "validatingwebhookconfigurations") "resourceNames" (list $name) "verbs" (list "get" "update")) }}
{{- end }}

{{- if .Values.watchNamespace }}
{{- include "unwedge.grant" (list . "" "" (uniq $clusterWide)) }}
{{- include "unwedge.grant" (list . "-watch" .Values.watchNamespace (uniq $namespaced)) }}
{{- if .Values.events }}
{{- /* Kubernetes keeps the Events of an object that has no namespace in `default`. */}}
{{- include "unwedge.grant" (list . "-events" "default" (list $events)) }}
{{- end }}
{{- else }}
{{- include "unwedge.grant" (list . "" "" (concat $clusterWide $namespaced | uniq)) }}
{{- end }}

{{- $own := list (printf "%s-board" $name) }}
{{- range until (include "unwedge.replicas" . | int) }}
{{- $own = append $own (printf "%s-shard-%d" $name .) }}
{{- end }}
{{- $kinds := dict "apiGroups" (list "" "coordination.k8s.io") "resources" (list "configmaps" "leases") }}
{{- /* The right to create cannot be limited by name. */}}
{{- $rules := list (merge (dict "verbs" (list "create")) $kinds) (merge (dict "verbs" (list "get" "update") "resourceNames" $own) $kinds) }}
{{- include "unwedge.grant" (list . "-shards" .Release.Namespace $rules) }}

{{- $secrets := dict "apiGroups" (list "") "resources" (list "secrets") }}
{{- $readSecrets := list (merge (dict "verbs" $read) $secrets) }}
{{- $hasCloudInit := not (include "unwedge.lacksCloudInit" .) }}
{{- if include "unwedge.kubermaticSecrets" . }}
{{- include "unwedge.grant" (list . "-secrets" "kube-system" $readSecrets) }}
{{- if $hasCloudInit }}
{{- include "unwedge.grant" (list . "-secrets" "cloud-init-settings" $readSecrets) }}
{{- end }}
{{- end }}
{{- range .Values.rbac.secretNamespaces }}
{{- include "unwedge.grant" (list $ "-named-secrets" . $readSecrets) }}
{{- end }}

{{- range $verb, $namespaces := .Values.rbac.verbs }}
{{- range $namespaces }}
{{- include "unwedge.grant" (list $ (printf "-%s" $verb) . (include "unwedge.verbRules" (list $ $verb) | fromJsonArray)) }}
{{- end }}
{{- end }}
{{- if and .Values.rbac.verbs.regenerate $hasCloudInit }}
{{- include "unwedge.grant" (list . "-regenerate-secrets" "cloud-init-settings" (list (merge (dict "verbs" (list "get" "delete")) $secrets))) }}
{{- end }}
