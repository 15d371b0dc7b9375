{{- $name := include "unwedge.name" . }}
{{- if and .Values.admission.certManager.enabled (not .Values.admission.certManager.issuerRef) }}
apiVersion: cert-manager.io/v1
kind: Issuer
{{ include "unwedge.metadata" (list . "" .Release.Namespace) }}
spec:
  selfSigned: {}
{{- end }}
{{- if and (include "unwedge.tls" .) (not .Values.api.tlsSecret) }}
{{- $service := printf "%s.%s" $name .Release.Namespace }}
{{- $hosts := list (printf "%s.svc" $service) (printf "%s.svc.cluster.local" $service) $service $name "localhost" }}
{{- $hosts = concat $hosts (list (printf "*.%s-peers.%s.svc" $name .Release.Namespace)) (dig "api" "hosts" list .Values.config) }}
---
{{- if .Values.admission.certManager.enabled }}
apiVersion: cert-manager.io/v1
kind: Certificate
{{ include "unwedge.metadata" (list . "-api" .Release.Namespace) }}
spec:
  secretName: {{ $name }}-api-tls
  dnsNames: {{ toJson $hosts }}
  ipAddresses: [127.0.0.1]
  issuerRef: {{ .Values.admission.certManager.issuerRef | default (dict "name" $name) | toJson }}
{{- else }}
{{- $tls := dig "data" dict (lookup "v1" "Secret" .Release.Namespace (printf "%s-api-tls" $name)) }}
{{- if not $tls }}
{{- $ca := genCA $name 3650 }}
{{- $own := genSignedCert (first $hosts) (list "127.0.0.1") $hosts 3650 $ca }}
{{- $tls = dict "ca.crt" (b64enc $ca.Cert) "tls.crt" (b64enc $own.Cert) "tls.key" (b64enc $own.Key) }}
{{- end }}
apiVersion: v1
kind: Secret
{{ include "unwedge.metadata" (list . "-api-tls" .Release.Namespace) }}
type: kubernetes.io/tls
data: {{ toJson $tls }}
{{- end }}
{{- end }}
