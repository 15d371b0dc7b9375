{{- /* The roles that the daemon's API asks Kubernetes about. The chart binds them to nobody. */}}
{{- if .Values.api.kubernetesAuth }}
{{- range $role, $verbs := dict "viewer" (list "view") "operator" (list "view" "operate") "approver" (list "view" "operate" "approve") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "unwedge.metadata" (list $ (printf "-%s" $role) $.Release.Namespace) }}
rules:
  - apiGroups: [unwedge.dev]
    resources: [daemons]
    resourceNames: [{{ include "unwedge.name" $ }}]
    verbs: {{ toJson $verbs }}
{{- end }}
{{- end }}
