{{- /* Refuses values that fit the schema but would not work. Helm renders this file first, since its name sorts last. */}}
{{- $watched := .Files.Get "files/watched.yaml" | fromYaml }}
{{- $rights := .Files.Get "files/rights.yaml" | fromYaml }}

{{- $choices := append (without (keys $watched) "kubernetes") "crossplane" | uniq | sortAlpha }}
{{- if not (kindIs "slice" .Values.providers) }}
{{- fail (printf "providers: is not set. Fix: list those that this cluster uses, or write [] for Nodes and Pods alone. The choices are: %s" (join ", " $choices)) }}
{{- end }}
{{- $providers := include "unwedge.providers" . | fromJsonArray }}
{{- range $providers }}
{{- if not (has . $choices) }}
{{- fail (printf "providers: %s is not known. Fix: use one of: %s" . (join ", " $choices)) }}
{{- end }}
{{- end }}
{{- if and (has "crossplane" $providers) (not .Values.rbac.extraKinds) }}
{{- fail "providers: the kinds of crossplane differ in each cluster. Fix: list their API groups in rbac.extraKinds" }}
{{- end }}

{{- if not .Values.image.repository }}
{{- fail "image.repository: is not set. Fix: name an image with its registry, or install the chart of a release" }}
{{- end }}

{{- range $verb, $namespaces := .Values.rbac.verbs }}
{{- if $namespaces }}
{{- if not (include "unwedge.verbRules" (list $ $verb) | fromJsonArray) }}
{{- fail (printf "rbac.verbs.%s: no chosen provider has this verb. Fix: add %s to providers" $verb (get $rights.verbs $verb | keys | sortAlpha | join " or ")) }}
{{- end }}
{{- if not $.Values.storage.enabled }}
{{- fail (printf "rbac.verbs.%s: a new pod could not finish a repair without the store. Fix: set storage.enabled" $verb) }}
{{- end }}
{{- end }}
{{- end }}

{{- with .Values.admission }}
{{- if and .enabled (not .resources) (not .manageRules) }}
{{- fail "admission.resources: is empty. Fix: list the resources to judge, as in nodepools.karpenter.sh, or set admission.manageRules" }}
{{- end }}
{{- if and .enabled .resources .manageRules }}
{{- fail "admission.resources: the daemon would overwrite them. Fix: remove them or admission.manageRules" }}
{{- end }}
{{- $observed := include "unwedge.observed" $ | fromJsonArray }}
{{- range $resource := .resources }}
{{- $parts := splitn "." 2 $resource }}
{{- $isObserved := false }}
{{- range $observed }}
{{- if and (has $parts._1 .apiGroups) (or (has $parts._0 .resources) (has "*" .resources)) }}
{{- $isObserved = true }}
{{- end }}
{{- end }}
{{- if not $isObserved }}
{{- fail (printf "admission.resources: %s is not watched. Fix: correct it, or add its provider to providers or its kind to rbac.extraKinds" $resource) }}
{{- end }}
{{- end }}
{{- end }}

{{- if .Values.monitoring.serviceMonitor }}
{{- if not (include "unwedge.readSecret" .) }}
{{- fail "monitoring.serviceMonitor: Prometheus has no read-only token. Fix: name a Secret with one in api.existingReadSecret" }}
{{- end }}
{{- if and .Values.networkPolicy.enabled (not .Values.networkPolicy.apiFrom) }}
{{- fail "monitoring.serviceMonitor: the NetworkPolicy would keep Prometheus out. Fix: add its pods to networkPolicy.apiFrom" }}
{{- end }}
{{- end }}

{{- if and .Values.api.tlsSecret (eq (toString .Values.api.tls) "false") }}
{{- fail "api.tlsSecret: is not used while api.tls is false. Fix: remove one of them" }}
{{- end }}

{{- /* The probes, the peers and the roles depend on these keys, so each has a value of its own. */}}
{{- $owned := dict
  "api" (dict "listen" "bindAddress and api.port" "token" "api.existingSecret" "tls" "api.tlsSecret")
  "cluster" (dict "source" "clusterName" "admission" "admission" "auth" "api.kubernetesAuth" "builtins" "builtins" "events" "events" "reports" "reports") }}
{{- range $section, $values := $owned }}
{{- range $key, $value := $values }}
{{- if hasKey (get $.Values.config $section | default dict) $key }}
{{- fail (printf "config.%s.%s: is set by the chart. Fix: use the value %s" $section $key $value) }}
{{- end }}
{{- end }}
{{- end }}

{{- range .Values.config.sources }}
{{- if ge (.shard | default 0 | int) ($.Values.shards.count | int) }}
{{- fail (printf "config.sources: %s names a shard that there is not. Fix: lower or remove its `shard`" .name) }}
{{- end }}
{{- end }}

{{- range $key, $_ := include "unwedge.selector" . | fromYaml }}
{{- if hasKey $.Values.podLabels $key }}
{{- fail (printf "podLabels: the chart selects its pods by %s. Fix: remove that label" $key) }}
{{- end }}
{{- end }}
