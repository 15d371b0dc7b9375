{{- if .Values.admission.enabled }}
{{- $name := include "unwedge.name" . }}
{{- $hosts := list (printf "%s.%s.svc" $name .Release.Namespace) }}
{{- $addresses := list }}
{{- with .Values.admission.url }}
{{- $host := (urlParse .).hostname }}
{{- if regexMatch "^[0-9.]+$" $host }}{{ $addresses = list $host }}{{ else }}{{ $hosts = append $hosts $host }}{{ end }}
{{- end }}
{{- $tls := dict }}
{{- if .Values.admission.certManager.enabled }}
apiVersion: cert-manager.io/v1
kind: Certificate
{{ include "unwedge.metadata" (list . "" .Release.Namespace) }}
spec:
  secretName: {{ $name }}-tls
  dnsNames: {{ toJson $hosts }}
  ipAddresses: {{ toJson $addresses }}
  issuerRef: {{ .Values.admission.certManager.issuerRef | default (dict "name" $name) | toJson }}
{{- else }}
{{- $tls = dig "data" dict (lookup "v1" "Secret" .Release.Namespace (printf "%s-tls" $name)) }}
{{- if not $tls }}
{{- $ca := genCA $name 3650 }}
{{- $own := genSignedCert (first $hosts) $addresses $hosts 3650 $ca }}
{{- $tls = dict "ca.crt" (b64enc $ca.Cert) "tls.crt" (b64enc $own.Cert) "tls.key" (b64enc $own.Key) }}
{{- end }}
apiVersion: v1
kind: Secret
{{ include "unwedge.metadata" (list . "-tls" .Release.Namespace) }}
type: kubernetes.io/tls
data: {{ toJson $tls }}
{{- end }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
{{ include "unwedge.metadata" (list . "" "") }}
  {{- if .Values.admission.certManager.enabled }}
  annotations:
    cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/{{ $name }}
  {{- end }}
webhooks:
  - name: admit.unwedge.dev
    {{- /* With `manageRules` there are none, and the daemon fills them in. */}}
    {{- with .Values.admission.resources }}
    rules:
      {{- range . }}
      {{- $parts := splitn "." 2 . }}
      - {apiGroups: [{{ quote $parts._1 }}], apiVersions: ["*"], resources: [{{ quote $parts._0 }}], operations: [CREATE, UPDATE]}
      {{- end }}
    {{- end }}
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: {{ .Values.admission.failurePolicy }}
    timeoutSeconds: {{ .Values.admission.timeoutSeconds }}
    namespaceSelector: {{ toJson .Values.admission.namespaceSelector }}
    # So that even with failurePolicy Fail and the daemon down, a status or a finalizer can be written.
    matchConditions:
      - name: is-an-edit
        expression: >-
          oldObject == null || (!has(object.metadata.deletionTimestamp) && (
          [[object, oldObject], [oldObject, object]].exists(pair,
          pair[0].exists(key, !(key in ['metadata', 'status']) && (!(key in pair[1]) || pair[0][key] != pair[1][key])))
          || object.metadata.?labels != oldObject.metadata.?labels || object.metadata.?annotations != oldObject.metadata.?annotations))
    clientConfig:
      {{- with get $tls "ca.crt" }}
      caBundle: {{ . }}
      {{- end }}
      {{- if .Values.admission.url }}
      url: {{ .Values.admission.url | quote }}
      {{- else }}
      service: {name: {{ $name }}, namespace: {{ .Release.Namespace | quote }}, path: /admit, port: 443}
      {{- end }}
{{- end }}
