apiVersion: v1
kind: Service
{{ include "unwedge.metadata" (list . "" .Release.Namespace) }}
spec:
  selector:
    {{- include "unwedge.selector" . | nindent 4 }}
  ports:
    - {name: api, port: {{ .Values.api.port }}, targetPort: api}
    {{- if .Values.admission.enabled }}
    - {name: admission, port: 443, targetPort: admission}
    {{- end }}
---
apiVersion: v1
kind: Service
{{ include "unwedge.metadata" (list . "-peers" .Release.Namespace) }}
spec:
  clusterIP: None
  # A shard has to be reached before it is ready, for the history that it hands over.
  publishNotReadyAddresses: true
  selector:
    {{- include "unwedge.selector" . | nindent 4 }}
  ports:
    - {name: peer, port: {{ .Values.api.port }}, targetPort: api}
